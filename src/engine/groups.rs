//! Cuts a job into groups of nearby objects, each of which is fitted on its own crop.

use super::outcome::Outcome;
use crate::geometry::{Bounds, Vec3, tiles};
use crate::image::Grid;
use crate::start::{Drawn, Kind, PlacedStart};

/// The most voxels in a crop that several objects share: 512 cubed.
const MOST_VOXELS: f32 = (1 << 27) as f32;
/// In an image with more voxels than this, or a longer side, a seed reads only its surroundings.
const LARGE_VOXELS: usize = 1 << 25;
const LARGE_SIDE: usize = 2048;
/// Those surroundings reach this many of the seed's radii, and at least this many voxels.
const SEED_REACH: (f32, f32) = (6.0, 64.0);

/// Objects that are fitted together, by their places in the job.
#[derive(Clone, Debug)]
pub struct Group {
    pub members: Vec<usize>,
    /// Objects of other groups that the members may touch. They are fitted too, and then dropped.
    pub neighbours: Vec<usize>,
}

impl Group {
    pub fn of_all(count: usize) -> Self {
        Self { members: (0..count).collect(), neighbours: Vec::new() }
    }

    /// The members, then the neighbours.
    pub fn everyone(&self) -> impl Iterator<Item = usize> {
        self.members.iter().chain(&self.neighbours).copied()
    }

    /// Whether two crops would be better than this group's one: it is too large, or mostly unread.
    pub fn is_too_wide(&self, targets: &[PlacedStart]) -> bool {
        let voxels = |bounds: Bounds| bounds.diagonal().add_scalar(1.0).product();
        let each = || self.members.iter().map(|&index| targets[index].space.readable());
        let whole = voxels(each().fold(Bounds::empty(), Bounds::union));
        let largest = each().map(voxels).fold(0.0, f32::max);
        let is_sparse =
            whole > LARGE_VOXELS as f32 && whole > 4.0 * each().map(voxels).sum::<f32>();
        is_sparse || whole > MOST_VOXELS.max(2.0 * largest)
    }

    /// The members on either side of the middle of their longest extent; `None` for one member.
    pub fn halves(&self, targets: &[PlacedStart], extents: &[Bounds]) -> Option<[Self; 2]> {
        let origin = |&index: &usize| targets[index].space.origin.map(|at| at as usize);
        let [first, _] = tiles::halves(Bounds::around(self.members.iter().map(origin)))?;
        let (near, far) = self.members.iter().partition(|index| first.contains(origin(index)));
        Some([near, far].map(|members| self.part(members, extents)))
    }

    /// Some of the members, in ascending order, with those of the others that they may touch.
    pub fn part(&self, members: Vec<usize>, extents: &[Bounds]) -> Self {
        let others = self.everyone().filter(|index| members.binary_search(index).is_err());
        let own = members.iter().map(|&index| extents[index]);
        Self { neighbours: tiles::neighbours(own, others.map(|at| (at, extents[at]))), members }
    }
}

/// Keeps a seed in a large image to its surroundings, so that memory follows the object.
pub fn confine(target: &mut PlacedStart, grid: &Grid) {
    let is_large =
        grid.voxel_count() > LARGE_VOXELS || grid.size().into_iter().any(|side| side > LARGE_SIDE);
    if is_large && matches!(target.kind, Kind::Ball(_)) {
        let points = target.line.iter().chain(target.pins.iter().map(|pin| &pin.point));
        let drawn = match target.kind {
            Kind::Ball(Drawn::Section(bounds)) => bounds.diagonal().max(),
            Kind::Ball(Drawn::Diameter([start, end])) => (end - start).norm(),
            _ => 0.0,
        };
        let farthest = points.map(|point| point.amax()).fold(drawn, f32::max);
        set_reach(
            target,
            farthest + (SEED_REACH.0 * target.ellipsoid.radii.x).max(SEED_REACH.1),
            grid,
        );
    }
}

/// If a seed's object has come near the end of its surroundings, widens them and returns true.
pub fn widen(target: &mut PlacedStart, outcome: &Outcome, grid: &Grid) -> bool {
    let (Bounds { low: first, high: last }, end) =
        (target.space.readable(), Vec3::from(grid.size().map(|side| side as f32 - 1.0)));
    let is_cut = |axis: usize| [first[axis] > 0.0, last[axis] < end[axis]];
    if !matches!(target.kind, Kind::Ball(_)) || (0..3).all(|axis| is_cut(axis) == [false; 2]) {
        return false;
    }
    let points = outcome.shape.iter().flat_map(|(surface, _)| &surface.points);
    let Bounds { low, high } =
        Bounds::around(points.map(|point| (grid.world_to_voxel() * point).cast::<f32>()));
    let margin = (last - first) / 16.0;
    let is_cramped = |axis: usize| {
        let is_near =
            [low[axis] < first[axis] + margin[axis], high[axis] > last[axis] - margin[axis]];
        is_cut(axis).into_iter().zip(is_near).any(|(is_cut, is_near)| is_cut && is_near)
    };
    let reach = target
        .space
        .last
        .sup(&-target.space.first)
        .component_div(&target.space.voxels_per_unit)
        .max();
    // No boundary within a click's reach may mean that its object is larger than that.
    let is_lost = outcome.shape.is_none() && reach < 2.0 * SEED_REACH.1 && target.is_click();
    let widens = is_lost || (0..3).any(is_cramped);
    if widens {
        set_reach(target, 3.0 * reach, grid);
    }
    widens
}

fn set_reach(target: &mut PlacedStart, reach: f32, grid: &Grid) {
    let (space, end) = (&mut target.space, Vec3::from(grid.size().map(|side| side as f32 - 1.0)));
    let (origin, voxels) =
        (space.origin.cast::<f32>(), (space.voxels_per_unit * reach).map(f32::ceil));
    (space.first, space.last) = (-voxels.inf(&origin), voxels.inf(&(end - origin)));
}
