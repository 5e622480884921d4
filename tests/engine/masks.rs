//! Cleaning up rough masks.

use crate::support::*;
use ndarray::Array3;
use pellicle::image::{Labels, Mask};
use pellicle::internals::Vec3;
use pellicle::internals::{Kind, PlacedStart};
use pellicle::job::{Hint, Preset};
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Grid, Settings, Start};
use proptest::prelude::*;

fn start_of(inside: Array3<bool>) -> Start {
    Hint::Mask(Mask { corner: [0; 3], inside }).into()
}

fn voxel((z, y, x): (usize, usize, usize)) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32)
}

#[test]
fn holes_specks_and_a_shift_are_cleaned_up() {
    for (figure, spacing) in
        [(Figure::U, [1.0; 3]), (Figure::Ellipsoid, [1.0, 1.0, 4.0]), (Figure::Disc, [1.0; 3])]
    {
        let depth = if figure == Figure::Disc { 1 } else { (64.0 / spacing[2]) as usize };
        let phantom =
            Phantom::on(figure, Grid::new([64, 64, depth], spacing).unwrap()).with_noise(0.2, 1);
        let ragged = Array3::from_shape_fn(phantom.grid().shape(), |at| {
            let inside = phantom
                .distance((voxel(at).cast() + nalgebra::Vector3::new(1.5, -1.0, 0.0)).into())
                < 0.0;
            inside != (noise_at(voxel(at)) > if inside { 0.4 } else { 0.49 })
        });
        let result = Engine::cpu()
            .segment(&phantom.image(), &[start_of(ragged)], &Settings::default())
            .unwrap();
        sound_surface(&result.objects[0]);
        assert!(
            phantom.dice(&result.labels) > 0.965,
            "{figure:?}: {}",
            phantom.dice(&result.labels)
        );
    }
}

#[test]
fn an_object_keeps_its_rim_where_the_border_cuts_it() {
    let (size, centre) = ([40; 3], Vec3::new(19.5, 19.5, -6.0));
    let image =
        image_of(size, [1.0; 3], |at| within(15.0, (at - centre).norm()) + 0.2 * noise_at(at));
    let ball = |radius| Array3::from_shape_fn(size, |at| (voxel(at) - centre).norm() < radius);
    let on_border = |inside: Array3<bool>| inside.iter().take(40 * 40).filter(|&&is| is).count();
    let expected = on_border(ball(15.0)) as f64;
    for engine in engines() {
        let result = engine.segment(&image, &[start_of(ball(13.5))], &Settings::default()).unwrap();
        let found = on_border(result.labels.to_u32().mapv(|label| label > 0));
        assert_near(found as f64, expected, 0.03 * expected);
    }
}

#[test]
fn a_thin_cap_keeps_its_face_on_the_border() {
    let (size, centre) = ([40; 3], Vec3::new(19.5, 19.5, -10.0));
    let image =
        image_of(size, [1.0; 3], |at| within(15.0, (at - centre).norm()) + 0.2 * noise_at(at));
    let ball = |radius: f32, shift: f32| {
        Array3::from_shape_fn(size, |at| (voxel(at) - centre - Vec3::x() * shift).norm() < radius)
    };
    let on_border =
        |inside: Array3<bool>| inside.iter().take(40 * 40).filter(|&&is| is).count() as f64;
    let expected = on_border(ball(15.0, 0.0));
    // Of so thin a cap the second mask holds half the volume. A fit is pressed towards its mask's
    // volume on purpose, so it makes up only most of the 34% by which that face is too small.
    for (mask, tolerance) in [(ball(15.0, 2.0), 0.03), (ball(13.5, 0.0), 0.12)] {
        for engine in engines() {
            let result = engine.segment(&image, &[start_of(mask.clone())], &Settings::default());
            let found = on_border(result.unwrap().labels.to_u32().mapv(|label| label > 0));
            assert_near(found, expected, tolerance * expected);
        }
    }
}

#[test]
fn a_mask_in_two_pieces_keeps_both() {
    for depth in [30, 1] {
        let distance = |at: Vec3| {
            [15.0, 45.0]
                .map(|x| (at - Vec3::new(x, 15.0, (depth / 2) as f32)).norm())
                .into_iter()
                .fold(f32::MAX, f32::min)
        };
        let image = image_of([60, 30, depth], [1.0; 3], |at| {
            within(9.0, distance(at)) + 0.2 * noise_at(at)
        });
        let starts =
            [start_of(Array3::from_shape_fn((depth, 30, 60), |at| distance(voxel(at)) < 8.0))];
        for engine in engines() {
            let result = engine.segment(&image, &starts, &Settings::default()).unwrap();
            let expected = if depth == 1 { 508.9 } else { 6107.3 };
            assert_near(
                sound_surface(&result.objects[0]).measures().content,
                expected,
                0.03 * expected,
            );
        }
    }
}

