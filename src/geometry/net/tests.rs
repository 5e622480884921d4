use super::*;
use crate::geometry::Cells;
use crate::image::Mask;
use nalgebra::{Point3, Vector3};
use proptest::prelude::*;
use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

fn surfaces(grid: &Grid, labels: u8, label: impl Fn([usize; 3]) -> u8) -> Vec<(Bitmap, Surface)> {
    let voxels = |own| Bitmap::of_mask(&Mask::from_fn(grid.bounds(), |voxel| label(voxel) == own));
    let objects = Vec::from_iter((1..=labels).map(voxels).filter(|voxels| voxels.count() > 0));
    let surfaces = boundaries(&Vec::from_iter(&objects), grid, grid.voxel_to_world());
    objects.into_iter().zip(surfaces).collect()
}

fn winding(surface: &Surface, point: Point3<f64>) -> f64 {
    let to = |corner: u32| (surface.points[corner as usize] - point).normalize();
    let solid = |[a, b, c]: [Vector3<f64>; 3]| {
        a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
    };
    match &surface.cells {
        Cells::Triangles(triangles) => {
            triangles.iter().map(|corners| solid(corners.map(to))).sum::<f64>() / TAU
        }
        Cells::Segments(segments) => {
            segments
                .iter()
                .map(|ends| ends.map(to))
                .map(|[a, b]| a.cross(&b).z.atan2(a.dot(&b)))
                .sum::<f64>()
                / TAU
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_labels_get_closed_meshes_around_exactly_their_voxels(
        size in [2_usize..7, 2..6, 1..5],
        thickness in 1.0..4.0,
        labels in 1_u8..4,
        noise in prop::collection::vec(any::<u8>(), 120),
    ) {
        let grid = Grid::new(size, [1.0, 1.0, thickness]).unwrap();
        for (voxels, surface) in surfaces(&grid, labels, |[x, y, z]| noise[x + 6 * y + 30 * z] % (labels + 1)) {
            prop_assert!(surface.is_closed());
            for voxel in grid.bounds().voxels() {
                let winding = winding(&surface, grid.voxel_to_world() * Point3::from(voxel).cast());
                prop_assert!((winding - f64::from(voxels.holds(voxel))).abs() < 1e-6);
            }
        }
    }
}

#[test]
fn a_ball_keeps_its_volume_and_loses_its_steps() {
    for (radius, thickness, depth, most) in
        [(3.0, 1.0, 48, 0.1), (20.0, 1.0, 48, 0.06), (20.0, 4.0, 12, 0.2), (20.0, 1.0, 1, 0.12)]
    {
        let grid = Grid::new([48, 48, depth], [1.0, 1.0, thickness]).unwrap();
        let centre = Point3::new(23.3, 23.6, if depth == 1 { 0.0 } else { 22.9 });
        let distance = |point: &Point3<f64>| (point - centre).norm() - radius;
        let is_inside =
            |voxel| distance(&(grid.voxel_to_world() * Point3::from(voxel).cast())) < 0.0;
        let (voxels, surface) = surfaces(&grid, 1, |voxel| is_inside(voxel).into()).remove(0);
        let measures = surface.measures();
        assert!((measures.content / (voxels.count() as f64 * thickness) - 1.0).abs() < 0.01);
        assert!(measures.sphericity > 0.98, "{}", measures.sphericity);
        let error = surface.points.iter().map(|point| distance(point).abs()).sum::<f64>();
        assert!(error / (surface.points.len() as f64) < most, "{radius}, {thickness}: {error}");
        assert!(surface.self_intersections().is_empty());
    }
}

#[test]
fn a_thread_on_a_large_solid_keeps_its_width() {
    let grid = Grid::new([60, 24, 24], [1.0; 3]).unwrap();
    let is_inside =
        |[x, y, z]: [usize; 3]| (x < 20 && y > 0 && z > 0) || (x < 58 && [y, z] == [12, 12]);
    let (_, surface) = surfaces(&grid, 1, |voxel| is_inside(voxel).into()).remove(0);
    for point in surface.points.iter().filter(|point| (30.0..50.0).contains(&point.x)) {
        assert!((point.y - 12.0).hypot(point.z - 12.0) > 1.0 / PI.sqrt());
    }
}

#[test]
fn objects_that_fill_a_box_share_every_inner_triangle() {
    let grid = Grid::new([20, 18, 9], [1.0, 1.0, 2.0]).unwrap();
    let brick = |[x, y, z]: [usize; 3]| 1 + u8::from(2 * x + y > 25) + 2 * u8::from(y + 3 * z > 19);
    let mut uses = HashMap::new();
    for (voxels, surface) in surfaces(&grid, 4, brick) {
        assert!((surface.measures().content / (2 * voxels.count()) as f64 - 1.0).abs() < 0.01);
        let Cells::Triangles(triangles) = &surface.cells else { panic!() };
        for triangle in triangles {
            let mut corners = triangle
                .map(|corner| <[u64; 3]>::from(surface.points[corner as usize].map(f64::to_bits)));
            corners.sort();
            *uses.entry(corners).or_insert(0) += 1;
        }
    }
    // Only the two triangles on each outer face of a voxel belong to one object.
    assert_eq!(uses.values().filter(|&&uses| uses == 1).count(), 4 * (20 * 18 + 18 * 9 + 9 * 20));
}
