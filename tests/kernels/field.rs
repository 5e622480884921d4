//! Conformance of the image kernels: smoothing, the gradient volume and sampling.

use crate::support::*;
use ndarray::Array3;
use pellicle::image::Voxel;
use pellicle::internals::constants::{CENTRE, MEASURE_GRADIENT, PRESENT};
use pellicle::internals::*;
use pellicle::{Grid, Image};

/// The field at each voxel of its crop, from each back end.
fn voxels_of(field: &Field) -> Vec<Vec<f32>> {
    let [corner, size] =
        [field.corner, field.size].map(|values| Index3::from(values.map(|v| v as i32)));
    let last = size.cast().add_scalar(-1.0);
    let space = ObjectSpace {
        origin: corner,
        voxels_per_unit: Vec3::repeat(1.0),
        last,
        ..ObjectSpace::ZERO
    };
    let lattice = Lattice { step: Vec3::repeat(1.0), size, ..Lattice::ZERO };
    on_both!(|backend| {
        backend.load_field(field).await.unwrap();
        backend.probe(&[(space, lattice)]).await.unwrap().remove(0)
    })
}

#[test]
fn an_impulse_becomes_a_gaussian_that_is_round_in_physical_space() {
    let (size, spacing, centre) = ([37, 19, 11], [0.5, 1.0, 2.0], Vec3::new(18.0, 9.0, 5.0));
    let image = image_of(size, spacing, |voxel| f32::from(voxel == centre));
    for found in voxels_of(&Field::whole(&image, Window::IDENTITY, 2.0)) {
        let at = |x: usize, y: usize, z: usize| found[(z * size[1] + y) * size[0] + x];
        assert_near(found.iter().sum::<f32>(), 1.0, 1e-4);
        for one_sigma_away in [at(22, 9, 5), at(18, 7, 5), at(18, 9, 6)] {
            assert_near(one_sigma_away / at(18, 9, 5), (-0.5_f32).exp(), 1e-5);
        }
    }
}

#[test]
fn every_voxel_type_gives_the_same_standard_values() {
    fn check<T: Voxel>(store: impl Fn(i8) -> T) {
        let level = |(z, y, x): (usize, usize, usize)| ((x * 7 + y * 13 + z * 29) % 101) as i8 - 50;
        let array = Array3::from_shape_fn((3, 5, 21), |index| store(level(index)));
        let image = Image::new(array, Grid::new([21, 5, 3], [1.0; 3]).unwrap()).unwrap();
        let (low, high) = (store(-50).to_f64(), store(50).to_f64());
        let window = Window { offset: low, scale: 1.0 / (high - low) };
        for found in voxels_of(&Field::whole(&image, window, 0.0)) {
            for (found, index) in found.into_iter().zip(ndarray::indices((3, 5, 21))) {
                assert_near(found, f32::from(level(index)) / 100.0 + 0.5, 1e-5);
            }
        }
    }
    check(|v| (v + 60) as u8 * 2);
    check(|v| v);
    check(|v| (v + 60) as u16 * 500);
    check(|v| i16::from(v) * 600);
    check(|v| (v + 60) as u32 + 4_000_000_000);
    check(|v| i32::from(v) - 2_000_000_000);
    check(|v| f32::from(v) * 1e-12);
    check(|v| f64::from(v) * 1e200);
}

#[test]
fn small_gaps_are_filled_and_large_ones_stay_missing() {
    let image = image_of([40, 9, 9], [1.0; 3], |voxel| match <[f32; 3]>::from(voxel) {
        [20.0, 4.0, 4.0] => f32::INFINITY,
        [..8.0, _, _] => f32::NAN,
        _ => 3.0,
    });
    for found in voxels_of(&Field::whole(&image, Window::IDENTITY, 0.5)) {
        for (index, value) in found.into_iter().enumerate() {
            match index % 40 {
                ..7 => assert!(value <= PRESENT),
                _ => assert_near(value, 3.0, 1e-5),
            }
        }
    }
}

#[test]
fn back_ends_agree_on_a_noisy_crop() {
    let image = image_of([45, 31, 17], [0.7, 1.0, 2.5], noise_at);
    let field = Field {
        corner: [3, 5, 2],
        size: [33, 20, 12],
        ..Field::whole(&image, Window::IDENTITY, 1.3)
    };
    let found = voxels_of(&field);
    let whole = &voxels_of(&Field::whole(&image, Window::IDENTITY, 1.3))[0];
    assert_eq!(found[0][(6 * 20 + 10) * 33 + 16], whole[(8 * 31 + 15) * 45 + 19]);
    found[0].iter().zip(found.last().unwrap()).for_each(|(&cpu, &gpu)| assert_near(gpu, cpu, 1e-6));
}

