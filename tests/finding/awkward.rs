//! What must not matter to a search.

use crate::support::*;
use pellicle::job::Preset;
use pellicle::phantom::Nuclei;
use pellicle::{Grid, Image, Start, find};

fn find_everything(image: &Image<'_>) -> [Vec<Start>; 5] {
    let starts = [Start::seed([0.0; 3]), Start::bounds([0.0; 3], [1e300; 3])];
    let improved = territories(image, &starts);
    [
        search(image, None, None),
        search(image, Some(Preset::Membranes), None),
        search(image, Some(Preset::Brain), None),
        improved,
        find::improved(image, &starts, &with(Preset::Cells)),
    ]
    .map(Result::unwrap)
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let image = Nuclei::on(grid([40, 40, 24]), 5.0).with_noise(0.3, 5).image();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| find_everything(&image))
    });
    assert_eq!(one, three);
}

#[test]
fn odd_images_cause_no_panic() {
    for size in [[1, 1, 1], [2, 1, 1], [1, 40, 1], [1, 1, 40], [1, 20, 20], [3, 3, 2], [24, 20, 3]]
    {
        for spacing in [[1.0; 3], [1e-6, 1.0, 1e6], [1e30, 1.0, 1e-30]] {
            let grid = Grid::new(size, spacing).unwrap();
            let noise = paint(&grid, 1.0, |_| 0.0);
            for odd in [0.0, f64::NAN, f64::INFINITY, -f64::MAX] {
                find_everything(&changed(&noise, |_, value| if value < 0.5 { odd } else { value }));
            }
        }
    }
}
