//! Masks that are trusted or kept, edits to them, and objects that touch.

use crate::host::Host;
use crate::support::*;
use ndarray::Array3;
use pellicle::image::{Labels, Mask};
use pellicle::internals::Vec3;
use pellicle::job::{Hint, Model};
use pellicle::shape::Cells;
use pellicle::{Engine, Error, Image, Segmentation, Settings, Start, Status};
use std::collections::HashSet;

fn keep() -> Settings {
    Settings { keep: true, ..Settings::default() }
}

fn mask(image: &Image, holds: impl Fn(Vec3) -> bool) -> Start {
    let inside = |(z, y, x)| holds(Vec3::new(x as f32, y as f32, z as f32));
    Hint::Mask(Mask { corner: [0; 3], inside: Array3::from_shape_fn(image.grid().shape(), inside) })
        .into()
}

fn voxels(labels: &Labels, label: u32) -> Array3<bool> {
    labels.to_u32().mapv(|own| own == label)
}

fn given(start: &Start) -> &Array3<bool> {
    let Hint::Mask(mask) = &start.hint else { panic!() };
    &mask.inside
}

/// The distance from the middle of the ball at some x.
fn from(x: f32, at: Vec3, depth: usize) -> f32 {
    (at - Vec3::new(x, 15.0, (depth / 2) as f32)).norm()
}

/// Balls of radius 10: two that overlap, and two apart.
fn row(depth: usize) -> Image<'static> {
    image_of([100, 30, depth], [1.0; 3], |at| {
        let nearest = [14.0, 31.0, 58.0, 84.0]
            .map(|x| from(x, at, depth))
            .into_iter()
            .fold(f32::MAX, f32::min);
        within(10.0, nearest) + 0.1 * noise_at(at)
    })
}

/// The first two under one label, and the third too small.
fn labels_of_row(image: &Image, depth: usize) -> [Start; 2] {
    [
        mask(image, |at| from(14.0, at, depth).min(from(31.0, at, depth)) < 10.0)
            .labelled(1)
            .named("pair"),
        mask(image, |at| from(58.0, at, depth) < 7.0).labelled(2),
    ]
}

fn assert_counted_once(result: &Segmentation) {
    for object in &result.objects {
        sound_surface(object);
        assert_near(object.measures.content / object.voxels as f64, 1.0, 0.02);
    }
}

#[test]
fn kept_masks_have_their_voxels_and_their_volume_whatever_the_image() {
    for depth in [1, 30] {
        let blank =
            image_of([100, 30, depth], [1.0; 3], |at| if at.x < 9.0 { f32::NAN } else { 0.0 });
        let starts = labels_of_row(&blank, depth);
        for engine in engines() {
            let result = engine.segment(&blank, &starts, &keep()).unwrap();
            assert_counted_once(&result);
            for (object, start) in result.objects.iter().zip(&starts) {
                assert_eq!(object.status, Status::Kept);
                assert_eq!(voxels(&result.labels, object.label), given(start));
            }
        }
    }
}

#[test]
fn seeds_split_one_kept_object_and_add_another() {
    for depth in [1, 30] {
        let (image, z) = (row(depth), (depth / 2) as f64);
        let kept = labels_of_row(&image, depth);
        let seeds = [[9.0, 18.0, z], [30.0, 15.0, z], [84.0, 15.0, z]].map(Start::seed);
        let result = Engine::cpu().segment(&image, &[&kept[..], &seeds].concat(), &keep()).unwrap();
        assert_counted_once(&result);
        assert_eq!([22, 23, 58, 84].map(|x| result.labels.get([x, 15, depth / 2])), [1, 3, 2, 4]);
        assert_eq!(voxels(&result.labels, 1) | voxels(&result.labels, 3), given(&kept[0]));
        assert_eq!(voxels(&result.labels, 2), given(&kept[1]));
        assert_near(result.objects[0].voxels as f64 / result.objects[2].voxels as f64, 1.0, 0.05);
        assert_eq!(result.objects[2].name, "pair");

        let lone = Engine::cpu().segment(&image, &[&kept[..], &seeds[..1]].concat(), &keep());
        assert!(matches!(lone, Err(Error::BadStart { label: 1, .. })));
    }
}

#[test]
fn an_object_that_runs_over_a_kept_one_leaves_no_rim_around_it() {
    let image = row(1);
    let kept = mask(&image, |at| from(31.0, at, 1) < 8.7).labelled(1);
    let both = Start::bounds([4.0, 5.0, 0.0], [41.0, 25.0, 0.0]);
    let result = Engine::cpu().segment(&image, &[kept.clone(), both], &keep()).unwrap();
    assert_counted_once(&result);
    assert_eq!(voxels(&result.labels, 1), given(&kept));
    assert_eq!([14, 40].map(|x| result.labels.get([x, 15, 0])), [2, 0]);
}

#[test]
fn a_correction_changes_one_end_of_one_object() {
    let image = row(1);
    let [pair, small] = labels_of_row(&image, 1);
    let starts = [pair.clone().excluding([35.0, 15.0, 0.0]), small.clone()];
    let result = Engine::cpu().segment(&image, &starts, &keep()).unwrap();
    assert_eq!(result.labels.get([35, 15, 0]), 0);
    assert_eq!(voxels(&result.labels, 2), given(&small));
    let far_end = ndarray::s![.., .., ..18];
    assert_eq!(voxels(&result.labels, 1).slice(far_end), given(&pair).slice(far_end));
}

