//! Fits with no start, which search on the engine's own device.

use crate::host::Host;
use crate::support::*;
use pellicle::job::Preset;
use pellicle::phantom::Nuclei;
use pellicle::wgpu::TextureFormat;
use pellicle::{Grid, Image, Settings};

fn field(size: [usize; 3]) -> Nuclei {
    Nuclei::on(Grid::new(size, [1.0; 3]).unwrap(), 6.0).with_noise(0.15, 1)
}

#[test]
fn back_ends_find_the_same_objects() {
    for (size, preset) in
        [([90, 70, 1], None), ([90, 70, 2], None), ([48, 48, 30], Some(Preset::Nuclei))]
    {
        let (field, settings) = (field(size), Settings { preset, ..Settings::default() });
        let results = Vec::from_iter(
            engines().map(|engine| engine.segment(&field.image(), &[], &settings).unwrap()),
        );
        for result in &results {
            assert_eq!(result.objects.len(), field.balls().len());
            assert!(dice(&result.labels, &results[0].labels) > 0.99, "{size:?}");
        }
    }
}

#[test]
fn a_borrowed_volume_is_searched_as_its_image_is() {
    let Some(host) = Host::new() else { return };
    let (engine, field) = (gpu_engine().unwrap(), field([48, 48, 30]));
    let (real, grid) = (field.image(), field.image().grid().clone());
    let stored = |(z, y, x)| (9000.0 + 90.0 * real.value([x, y, z]).unwrap()) as u16;
    let image = Image::new(ndarray::Array3::from_shape_fn(grid.shape(), stored), grid).unwrap();
    for preset in [Preset::Nuclei, Preset::Brain] {
        let settings = Settings { preset: Some(preset), ..Settings::default() };
        let mut scene = engine.scene(host.in_texture(&image, TextureFormat::R16Uint)).unwrap();
        let labels = scene.add(&[], &settings).unwrap();
        assert_eq!(labels.len(), if preset == Preset::Brain { 1 } else { field.balls().len() });
        while !scene.is_settled() {
            host.frame(&mut scene);
        }
        assert_eq!(
            scene.segmentation().labels,
            engine.segment(&image, &[], &settings).unwrap().labels
        );
    }
}

#[test]
fn a_queued_search_gives_what_a_whole_job_gives_and_a_snapshot_brings_it_back() {
    let Some(host) = Host::new() else { return };
    let (engine, image) = (gpu_engine().unwrap(), field([90, 70, 1]).image());
    let settings = Settings { preset: Some(Preset::Nuclei), ..Settings::default() };
    let whole = engine.segment(&image, &[], &settings).unwrap();
    let mut scene = engine.scene(image).unwrap();
    let (empty, waits) = (scene.snapshot(), engine.traffic().waits);
    scene.queue(&[], &settings).unwrap();
    assert!(!scene.is_settled());
    host.settle(&mut scene);
    assert_eq!(engine.traffic().waits, waits);
    assert_eq!(scene.segmentation().objects.len(), whole.objects.len());
    assert!(dice(&scene.segmentation().labels, &whole.labels) > 0.99);

    let (found, before, revision) =
        (scene.snapshot(), scene.segmentation().clone(), scene.revision());
    scene.restore(&empty).unwrap();
    host.settle(&mut scene);
    assert!(scene.segmentation().objects.is_empty() && scene.revision() > revision);
    scene.queue(&[pellicle::Start::seed([40.0, 30.0, 0.0])], &Settings::default()).unwrap();
    scene.restore(&found).unwrap();
    host.settle(&mut scene);
    assert_eq!(scene.segmentation().objects, before.objects);
    assert_eq!(scene.segmentation().labels, before.labels);

    let mut smaller = engine.scene(field([40, 30, 1]).image()).unwrap();
    assert!(smaller.restore(&found).is_err());
}
