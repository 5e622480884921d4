//! Cells between walls.

use crate::support::*;
use nalgebra::Vector3;
use ndarray::Array3;
use pellicle::job::{Hint, Polarity, Preset};
use pellicle::{Grid, Image, Start};

/// Cells around the points of a skewed lattice, their membranes, and their labels.
fn tissue(grid: &Grid, pitch: f64) -> (Vec<Point>, Image<'static>, Array3<u32>) {
    let layers = if grid.dimensions() == 2 { 1 } else { 2 };
    let centre = |i: u32| {
        let skew = Point::new(f64::from(i).sin(), f64::from(2 * i).cos(), 0.0) * 0.15;
        let cell = Vector3::new(i % 3, i / 3 % 3, i / 9).cast::<f64>();
        (cell + Point::new(0.5, 0.5, 0.5 * f64::from(layers - 1)) + skew) * pitch
    };
    let centres: Vec<Point> = (0..9 * layers).map(centre).collect();
    let by_distance = |at: Point| {
        let mut all: Vec<(u32, f64)> = (1..).zip(centres.iter().map(|c| (c - at).norm())).collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    };
    let image = paint(grid, 0.1, |at| {
        let nearest = by_distance(at);
        (-(8.0 * (nearest[1].1 - nearest[0].1) / pitch).powi(2)).exp()
    });
    let truth = array(grid, |at| by_distance(at)[0].0);
    (centres, image, truth)
}

#[test]
fn cells_are_found_between_bright_or_dark_membranes() {
    let thick_slices = Grid::new([48, 48, 16], [1.0, 1.0, 2.0]).unwrap();
    for (grid, pitch) in
        [(grid([72, 72, 1]), 24.0), (grid([360, 360, 1]), 120.0), (thick_slices, 16.0)]
    {
        let (_, image, truth) = tissue(&grid, pitch);
        assert_finds(search(&image, Some(Preset::Membranes), None), &truth, 0.85);
        let negative = changed(&image, |_, value| -value);
        assert_finds(
            search(&negative, Some(Preset::Membranes), Some(Polarity::Bright)),
            &truth,
            0.85,
        );
    }
}

#[test]
fn each_start_gets_its_own_cell_and_no_other() {
    let (centres, image, truth) = tissue(&grid([96, 96, 1]), 32.0);
    let beside = |cell: usize, by: f64| (centres[cell] + Point::new(by, by, 0.0)).into();
    let corner = [centres[4].x as usize - 9, centres[4].y as usize - 14, 0];
    let mask = pellicle::image::Mask { corner, inside: Array3::from_elem([1, 24, 24], true) };
    let starts = [
        Start::seed(beside(8, 5.0)).labelled(9).named("last"),
        Start::ball(beside(0, -3.0), 4.0).labelled(1),
        Start::bounds(beside(2, -17.0), beside(2, 15.0)).labelled(3),
        Start::from(Hint::Mask(mask)).labelled(5),
        Start::seed([-40.0, 0.0, 0.0]),
        Start::around(),
    ];
    let found = territories(&image, &starts).unwrap();
    for (start, found) in starts.iter().zip(&found).take(4) {
        let (label, dice) = best_match(found, &truth);
        assert_eq!(
            (Some(label), found.label, &found.name),
            (start.label, start.label, &start.name)
        );
        assert!(dice > 0.9, "cell {label}: {dice}");
    }
    assert_eq!(found[4..], starts[4..]);
}

#[test]
fn the_ground_around_a_colony_belongs_to_no_cell() {
    let grid = grid([200, 160, 1]);
    let discs = [[70.0, 60.0, 17.0], [100.0, 62.0, 17.0], [84.0, 87.0, 17.0], [115.0, 89.0, 17.0]];
    let is_wall = |at: Point| {
        [Point::x(), Point::y()]
            .iter()
            .any(|step| disc_at(&discs, at - step) != disc_at(&discs, at + step))
    };
    let (image, truth) =
        (paint(&grid, 0.05, |at| f64::from(is_wall(at))), array(&grid, |at| disc_at(&discs, at)));
    assert_finds(search(&image, Some(Preset::Membranes), None), &truth, 0.85);
    assert_finds(
        territories(&image, &discs.map(|[x, y, _]| Start::seed([x, y, 0.0]))),
        &truth,
        0.85,
    );
}
