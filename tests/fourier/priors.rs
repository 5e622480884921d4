//! Training priors, and fitting under them.

use crate::fits::settings;
use crate::support::*;
use nalgebra::{Point2, Similarity2};
use pellicle::fourier::{instance, of_outline, train};
use pellicle::internals::Vec3;
use pellicle::job::{FourierSettings, Object, Prior};
use pellicle::{Engine, Error, Image, Settings, Start};
use std::f64::consts::TAU;

/// A lopsided flower, whose petals vary in depth with the seed.
#[derive(Clone, Copy)]
struct Flower {
    petals: f64,
    seed: usize,
    pose: Similarity2<f64>,
}

impl Flower {
    fn usual(petals: f64, seed: usize) -> Self {
        let [x, y, turn, size] = [1, 2, 3, 4].map(|part| f64::from(jitter(10 * seed + part)));
        Self {
            petals,
            seed,
            pose: Similarity2::new(
                [60.0 + 20.0 * x, 70.0 + 20.0 * y].into(),
                0.5 * turn,
                26.0 + 6.0 * size,
            ),
        }
    }

    fn radius(&self, angle: f64) -> f64 {
        1.0 + (0.25 + 0.1 * f64::from(jitter(self.seed))) * (self.petals * angle).cos()
            + 0.15 * (2.0 * angle + 0.5).sin()
    }

    /// From any start, in either direction.
    fn outline(&self) -> Vec<[f64; 2]> {
        let angles = (0..200)
            .map(|i| self.seed as f64 + f64::from(i) * TAU / 200.0 * [1.0, -1.0][self.seed % 2]);
        angles
            .map(|angle| {
                (self.pose * (Point2::new(angle.cos(), angle.sin()) * self.radius(angle))).into()
            })
            .collect()
    }

    fn distance(&self, at: Vec3) -> f32 {
        let own = self.pose.inverse() * Point2::from(at.xy().cast());
        ((own.coords.norm() - self.radius(own.y.atan2(own.x))) * self.pose.scaling()) as f32
    }

    /// With noise, a bright disc beside it, and a band across which nothing shows.
    fn image(&self) -> Image<'static> {
        let band = (self.pose * Point2::new(0.9, 0.0)).x as f32;
        image_of([200, 160, 1], [1.0; 3], |at| {
            let clutter = within(18.0, (at - Vec3::new(150.0, 30.0, 0.0)).norm());
            0.6 * noise_at(at)
                + if (at.x - band).abs() < 6.0 {
                    0.5
                } else {
                    within(0.0, self.distance(at)).max(clutter)
                }
        })
    }

    fn error(&self, object: &Object) -> f32 {
        crate::fits::mean_error(object, |at| self.distance(at))
    }
}

fn prior(petals: f64) -> Prior {
    let curves: Vec<_> = (0..20)
        .map(|seed| of_outline(&Flower::usual(petals, seed).outline(), true, 12).unwrap())
        .collect();
    train(format!("{petals} petals"), &curves).unwrap()
}

fn under(priors: &[Prior]) -> Settings {
    settings(FourierSettings { priors: priors.into(), ..FourierSettings::default() })
}

#[test]
fn training_separates_pose_start_and_direction_from_shape() {
    let prior = prior(3.0);
    let sizes: Vec<f64> =
        prior.modes.iter().map(|mode| mode.as_flattened().iter().map(|x| x * x).sum()).collect();
    assert!(
        sizes[0] > 8.0 * sizes[1] && sizes[0] < 0.003,
        "the shapes differ in one way: {sizes:?}"
    );
    for (seed, &pose) in prior.poses.iter().enumerate() {
        let points = instance(&prior, pose, &[]).tessellate([64, 1]).surface.points;
        assert!(
            points
                .iter()
                .all(|point| Flower::usual(3.0, seed).distance(point.coords.cast()).abs() < 2.0)
        );
    }
}

#[test]
fn a_prior_finds_its_object_from_any_start_and_bridges_a_gap() {
    let (flower, settings) = (Flower::usual(3.0, 77), under(&[prior(3.0)]));
    let [x, y]: [f64; 2] = flower.pose.isometry.translation.into();
    for starts in [
        vec![],
        vec![Start::seed([x + 9.0, y, 0.0])],
        vec![Start::bounds([x - 30.0, y - 32.0, 0.0], [x + 34.0, y + 30.0, 0.0])],
    ] {
        for engine in engines() {
            let error = flower
                .error(&engine.segment(&flower.image(), &starts, &settings).unwrap().objects[0]);
            assert!(error < 0.5, "{error} from {starts:?}");
        }
    }
}

#[test]
fn an_object_far_from_the_poses_of_training_is_still_found() {
    let flower = Flower {
        pose: Similarity2::new([140.0, 110.0].into(), 2.2, 34.0),
        ..Flower::usual(3.0, 78)
    };
    let result = Engine::cpu().segment(&flower.image(), &[], &under(&[prior(3.0)])).unwrap();
    assert!(flower.error(&result.objects[0]) < 0.5);
}

#[test]
fn of_several_priors_the_right_one_names_the_object() {
    let settings = under(&[3.0, 4.0, 5.0].map(prior));
    for petals in [3.0, 4.0, 5.0] {
        let result =
            Engine::cpu().segment(&Flower::usual(petals, 79).image(), &[], &settings).unwrap();
        assert_eq!(result.objects[0].name, format!("{petals} petals"));
    }
}

#[test]
fn too_few_shapes_a_damaged_prior_and_a_volume_are_refused() {
    let curve = of_outline(&Flower::usual(3.0, 0).outline(), true, 4).unwrap();
    assert!(matches!(
        train("", &[curve.clone(), curve]),
        Err(Error::TooFewShapes { count: 2, .. })
    ));
    let (whole, volume) = (prior(3.0), image_of([9; 3], [1.0; 3], |at| at.x));
    let damaged = Prior { mean: whole.mean[1..].into(), ..whole.clone() };
    for (image, prior) in [(volume, whole), (Flower::usual(3.0, 0).image(), damaged)] {
        assert!(matches!(
            Engine::cpu().segment(&image, &[], &under(&[prior])),
            Err(Error::BadPrior { .. })
        ));
    }
}
