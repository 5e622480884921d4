//! Starts and images that are valid, but far from the usual.

use crate::support::*;
use ndarray::Array3;
use pellicle::image::Mask;
use pellicle::internals::Vec3;
use pellicle::job::{Hint, Object};
use pellicle::{Engine, Image, Settings, Start, Status};
use std::f64::consts::PI;

fn fit(image: &Image, starts: &[Start]) -> Vec<Object> {
    Engine::cpu().segment(image, starts, &Settings::default()).unwrap().objects
}

fn ball_at(size: [usize; 3], centre: [f32; 3], radius: f32, noise: f32) -> Image<'static> {
    image_of(size, [1.0; 3], |at| {
        within(radius, (at - Vec3::from(centre)).norm()) + noise * noise_at(at)
    })
}

#[track_caller]
fn assert_is_ball(object: &Object, radius: f64) {
    let flat = object.measures.axes[2] == 0.0;
    let expected = if flat { PI * radius.powi(2) } else { 4.0 / 3.0 * PI * radius.powi(3) };
    assert_near(object.measures.content, expected, 0.04 * expected);
    assert_eq!(object.status, Status::Converged);
}

#[test]
fn any_radius_that_lies_inside_the_object_serves() {
    for radius in [0.1, 1.0, 2.0, 3.0, 7.0, 12.0] {
        for (depth, z) in [(1, 0.0), (64, 32.0)] {
            let image = ball_at([64, 64, depth], [32.0, 32.0, z], 20.0, 0.3);
            assert_is_ball(&fit(&image, &[Start::ball([36.0, 29.0, z.into()], radius)])[0], 20.0);
        }
    }
}

#[test]
fn every_click_in_a_large_noisy_object_finds_it() {
    let image = ball_at([500, 500, 1], [250.0, 250.0, 0.0], 200.0, 0.8);
    for click in 0..60 {
        let [x, y] =
            [0, 1].map(|axis| 250.0 + (200.0 * f64::from(jitter(2 * click + axis))).round());
        assert_is_ball(&fit(&image, &[Start::seed([x, y, 0.0])])[0], 200.0);
    }
}

#[test]
fn an_object_may_fill_nearly_all_of_its_image() {
    let image = ball_at([250, 250, 1], [125.0, 125.0, 0.0], 118.0, 0.3);
    assert_is_ball(&fit(&image, &[Start::seed([125.0, 125.0, 0.0])])[0], 118.0);
}

#[test]
fn a_small_object_far_off_centre_is_found_from_around() {
    for noise in [0.0, 0.3] {
        assert_is_ball(
            &fit(&ball_at([400, 400, 1], [300.0, 100.0, 0.0], 16.0, noise), &[Start::around()])[0],
            16.0,
        );
        assert_is_ball(
            &fit(&ball_at([96; 3], [70.0, 25.0, 60.0], 6.0, noise), &[Start::around()])[0],
            6.0,
        );
    }
}

#[test]
fn padding_and_hot_voxels_do_not_hide_an_object() {
    for outlier in [-32_768.0, -3e38, 60_000.0] {
        for (noise, padded_slices) in [(9.0, 2.0), (0.0, 2.0), (0.0, 0.0)] {
            let image = image_of([64; 3], [1.0; 3], |at| match at {
                _ if at.z < padded_slices || at == Vec3::zeros() => outlier,
                _ => 40.0 + 30.0 * within(8.0, at.add_scalar(-32.0).norm()) + noise * noise_at(at),
            });
            assert_is_ball(&fit(&image, &[Start::ball([32.0; 3], 5.0)])[0], 8.0);
        }
    }
}

#[test]
fn nested_masks_stay_nested() {
    for (depth, wall, noise) in [(1, 0.3, 0.0), (1, 0.5, 0.3), (64, 0.3, 0.1)] {
        let distance = |at: Vec3| (at - Vec3::new(32.0, 32.0, (depth / 2) as f32)).norm();
        let image = image_of([64, 64, depth], [1.0; 3], |at| {
            wall * within(22.0, distance(at))
                + (1.0 - wall) * within(15.0, distance(at))
                + noise * noise_at(at)
        });
        let shell = |radii: std::ops::Range<f32>| {
            let inside =
                |(z, y, x)| radii.contains(&distance(Vec3::new(x as f32, y as f32, z as f32)));
            Start::from(Hint::Mask(Mask {
                corner: [0; 3],
                inside: Array3::from_shape_fn((depth, 64, 64), inside),
            }))
        };
        let objects = fit(&image, &[shell(0.0..15.0), shell(15.0..22.0)]);
        for (object, radius) in objects.iter().zip([15.0, 22.0]) {
            let reach = |point: &nalgebra::Point3<f64>| distance(point.coords.cast());
            assert_near(
                sound_surface(object).points.iter().map(reach).fold(0.0, f32::max),
                radius,
                0.4,
            );
        }
        assert_near(objects[1].measures.content / objects[1].voxels as f64, 1.0, 0.02);
    }
}

#[test]
fn of_two_equal_starts_the_second_has_nothing() {
    let objects = fit(
        &ball_at([40; 3], [20.0; 3], 10.0, 0.2),
        &[Start::seed([20.0; 3]), Start::seed([20.0; 3])],
    );
    assert_is_ball(&objects[0], 10.0);
    assert_eq!((objects[1].status, objects[1].voxels), (Status::Collapsed, 0));
}

#[test]
fn grains_ramps_and_the_ground_around_an_object_are_never_converged() {
    let smooth = |at: Vec3| {
        (0..9).map(|i| noise_at(at + Vec3::new((i % 3) as f32, (i / 3) as f32, 0.0))).sum::<f32>()
    };
    let grid = (0..25).map(|i| {
        Start::seed([30.0 + 48.0 * f64::from(i % 5), 30.0 + 48.0 * f64::from(i / 5), 0.0])
    });
    let cases = [
        (image_of([256, 256, 1], [1.0; 3], smooth), grid.clone().collect()),
        (image_of([256, 256, 1], [1.0; 3], noise_at), grid.collect()),
        (image_of([64, 64, 1], [1.0; 3], |at| at.x), vec![Start::seed([32.0, 32.0, 0.0])]),
        (image_of([40; 3], [1.0; 3], |at| at.x), vec![Start::seed([20.0; 3])]),
        (ball_at([40; 3], [20.0; 3], 10.0, 0.0), vec![Start::seed([6.0, 20.0, 20.0])]),
        (ball_at([64, 64, 1], [32.0, 32.0, 0.0], 15.0, 0.0), vec![Start::seed([3.0, 3.0, 0.0])]),
    ];
    for (case, (image, starts)) in cases.iter().enumerate() {
        for object in fit(image, starts) {
            assert_ne!(object.status, Status::Converged, "case {case}: {:?}", object.measures);
        }
    }
}
