//! What a warm job asks of a GPU stays within its budget, whatever the number of objects.

use ndarray::Array3;
use pellicle::gpu::Device;
use pellicle::job::{Model, Preset};
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Grid, Image, Segmentation, Settings, Start, Traffic};

/// On a device of its own, so that no other test adds to its counts.
fn engine() -> Option<Engine> {
    crate::support::device().map(|_| Engine::gpu().unwrap())
}

fn nuclei() -> Settings {
    Settings { preset: Some(Preset::Nuclei), ..Settings::default() }
}

/// The second of two runs, which must give the same.
fn warm(
    engine: &Engine,
    image: &Image,
    starts: &[Start],
    settings: &Settings,
) -> (Traffic, Segmentation) {
    let cold = engine.segment(image, starts, settings).unwrap();
    let before = engine.traffic();
    let result = engine.segment(image, starts, settings).unwrap();
    assert!(cold.objects == result.objects);
    (engine.traffic().since(before), result)
}

/// Mesa with an old LLVM takes a dispatch for each kernel.
fn most_dispatches() -> u64 {
    if Device::best().unwrap().info().name.starts_with("llvmpipe (LLVM 1") { 1400 } else { 250 }
}

#[test]
fn many_objects_allocate_nothing_and_move_little_more_than_the_image_and_their_meshes() {
    let Some(engine) = engine() else { return };
    let field = Nuclei::in_rows(Grid::new([128, 96, 64], [1.0; 3]).unwrap(), [4, 3, 2], 12.0)
        .with_noise(0.2, 1);
    let (image, starts) = (field.image(), field.seeds());
    let (few, _) = warm(&engine, &image, &starts[..2], &nuclei());
    let (all, result) = warm(&engine, &image, &starts, &nuclei());
    assert_eq!((all.allocations, all.dispatches, all.waits), (0, few.dispatches, few.waits));
    assert!(all.waits <= 6 && all.dispatches <= most_dispatches(), "{all:?}");

    let beyond_image = all.bytes_uploaded - 4 * image.grid().voxel_count() as u64;
    assert!(
        beyond_image - few.bytes_uploaded.saturating_sub(4 * image.grid().voxel_count() as u64)
            <= 1024 * (starts.len() as u64 - 2),
        "{all:?}"
    );
    let surfaces = result.objects.iter().map(crate::support::sound_surface);
    let meshes: usize = surfaces
        .map(|surface| size_of_val(&surface.points[..]) + size_of_val(surface.cells.corners()))
        .sum();
    assert!(all.bytes_read < meshes as u64, "{all:?} for {meshes}");
}

#[test]
fn a_box_a_proposal_and_a_fourier_fit_allocate_nothing() {
    let Some(engine) = engine() else { return };
    let phantom =
        Phantom::on(Figure::Ellipsoid, Grid::new([40; 3], [1.0; 3]).unwrap()).with_noise(0.2, 1);
    let ([low, high], image) = (phantom.bounds(), phantom.image());
    let [mesh, fourier] = [Model::Mesh, Model::Fourier].map(|model| {
        warm(
            &engine,
            &image,
            &[Start::bounds(low, high)],
            &Settings { model, ..Settings::default() },
        )
        .0
    });
    assert_eq!([mesh.allocations, fourier.allocations], [0; 2]);
    assert!(mesh.waits <= 6 && mesh.dispatches <= most_dispatches(), "{mesh:?}");
    assert!(mesh.bytes_read < 64 << 10, "{mesh:?}");

    let section = Start::bounds([low[0], low[1], 20.0], [high[0], high[1], 20.0]);
    let (proposed, _) = warm(&engine, &image, &[section], &Settings::default());
    assert!(proposed.allocations == 0 && proposed.dispatches <= most_dispatches(), "{proposed:?}");

    engine.release_memory();
    let before = engine.traffic();
    engine.segment(&image, &[Start::bounds(low, high)], &Settings::default()).unwrap();
    assert!(engine.traffic().since(before).allocations > 10);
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
    let (Traffic { bytes_uploaded, bytes_read, .. }, _) = warm(&engine, &image, &starts, &nuclei());
    assert!((bytes..bytes + 4096).contains(&bytes_uploaded), "{bytes_uploaded} of {bytes}");
    assert!(bytes_read < bytes / 20, "{bytes_read} of {bytes}");
}
