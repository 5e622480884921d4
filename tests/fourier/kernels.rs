//! The sums over models, against closed forms, finite differences and each other.

use crate::series::{FAMILIES, bumpy, plain};
use crate::support::*;
use pellicle::Image;
use pellicle::internals::constants::*;
use pellicle::internals::*;
use pellicle::shape::series::{Family, Series};
use std::f64::consts::PI;
use std::sync::Arc;

/// Short, since the interpolant has a kink at every voxel.
const STEP: f32 = 0.002;

fn model(image: &Image, series: &Series, boundary: u32) -> SeriesModel {
    let (space, family) = (space_of(image), series.basis().family);
    let integrand = Integrand {
        space,
        reach: space.voxels_per_unit.map(f32::recip),
        boundary,
        gain: 1.0,
        planar: (family.is_curve() || family == Family::Sequence).into(),
        derivatives: 1,
        step: 0.5,
        ..Integrand::ZERO
    };
    let table = BasisTable::new(
        series.basis(),
        if family.is_curve() { 400 } else { 80 },
        if family.is_curve() { 1 } else { 20 },
    );
    SeriesModel {
        integrand,
        table: Arc::new(table),
        coefficients: series.coefficients().iter().map(|term| term.cast()).collect(),
    }
}

async fn sums(backend: &mut impl Stepwise, image: &Image<'_>, models: &[SeriesModel]) -> Vec<Sums> {
    backend.load_field(&Field::whole(image, Window::IDENTITY, 0.0)).await.unwrap();
    backend.integrate(models).await.unwrap()
}

#[test]
fn each_measure_has_its_closed_form_on_a_paraboloid() {
    // At a radius of 10, the value is 1, the slope 0.2 and the Laplacian 0.06.
    let image = image_of([41; 3], [1.0; 3], |at| at.add_scalar(-20.0).norm_squared() / 100.0);
    let expected = [
        (BOUNDARY_FLUX, 0.2),
        (BOUNDARY_EITHER_WAY, 0.05_f64.sqrt() - 0.1),
        (BOUNDARY_MAGNITUDE, 0.2),
        (BOUNDARY_LINE, 0.06),
        (BOUNDARY_MAP, 1.005),
    ];
    let models =
        expected.map(|(boundary, _)| model(&image, &plain(Family::Harmonic, 2, 10.0), boundary));
    for found in on_both!(|backend| sums(backend, &image, &models).await) {
        for (sums, (_, mean)) in found.iter().zip(expected) {
            assert_near(f64::from(sums.area) * models[0].table.cell / (400.0 * PI), 1.0, 2e-3);
            assert_near(sums.measure / sums.area, mean, 1e-3);
        }
    }
}

