//! What a fit asks of a GPU does not grow with the number of objects.

use ndarray::Array3;
use pellicle::job::Preset;
use pellicle::phantom::Nuclei;
use pellicle::{Engine, Error, Grid, Image, Settings, Start, Traffic};
use std::ops::ControlFlow;

/// An engine of its own, so that no other test adds to its counts.
fn engine() -> Option<Engine> {
    let engine = Engine::gpu().ok();
    assert!(engine.is_some() || std::env::var_os("CI").is_none(), "CI needs a GPU adapter");
    engine
}

fn settings() -> Settings {
    Settings { preset: Some(Preset::Nuclei), ..Settings::default() }
}

/// The traffic up to the end of the first round, and that of each later one.
fn rounds(engine: &Engine, image: &Image, starts: &[Start], most: usize) -> Vec<Traffic> {
    let (mut before, mut rounds) = (engine.traffic(), Vec::new());
    let outcome = engine.segment_watched(image, starts, &settings(), |_| {
        rounds.push(engine.traffic().since(before));
        before = engine.traffic();
        if rounds.len() == most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert!(matches!(outcome, Ok(_) | Err(Error::Cancelled)), "{outcome:?}");
    rounds
}

/// Outlines run the same rounds as meshes, and a software adapter can afford 2,048 of them.
#[test]
fn a_round_costs_the_same_calls_for_one_object_and_for_2048() {
    let Some(engine) = engine() else { return };
    let nuclei = Nuclei::in_rows(Grid::new([1024, 512, 1], [1.0; 3]).unwrap(), [64, 32, 1], 6.0);
    let balls = nuclei.balls().iter().map(|&(centre, radius)| Start::ball(centre, radius / 2.0));
    let (image, starts): (_, Vec<_>) = (nuclei.image(), balls.collect());
    assert_eq!(starts.len(), 2048);
    let [one, all] = [&starts[..1], &starts].map(|starts| {
        let second = rounds(&engine, &image, starts, 2)[1];
        [second.dispatches, second.submissions, second.readbacks]
    });
    assert_eq!(one, all);
    assert!(one[0] > 0 && one[1..] == [1, 1], "{one:?}");
}

#[test]
fn the_volume_is_uploaded_once_and_in_its_own_type() {
    let Some(engine) = engine() else { return };
    let grid = Grid::new([128, 96, 80], [1.0; 3]).unwrap();
    // In opposite corners, so that the fit needs the whole volume.
    let centres = [[10.0, 10.0, 10.0], [117.0, 85.0, 69.0]];
    let voxels = Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        let distance = |[a, b, c]: [f64; 3]| (x as f64 - a).hypot(y as f64 - b).hypot(z as f64 - c);
        if centres.into_iter().any(|centre| distance(centre) < 7.0) { 900_u16 } else { 100 }
    });
    let bytes = 2 * voxels.len() as u64;
    let (image, starts) = (Image::new(voxels, grid).unwrap(), centres.map(Start::seed));
    assert!(rounds(&engine, &image, &starts, usize::MAX).len() > 2);
    let Traffic { bytes_uploaded, bytes_read, .. } = engine.traffic();
    assert!((bytes..bytes * 3 / 2).contains(&bytes_uploaded), "{bytes_uploaded} of {bytes}");
    assert!(bytes_read < bytes / 2, "{bytes_read} of {bytes}");
}