#[test]
fn a_good_mask_keeps_its_holes_threads_and_small_pieces_but_not_its_specks_and_stripes() {
    for depth in [1, 30] {
        let holds = |at: Vec3| {
            let is_thread = (20.0..45.0).contains(&at.x) && from(at.x, at, depth) < 1.2;
            (3.0..12.0).contains(&from(15.0, at, depth)) || is_thread || from(55.0, at, depth) < 2.5
        };
        let image =
            image_of([70, 30, depth], [1.0; 3], |at| f32::from(holds(at)) + 0.1 * noise_at(at));
        let flawed = mask(&image, |at| (holds(at) && at.x != 8.0) || from(65.0, at, depth) < 2.0);
        for engine in engines() {
            let labels = engine
                .segment(&image, std::slice::from_ref(&flawed), &Settings::default())
                .unwrap()
                .labels;
            let along = [8, 15, 40, 55, 65].map(|x| labels.get([x, 15, depth / 2]));
            assert_eq!(along, [1, 0, 1, 1, 0], "{depth}");
            assert!(dice(&labels, &Labels::U8(given(&mask(&image, holds)).mapv(u8::from))) > 0.98);
        }
    }
}

#[test]
fn a_mask_stands_where_the_image_shows_no_edge() {
    let image = image_of([40, 30, 1], [1.0; 3], |at| f32::from(at.x > 37.0));
    let start = mask(&image, |at| from(15.0, at, 1) < 8.0);
    let result =
        Engine::cpu().segment(&image, std::slice::from_ref(&start), &Settings::default()).unwrap();
    assert_eq!(voxels(&result.labels, 1), given(&start));
    assert_eq!(result.objects[0].status, Status::WeakBoundary);
}

#[test]
fn a_result_that_is_given_back_stays_as_it_is() {
    for depth in [1, 30] {
        let image = image_of([30, 30, depth], [1.0; 3], |at| {
            (-(from(14.6, at, depth) / 8.0).powi(4)).exp() + 0.4 * noise_at(at)
        });
        let fit =
            |start| Engine::cpu().segment(&image, &[start], &Settings::default()).unwrap().labels;
        let first = fit(Start::ball([15.0, 15.0, (depth / 2) as f64], 4.0));
        assert_eq!(
            fit(Hint::Mask(Mask { corner: [0; 3], inside: voxels(&first, 1) }).into()),
            first
        );
    }
}

#[test]
fn fitted_objects_that_touch_share_their_boundary() {
    for (depth, model) in
        [(1, Model::Mesh), (30, Model::Mesh), (1, Model::Fourier), (30, Model::Fourier)]
    {
        let (image, z) = (row(depth), (depth / 2) as f64);
        let starts = [14.0, 31.0]
            .map(|x| Start::bounds([x - 11.0, 5.0, z - 10.0], [x + 11.0, 25.0, z + 10.0]));
        let result = Engine::cpu()
            .segment(&image, &starts, &Settings { model, ..Settings::default() })
            .unwrap();
        assert_counted_once(&result);
        let [first, second] = [0, 1].map(|at| {
            let (object, surface) = (&result.objects[at], sound_surface(&result.objects[at]));
            assert!(object.fourier.iter().all(|fit| fit.curvatures.len() == surface.points.len()));
            let size = if matches!(surface.cells, Cells::Segments(_)) { 2 } else { 3 };
            let cell = |corners: &[u32]| {
                let mut points =
                    Vec::from_iter(corners.iter().map(|&at| {
                        <[u64; 3]>::from(surface.points[at as usize].map(f64::to_bits))
                    }));
                points.sort();
                points
            };
            surface.cells.corners().chunks(size).map(cell).collect::<HashSet<_>>()
        });
        let labels = result.labels.to_u32();
        let in_contact = |axis| {
            labels.axis_windows(ndarray::Axis(axis), 2).into_iter().map(move |pair| {
                pair.sum_axis(ndarray::Axis(axis)).iter().filter(|&&sum| sum == 3).count()
            })
        };
        let faces: usize = (0..3).flat_map(in_contact).sum();
        assert!(faces > 0, "{depth} {model:?}");
        assert_eq!(first.intersection(&second).count(), if depth == 1 { faces } else { 2 * faces });
    }
}

#[test]
fn a_scene_splits_merges_adds_and_draws_what_it_keeps() {
    let Some(host) = Host::new() else { return };
    let image = row(30);
    let (kept, mut scene) =
        (labels_of_row(&image, 30), gpu_engine().unwrap().scene(row(30)).unwrap());
    let settled = |scene: &mut pellicle::Scene| {
        while !scene.is_settled() {
            host.frame(scene);
        }
        assert_counted_once(scene.segmentation());
        let corners = scene
            .segmentation()
            .objects
            .iter()
            .map(|object| sound_surface(object).cells.corners().len());
        assert_eq!(host.corners(scene).len(), corners.sum::<usize>());
        scene.segmentation().labels.clone()
    };
    scene.add(&kept, &keep()).unwrap();
    let before = settled(&mut scene);
    let seeds = [14.0, 31.0].map(|x| Start::seed([x, 15.0, 15.0]));
    assert_eq!(scene.add(&seeds, &keep()).unwrap(), [1, 3]);
    assert_eq!(settled(&mut scene).get([31, 15, 15]), 3);
    scene.merge(&[1, 3]).unwrap();
    assert_eq!(settled(&mut scene), before);

    scene.add(&[Start::seed([84.0, 15.0, 15.0])], &Settings::default()).unwrap();
    let added = settled(&mut scene);
    scene.add(&[Start::bounds([74.0, 5.0, 5.0], [94.0, 25.0, 25.0])], &keep()).unwrap();
    while !scene.is_settled() {
        host.frame(&mut scene);
    }
    for label in 1..=3 {
        assert_eq!(voxels(&scene.segmentation().labels, label), voxels(&added, label));
    }
}
