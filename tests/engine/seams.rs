//! The rule at the seams between tiles.

use pellicle::image::{Bounds, Mask};
use pellicle::{Grid, tiles};
use proptest::prelude::*;

fn bar(first: usize, length: usize, rows: [usize; 2]) -> Mask {
    Mask::from_fn(Bounds::sized([first, rows[0], 0], [length, rows[1] - rows[0], 1]), |_| true)
}

proptest! {
    #![proptest_config(crate::support::seeded(64))]

    #[test]
    fn one_tile_owns_an_object_that_two_see_a_little_differently(
        first in 20..50_usize,
        shift in 0..3_usize,
    ) {
        let [left, right] = [0, 40].map(|x| Bounds::sized([x, 0, 0], [40, 20, 1]));
        let (seen_left, seen_right) = (bar(first + shift, 10, [5, 15]), bar(first, 10, [5, 15]));
        let margin = [16, 16, 0];
        let is_left = tiles::owned(left, margin, std::slice::from_ref(&seen_left), &[])[0];
        let earlier = Vec::from_iter(is_left.then_some(seen_left));
        prop_assert_ne!(is_left, tiles::owned(right, margin, &[seen_right], &earlier)[0]);
    }

    #[test]
    fn tiles_paint_what_the_whole_image_would(seam in 1..40_usize) {
        // Two that overlap, and one that is nested in the first.
        let masks = [(3, bar(2, 20, [2, 18])), (2, bar(18, 20, [2, 18])), (1, bar(6, 5, [8, 12]))];
        let paint = |first, width| {
            let grid = Grid::new([width, 20, 1], [1.0; 3]).unwrap();
            tiles::paint(&masks, &grid, [first, 0, 0]).unwrap()
        };
        let (whole, left, right) = (paint(0, 40), paint(0, seam), paint(seam, 40 - seam));
        prop_assert_eq!([8, 14, 18, 21].map(|x| whole.get([x, 10, 0])), [1, 3, 3, 2]);
        for (x, y) in (0..40).flat_map(|x| (0..20).map(move |y| (x, y))) {
            let tiled = if x < seam { left.get([x, y, 0]) } else { right.get([x - seam, y, 0]) };
            prop_assert_eq!(tiled, whole.get([x, y, 0]));
        }
    }
}
