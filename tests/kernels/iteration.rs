//! Conformance of the iteration's kernels: against closed forms.

use crate::support::*;
use Kernel::*;
use nalgebra::{DMatrix, DVector};
use pellicle::Image;
use pellicle::internals::Ellipsoid;
use pellicle::internals::constants::*;
use pellicle::internals::*;
use std::f32::consts::PI;

const TO_SEARCH: [Kernel; 6] = [Geometry, Sample, Interior, Statistics, Score, Kernel::Search];

/// A ball of 0.8 on a ground of 0.2, around the middle voxel.
pub fn scene(radius: f32, dimensions: u32, noise: f32) -> Image<'static> {
    let depth = if dimensions == 2 { 1 } else { 41 };
    let middle = Vec3::new(20.0, 20.0, (depth / 2) as f32);
    image_of([41, 41, depth], [1.0; 3], |voxel| {
        0.2 + 0.6 * within(radius, (voxel - middle).norm()) + noise * noise_at(voxel)
    })
}

#[test]
fn geometry_measures_an_ellipsoid() {
    let image = scene(10.0, 3, 0.0);
    let (centre, radii) = (Vec3::new(1.0, -2.0, 3.0), Vec3::new(12.0, 9.0, 6.0));
    let (plan, mesh) = (plan_in(space_of(&image)), mesh_of(&Ellipsoid::along_axes(centre, radii)));
    let exact = mesh.surface().measures();
    for slot in on_both!(|backend| run(backend, &image, &plan, &mesh, &[Geometry]).await) {
        let report = slot.report;
        assert_near(report.volume, exact.content, 1e-5 * exact.content);
        assert_near(report.area, exact.boundary, 0.025 * exact.boundary);
        assert_near((report.centroid - centre).norm(), 0.0, 0.05);
        assert_near((report.high - centre - radii).amax(), 0.0, 0.25);
        for vertex in &slot.vertices {
            let normal =
                (vertex.position - centre).component_div(&radii.component_mul(&radii)).normalize();
            // The mean of its faces' normals is up to 2.7 degrees off on so coarse a mesh.
            assert!(vertex.normal.dot(&normal) > 0.9988);
            assert_near(Occupant::of(&report).depth(vertex.position), 1.0, 0.05);
        }
    }
}

#[test]
fn geometry_measures_a_circle() {
    let image = scene(10.0, 2, 0.0);
    for slot in on_both!(|backend| run(
        backend,
        &image,
        &plan_in(space_of(&image)),
        &ball(10.0, 2),
        &[Geometry]
    )
    .await)
    {
        assert_near(slot.report.volume, 1600.0 * (PI / 16.0).sin(), 1e-3);
        assert_near(slot.report.area, 20.0 * PI, 0.5);
        slot.vertices.iter().for_each(|vertex| {
            assert_near((vertex.normal - vertex.position / 10.0).norm(), 0.0, 1e-5)
        });
    }
}

#[test]
fn statistics_tell_the_inside_from_the_outside() {
    for dimensions in [2, 3] {
        let image = scene(10.0, dimensions, 0.0);
        let mut plan = plan_in(space_of(&image));
        (plan.evidence.halfway, plan.evidence.global_outer, plan.core_depth) = (1.0, 0.5, 3.0);
        for slot in on_both!(|backend| run(
            backend,
            &image,
            &plan,
            &ball(10.0, dimensions),
            &TO_SEARCH[..4]
        )
        .await)
        {
            assert_near(slot.report.level, 0.8, 1e-5);
            assert_near(slot.report.median, 0.8, 1e-3);
            assert_near(slot.report.surround, 0.2, 1e-5);
            assert_near(slot.report.spread, 0.3 * 0.6, 0.005);
            assert_near(slot.regions.inside.iter().sum::<f32>(), 1.0, 1e-3);
            // The outside lies 3.3 spreads below the level, which is bin 17.
            assert!(slot.regions.evidence[BINS / 2] > 0.95 && slot.regions.evidence[17] < -0.95);
            slot.rays.iter().for_each(|ray| assert_near(ray.inner - ray.outer, 0.6, 0.02));
        }
    }
}

#[test]
fn the_search_measures_the_distance_to_the_boundary() {
    for (dimensions, radius) in [(3, 9.0), (3, 10.6), (2, 9.0), (2, 10.6)] {
        let image = scene(10.0, dimensions, 0.0);
        let mut plan = plan_in(space_of(&image));
        (plan.evidence.region, plan.evidence.halfway, plan.evidence.level) = (0.0, 1.0, 0.5);
        (plan.evidence.global_inner, plan.evidence.global_outer) = (1.0, 1.0);
        for slot in
            on_both!(
                |backend| run(backend, &image, &plan, &ball(radius, dimensions), &TO_SEARCH).await
            )
        {
            for ray in &slot.rays {
                assert_near(ray.offset, 10.0 - radius, 0.25);
                assert!(ray.weight > 0.8);
            }
        }
    }
}