#[test]
fn derivatives_match_finite_differences_for_every_basis_and_measure() {
    for (seed, family) in FAMILIES.into_iter().enumerate() {
        // Shapes reach past the border, and the voxels are not cubes.
        let waves = |at: Vec3| {
            let wave = (at.component_div(&Vec3::new(20.0, 14.5, 23.0)) * PI as f32).map(f32::cos);
            wave.x * wave.y + wave.z * (wave.x + 0.5)
        };
        let image =
            image_of([21, 30, if family.is_curve() { 1 } else { 24 }], [1.0, 0.8, 1.25], waves);
        // An order of 9 has more factors in u than one vector holds.
        let series = bumpy(family, if seed % 3 == 0 { 9 } else { 3 }, 10.5, seed);
        let (basis, terms) = (series.basis(), series.basis().terms());
        let mut models = Vec::new();
        let directions = [0, 1].map(|which| {
            let along = |term: usize, axis| {
                jitter(which * 9000 + 3 * term + axis)
                    / (1 + terms[term].u.frequency() + terms[term].v.frequency()) as f32
            };
            (0..terms.len())
                .map(|term| {
                    Vec3::from_fn(|axis, _| {
                        along(term, axis) * f32::from(basis.is_free(terms[term], axis))
                    })
                })
                .collect::<Vec<_>>()
        });
        for (boundary, saturation) in
            (BOUNDARY_FLUX..=BOUNDARY_MAP).flat_map(|boundary| [(boundary, 0.0), (boundary, 1.0)])
        {
            let mut middle = model(&image, &series, boundary);
            let gain = if boundary == BOUNDARY_LINE { 20.0 } else { 5.0 };
            middle.integrand = Integrand {
                saturation,
                gain,
                level: 0.2,
                selectivity: saturation,
                ..middle.integrand
            };
            let moved = |(direction, step): (&Vec<Vec3>, f32)| SeriesModel {
                coefficients: middle
                    .coefficients
                    .iter()
                    .zip(direction)
                    .map(|(own, by)| own + by * step)
                    .collect(),
                ..middle.clone()
            };
            models.push(middle.clone());
            models.extend(
                directions
                    .iter()
                    .flat_map(|direction| [(direction, STEP), (direction, -STEP)])
                    .map(moved),
            );
        }
        let results = on_both!(|backend| sums(backend, &image, &models).await);
        for (index, [middle, moved @ ..]) in
            results.iter().flat_map(|found| found.as_chunks::<5>().0.iter().enumerate())
        {
            for (direction, [after, before]) in directions.iter().zip(moved.as_chunks().0) {
                for (which, change) in [after.measure - before.measure, after.area - before.area]
                    .into_iter()
                    .enumerate()
                {
                    let products = || {
                        middle
                            .derivatives
                            .iter()
                            .zip(direction)
                            .map(|(slope, by)| slope[which].dot(by))
                    };
                    let (found, size) =
                        (products().sum::<f32>(), products().map(f32::abs).sum::<f32>());
                    // Single precision limits the differences.
                    let tolerance = 0.01 * size + 5e-5 * middle.area;
                    assert!(
                        (found - change / (2.0 * STEP)).abs() < tolerance,
                        "{family:?} {index} {which}: {found} for {}",
                        change / (2.0 * STEP)
                    );
                }
            }
        }
        for (cpu, gpu) in results[0].iter().zip(&results[results.len() - 1]) {
            assert_near(cpu.measure, gpu.measure, 1e-5 * f64::from(cpu.area));
            let pairs = cpu.derivatives.as_flattened().iter().zip(gpu.derivatives.as_flattened());
            assert!(pairs.map(|(a, b)| (a - b).amax()).all(|apart| apart < 1e-3 * cpu.area));
        }
    }
}

#[test]
fn missing_data_adds_nothing() {
    let image = image_of([41; 3], [1.0; 3], |at| {
        if at.z > 21.0 { f32::NAN } else { at.add_scalar(-20.0).norm_squared() / 100.0 }
    });
    let models = [model(&image, &plain(Family::Harmonic, 2, 10.0), BOUNDARY_FLUX)];
    for found in on_both!(|backend| sums(backend, &image, &models).await) {
        assert_near(found[0].measure / found[0].area, 0.1, 1e-3);
        assert!(
            found[0].derivatives.as_flattened().iter().all(|slope| slope.amax() < found[0].area)
        );
    }
}

#[test]
fn profiles_run_outward_along_the_normals() {
    let image = image_of([41; 3], [1.0; 3], |at| at.add_scalar(-20.0).norm());
    let models = [model(&image, &plain(Family::Axial, 2, 10.0), BOUNDARY_FLUX)];
    for found in on_both!(|backend| {
        sums(backend, &image, &[]).await;
        backend.profiles(&models).await.unwrap().concat()
    }) {
        assert_eq!(found.len(), 80 * 20);
        for (lane, &value) in found.iter().flat_map(|profile| profile.iter().enumerate()) {
            assert_near(value, 10.0 + 0.5 * (lane as f64 - 7.5), 0.05);
        }
    }
}
