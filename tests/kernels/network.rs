//! Conformance of the proposal network, with PyTorch and between back ends.

use crate::support::*;
use pellicle::Image;
use pellicle::internals::constants::NONE;
use pellicle::internals::*;

/// The look of `training/export.py`, whose first two rows lie beyond the image, and its mask.
fn exported(dimensions: u32) -> (Image<'static>, Look, Vec<f32>) {
    let side = Network::of(dimensions).side(0) as usize;
    let (length, depth) = (side as f32, if dimensions == 2 { 1 } else { side });
    let place =
        |x, y, z: f32| Vec3::new(x, y, z * (dimensions - 2) as f32) * length - 2.0 * Vec3::y();
    let seed = place(0.5, 0.4, 0.45);
    let image = image_of([side, side - 2, depth], [1.0; 3], |at| {
        let ripple = (0.9 * at.x + 1.3 * (at.y + 2.0) + 0.7 * at.z).sin();
        (0.3 * length - (at - seed).norm()).clamp(0.0, 1.0) + 0.2 * ripple
    });
    let size = Index3::new(side as i32, side as i32, depth as i32);
    let step = Vec3::new(1.0, 1.0, (dimensions - 2) as f32);
    let lattice = Lattice { origin: place(0.0, 0.0, 0.0), step, size, ..Lattice::ZERO };
    let mut look = Look {
        space: ObjectSpace::at(Index3::zeros(), image.grid()),
        lattice,
        samples: Index3::repeat(1),
        sign: 1.0,
        cell: 1.0,
        box_low: place(0.2, 0.1, 0.45),
        box_high: place(0.8, 0.7, 0.45),
        mark_count: 2,
        core_centre: seed,
        ball_radius: 0.11 * length,
        core_inverse_radii: Vec3::repeat(1.0 / (0.11 * length)),
        ..Look::ZERO
    };
    let mark = |start, is_inside| Mark { start, end: start, thinness: 1.0, is_inside };
    look.marks[..2].copy_from_slice(&[mark(seed, 1), mark(place(0.7, 0.5, 0.5), 0)]);
    let share =
        |at| (0.25 * length - (lattice.point(at) - place(0.55, 0.4, 0.45)).norm()).clamp(0.0, 1.0);
    (image, look, lattice.indices().map(share).collect())
}

fn logits(image: &Image<'_>, looks: &[Look], masks: &[f32]) -> Vec<Vec<Vec<f32>>> {
    on_both!(|backend| {
        backend.load_field(&Field::whole(image, Window::IDENTITY, 0.0)).await.unwrap();
        backend.look(looks, masks).await.unwrap()
    })
}

#[test]
fn both_back_ends_give_what_pytorch_does() {
    let texts = [include_str!("logits_2d.txt"), include_str!("logits_3d.txt")];
    for (dimensions, text) in (2..).zip(texts) {
        let expected: Vec<f32> =
            text.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert!(
            expected.iter().any(|&logit| logit > 5.0) && expected.iter().any(|&logit| logit < -5.0)
        );
        let (image, look, mask) = exported(dimensions);
        for found in logits(&image, &[look], &mask) {
            assert_eq!(found[0].len().div_ceil(37), expected.len());
            // PyTorch's weights are in single precision.
            found[0]
                .iter()
                .step_by(37)
                .zip(&expected)
                .for_each(|(&found, &expected)| assert_near(found, expected, 0.04));
        }
    }
}

#[test]
fn back_ends_agree_on_a_batch_of_mirrored_coarse_looks_with_missing_data() {
    for (dimensions, count) in [(2, 5), (3, 2)] {
        let (_, first, mask) = exported(dimensions);
        let image =
            image_of([90, 70, if dimensions == 2 { 1 } else { 50 }], [1.0; 3], |at| {
                match at.x > 70.0 {
                    true => f32::NAN,
                    false => within(18.0, (at.xy() - first.core_centre.xy()).norm()) + noise_at(at),
                }
            });
        let look = |index: usize| {
            let mut look = first;
            let step = first.lattice.step.component_mul(&Vec3::new(-2.7, 0.8 + index as f32, 1.9));
            look.space = ObjectSpace::at(Index3::zeros(), image.grid());
            look.lattice = Lattice { origin: Vec3::new(84.2, -3.3, 0.0), step, ..look.lattice };
            look.samples = Index3::new(2, 1 + index as i32 % 3, 1);
            (look.sample_step, look.cell) = (Vec3::new(0.9, 0.4, 0.0), 2.0);
            (look.sign, look.first_masked) = [(1.0, NONE), (-1.0, 7)][index % 2];
            look.marks[0] =
                Mark { end: first.core_centre + Vec3::x() * 9.0, thinness: 1.5, ..look.marks[0] };
            look
        };
        let found =
            logits(&image, &Vec::from_iter((0..count).map(look)), &[&[0.0; 7], &mask[..]].concat());
        assert_eq!(found[0].len(), count);
        for other in &found {
            other
                .concat()
                .into_iter()
                .zip(found[0].concat())
                .for_each(|(a, b)| assert_near(a, b, 0.05));
        }
    }
}