/// A slot whose costs are random.
fn random_trellis(image: &Image, plan: &Plan, dimensions: u32) -> Slot {
    let mut slot = pollster::block_on(run(
        &mut pellicle::internals::Cpu::stepwise(),
        image,
        plan,
        &ball(10.0, dimensions),
        &TO_SEARCH,
    ));
    for (index, column) in slot.trellis.iter_mut().enumerate() {
        // Only nodes that the limits on a measurement leave alone.
        column.costs = std::array::from_fn(|node| {
            if (6..11).contains(&node) { jitter(index * LANES + node) } else { 5.0 }
        });
    }
    slot
}

/// The cost of the measured offsets, with each pair of neighbours counted once.
fn energy(slot: &Slot, plan: &Plan, costs: &[Trellis], pair_weight: f32) -> f32 {
    let (step, edge) = (plan.meshing.step(&slot.report), plan.meshing.edge_length(&slot.report));
    let node = |index: usize| {
        // An offset half-way between two nodes is the dearer one's, leaning to the cheaper.
        let [below, above] = [-1e-4, 1e-4]
            .map(|lean| (slot.rays[index].offset / step + lean + CENTRE as f32).round() as usize);
        if costs[index].costs[below] > costs[index].costs[above] { below } else { above }
    };
    let pair = |a: usize, b: usize| {
        ((node(a) as f32 - node(b) as f32) * step / edge).powi(2) * pair_weight / 2.0
    };
    (0..costs.len())
        .map(|a| costs[a].costs[node(a)] + slot.rings[a].iter().map(|b| pair(a, b)).sum::<f32>())
        .sum()
}

#[test]
fn viterbi_finds_the_cheapest_cycle() {
    let image = scene(10.0, 2, 0.0);
    let plan = Plan {
        search: pellicle::internals::Search {
            transition: 1.0,
            ..pellicle::internals::Search::ZERO
        },
        ..plan_in(space_of(&image))
    };
    let slot = random_trellis(&image, &plan, 2);
    let ratio = plan.meshing.step(&slot.report) / plan.meshing.edge_length(&slot.report);
    let jump = |a: usize, b: usize| ((a as f32 - b as f32) * ratio).powi(2);
    let cycle = |first: usize| {
        let begun: [f32; LANES] = std::array::from_fn(|node| if node == first { 0.0 } else { 1e6 });
        let extend = |best: [f32; LANES], column: &Trellis| {
            std::array::from_fn(|to| {
                (0..LANES)
                    .map(|from| best[from] + column.costs[from] + jump(from, to))
                    .fold(f32::MAX, f32::min)
            })
        };
        slot.trellis.iter().fold(begun, extend)[first]
    };
    let cheapest = (0..LANES).map(cycle).fold(f32::MAX, f32::min);
    for found in on_both!(|backend| run(backend, &image, &plan, &slot, &[Kernel::Search]).await) {
        assert_near(energy(&found, &plan, &slot.trellis, 1.0), cheapest, 1e-3);
    }
}

#[test]
fn sweeps_lower_the_energy_of_the_vertices_own_choices() {
    let image = scene(10.0, 3, 0.0);
    let alone = Plan { search: pellicle::internals::Search::ZERO, ..plan_in(space_of(&image)) };
    let mut together = alone;
    together.search.transition = 3.0;
    let slot = random_trellis(&image, &alone, 3);
    for [alone, swept] in on_both!(|backend| [
        run(backend, &image, &alone, &slot, &[Kernel::Search]).await,
        step(backend, &together, &slot, &[Kernel::Search]).await
    ]) {
        let [alone, swept] =
            [alone, swept].map(|found| energy(&found, &together, &slot.trellis, 3.0 / 6.0));
        assert!(swept < alone - 20.0, "{swept} against {alone}");
    }
}

