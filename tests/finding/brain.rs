//! The brain in a head.

use crate::support::*;
use nalgebra::Rotation3;
use pellicle::job::{Hint, Preset, Status};
use pellicle::{Engine, Grid, Settings, Start};

const MIDDLE: Point = Point::new(84.0, 40.0, 40.0);
const RADII: Point = Point::new(19.0, 24.0, 20.0);
/// The intensities of the ventricle, the brain, the fluid around it, the skull, the scalp and the body.
type Tissues = [f64; 6];
const T1: Tissues = [0.3, 1.0, 0.3, 0.1, 1.5, 0.9];
const T2: Tissues = [2.5, 1.0, 2.0, 0.1, 1.0, 0.6];
const FLAIR: Tissues = [0.1, 1.0, 0.1, 0.1, 0.8, 0.6];
const STRIPPED: Tissues = [0.3, 1.0, 0.0, 0.0, 0.0, 0.0];

/// A head on a long neck, and shoulders that are larger than it.
fn body(tissues: Tissues, offset: Point) -> f64 {
    let tissue = match offset.component_div(&RADII).norm() {
        ..0.25 => 0,
        ..0.96 => 1,
        ..1.0 => 2,
        ..1.15 => 3,
        ..1.3 => 4,
        _ if offset.x < 0.0 && offset.yz().norm() < if offset.x < -50.0 { 36.0 } else { 15.0 } => 5,
        _ => return 0.0,
    };
    tissues[tissue]
}

#[track_caller]
fn assert_boxed(grid: &Grid, value: impl Fn(Point) -> f64, radii: Point) {
    let found = search(&paint(grid, 0.04, value), Some(Preset::Brain), None).unwrap();
    let [Start { hint: Hint::Box(corners), .. }] = found[..] else {
        panic!("{found:?} is not one box")
    };
    let step = Point::from(grid.spacing()) / grid.spacing()[0];
    for (corner, expected) in corners.into_iter().zip([MIDDLE - radii, MIDDLE + radii]) {
        assert!((Point::from(corner).component_mul(&step) - expected).amax() < 2.5, "{corners:?}");
    }
}

#[test]
fn the_brain_is_found_above_shoulders_in_any_unit_and_contrast() {
    for (unit, tissues) in [(1.0, T1), (0.01, T1), (1.0, T2), (1.0, FLAIR), (1.0, STRIPPED)] {
        let grid = Grid::new([120, 80, 40], [unit, unit, 2.0 * unit]).unwrap();
        assert_boxed(&grid, |at| body(tissues, at / unit - MIDDLE), RADII);
    }
}

#[test]
fn the_brain_is_found_under_a_fourfold_bias_and_in_a_turned_head() {
    let grid = grid([120, 80, 80]);
    let bias = |offset: Point| 0.33 + (-offset.norm_squared() / 300.0).exp();
    assert_boxed(&grid, |at| body(T1, at - MIDDLE) * bias(at - MIDDLE), RADII);
    assert_boxed(&grid, |at| body(T1, at - MIDDLE) * (0.4 + at.y / 45.0), RADII);
    let turn = Rotation3::from_euler_angles(0.0, 0.0, 0.5);
    let radii = Point::from_fn(|axis, _| turn.matrix().column(axis).component_mul(&RADII).norm());
    assert_boxed(&grid, |at| body(T1, turn * (at - MIDDLE)), radii);
}

#[test]
fn a_brain_of_four_litres_is_in_doubt() {
    for (step, status) in [(3.0, Status::Converged), (4.8, Status::WeakBoundary)] {
        let grid = Grid::new([64; 3], [step; 3]).unwrap().with_unit("mm");
        let image = paint(&grid, 0.04, |at| body(FLAIR, (at / step).add_scalar(-32.0)));
        assert_eq!(
            Engine::cpu().segment(&image, &[], &with(Preset::Brain)).unwrap().objects[0].status,
            status
        );
    }
}

#[test]
fn a_small_ball_in_a_ventricle_or_a_start_around_the_head_gives_the_brain() {
    let image = paint(&grid([64; 3]), 0.04, |at| match at.add_scalar(-32.0).norm() / 22.0 {
        ..0.25 => 0.3,
        ..1.0 => 1.0,
        ..1.15 => 0.1,
        ..1.3 => 1.5,
        _ => 0.0,
    });
    let settings = Settings { preset: Some(Preset::Brain), ..Settings::default() };
    let balls = [0.5, 2.0, 4.0].map(|radius| Start::ball([32.0; 3], radius));
    for start in balls.into_iter().chain([Start::around()]) {
        let result = Engine::cpu().segment(&image, std::slice::from_ref(&start), &settings);
        let found = (0.75 * result.unwrap().objects[0].voxels as f64 / std::f64::consts::PI).cbrt();
        assert!((found - 22.0).abs() < 0.5, "{start:?}: {found}");
    }
}
