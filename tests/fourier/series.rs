//! Fourier series as geometry, and the descriptors of finished shapes.

use crate::support::*;
use nalgebra::{Affine3, Matrix4, Point3, Rotation3, Similarity3, Vector3};
use pellicle::Error;
use pellicle::fourier::{Ellipse, Ellipses, describe, of_outline, spectrum};
use pellicle::job::Shape;
use pellicle::shape::series::Factor::{Cos, Legendre, Sin};
use pellicle::shape::series::{Basis, Factor, Family, Series, SurfaceType, Term};
use proptest::prelude::*;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

const ONE: Factor = Factor::ONE;

fn series(family: Family, order: u32, terms: &[(Factor, Factor, [f64; 3])]) -> Series {
    let listed = |term| terms.iter().find(|&&(u, v, _)| term == Term { u, v });
    Series::from_fn(Basis { family, order }, |term| {
        listed(term).map_or(Vector3::zeros(), |found| found.2.into())
    })
}

/// The plainest shape of a family, some `r` across.
pub fn plain(family: Family, order: u32, r: f64) -> Series {
    let [x, y, z] = [[r, 0.0, 0.0], [0.0, r, 0.0], [0.0, 0.0, r]];
    let times = |factor: f64, side: [f64; 3]| side.map(|length| factor * length);
    let s = 3.0_f64.sqrt().recip();
    let terms = match family {
        Family::ClosedCurve => vec![(Cos(1), ONE, x), (Sin(1), ONE, y)],
        Family::OpenCurve => vec![(Cos(1), ONE, x)],
        Family::Harmonic => vec![
            (Cos(1), Legendre(1, 1), times(s, x)),
            (Sin(1), Legendre(1, 1), times(s, y)),
            (ONE, Legendre(1, 0), times(s, z)),
        ],
        Family::Axial => vec![(Cos(1), Sin(1), x), (Sin(1), Sin(1), y), (ONE, Cos(1), z)],
        Family::Sheet => vec![(Cos(1), ONE, x), (ONE, Cos(1), y)],
        Family::Tube => vec![(Cos(1), ONE, x), (Sin(1), ONE, y), (ONE, Cos(1), z)],
        Family::Sequence => vec![(Cos(1), ONE, x), (Sin(1), ONE, y), (ONE, Factor::Ramp, z)],
        Family::Torus => vec![
            (Cos(1), ONE, x),
            (Sin(1), ONE, y),
            (Cos(1), Sin(1), times(0.4, x)),
            (Sin(1), Sin(1), times(0.4, y)),
            (ONE, Cos(1), times(0.4, z)),
        ],
    };
    series(family, order, &terms)
}

/// The same shape with a little of every term that it may have.
pub fn bumpy(family: Family, order: u32, r: f64, seed: usize) -> Series {
    let (mut index, basis) = (seed * 1000, Basis { family, order });
    plain(family, order, r).map(|term, old| {
        let size = 0.1 * r / f64::from(1 + term.u.frequency() + term.v.frequency()).powi(2);
        index += 3;
        old + Vector3::from_fn(|axis, _| {
            f64::from(jitter(index + axis)) * size * f64::from(basis.is_free(term, axis))
        })
    })
}

pub const FAMILIES: [Family; 8] = {
    use Family::*;
    [ClosedCurve, OpenCurve, Harmonic, Axial, Sheet, Tube, Torus, Sequence]
};

#[test]
fn plain_shapes_have_their_textbook_sizes() {
    let sphere = [4.0 * PI * 9.0, 36.0 * PI];
    let sizes = [
        [6.0 * PI, 9.0 * PI],
        [6.0, 0.0],
        sphere,
        sphere,
        [36.0, 0.0],
        [36.0 * PI, 54.0 * PI],
        [4.0 * PI * PI * 3.6, 2.0 * PI * PI * 4.32],
        [36.0 * PI, 54.0 * PI],
    ];
    for (family, [boundary, content]) in FAMILIES.into_iter().zip(sizes) {
        let found = plain(family, 2, 3.0).integrals();
        assert_near(found.boundary, boundary, 1e-9);
        assert_near(found.content, content, 1e-9);
    }
}

