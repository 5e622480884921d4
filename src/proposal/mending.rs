//! A mask that is redrawn or corrected.

use super::finish::lattice_around;
use super::vote::Ballot;
use crate::geometry::{Bounds, Pieces, Vec3};
use crate::kernel::{Lattice, Map};
use crate::start::{Kind, PlacedStart};

/// The samples of a mask along each side of a cell.
const SAMPLES: usize = 3;

/// The share of each cell of a lattice that a target's mask fills, if it is one.
pub fn mask_on(target: &PlacedStart, lattice: Lattice) -> Option<Map> {
    let (mask, space) = (&target.given.as_ref()?.voxels, &target.space);
    // For each cell along each axis, the mask's voxels that its samples lie in.
    let [columns, rows, slices] = [0, 1, 2].map(|axis| {
        let (scale, side) = (space.voxels_per_unit[axis], mask.size[axis]);
        let width = (lattice.step[axis].abs() * scale).max(1.0);
        let corner = (mask.corner[axis] as i32 - space.origin[axis]) as f32;
        let voxels = |index: i32| {
            let middle = (lattice.origin[axis] + lattice.step[axis] * index as f32) * scale;
            let sample = |sample: usize| {
                let at = middle + width * ((sample as f32 + 0.5) / SAMPLES as f32 - 0.5);
                at.clamp(space.first[axis], space.last[axis]).round() - corner
            };
            let within = (0..SAMPLES).map(sample).filter(|at| (0.0..side as f32).contains(at));
            Vec::from_iter(within.map(|at| mask.corner[axis] + at as usize))
        };
        Vec::from_iter((0..lattice.size[axis]).map(voxels))
    });
    let mut values = Vec::with_capacity(lattice.count());
    for (slices, rows) in
        slices.iter().flat_map(|slices| rows.iter().map(move |rows| (slices, rows)))
    {
        let lines = || slices.iter().flat_map(|&z| rows.iter().map(move |&y| (z, y)));
        let count = |columns: &Vec<usize>| {
            lines()
                .map(|(z, y)| columns.iter().filter(|&&x| mask.holds([x, y, z])).count())
                .sum::<usize>()
        };
        values.extend(columns.iter().map(|columns| count(columns) as f32 / SAMPLES.pow(3) as f32));
    }
    Some(Map { lattice, values })
}

/// The mask as the network sees it; or if it has corrections, only the parts that those lie in.
pub fn mended(target: &PlacedStart, ballot: Option<&Ballot<'_>>) -> Option<Map> {
    let (Kind::Mesh(mesh), policy) = (&target.kind, &target.policy.proposal.mending) else {
        return None;
    };
    let bounds = target.ellipsoid.bounds(1.0).union(ballot.map_or(Bounds::empty(), Ballot::bounds));
    let cell = (mesh.radius / policy.cells_per_radius).min(mesh.depth / policy.cells_per_depth);
    let cell = cell.max(bounds.diagonal().max() / policy.most_cells);
    let mut map = mask_on(target, lattice_around(bounds, cell, target))?;
    let Some(mut seen) = ballot.map(|ballot| ballot.on(map.lattice)) else { return Some(map) };

    if target.pins.is_empty() {
        return Some(seen);
    }

    // People click the middle of what is wrong, so a point speaks for as much as lies between it and
    // the mask's boundary.
    for side in [1.0, -1.0] {
        let obeys = |value: f32| side * (value - 0.5) > 0.0;
        for point in target.points_on(side).filter(|&point| !obeys(map.at(point))) {
            let Some(line) = map.line_to(point, |cell| obeys(map.values[cell])) else { continue };
            // Unless it is deep, and the network sees nothing wrong near there: then it is a hole or an island.
            let near = point + 0.8 * line;
            let is_confirmed = side * (seen.at(near) - map.at(near)) > policy.least_change;
            if !is_confirmed && line.norm() > policy.deep * mesh.depth {
                continue;
            }
            let nearness = |at: Vec3| {
                (-(at - point).norm_squared() / (policy.spread * line).norm_squared()).exp()
            };
            seen.scale_odds(|at| (side * policy.insistence * nearness(at)).exp());
        }
    }

    let size = map.lattice.size.map(|side| side as usize).into();
    for side in [1.0, -1.0] {
        let changes = Pieces::of(size, |cell| {
            side * (seen.values[cell] - map.values[cell]) > policy.least_change
        });
        let mut is_asked = vec![false; changes.sizes.len()];
        for point in target.points_on(side) {
            is_asked[changes.numbers[map.lattice.nearest(point)] as usize] = true;
        }
        for ((value, &seen), number) in map.values.iter_mut().zip(&seen.values).zip(changes.numbers)
        {
            if number != 0 && is_asked[number as usize] {
                *value = seen;
            }
        }
    }
    Some(map)
}
