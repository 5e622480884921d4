//! Live fits that a renderer steps and draws.

use crate::host::Host;
use crate::support::*;
use nalgebra::{Matrix4, Vector3};
use ndarray::Axis;
use pellicle::internals::Vec3;
use pellicle::job::Model;
use pellicle::wgpu::TextureFormat;
use pellicle::{Engine, Error, Grid, Image, Scene, Settings, Start, SurfaceVertex};

const BALLS: [[f64; 3]; 3] = [[12.0, 12.0, 12.0], [34.0, 14.0, 13.0], [22.0, 32.0, 12.0]];
const RADIUS: f32 = 7.5;

fn three_balls(depth: usize) -> Image<'static> {
    let axes = Vec3::new(1.0, 1.0, f32::from(depth > 1));
    let grid = Grid::new([48, 44, depth], [1.0; 3]).unwrap();
    let voxels = ndarray::Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        let at = Vec3::new(x as f32, y as f32, z as f32);
        let distance = |&centre| (at - Vector3::from(centre).cast()).component_mul(&axes).norm();
        let inside: f32 = BALLS.iter().map(|centre| within(RADIUS, distance(centre))).sum();
        (1000.0 + 3000.0 * inside + 600.0 * noise_at(at)) as u16
    });
    Image::new(voxels, grid).unwrap()
}

/// The content that some cells enclose, which is positive if they face outward.
fn enclosed(corners: &[SurfaceVertex], dimensions: usize) -> f32 {
    let cone = |cell: &[SurfaceVertex]| {
        let last = cell.get(2).map_or(Vec3::z() / 2.0, |corner| corner.position / 6.0);
        cell[0].position.cross(&cell[1].position).dot(&last)
    };
    corners.chunks(dimensions).map(cone).sum()
}

#[test]
fn a_fit_of_a_texture_is_drawn_as_it_grows_and_ends_as_the_blocking_one_does() {
    let Some(host) = Host::new() else { return };
    let (engine, image) = (gpu_engine().unwrap(), three_balls(26));
    for model in [Model::Mesh, Model::Fourier] {
        let settings = Settings { model, ..Settings::default() };
        let starts = [Start::ball(BALLS[1], 3.0).labelled(300)];
        let mut scene = engine.scene(host.in_texture(&image, TextureFormat::R16Uint)).unwrap();
        assert!(host.draw_labels(&scene).iter().all(|&label| label == 0));
        assert_eq!(scene.add(&starts, &settings).unwrap(), [300]);
        let mut contents = Vec::new();
        while !scene.is_settled() {
            host.frame(&mut scene);
            let content = enclosed(&host.corners(&scene), 3);
            if content > 0.0 && contents.is_empty() {
                assert!(scene.segmentation().objects.is_empty());
                assert_eq!(host.draw_labels(&scene)[14 * 48 + 34], 300);
            }
            contents.extend((content > 0.0).then_some(content));
        }
        contents.dedup();
        assert!(
            contents.len() > 5 && contents[0] < 0.9 * contents[contents.len() - 1],
            "{contents:?}"
        );

        let (blocking, live) =
            (engine.segment(&image, &starts, &settings).unwrap(), scene.segmentation());
        assert_same_objects(&live.objects, &blocking.objects);
        assert_eq!(live.labels, blocking.labels);
        for (index, label) in host.draw_labels(&scene).into_iter().enumerate() {
            let distance = ((index % 48) as f32 - 34.0).hypot((index / 48) as f32 - 14.0);
            if (distance - RADIUS).abs() > 0.6 {
                assert_eq!(
                    label,
                    if distance < RADIUS { 300 } else { 0 },
                    "{model:?} at {distance}"
                );
            }
        }
    }
}

#[test]
fn a_series_is_drawn_while_it_is_fitted() {
    let Some(host) = Host::new() else { return };
    let mut scene = gpu_engine().unwrap().scene(three_balls(26)).unwrap();
    let settings = Settings { model: Model::Fourier, ..Settings::default() };
    scene.add(&[Start::bounds([5.0; 3], [19.0; 3])], &settings).unwrap();
    let mut contents = Vec::new();
    while scene.segmentation().objects.is_empty() {
        contents.push(enclosed(&host.corners(&scene), 3));
        host.frame(&mut scene);
    }
    contents.dedup();
    assert!(contents.len() > 5, "{contents:?}");
    assert_near(
        contents[contents.len() - 1] / scene.segmentation().objects[0].measures.content as f32,
        1.0,
        0.05,
    );
}