/// The Dice of the fit from a shifted mask of all the places where a distance is negative.
fn dice_from_mask(size: [usize; 3], preset: Option<Preset>, distance: impl Fn(Vec3) -> f32) -> f64 {
    let image = image_of(size, [1.0; 3], |at| within(0.0, distance(at)) + 0.2 * noise_at(at));
    let inside = |shift: f32| {
        Array3::from_shape_fn(image.grid().shape(), |at| {
            distance(voxel(at) + Vec3::x() * shift) < 0.0
        })
    };
    let truth = Labels::U8(inside(0.0).mapv(u8::from));
    let fit = |engine: &Engine| {
        let settings = Settings { preset, ..Settings::default() };
        let result = engine.segment(&image, &[start_of(inside(1.0))], &settings).unwrap();
        sound_surface(&result.objects[0]);
        dice(&result.labels, &truth)
    };
    engines().map(fit).fold(1.0, f64::min)
}

#[test]
fn a_ring_and_a_shell_stay_hollow() {
    for size in [[48, 48, 1], [48; 3]] {
        let middle = Vec3::new(23.7, 23.7, (size[2] / 2) as f32);
        let dice = dice_from_mask(size, None, |at| ((at - middle).norm() - 15.0).abs() - 3.5);
        assert!(dice > 0.96, "{size:?}: {dice}");
    }
}

#[test]
fn one_mask_may_hold_many_objects() {
    for size in [[80, 80, 1], [60, 60, 20]] {
        let middle = Vec3::new(9.7, 9.7, (size[2] / 2) as f32);
        for preset in [None, Some(Preset::Nuclei)] {
            let dice =
                dice_from_mask(size, preset, |at| (at.map(|x| x % 20.0) - middle).norm() - 6.0);
            assert!(dice > 0.93, "{size:?} with {preset:?}: {dice}");
        }
    }
}

#[test]
fn a_cavity_keeps_its_place_in_a_wall_that_is_open_at_both_ends() {
    let (size, spacing) = ([64, 64, 8], [1.5, 1.5, 10.0]);
    let from_axis = |at: Vec3| at.xy().add_scalar(-31.7).norm() + at.z / 2.0;
    let image = image_of(size, spacing, |at| {
        let walled = 0.3 * within(24.0, from_axis(at)) + 0.7 * within(18.0, from_axis(at));
        f32::from((1.0..7.0).contains(&at.z)) * walled + 0.1 * noise_at(at)
    });
    let [cavity, wall] = [-1.0..18.0, 18.0..24.0].map(|radii| {
        Array3::from_shape_fn(image.grid().shape(), |at @ (z, ..)| {
            (1..7).contains(&z) && radii.contains(&from_axis(voxel(at)))
        })
    });
    let expected = [&cavity, &wall].map(|mask| mask.iter().filter(|&&is| is).count() as f64);
    let result = Engine::cpu().segment(&image, &[cavity, wall].map(start_of), &Settings::default());
    for (object, expected) in result.unwrap().objects.iter().zip(expected) {
        assert_near(object.voxels as f64, expected, 0.2 * expected);
    }
}

#[test]
fn a_ragged_label_image_keeps_its_numbers() {
    let nuclei = Nuclei::on(Grid::new([64, 64, 32], [1.0; 3]).unwrap(), 6.0).with_noise(0.2, 2);
    let start = |(index, &(centre, radius)): (usize, &([f64; 3], f64))| {
        let inside = |at| {
            (voxel(at) - Vec3::from(centre.map(|c| c as f32 + 0.7))).norm()
                < radius as f32 + 3.0 * noise_at(voxel(at))
        };
        start_of(Array3::from_shape_fn((32, 64, 64), inside)).labelled(70_000 - 7 * index as u32)
    };
    let starts: Vec<Start> = nuclei.balls().iter().enumerate().map(start).collect();
    let labels = Engine::cpu()
        .segment(&nuclei.image(), &starts, &Settings::default())
        .unwrap()
        .labels
        .to_u32();
    let renumbered = labels.mapv(|label| if label == 0 { 0 } else { (70_000 - label) / 7 + 1 });
    assert_near(dice(&pellicle::Labels::U32(renumbered), &nuclei.truth()), 1.0, 0.04);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_mask_becomes_a_closed_mesh_and_any_fit_stays_sound(
        size in [1_usize..14, 1..14, 1..14],
        spacing in [0.3_f64..3.0, 0.3..3.0, 0.3..3.0],
        fill in -0.4_f32..0.4,
        seed in 0.0_f32..1e5,
    ) {
        let image = image_of(size, spacing, |at| noise_at(at) + (at.x / 3.0).sin());
        let start = start_of(Array3::from_shape_fn(image.grid().shape(), |at| noise_at(voxel(at) + Vec3::x() * seed) > fill));
        if let Ok(PlacedStart { kind: Kind::Mesh(mesh), .. }) = PlacedStart::alone(&start, image.grid(), &Default::default()) {
            prop_assert!(mesh.hollow.iter().chain([&mesh.slot]).all(|slot| slot.surface().is_closed()));
        }
        if let Ok(result) = Engine::cpu().segment(&image, &[start], &Settings::default()) && result.objects[0].status.is_fitted() {
            prop_assert!(sound_surface(&result.objects[0]).measures().content > 0.0);
        }
    }
}
