//! Mending a result with one more click.

use crate::support::*;
use pellicle::internals::Vec3;
use pellicle::{Engine, Image, Settings, Start};

/// Two equal balls, joined by a neck that no edge crosses.
fn dumbbell(depth: usize) -> Image<'static> {
    let z = (depth / 2) as f32;
    image_of([76, 40, depth], [1.0; 3], |voxel| {
        let nearest = [24.0, 47.0].map(|x| (voxel - Vec3::new(x, 20.0, z)).norm());
        within(13.0, nearest[0].min(nearest[1])) + 0.2 * noise_at(voxel)
    })
}

#[test]
fn an_outside_point_mends_a_leak() {
    for depth in [40, 1] {
        let (image, z) = (dumbbell(depth), depth / 2);
        let start = Start::ball([24.0, 20.0, z as f64], 9.0);
        let fit = |start| Engine::cpu().segment(&image, &[start], &Settings::default()).unwrap();
        let leaked = fit(start.clone());
        assert_eq!(leaked.labels.get([47, 20, z]), 1);
        for x in [40, 47, 55] {
            let mended = fit(start.clone().excluding([x as f64, 20.0, z as f64]));
            sound_surface(&mended.objects[0]);
            assert_eq!(mended.labels.get([x, 20, z]), 0);
            assert_near(
                mended.objects[0].voxels as f64 / leaked.objects[0].voxels as f64,
                0.5,
                0.1,
            );
        }
    }
}

#[test]
fn an_outside_point_deep_in_a_mask_ends_up_outside() {
    let image = dumbbell(40);
    let fit = |start| Engine::cpu().segment(&image, &[start], &Settings::default()).unwrap();
    let leaked = fit(Start::bounds([11.0, 7.0, 7.0], [60.0, 33.0, 33.0]));
    let mask = pellicle::image::Mask {
        corner: [0; 3],
        inside: leaked.labels.to_u32().mapv(|label| label > 0),
    };
    let mended = fit(Start::from(pellicle::job::Hint::Mask(mask)).excluding([49.0, 20.0, 20.0]));
    assert_eq!([mended.labels.get([49, 20, 20]), mended.labels.get([24, 20, 20])], [0, 1]);
}

#[test]
fn the_boundary_passes_through_a_given_point() {
    for (depth, y) in [(40, 36.0), (40, 29.0), (1, 36.0), (1, 29.0)] {
        let point = [24.0, y, (depth / 2) as f64];
        let start = Start::ball([24.0, 20.0, point[2]], 6.0).passing_through(point);
        let result =
            Engine::cpu().segment(&dumbbell(depth), &[start], &Settings::default()).unwrap();
        let distances = sound_surface(&result.objects[0])
            .points
            .iter()
            .map(|at| (at.coords - nalgebra::Vector3::from(point)).norm());
        assert_near(distances.fold(f64::MAX, f64::min), 0.0, 1.0);
        assert_eq!(
            [[24, 8, depth / 2], [24, 5, depth / 2]].map(|voxel| result.labels.get(voxel)),
            [1, 0]
        );
    }
}

#[test]
fn a_surface_that_has_passed_a_correction_comes_back() {
    for depth in [40, 1] {
        let z = (depth / 2) as f64;
        let image = image_of([40, 40, depth], [1.0; 3], |at| {
            within(10.0, (at - Vec3::new(20.0, 20.0, z as f32)).norm()) + 0.3 * noise_at(at)
        });
        for start in
            [Start::seed([20.0, 20.0, z]), Start::bounds([10.0; 3], [30.0; 3]), Start::around()]
        {
            let fit =
                |start| Engine::cpu().segment(&image, &[start], &Settings::default()).unwrap();
            let row = |result: pellicle::Segmentation| {
                [15, 23, 27].map(|x| result.labels.get([x, 20, depth / 2]))
            };
            assert_eq!(row(fit(start.clone().excluding([27.0, 20.0, z])))[2], 0, "{start:?}");
            assert_eq!(
                row(fit(start.clone().passing_through([25.0, 20.0, z]))),
                [1, 1, 0],
                "{start:?}"
            );
        }
    }
}