#[test]
fn back_ends_agree_on_gaussians_of_any_width_with_gaps_and_on_pictures_wider_than_a_texture() {
    for (size, sigma) in [
        ([37, 19, 70], 0.5),
        ([37, 19, 70], 2.0),
        ([37, 19, 40], 3.5),
        ([2100, 270, 1], 0.5),
        ([2100, 9, 2], 3.5),
    ] {
        let image = image_of(size, [1.0; 3], |at| {
            if at.x % 29.0 < 8.0 && at.y < 9.0 { f32::NAN } else { noise_at(at) }
        });
        let found = voxels_of(&Field::whole(&image, Window::IDENTITY, sigma));
        for (&cpu, &gpu) in found[1..].iter().flat_map(|other| found[0].iter().zip(other)) {
            assert_near(gpu.max(PRESENT), cpu.max(PRESENT), 1e-5);
        }
    }
}

#[test]
fn back_ends_agree_on_the_surroundings_of_a_start() {
    for depth in [1, 41] {
        let middle = Vec3::new(20.0, 20.0, (depth / 2) as f32);
        let image = image_of([41, 41, depth], [1.0; 3], |at| {
            within(7.0, (at - middle).norm()) + 0.2 * noise_at(at)
        });
        let lookout = Lookout { space: space_of(&image), centre: Vec3::x() * 0.3, view_count: 6 };
        let found = on_both!(|backend| {
            backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await.unwrap();
            backend.survey(&[lookout]).await.unwrap()[0]
        });
        let numbers = |one: &Surroundings| {
            [&[one.grain, one.noise], &one.typical[..8], &one.high[..8]].concat()
        };
        for one in &found {
            // The shells up to a radius of 5.7 lie inside the ball, and those from 8 outside it.
            assert!(
                one.typical[..5].iter().all(|&departure| departure < 0.1) && one.typical[6] > 0.9
            );
            assert!((8..=10).contains(&one.shell_count) && one.shell_count == found[0].shell_count);
            numbers(one)
                .into_iter()
                .zip(numbers(&found[0]))
                .for_each(|(a, b)| assert_near(a, b, 1e-4));
        }
    }
}

fn ramp() -> (Image<'static>, Vec3) {
    let (spacing, slope) = ([0.5, 1.0, 2.0], Vec3::new(0.3, -0.2, 0.1));
    let steps = Vec3::from(spacing.map(|step| step as f32));
    let middle = Vec3::new(40.0, 20.0, 10.0);
    (
        image_of([81, 41, 21], spacing, |voxel| slope.dot(&(voxel - middle).component_mul(&steps))),
        slope,
    )
}

#[test]
fn sampling_a_ramp_is_exact() {
    let (image, slope) = ramp();
    let plan = plan_in(space_of(&image));
    for slot in on_both!(|backend| run(
        backend,
        &image,
        &plan,
        &ball(9.0, 3),
        &[Kernel::Geometry, Kernel::Sample]
    )
    .await)
    {
        let step = plan.meshing.step(&slot.report);
        for ((vertex, ray), column) in slot.vertices.iter().zip(&slot.rays).zip(&slot.trellis) {
            for (lane, &sample) in column.samples.iter().enumerate() {
                let point =
                    vertex.position + ray.direction * step * (lane as f32 - CENTRE as f32 - 0.5);
                assert_near(sample, slope.dot(&point), 1e-4);
            }
        }
    }
}

#[test]
fn the_gradient_of_a_ramp_is_its_physical_slope() {
    let (image, slope) = ramp();
    let mut plan = plan_in(space_of(&image));
    plan.evidence.measure = MEASURE_GRADIENT;
    for slot in on_both!(|backend| run(
        backend,
        &image,
        &plan,
        &ball(9.0, 3),
        &[Kernel::Geometry, Kernel::Sample]
    )
    .await)
    {
        let samples = slot.trellis.iter().flat_map(|column| column.samples);
        samples.for_each(|energy| assert_near(energy, slope.norm_squared(), 1e-5));
    }
}

#[test]
fn samples_beyond_the_border_are_missing() {
    let image = image_of([4, 4, 1], [1.0; 3], |_| 2.0);
    let lattice = Lattice {
        origin: Vec3::new(-2.6, 0.0, 0.0),
        step: Vec3::repeat(0.2),
        size: Index3::new(22, 1, 1),
        ..Lattice::ZERO
    };
    for found in on_both!(|backend| {
        backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.0)).await.unwrap();
        backend.probe(&[(space_of(&image), lattice)]).await.unwrap().remove(0)
    }) {
        assert!(found[0] <= PRESENT && found[21] <= PRESENT);
        assert_eq!(found[1..21], [2.0; 20]);
    }
}