#[test]
fn what_is_drawn_lies_in_the_world_and_faces_outward_on_any_grid() {
    let Some(host) = Host::new() else { return };
    let mirrored = Matrix4::new_nonuniform_scaling(&Vector3::new(-2.0, 2.2, 2.4))
        .append_translation(&Vector3::new(40.0, -30.0, 0.0));
    for grid in [
        Grid::oriented([48, 44, 26], mirrored).unwrap(),
        Grid::new([48, 44, 1], [0.5, 0.6, 1.0]).unwrap(),
    ] {
        let (dimensions, stored) = (grid.dimensions(), three_balls(grid.size()[2]));
        let seed = [12.0, 12.0, if dimensions == 3 { 12.0 } else { 0.0 }];
        let centre = (grid.voxel_to_world() * nalgebra::Point3::from(seed)).coords.cast::<f32>();
        let pellicle::image::Voxels::U16(voxels) = stored.voxels() else { unreachable!() };
        let mut scene =
            gpu_engine().unwrap().scene(Image::new(voxels.to_owned(), grid).unwrap()).unwrap();
        scene.add(&[Start::seed(seed)], &Settings::default()).unwrap();
        let mut frames_drawn = 0;
        while !scene.is_settled() {
            host.frame(&mut scene);
            let corners = host.corners(&scene);
            frames_drawn += usize::from(!corners.is_empty());
            assert!(corners.is_empty() || enclosed(&corners, dimensions) > 0.0);
            for SurfaceVertex { position, normal, label, .. } in corners {
                assert_near(normal.norm(), 1.0, 1e-3);
                assert!(label == 1 && normal.dot(&(position - centre)) > 0.0);
            }
        }
        assert!(frames_drawn > 3);
        let content = scene.segmentation().objects[0].measures.content as f32;
        assert_near(enclosed(&host.corners(&scene), dimensions) / content, 1.0, 1e-3);
    }
}

#[test]
fn objects_come_move_and_go_while_others_run_and_timing_changes_nothing() {
    let Some(host) = Host::new() else { return };
    let (engine, image, settings) = (gpu_engine().unwrap(), three_balls(26), Settings::default());
    let volume = host.in_texture(&image, TextureFormat::R16Uint);
    let edited = |pause: &dyn Fn(&mut Scene)| {
        let mut scene = engine.scene(&volume).unwrap();
        scene.label_texture().unwrap();
        assert_eq!(
            scene.add(&[Start::seed(BALLS[0]), Start::seed(BALLS[1])], &settings).unwrap(),
            [1, 2]
        );
        pause(&mut scene);
        assert_eq!(scene.add(&[Start::seed(BALLS[1])], &settings).unwrap(), [3]);
        pause(&mut scene);
        assert!(scene.remove(2) && !scene.remove(2));
        scene.add(&[Start::seed(BALLS[2]).labelled(3)], &settings).unwrap();
        host.frame(&mut scene);
        assert!(host.corners(&scene).iter().all(|corner| corner.label != 2));
        host.settle(&mut scene);

        let labels = scene.segmentation().labels.to_u32();
        let texels = host.texels(scene.label_texture().unwrap());
        assert!(texels.into_iter().map(u32::from).eq(labels.iter().copied()));
        let drawn = host.draw_labels(&scene);
        for ([x, y, _], label) in
            BALLS.map(|centre| centre.map(|at| at as usize)).into_iter().zip([1, 0, 3])
        {
            assert_eq!(
                (labels.index_axis(Axis(0), 12)[[y, x]], u32::from(drawn[y * 48 + x])),
                (label, label)
            );
        }
        scene.segmentation().objects.clone()
    };
    let hurried = edited(&|scene| (0..5).for_each(|_| host.frame(scene)));
    assert_eq!(hurried, edited(&|scene| host.settle(scene)));
    let alone = engine.segment(&image, &[Start::seed(BALLS[2]).labelled(3)], &settings).unwrap();
    assert_same_objects(&hurried[1..], &alone.objects);
}

#[test]
fn a_later_fit_of_an_image_sends_it_no_second_time() {
    let Some(host) = Host::new() else { return };
    let engine = Engine::with_device(host.device, host.queue);
    let image =
        image_of([1500, 1500, 1], [1.0; 3], |at| within(9.0, (at.xy().add_scalar(-30.0)).norm()));
    let mut scene = engine.scene(image).unwrap();
    let [first, second] = [(); 2].map(|()| {
        let before = engine.traffic();
        scene.add(&[Start::seed([30.0, 30.0, 0.0])], &Settings::default()).unwrap();
        host.settle(&mut scene);
        engine.traffic().since(before).bytes_uploaded
    });
    assert!(first > 4 * 1500 * 1500 && second < 1500 * 1500, "{first}, {second}");
}