#[test]
fn total_curvature_is_four_pi_on_closed_surfaces_and_zero_on_tori() {
    for seed in 0..5 {
        assert_near(
            bumpy(Family::Harmonic, 6, 20.0, seed).integrals().total_curvature,
            4.0 * PI,
            1e-5,
        );
        assert_near(bumpy(Family::Torus, 4, 20.0, seed).integrals().total_curvature, 0.0, 1e-5);
    }
    // The paper's basis has cones for poles, unless only odd harmonics shape its profile.
    let spindle = plain(Family::Axial, 3, 20.0)
        .map(|term, old| old * if term.u == Sin(1) { 0.6 } else { 1.0 });
    assert_near(spindle.integrals().total_curvature, 4.0 * PI, 1e-5);
}

#[test]
fn meshes_agree_with_their_series_in_any_space() {
    let mirror = Affine3::from_matrix_unchecked(
        Matrix4::new_nonuniform_scaling(&Vector3::new(-1.0, 2.0, 1.0))
            .append_translation(&Vector3::repeat(7.0)),
    );
    for family in FAMILIES {
        let shape = bumpy(family, 3, 10.0, 1).transformed(&mirror);
        let (mesh, exact) = (shape.tessellate([200, 100]), shape.integrals());
        assert_near(mesh.surface.measures().boundary / exact.boundary, 1.0, 2e-3);
        assert_eq!(mesh.surface.self_intersections(), [[0; 2]; 0]);
        assert_eq!(mesh.solid().is_some(), family.is_solid());
        if let Some(solid) = mesh.solid() {
            assert!(solid.is_closed(), "{family:?}");
            assert_near(solid.measures().content / exact.content, 1.0, 2e-3);
        }
    }
}

#[test]
fn curvatures_and_types_are_those_of_the_shape() {
    use SurfaceType::*;
    let of = |shape: Series| shape.tessellate([24, 12]).curvatures(0.01);
    for (family, mean, gaussian, kind) in [
        (Family::Harmonic, -0.2, 0.04, Peak),
        (Family::Tube, -0.1, 0.0, Ridge),
        (Family::Sheet, 0.0, 0.0, Flat),
        (Family::ClosedCurve, -0.2, 0.0, Ridge),
    ] {
        for found in of(plain(family, 2, 5.0)) {
            assert!(
                (found.mean - mean).abs() + (found.gaussian - gaussian).abs() < 1e-6
                    && found.kind == kind,
                "{family:?}: {found:?}"
            );
        }
    }
    assert!(of(plain(Family::Harmonic, 2, 5.0).reversed()).iter().all(|found| found.kind == Pit));
    assert!(of(plain(Family::Tube, 2, 5.0).reversed()).iter().all(|found| found.kind == Valley));
    assert_eq!(
        of(plain(Family::Torus, 2, 5.0)).iter().filter(|found| found.kind == Saddle).count(),
        24 * 6
    );
}

#[test]
fn a_squares_coefficients_are_those_of_a_triangle_wave() {
    let found = Ellipses::of(
        &of_outline(&[[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]], true, 5).unwrap(),
    );
    for (m, sign) in [(1, 1.0), (2, 0.0), (3, -1.0), (4, 0.0), (5, 1.0)] {
        let size = 8.0 / (PI * m as f64).powi(2);
        let expected = [size * f64::abs(sign), 0.0, 0.0, size * sign];
        (0..4).for_each(|i| assert_near(found.raw[m - 1][i], expected[i], 1e-14));
    }
}

#[test]
fn ellipses_that_defeat_the_papers_formulas_come_back_whole() {
    for (major, minor) in [(2.0, 1.0), (2.0, 0.0), (2.0, 2.0), (2.0, -2.0), (0.0, 0.0)] {
        for (rotation, phase) in [(0.0, 0.0), (0.0, FRAC_PI_2), (FRAC_PI_2, PI), (-1.0, -2.5)] {
            let raw = Ellipse { major, minor, rotation, phase }.raw();
            let found = Ellipse::from_raw(raw);
            assert_near((found.major - major).abs() + (found.minor - minor).abs(), 0.0, 1e-12);
            (0..4).for_each(|i| assert_near(found.raw()[i], raw[i], 1e-12));
        }
    }
}

#[track_caller]
fn assert_same(a: &[Ellipse], b: &[Ellipse]) {
    let numbers =
        |all: &[Ellipse]| all.iter().flat_map(|&one| <[f64; 4]>::from(one)).collect::<Vec<_>>();
    assert!(numbers(a).iter().zip(numbers(b)).all(|(a, b)| (a - b).abs() < 1e-6), "{a:?}\n{b:?}");
}

