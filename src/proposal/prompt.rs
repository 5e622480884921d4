//! What the network is told of each kind of start, and where it looks first.

use crate::geometry::{Bounds, Index3, Vec3};
use crate::kernel::constants::{EPSILON, NONE};
use crate::kernel::{Lattice, Look, Mark, Network};
use crate::start::{Drawn, Kind, PlacedStart};

// The network was trained with these.
/// A crop is this many times the size of its object, and no side has less than the second's share of the longest.
const MARGIN: f32 = 1.5;
const LEAST_ASPECT: f32 = 0.3;
/// The core of a box reaches this share of its crop, and any other at least so many cells.
const BOX_CORE: f32 = 0.45;
const LEAST_CORE: f32 = 2.0;
const DIAMETER_THINNESS: f32 = 1.5;

/// A cell is the mean of samples about so many voxels apart, and of at most so many in all.
const SAMPLE_STEP: f32 = 2.0;
const MOST_SAMPLES: f32 = 27.0;
/// The image fills at least this share of a crop along each axis, or no cell might lie in it.
const LEAST_FILLED: f32 = 0.125;

/// The crop for an object with some bounds.
pub fn around(bounds: Bounds, target: &PlacedStart) -> Bounds {
    let half = bounds.diagonal() / 2.0;
    crop(bounds.centre(), MARGIN * half.sup(&Vec3::repeat(LEAST_ASPECT * half.max())), target)
}

fn crop(centre: Vec3, reach: Vec3, target: &PlacedStart) -> Bounds {
    let most = target.space.bounds().diagonal() / (2.0 * LEAST_FILLED);
    Bounds::centred(centre, reach.map(|reach| reach.max(1.0)).inf(&most))
}

pub fn first_crops(target: &PlacedStart) -> Vec<Bounds> {
    let (policy, centre) = (&target.policy.proposal, target.ellipsoid.centre);
    let cube = |reach: f32| {
        let cube = crop(centre, Vec3::repeat(reach), target);
        let marked = Bounds::around(target.points_on(1.0).chain([centre]));
        cube.union(marked.grown(0.2 * reach).intersection(target.space.bounds()))
    };
    let cubes =
        |reaches: &[f32], size: f32| reaches.iter().map(|reach| cube(reach * size)).collect();
    let with_marks = |bounds: Bounds| bounds.union(Bounds::around(target.points_on(1.0)));
    match &target.kind {
        Kind::Ball(Drawn::Click) => {
            let widest = policy.click.widest * target.space.bounds().diagonal().max() / 2.0;
            let wider =
                |reach: &f32| Some(reach * policy.click.ratio).filter(|&reach| reach < widest);
            std::iter::successors(Some(policy.click.nearest), wider).map(cube).collect()
        }
        Kind::Ball(Drawn::Ball(radius)) => cubes(&policy.ball, *radius),
        Kind::Ball(Drawn::Diameter([start, end])) => cubes(&policy.diameter, (end - start).norm()),
        Kind::Ball(Drawn::Section(bounds)) => cubes(&policy.section, bounds.diagonal().max()),
        Kind::Box => {
            let bounds = with_marks(target.ellipsoid.bounds(1.0));
            vec![crop(bounds.centre(), MARGIN * bounds.diagonal() / 2.0, target); policy.mirrors]
        }
        Kind::Mesh(_) if target.pins.is_empty() => {
            policy.mask.iter().map(|&size| around(target.ellipsoid.bounds(size), target)).collect()
        }
        _ => vec![around(with_marks(target.ellipsoid.bounds(1.0)), target); policy.mirrors],
    }
}

/// The points whose pieces of a sight are the object.
pub fn anchors(target: &PlacedStart) -> Vec<Vec3> {
    let mut anchors: Vec<Vec3> = target.held_points().collect();
    if let Kind::Ball(Drawn::Diameter([start, end])) = &target.kind {
        anchors.extend((1..10).map(|tenth| start.lerp(end, tenth as f32 / 10.0)));
    }
    anchors
}

/// A look at a crop, without its mask. Each of four `turns` mirrors it in another way, and every
/// other one inverts it, so that their errors differ.
pub fn look(target: &PlacedStart, crop: Bounds, turn: usize, others: &[Vec3]) -> Look {
    let (space, axes) = (target.space, target.space.dimensions);
    let side = Network::of(axes).side(0) as i32;
    let size = Index3::new(side, side, if space.is_flat() { 1 } else { side });
    let Lattice { origin, step, .. } = Lattice::filling(crop, size);
    let mirrors = match space.is_flat() {
        true => [[1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [1.0, -1.0, 1.0], [-1.0, 1.0, 1.0]],
        false => [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]],
    };
    let (mirror, centre) = (Vec3::from(mirrors[turn % 4]), crop.centre());
    let origin = centre + (origin - centre).component_mul(&mirror);
    let lattice = Lattice { origin, step: step.component_mul(&mirror), size, ..Lattice::ZERO };

    // Interpolation already averages over one voxel.
    let voxels = step.component_mul(&space.voxels_per_unit);
    let most = MOST_SAMPLES.powf(1.0 / axes as f32).round();
    let samples = voxels.map(|voxels| (voxels / SAMPLE_STEP).ceil().clamp(1.0, most));
    let spread = voxels.map(|voxels| (voxels - 1.0).max(0.0)).component_div(&space.voxels_per_unit);
    let cell = step.sum() / axes as f32;
    let mut look = Look {
        space,
        lattice,
        samples: samples.map(|count| count as i32),
        sign: if turn.is_multiple_of(2) { 1.0 } else { -1.0 },
        sample_step: spread.component_div(&samples),
        cell,
        box_low: Vec3::repeat(1.0),
        first_masked: NONE,
        core_centre: target.ellipsoid.centre,
        core_inverse_radii: Vec3::repeat(1.0 / (LEAST_CORE * cell)),
        ..Look::ZERO
    };
    draw(&mut look, target, others);
    look
}

fn draw(look: &mut Look, target: &PlacedStart, others: &[Vec3]) {
    let point = |start, is_inside| Mark { start, end: start, thinness: 1.0, is_inside };
    let mut marks: Vec<Mark> = target.held_points().map(|at| point(at, 1)).collect();
    match &target.kind {
        Kind::Ball(Drawn::Click) | Kind::Around(_) => {}
        &Kind::Ball(Drawn::Ball(radius)) => {
            look.ball_radius = radius;
            look.core_inverse_radii = look.core_inverse_radii.inf(&Vec3::repeat(radius.recip()));
        }
        &Kind::Ball(Drawn::Diameter([start, end])) => {
            marks.push(Mark { start, end, thinness: DIAMETER_THINNESS, is_inside: 1 })
        }
        Kind::Ball(Drawn::Section(bounds)) => [look.box_low, look.box_high] = bounds.corners(),
        Kind::Box => {
            let bounds = target.ellipsoid.bounds(1.0).union(Bounds::around(target.points_on(1.0)));
            [look.box_low, look.box_high] = bounds.corners();
            look.core_inverse_radii = target.ellipsoid.inverse_radii() / (BOX_CORE * MARGIN);
        }
        // Its mask is the core.
        Kind::Mesh(_) => look.core_inverse_radii = Vec3::repeat(1.0 / EPSILON),
    }
    marks.extend(target.points_on(-1.0).chain(others.iter().copied()).map(|at| point(at, 0)));
    look.mark_count =
        look.marks.iter_mut().zip(marks).map(|(place, mark)| *place = mark).count() as u32;
}
