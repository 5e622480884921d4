//! From rival ellipsoids to masks that share no voxel.

use crate::geometry::sphere::directions;
use crate::geometry::{Bounds, Ellipsoid, SpatialGrid, Vec3, matching};
use crate::image::Mask;
use crate::kernel::{Lattice, ObjectSpace};
use crate::policy::Compact;
use ndarray::Array3;
use rayon::prelude::*;

/// Two ellipsoids are the same if their middles and bounds differ by less than this share of their radius.
const SAME: f32 = 0.25;

/// The places of the ellipsoids, each after its gain, that gain most together and are not in each other's way
/// within an image's bounds.
pub fn apart(ranked: &[(f32, Ellipsoid)], image: Bounds, policy: &Compact) -> Vec<usize> {
    let Some((_, first)) = ranked.first() else { return Vec::new() };
    let (grid, probes) =
        (SpatialGrid::of(ranked.iter().map(|(_, one)| one.bounds(1.0))), probes(first.is_flat()));
    let likelier = |place: usize| {
        let (gain, own) = &ranked[place];
        let mut near = grid.meeting(own.bounds(1.0));
        near.retain(|&other| (ranked[other].0, place) > (*gain, other));
        near.into_iter().map(|other| (other, &ranked[other].1))
    };
    // Many blobs lead to one object, and only the likeliest of their ellipsoids need compete.
    let is_copy = |place: usize| {
        let own = &ranked[place].1;
        likelier(place).any(|(_, other)| {
            (own.radii - other.radii).norm() + (own.centre - other.centre).norm()
                < SAME * own.radius
        })
    };
    let are_copies: Vec<bool> = (0..ranked.len()).into_par_iter().map(is_copy).collect();
    let clashes = |place: usize| {
        let own = &ranked[place].1;
        let is_in_way = move |other: &Ellipsoid, probes: &[Vec3]| {
            let points =
                probes.iter().map(|&probe| own.point(probe)).filter(|&at| image.contains(at));
            own.reach(other.centre).min(other.reach(own.centre)) < policy.holds_centre
                || points.clone().filter(|&at| other.reach(at) < 1.0).count() as f32
                    >= policy.most_overlap * points.count() as f32
        };
        let rivals = likelier(place).filter(|&(other, _)| !are_copies[other]);
        Vec::from_iter(
            rivals.filter(|(_, other)| is_in_way(other, &probes)).map(|(other, _)| [place, other]),
        )
    };
    let clashes: Vec<_> = (0..ranked.len())
        .into_par_iter()
        .filter(|&place| !are_copies[place])
        .flat_map_iter(clashes)
        .collect();
    // Each claims itself, and each clash that it is part of.
    let claim = |(place, &(gain, _)): (usize, &(f32, Ellipsoid))| {
        (if are_copies[place] { 0.0 } else { gain }, vec![clashes.len() + place])
    };
    let mut claims = Vec::from_iter(ranked.iter().enumerate().map(claim));
    for (clash, pair) in clashes.iter().enumerate() {
        pair.iter().for_each(|&place| claims[place].1.push(clash));
    }
    matching::best(&claims, clashes.len() + ranked.len())
}

/// Points spread evenly through the unit ball.
fn probes(is_flat: bool) -> Vec<Vec3> {
    let root = if is_flat { 1.0 / 2.0 } else { 1.0 / 3.0 };
    let shells = [1.0, 3.0, 5.0].map(|sixths: f32| (sixths / 6.0).powf(root));
    directions(is_flat).into_iter().flat_map(|to| shells.map(|reach| to * reach)).collect()
}

/// The voxels of each ellipsoid that has any. A contested one goes to that in which it lies deepest.
/// An ellipse stands in every slice.
pub fn masks(ellipsoids: &[Ellipsoid], image: &ObjectSpace) -> Vec<Mask> {
    let grid = SpatialGrid::of(ellipsoids.iter().map(|one| one.bounds(1.0)));
    let mask = |(index, own): (usize, &Ellipsoid)| {
        let (mut bounds, mut rivals) = (own.bounds(1.0), grid.meeting(own.bounds(1.0)));
        rivals.retain(|&rival| rival != index);
        if own.is_flat() {
            (bounds.low.z, bounds.high.z) = (0.0, f32::MAX);
        }
        let lattice = Lattice::of_voxels(image, bounds);
        let ([width, height, depth], step) =
            (lattice.size.map(|side| side as usize).into(), Vec3::x() * lattice.step.x);
        let mut inside = Array3::from_elem((depth, height, width), false);
        for (row, mut voxels) in inside.rows_mut().into_iter().enumerate() {
            let first = lattice.point(lattice.index_of(row * width));
            let chord = |one: &Ellipsoid| {
                let [from, to] = one.chord(first, step).unwrap_or([1.0, 0.0]);
                (from.ceil() as usize).min(width)..((to + 1.0) as usize).min(width)
            };
            chord(own).for_each(|x| voxels[x] = true);
            for (rival, x) in
                rivals.iter().flat_map(|&rival| chord(&ellipsoids[rival]).map(move |x| (rival, x)))
            {
                let point = first + step * x as f32;
                voxels[x] &= (own.reach(point), index) < (ellipsoids[rival].reach(point), rival);
            }
        }
        let corner = lattice
            .origin
            .component_mul(&image.voxels_per_unit)
            .map(|at| at.round() as usize)
            .into();
        inside.iter().any(|&is_inside| is_inside).then_some(Mask { corner, inside })
    };
    ellipsoids
        .par_iter()
        .enumerate()
        .filter_map(|one| mask(one).filter(|mask| !mask.inside.is_empty()))
        .collect()
}
