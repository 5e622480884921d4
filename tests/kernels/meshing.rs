//! Conformance of remeshing and rasterising.

use crate::support::*;
use Kernel::{Geometry, Remesh};
use pellicle::internals::Ellipsoid;
use pellicle::internals::*;
use proptest::prelude::*;

fn remeshed(slot: &Slot, meshing: impl Fn(&mut Meshing), passes: usize) -> Vec<(Slot, f32)> {
    let image = image_of([3, 3, if slot.is_outline() { 1 } else { 3 }], [1.0; 3], |_| 0.0);
    let mut plan = plan_in(space_of(&image));
    meshing(&mut plan.meshing);
    let kernels = [&[Geometry, Remesh].repeat(passes)[..], &[Geometry]].concat();
    let slots = on_both!(|backend| run(backend, &image, &plan, slot, &kernels).await);
    slots
        .into_iter()
        .map(|slot| (plan.meshing.edge_length(&slot.report), slot))
        .map(|(edge, slot)| (slot, edge))
        .collect()
}

fn edge_lengths(slot: &Slot) -> impl Iterator<Item = (Vec3, f32)> {
    slot.vertices.iter().zip(&slot.rings).flat_map(|(own, ring)| {
        ring.iter().map(|n| (own.position, (slot.vertices[n].position - own.position).norm()))
    })
}

/// A flip or a collapse may leave a long edge for the next pass to split.
fn assert_even(slot: &Slot, edge: f32) {
    let uneven = edge_lengths(slot).filter(|(_, length)| !(0.5..1.5).contains(&(length / edge)));
    assert_near(uneven.count() as f64 / edge_lengths(slot).count() as f64, 0.0, 0.03);
}

#[test]
fn remeshing_adds_and_removes_vertices_until_edges_have_their_length() {
    for dimensions in [2, 3] {
        for (fine, edge) in remeshed(
            &shaken(ball(20.0, dimensions), 0.3, 0),
            |meshing| meshing.resolution = 10.0,
            20,
        ) {
            assert!(fine.vertices.len() > ball(1.0, dimensions).vertices.len() * 3 / 2);
            assert_even(&fine, edge);
            for (coarse, edge) in remeshed(&fine, |meshing| meshing.resolution = 3.0, 10) {
                assert!(
                    coarse.vertices.len() < fine.vertices.len() / 2 && coarse.surface().is_closed()
                );
                assert_even(&coarse, edge);
            }
        }
    }
}

#[test]
fn curved_parts_get_shorter_edges() {
    let lens = Slot {
        capacity: 9000,
        ..mesh_of(&Ellipsoid::along_axes(Vec3::zeros(), Vec3::new(20.0, 20.0, 5.0)))
    };
    for (slot, _) in
        remeshed(&lens, |meshing| (meshing.tolerance, meshing.finest) = (0.05, 0.3), 12)
    {
        let mean = |range: std::ops::Range<f32>| {
            let lengths: Vec<f32> = edge_lengths(&slot)
                .filter(|(at, _)| range.contains(&at.xy().norm()))
                .map(|(_, length)| length)
                .collect();
            lengths.iter().sum::<f32>() / lengths.len() as f32
        };
        assert!(mean(18.5..21.0) < 0.6 * mean(0.0..10.0));
    }
}

#[test]
fn a_full_slot_stays_sound_and_says_that_it_is_full() {
    for (slot, _) in
        remeshed(&Slot { capacity: 200, ..ball(20.0, 3) }, |meshing| meshing.resolution = 12.0, 2)
    {
        assert_eq!(slot.report.count, 200);
        assert!(slot.report.wanted > 200 && slot.surface().is_closed());
    }
}

fn rasterised(slot: &Slot, lattice: Lattice) -> Vec<Vec<bool>> {
    let all = on_both!(|backend| {
        backend.load_batch(vec![slot.clone()]).await.unwrap();
        backend.rasterise(&[lattice]).await.unwrap().remove(0)
    });
    let word = |at: Index3| {
        (at.z * lattice.size.y + at.y) as usize * lattice.row_words() + at.x as usize / 32
    };
    all.iter()
        .map(|bits| lattice.indices().map(|at| bits[word(at)] >> (at.x % 32) & 1 == 1).collect())
        .collect()
}

#[test]
fn rows_through_vertices_and_edges_are_filled_once() {
    let tips = [Vec3::x(), Vec3::y(), -Vec3::x(), -Vec3::y(), Vec3::z(), -Vec3::z()];
    let rings =
        [[1, 4, 3, 5], [2, 4, 0, 5], [3, 4, 1, 5], [0, 4, 2, 5], [0, 1, 2, 3], [3, 2, 1, 0]];
    let octahedron =
        Slot::new(tips.map(|tip| Vertex::at(tip * 20.0)).into(), rings.map(Ring::new).into());
    let lattice = Lattice {
        origin: Vec3::new(-22.5, -21.0, -21.0),
        step: Vec3::repeat(1.0),
        size: Index3::new(46, 43, 43),
        ..Lattice::ZERO
    };
    let expected: Vec<bool> =
        lattice.indices().map(|at| lattice.point(at).abs().sum() < 20.0).collect();
    rasterised(&octahedron, lattice).iter().for_each(|found| assert!(*found == expected));
}

proptest! {
    #![proptest_config(crate::support::seeded(12))]

    #[test]
    fn remeshing_keeps_any_mesh_closed(radii in [4.0_f32..30.0, 4.0..30.0, 4.0..30.0], resolution in 2.0_f32..9.0, flat: bool, seed in 0_usize..1000) {
        let radii = Vec3::new(radii[0], radii[1], if flat { 0.0 } else { radii[2] });
        let mesh = shaken(Slot { capacity: 8000, ..mesh_of(&Ellipsoid::along_axes(Vec3::zeros(), radii)) }, 2.0, seed);
        for (slot, _) in remeshed(&mesh, |meshing| meshing.resolution = resolution, 5) {
            prop_assert!(slot.surface().is_closed());
        }
    }

    #[test]
    fn rasterising_marks_the_points_inside(radii in [3.0_f32..25.0, 3.0..25.0, 3.0..25.0], shift in [-1.0_f32..1.0, -1.0..1.0], flat: bool) {
        let shape = Ellipsoid::along_axes(Vec3::new(shift[0], shift[1], 0.0), Vec3::new(radii[0], radii[1], if flat { 0.0 } else { radii[2] }));
        let bounds = Ellipsoid::along_axes(Vec3::zeros(), shape.radii).bounds(1.4);
        let lattice = Lattice::filling(bounds, Index3::new(70, 23, if flat { 1 } else { 17 }));
        for found in rasterised(&mesh_of(&shape), lattice) {
            for (at, inside) in lattice.indices().zip(found) {
                let radius = (lattice.point(at) - shape.centre).component_mul(&shape.inverse_radii()).norm();
                prop_assert!(if inside { radius < 1.001 } else { radius > 0.97 }, "{radius} at {at}");
            }
        }
    }
}