fn star(radii: &[f64], stretch: f64) -> Vec<[f64; 2]> {
    let corner = |(i, radius): (usize, &f64)| {
        let (sin, cos) = (TAU * i as f64 / radii.len() as f64).sin_cos();
        [stretch * radius * cos, radius * sin]
    };
    radii.iter().enumerate().map(corner).collect()
}

proptest! {
    #![proptest_config(crate::support::seeded(200))]

    #[test]
    fn relative_parameters_ignore_pose_start_direction_and_repeats(
        radii in prop::collection::vec(1.0..2.0_f64, 3..9),
        // Copies give a shape the symmetry of a rectangle, a triangle or a square.
        copies in 1..5_usize,
        is_regular: bool,
        closed: bool,
        (angle, scale, start, is_reversed) in (-PI..PI, 0.01..100.0_f64, 0..99_usize, any::<bool>()),
    ) {
        let radii = if is_regular { vec![1.0; radii.len()] } else { radii.repeat(if closed { copies } else { 1 }) };
        let points = star(&radii, if copies < 3 { 1.5 } else { 1.0 });
        let pose = nalgebra::Similarity2::new([31.0, -7.0].into(), angle, scale);
        let mut moved: Vec<[f64; 2]> = points.iter().map(|&point| (pose * nalgebra::Point2::from(point)).into()).collect();
        moved.rotate_left(if closed { start % points.len() } else { 0 });
        moved.insert(1, moved[1]);
        if is_reversed {
            moved.reverse();
        }
        let [own, other] = [points, moved].map(|points| Ellipses::of(&of_outline(&points, closed, 8).unwrap()));
        assert_same(&own.relative(), &other.relative());

        let refined = other.refined();
        assert_same(&Ellipses::from_refined(other.centre, &refined).refined(), &refined);
        let rebuilt = Ellipses::from_relative(other.centre, refined[0].major, refined[0].rotation, &other.relative());
        assert_same(&rebuilt.relative(), &own.relative());
        assert_near(rebuilt.series().integrals().boundary / other.series().integrals().boundary, 1.0, 1e-3);
    }
}

#[test]
fn a_meshs_spectrum_ignores_its_pose_and_its_faces() {
    let stretch = Affine3::from_matrix_unchecked(Matrix4::new_nonuniform_scaling(&Vector3::new(
        1.6, 1.2, 0.9,
    )));
    let shape = plain(Family::Harmonic, 4, 10.0)
        .map(|term, old| old + Vector3::new(0.3, 0.6, 0.4) * f64::from(term.v == Legendre(3, 1)))
        .transformed(&stretch);
    let pose: Affine3<f64> = nalgebra::convert(Similarity3::new(
        Vector3::repeat(500.0),
        Rotation3::from_euler_angles(1.0, 2.0, 0.5).scaled_axis(),
        0.03,
    ));
    let [own, moved] =
        [shape.tessellate([80, 40]).surface, shape.tessellate([60, 50]).surface.transformed(&pose)]
            .map(|mesh| describe(&mesh, Shape::Closed, 6).unwrap());
    assert_near(own.integrals().content / shape.integrals().content, 1.0, 0.01);
    assert!(
        (moved.integrals().centre - pose * shape.integrals().centre).norm() < 0.003
            && shape.integrals().centre != Point3::origin()
    );
    assert!(spectrum(&own)[2] > 0.02);
    spectrum(&own).into_iter().zip(spectrum(&moved)).for_each(|(a, b)| assert_near(a, b, 0.002));
}

#[test]
fn a_degenerate_outline_is_refused() {
    for points in [
        &[][..],
        &[[1.0, 2.0]; 5],
        &[[0.0, 0.0], [1.0, 1.0], [3.0, 3.0]],
        &[[0.0, 0.0], [1.0, f64::NAN], [3.0, 0.0]],
    ] {
        assert!(matches!(of_outline(points, true, 4), Err(Error::BadShape(_))), "{points:?}");
    }
}

#[test]
fn a_ring_is_described_as_a_torus_and_a_ball_is_not() {
    let (ring, ball) = (plain(Family::Torus, 1, 10.0), plain(Family::Harmonic, 1, 10.0));
    let [of_ring, of_ball] =
        [&ring, &ball].map(|shape| describe(&shape.tessellate([60, 30]).surface, Shape::Torus, 6));
    assert_near(of_ring.unwrap().integrals().content / ring.integrals().content, 1.0, 0.03);
    assert!(matches!(of_ball, Err(Error::BadShape(_))));
}