#[test]
fn conjugate_gradients_match_a_dense_solve() {
    let image = scene(10.0, 3, 0.5);
    for (membrane, plate, per_axis) in [(0.0, 0.7, 0), (0.1, 0.05, 1)] {
        let mut plan = plan_in(space_of(&image));
        plan.stiffness = Stiffness { membrane, plate, per_axis, iterations: 100, ..plan.stiffness };
        let mesh = shaken(ball(9.5, 3), 0.5, 0);
        let kernels = [&TO_SEARCH[..], &[Solve]].concat();
        for slot in on_both!(|backend| run(backend, &image, &plan, &mesh, &kernels).await) {
            let count = slot.rings.len();
            let entry = |a: usize, b: usize| match slot.rings[a] {
                ring if a == b => ring.degree as f32,
                ring => -f32::from(ring.iter().any(|other| other == b)),
            };
            let k = DMatrix::from_fn(count, count, entry) * LAPLACIAN_SCALE;
            let per_vertex =
                |value: &dyn Fn(usize) -> f32| DVector::from_fn(count, |i, _| value(i));
            let weights = DMatrix::from_diagonal(&per_vertex(&|i| slot.rays[i].weight));
            let bends = [0, 1, 2].map(|axis| &k * per_vertex(&|i| slot.vertices[i].position[axis]));
            // Eq. 8 along x, or the move along the normal.
            let along = |own: Vec3| if per_axis == 1 { Vec3::x() } else { own };
            let bend = per_vertex(&|i| {
                Vec3::from_fn(|axis, _| bends[axis][i]).dot(&along(slot.vertices[i].normal))
            });
            let measured = per_vertex(&|i| {
                slot.rays[i].offset * slot.rays[i].direction.dot(&along(slot.rays[i].direction))
            });
            let right = &weights * measured - &bend * membrane - &k * &bend * plate;
            let exact = (weights + &k * membrane + &k * &k * plate).lu().solve(&right).unwrap();
            for (ray, &exact) in slot.rays.iter().zip(&exact) {
                assert_near(ray.displacement.dot(&along(ray.direction)), exact, 0.02);
            }
        }
    }
}

/// Moves a mesh whose vertices all propose the same outward distance.
fn pushed(mesh: &Slot, plan: &Plan, distance: f32) -> Vec<(Slot, Slot)> {
    let image = scene(10.0, 3, 0.0);
    on_both!(|backend| {
        let mut before = run(backend, &image, plan, mesh, &[Geometry]).await;
        before
            .rays
            .iter_mut()
            .for_each(|ray| (ray.displacement, ray.offset) = (ray.direction * distance, 0.0));
        (step(backend, plan, &before, &[Displace]).await, before)
    })
}

#[test]
fn a_move_is_limited_by_the_edge_length_and_the_bounds() {
    let mut plan = plan_in(space_of(&scene(10.0, 3, 0.0)));
    plan.position.high.x = 10.2;
    for (after, before) in pushed(&ball(10.0, 3), &plan, 50.0) {
        let longest = LONGEST_ADVANCE * plan.meshing.edge_length(&before.report);
        for vertex in &after.vertices {
            assert!(vertex.position.x <= 10.2);
            if vertex.position.x < 10.2 {
                assert_near(vertex.position.norm(), 10.0 + longest, 0.01);
                assert_near(vertex.travel, longest, 1e-4);
            }
        }
        assert_eq!(after.report.iteration, 1);
    }
}

#[test]
fn facing_parts_keep_their_distance() {
    let [mut pair, other] =
        [-5.5, 5.5].map(|z| mesh_of(&Ellipsoid::ball(Vec3::z() * z, 5.0, false)));
    let count = pair.vertices.len() as u32;
    pair.vertices.extend(other.vertices);
    pair.rings.extend(
        other.rings.iter().map(|ring| Ring::new(ring.as_slice().iter().map(|n| n + count))),
    );
    let mut plan = plan_in(space_of(&scene(10.0, 3, 0.0)));
    plan.meshing.resolution = 3.0;
    for (after, before) in pushed(&Slot::new(pair.vertices, pair.rings), &plan, 50.0) {
        let gap = 2.0
            * after.vertices[count as usize..]
                .iter()
                .map(|v| v.position.z)
                .fold(f32::MAX, f32::min);
        assert_near(gap, CLEARANCE * plan.meshing.edge_length(&before.report), 0.05);
    }
}

#[test]
fn assessment_tells_an_edge_from_noise() {
    let image = scene(10.0, 3, 0.3);
    let plan = plan_in(space_of(&image));
    let kernels = [Geometry, Sample, Interior, Assess];
    for [on, off] in on_both!(|backend| [
        run(backend, &image, &plan, &ball(10.0, 3), &kernels).await,
        step(backend, &plan, &ball(5.0, 3), &kernels).await
    ]) {
        assert!(on.report.support > 0.99 && on.report.evenness > 0.9 && on.report.exposed < 1e-4);
        assert!(off.report.support < 0.05 && off.report.evenness < 0.6);
    }
}