#[test]
fn frames_that_overlap_reuse_their_memory() {
    let Some((device, queue)) = device() else { return };
    let engine = Engine::with_device(device, queue);
    let mut scene = engine.scene(three_balls(1)).unwrap();
    scene.label_texture().unwrap();
    let mut earlier = device.create_command_encoder(&Default::default());
    let allocations = [(); 4].map(|()| {
        scene.add(&[Start::seed([12.0, 12.0, 0.0]).labelled(1)], &Settings::default()).unwrap();
        while !scene.is_settled() {
            // Each frame is recorded before the one before it is submitted.
            let mut encoder = device.create_command_encoder(&Default::default());
            scene.record(&mut encoder).unwrap();
            queue.submit([std::mem::replace(&mut earlier, encoder).finish()]);
            device.poll(pellicle::wgpu::PollType::wait_indefinitely()).unwrap();
        }
        engine.traffic().allocations
    });
    assert_eq!(scene.segmentation().objects.len(), 1);
    assert_eq!(allocations[2], allocations[3], "{allocations:?}");
}

#[test]
fn a_bad_start_leaves_the_scene_usable() {
    let Some(host) = Host::new() else { return };
    let (settings, seed) = (Settings::default(), [Start::seed([12.0, 12.0, 0.0])]);
    let mut scene = gpu_engine()
        .unwrap()
        .scene(host.in_texture(&three_balls(1), TextureFormat::R16Uint))
        .unwrap();
    let mut refusal = |starts: &[Start]| scene.add(starts, &settings).unwrap_err();
    assert!(matches!(refusal(&[Start::seed([99.0, 0.0, 0.0])]), Error::OutsideImage { .. }));
    assert!(matches!(refusal(&[seed[0].clone().labelled(70_000)]), Error::BadStart { .. }));

    scene.add(&seed, &settings).unwrap();
    host.settle(&mut scene);
    assert_near(scene.segmentation().objects[0].measures.content, 176.7, 6.0);
}

fn skip_frame(host: Host, scene: &mut Scene) {
    scene.record(&mut host.device.create_command_encoder(&Default::default())).unwrap();
}

#[test]
fn dropped_encoders_change_neither_the_objects_nor_what_is_drawn() {
    let Some(host) = Host::new() else { return };
    let (engine, settings) = (gpu_engine().unwrap(), Settings::default());
    let seeds = BALLS.map(|[x, y, _]| [Start::seed([x, y, 0.0])]);
    let edited = |is_skipped: fn(usize) -> bool| {
        let (mut scene, mut frames) = (engine.scene(three_balls(1)).unwrap(), 0..);
        let mut step = |scene: &mut Scene| match is_skipped(frames.next().unwrap()) {
            true => skip_frame(host, scene),
            false => host.frame(scene),
        };
        // The first fit smooths the field for the others, and leaves before it has ended.
        seeds.iter().for_each(|seed| _ = scene.add(seed, &settings).unwrap());
        for label in [1, 2] {
            step(&mut scene);
            scene.remove(label);
            while !scene.is_settled() {
                step(&mut scene);
            }
        }
        (scene.segmentation().objects.clone(), host.corners(&scene))
    };
    let expected = edited(|_| false);
    assert!(expected.0.len() == 1 && expected.1.iter().all(|corner| corner.label == 3));
    for is_skipped in [|frame| frame % 2 == 0, |frame| frame % 3 != 2, |frame| frame % 3 == 1] {
        assert!(edited(is_skipped) == expected);
    }
}

#[test]
fn a_corrected_object_stays_in_view() {
    let Some(host) = Host::new() else { return };
    let mut scene = gpu_engine().unwrap().scene(three_balls(1)).unwrap();
    scene.add(&[Start::seed([12.0, 12.0, 0.0])], &Settings::default()).unwrap();
    host.settle(&mut scene);
    let corrected = scene.start(1).unwrap().clone().excluding([18.0, 12.0, 0.0]);
    assert_eq!(scene.add(std::slice::from_ref(&corrected), &Settings::default()).unwrap(), [1]);
    while !scene.is_settled() {
        host.frame(&mut scene);
        assert!(!host.corners(&scene).is_empty());
    }
    assert!(scene.starts().eq([&corrected]));
}

#[test]
fn a_scene_can_live_on_another_thread_and_needs_a_gpu() {
    fn refusal<T: Send + Sync + 'static>(outcome: pellicle::Result<T>) -> Option<Error> {
        outcome.err()
    }
    assert!(matches!(refusal(Engine::cpu().scene(three_balls(1))), Some(Error::Conflict(_))));
}
