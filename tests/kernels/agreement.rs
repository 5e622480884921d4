//! Conformance of the iteration's kernels against each other.

use crate::iteration::scene;
use crate::support::*;
use Kernel::*;
use pellicle::internals::constants::*;
use pellicle::internals::*;

/// Plans that between them use every term.
fn varied_plans(space: ObjectSpace) -> [Plan; 3] {
    let mut all = plan_in(space);
    all.evidence = Evidence {
        halfway: 0.5,
        level: 0.4,
        balloon: 1.0,
        global_inner: 0.3,
        global_outer: 0.3,
        ..all.evidence
    };
    let inverse_radii = Vec3::new(0.1, 0.12, 0.09);
    all.position = Position {
        inverse_radii,
        inside: 0.2,
        radial: 0.2,
        radial_zero: 1.1,
        radial_slope: 2.0,
        radial_top: 1.0,
        anchor: 0.3,
        anchor_depth: 4.0,
        extent: 0.2,
        volume: 0.2,
        radius: 10.0,
        contact: 2.0,
        territory: 0.3,
        ..all.position
    };
    all.occupant = Occupant { squares: Vec3::repeat(0.01), start_radius: 5.0, ..Occupant::ZERO };
    all.rivals[0] = Occupant {
        centre: Vec3::x() * 17.3,
        start: Vec3::x() * 19.1,
        products: Vec3::x() * 0.001,
        ..all.occupant
    };
    all.pins[..3].copy_from_slice(&[
        Pin { point: Vec3::y() * 11.0, side: 0.0 },
        Pin { point: Vec3::x() * -12.0, side: 1.0 },
        Pin { point: Vec3::y() * -13.0, side: -1.0 },
    ]);
    (all.rival_count, all.pin_count, all.core_depth, all.stiffness.roundness) = (1, 3, 2.0, 0.1);
    (all.meshing.tolerance, all.meshing.finest) = (0.08, 0.5);

    let mut enclosing = plan_in(space);
    enclosing.evidence = Evidence {
        measure: MEASURE_RIDGE,
        polarity: -1.0,
        region: 0.0,
        band: -1.0,
        band_high: 0.5,
        band_width: 0.1,
        barrier_from: 4,
        barrier_inward: 1,
        pressure: 0.1,
        ..enclosing.evidence
    };

    let mut published = plan_in(space);
    published.evidence =
        Evidence { measure: MEASURE_GRADIENT, region: 0.0, edge_floor: 0.01, ..published.evidence };
    (published.search.euclidean, published.search.simultaneous) = (1, 1);
    (published.stiffness.per_axis, published.stiffness.membrane) = (1, 0.1);
    [all, enclosing, published]
}

/// Integers must be equal, and all other numbers finite. Rounding may tip a rare comparison, and
/// with it one vertex's or one bin's values, so one number in 500 may differ.
#[track_caller]
pub fn assert_alike<T: Shared>(cpu: &[T], gpu: &[T], what: &str) {
    assert_eq!(cpu.len(), gpu.len(), "{what}");
    let (members, mut unlike) = (T::members(), Vec::new());
    let [cpu, gpu] = [cpu, gpu].map(bytemuck::cast_slice::<T, u32>);
    for (index, (&a, &b)) in cpu.iter().zip(gpu).enumerate() {
        let member =
            members.iter().rfind(|member| member.offset <= 4 * index % size_of::<T>()).unwrap();
        if member.wgsl_type.contains("u32") {
            assert_eq!(a, b, "{} of {what}", member.name);
            continue;
        }
        let [a, b] = [a, b].map(f32::from_bits);
        assert!(a.is_finite() && b.is_finite(), "{} of {what}: {a} and {b}", member.name);
        if (a - b).abs() > 1e-3 * (1.0 + a.abs()) {
            unlike.push((member.name, a, b));
        }
    }
    assert!(unlike.len() * 500 <= cpu.len(), "{what}: {:?}", &unlike[..unlike.len().min(8)]);
}

#[test]
fn the_comparison_of_back_ends_notices_an_integer_and_a_single_nan() {
    let is_noticed = |change: fn(&mut Report)| {
        let mut changed = [Report::ZERO; 100];
        change(&mut changed[7]);
        std::panic::catch_unwind(|| assert_alike(&[Report::ZERO; 100], &changed, "report")).is_err()
    };
    assert!(is_noticed(|report| report.wanted = 1) && is_noticed(|report| report.area = f32::NAN));
    assert!(!is_noticed(|report| report.area = 1e-4));
}

#[test]
fn back_ends_agree_on_every_step_of_a_fit() {
    for (device, dimensions) in gpus().iter().flat_map(|device| [(device, 2), (device, 3)]) {
        let image = scene(12.0, dimensions, 0.6);
        for (number, plan) in varied_plans(space_of(&image)).iter().enumerate() {
            let compare = async |gpu: &mut pellicle::internals::Gpu| {
                let (cpu, mesh) = (
                    &mut pellicle::internals::Cpu::stepwise(),
                    shaken(ball(10.0, dimensions), 0.7, number),
                );
                let mut slot = run(cpu, &image, plan, &mesh, &[Geometry]).await;
                run(gpu, &image, plan, &mesh, &[]).await;
                for kernel in pellicle::internals::round() {
                    let (expected, found) = (
                        step(cpu, plan, &slot, &[kernel]).await,
                        step(gpu, plan, &slot, &[kernel]).await,
                    );
                    let what =
                        |part| format!("{part} after {kernel:?}, plan {number} in {dimensions}D");
                    assert_eq!(expected.rings, found.rings, "{}", what("rings"));
                    assert_eq!(expected.report.iteration, found.report.iteration);
                    assert_alike(&expected.vertices, &found.vertices, &what("vertices"));
                    assert_alike(&[expected.report], &[found.report], &what("report"));
                    assert_alike(&[expected.regions], &[found.regions], &what("regions"));
                    if kernel != Remesh {
                        assert_alike(&expected.rays, &found.rays, &what("rays"));
                    }
                    if matches!(kernel, Sample | Score) {
                        assert_alike(&expected.trellis, &found.trellis, &what("trellis"));
                    }
                    slot = expected;
                }
                Ok(())
            };
            pellicle::internals::task(device, compare).wait().unwrap();
        }
    }
}
