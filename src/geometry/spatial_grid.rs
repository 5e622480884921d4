//! Boxes that can be looked up by place.

use super::Bounds;

/// Boxes, numbered as they come, each listed in the cubic cells that it touches. Cells share
/// buckets by a hash, so memory follows the boxes and not the room between them.
pub struct SpatialGrid {
    side: f32,
    boxes: Vec<Bounds>,
    buckets: Vec<Vec<u32>>,
}

impl SpatialGrid {
    /// With cells of some side, for about so many boxes.
    pub fn new(side: f32, count: usize) -> Self {
        Self { side, boxes: Vec::new(), buckets: vec![Vec::new(); (2 * count).next_power_of_two()] }
    }

    pub fn of(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let boxes = Vec::from_iter(boxes);
        // By the mean cube of the sides, even a few large boxes cover few cells in all.
        let cubes: f32 = boxes.iter().map(|one| one.diagonal().max().max(0.0).powi(3)).sum();
        let mut grid = Self::new(2.0 * (cubes / boxes.len() as f32).cbrt().max(8.0), boxes.len());
        boxes.into_iter().for_each(|bounds| grid.insert(bounds));
        grid
    }

    pub fn insert(&mut self, bounds: Bounds) {
        for bucket in self.buckets_of(self.cells_of(bounds)) {
            self.buckets[bucket].push(self.boxes.len() as u32);
        }
        self.boxes.push(bounds);
    }

    /// The numbers of the boxes that overlap or touch one, in order.
    pub fn meeting(&self, bounds: Bounds) -> Vec<usize> {
        let meets = |index: &usize| self.boxes[*index].meets(bounds);
        let cells = self.cells_of(bounds);
        if cells.count() > self.boxes.len() {
            return (0..self.boxes.len()).filter(meets).collect();
        }
        let listed = self.buckets_of(cells).flat_map(|bucket| &self.buckets[bucket]);
        let mut found: Vec<usize> = listed.map(|&index| index as usize).filter(meets).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// What lies before the first cell or beyond the last counts as in it.
    fn cells_of(&self, bounds: Bounds) -> Bounds<usize> {
        bounds.map(|corner| corner.map(|at| usize::from((at / self.side) as u16)))
    }

    fn buckets_of(&self, cells: Bounds<usize>) -> impl Iterator<Item = usize> + use<> {
        let (count, hash) = (self.buckets.len(), |sum: usize, at| sum.wrapping_mul(40_503) + at);
        cells.voxels().map(move |[x, y, z]| [y, x].into_iter().fold(z, hash) & (count - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_finds_what_comparing_every_pair_does(
            boxes in prop::collection::vec(([-50..400_i16, -50..400, 0..60], 0..30_i16), 1..80),
        ) {
            let cube = |(at, half): ([i16; 3], i16)| Bounds::around([at.map(f32::from)]).grown(half.into());
            let boxes: Vec<_> = boxes.into_iter().map(cube).chain([Bounds::empty()]).collect();
            let grid = SpatialGrid::of(boxes.clone());
            for &one in &boxes {
                let all = (0..boxes.len()).filter(|&other| boxes[other].meets(one));
                prop_assert_eq!(grid.meeting(one), Vec::from_iter(all));
            }
        }
    }
}
