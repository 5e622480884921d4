//! Whole cells around their nuclei.

use crate::support::*;
use pellicle::image::Mask;
use pellicle::job::{Hint, Preset};
use pellicle::{Engine, Start};

/// Two of them touch, and the third stands alone.
const CELLS: [[f64; 3]; 3] = [[50.0, 50.0, 24.0], [90.0, 54.0, 24.0], [150.0, 110.0, 20.0]];
/// They lie off their cells' middles, so half-way between two is not their boundary.
const NUCLEI: [[f64; 3]; 3] = [[56.0, 50.0, 8.0], [98.0, 56.0, 8.0], [147.0, 108.0, 8.0]];

fn assert_cells_grow_in(stain: impl Fn(Point) -> f64) {
    let grid = grid([200, 160, 1]);
    let nucleus = |label: u32| {
        let mask = Mask::from_fn(grid.bounds(), |[x, y, _]| {
            disc_at(&NUCLEI, Point::new(x as f64, y as f64, 0.0)) == label
        });
        Start::from(Hint::Mask(mask)).labelled(10 * label)
    };
    let result = Engine::cpu().segment(
        &paint(&grid, 0.05, stain),
        &[1, 2, 3].map(nucleus),
        &with(Preset::Cells),
    );
    let (labels, truth) =
        (result.unwrap().labels.to_u32(), array(&grid, |at| 10 * disc_at(&CELLS, at)));
    for label in [10, 20, 30] {
        assert!(dice(&labels, &truth, label) > 0.9, "{label}: {}", dice(&labels, &truth, label));
    }
    let nuclei = array(&grid, |at| 10 * disc_at(&NUCLEI, at));
    assert!(nuclei.iter().zip(&labels).all(|(&nucleus, &cell)| nucleus == 0 || nucleus == cell));
}

#[test]
fn a_cell_fills_its_stained_cytoplasm() {
    assert_cells_grow_in(|at| {
        if disc_at(&NUCLEI, at) > 0 {
            0.3
        } else {
            [0.0, 1.0, 0.6, 0.8][disc_at(&CELLS, at) as usize]
        }
    });
}

#[test]
fn a_cell_ends_at_its_membrane() {
    assert_cells_grow_in(|at| {
        f64::from(
            [Point::x(), Point::y()]
                .iter()
                .any(|step| disc_at(&CELLS, at - step) != disc_at(&CELLS, at + step)),
        )
    });
}

#[test]
fn cells_need_nuclei() {
    let outcome = search(&paint(&grid([20, 20, 1]), 1.0, |_| 0.0), Some(Preset::Cells), None);
    assert!(outcome.unwrap_err().to_string().contains("grown from their nuclei"));
}
