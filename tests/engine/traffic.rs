//! What a fit asks of a GPU does not grow with the number of objects.

use futures::FutureExt;
use ndarray::Array3;
use pellicle::gpu::{Device, adapters};
use pellicle::internals::PlacedStart;
use pellicle::internals::{Backend, Field, Trellis, Window};
use pellicle::job::Preset;
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Error, Grid, Image, Settings, Start, Traffic, wgpu};
use std::ops::ControlFlow;

/// A device of its own, so that no other test adds to its counts.
fn device() -> Option<(wgpu::Adapter, Device)> {
    crate::support::device()?;
    let (adapter, _) = adapters().into_iter().next()?;
    Some((adapter.clone(), Device::open(&adapter).unwrap()))
}

fn engine() -> Option<Engine> {
    device().map(|(_, device)| device.into())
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

/// The dispatches and readbacks that a round queues for so many copies of a ball, and the bytes of
/// their trellis. They are counted but not run, which would take a software adapter minutes.
fn queued(device: &Device, figure: Figure, count: u32) -> ([u64; 2], u64) {
    let phantom = Phantom::new(figure);
    let (image, (centre, radius)) = (phantom.image(), phantom.ball());
    let target =
        PlacedStart::alone(&Start::ball(centre, radius), image.grid(), &settings()).unwrap();
    let (slots, plans): (Vec<_>, Vec<_>) =
        (0..count).map(|slot| pellicle::internals::first_round(&target, &settings(), slot)).unzip();
    let bytes = u64::from(count * slots[0].capacity) * size_of::<Trellis>() as u64;
    let task = pellicle::internals::task(device, async |gpu| {
        gpu.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await?;
        gpu.load_batch(slots).await?;
        let before = device.traffic();
        assert!(gpu.advance(&plans, &pellicle::internals::round()).now_or_never().is_none());
        Ok(device.traffic().since(before))
    });
    let Traffic { dispatches, readbacks, .. } = task.wait().unwrap();
    ([dispatches, readbacks], bytes)
}

#[test]
fn a_round_makes_the_same_calls_for_one_object_and_for_2048_that_fit_one_binding() {
    let Some((adapter, device)) = device() else { return };
    let binding = adapter.limits().max_storage_buffer_binding_size.min(1 << 30);
    for figure in [Figure::Disc, Figure::Sphere] {
        let [(one, _), (all, bytes)] = [1, 2048].map(|count| queued(&device, figure, count));
        let bindings = bytes.div_ceil(binding);
        assert!(one[0] > 0 && one[1] == 1, "{one:?}");
        assert!(bindings == 1 || figure == Figure::Sphere);
        assert_eq!(all, one.map(|calls| calls * bindings), "{figure:?}");
    }
}

#[test]
fn the_engine_adds_no_calls_per_object() {
    let Some(engine) = engine() else { return };
    let nuclei = Nuclei::in_rows(Grid::new([96, 64, 1], [1.0; 3]).unwrap(), [6, 4, 1], 6.0);
    let (image, starts) = (nuclei.image(), nuclei.seeds());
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
