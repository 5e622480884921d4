//! How each kind of start opens a fit: with which shapes, and how far they are trusted.

use super::first::{across_box, along_line, in_box, near_mesh, on_whole_frames};
use super::recipe::Recipe;
use crate::kernel::Slot;
use crate::shape::series::{Basis, Family, Series};
use crate::start::{Guess, RoughMesh, Target};

/// An object's neighbours would capture a shape that began on its box itself.
const SHRINK: f64 = 0.9;
/// The radii of the tubes around a line, as shares of the ball that fits at its middle.
const RADII: [f64; 3] = [1.4, 1.0, 2.0];

/// Above these radii, in voxels, an object may be further from the ellipsoid in its box, or from its
/// mask, than an edge reaches.
const LARGE_BOX: f32 = 12.0;
const LARGE_MASK: f32 = 20.0;

/// How near to the boundary a first shape is taken to be.
pub struct Trust {
    /// The first scale, as a share of the shape's radius. A wider one reaches further, but also
    /// blends the boundary with stronger ones beyond it, as the scalp's with the brain's.
    pub width: f64,
    /// The least first scale.
    pub least_width: f64,
    /// Multiplies the pull back to the shape.
    pub anchor: f64,
    /// How far its own bends are taken for noise, from 0 to 1.
    pub straightening: f64,
}

const OF_GROWN: Trust = Trust { width: 0.0, least_width: 0.0, anchor: 20.0, straightening: 0.0 };
const OF_MESH: Trust = Trust { width: 0.03, least_width: 1.0, anchor: 5.0, straightening: 1.0 };
const OF_BOX: Trust = Trust { width: 0.1, least_width: 1.0, anchor: 1.0, straightening: 1.0 };
/// The box of an object that moves holds its whole path.
const OF_PATH: Trust = Trust { width: 0.35, least_width: 2.0, anchor: 0.05, straightening: 1.0 };
const OF_LINE: Trust = Trust { width: 0.1, least_width: 2.0, anchor: 1.0, straightening: 1.0 };

/// There are none if the start needed a mesh and none has grown.
pub fn first_shapes(
    target: &Target,
    grown: Option<&Slot>,
    basis: Basis,
    recipe: &Recipe,
) -> (Vec<Series>, Trust) {
    let (mut firsts, trust) = match (grown, &target.guess) {
        // A mesh of a solid is only a rough guide to any other shape.
        (Some(slot), _) => (
            Vec::from_iter(near_mesh(basis, slot)),
            if is_closed(basis.family) { OF_GROWN } else { OF_MESH },
        ),
        (_, Guess::Mesh(mesh)) => (Vec::from_iter(near_mesh(basis, &mesh.slot)), OF_MESH),
        (_, Guess::Box { .. }) if !basis.family.is_solid() => {
            let least_width =
                (0.25 * f64::from(target.ellipsoid.shortest_radius())).max(OF_LINE.least_width);
            (across_box(basis.family, &target.ellipsoid), Trust { least_width, ..OF_LINE })
        }
        (_, Guess::Box { .. }) if basis.family == Family::Sequence => {
            (vec![in_box(basis.family, &target.ellipsoid, SHRINK)], OF_PATH)
        }
        (_, Guess::Box { .. }) => (vec![in_box(basis.family, &target.ellipsoid, SHRINK)], OF_BOX),
        _ if needs_mesh(target, recipe) => (Vec::new(), OF_GROWN),
        _ => {
            let radii =
                RADII.iter().take(if basis.family == Family::Tube { RADII.len() } else { 1 });
            let line: Vec<_> = target.line.iter().map(|point| point.cast()).collect();
            let around =
                |share: &f64| along_line(basis, &line, share * f64::from(target.ellipsoid.radii.x));
            (radii.map(around).collect(), OF_LINE)
        }
    };
    if basis.family == Family::Sequence {
        firsts.iter_mut().for_each(|first| {
            *first = on_whole_frames(first, target.frame.voxels_per_unit.z.into())
        });
    }
    (firsts, trust)
}

/// A series only refines a shape that is roughly right. So the mesh model, with its evidence from
/// regions, goes first where the start says nothing of the extent, and for a large or limbed shape.
pub fn needs_mesh(target: &Target, recipe: &Recipe) -> bool {
    let follows_line =
        !target.line.is_empty() && matches!(recipe.family, Family::OpenCurve | Family::Tube);

    let may_lean = recipe.leans_on_mesh && is_closed(recipe.family);
    let is_large = |radius| target.ellipsoid.mean_radius() > radius;
    let helps = match &target.guess {
        Guess::Ball | Guess::Around(_) => !follows_line,
        Guess::Box { .. } => may_lean && is_large(LARGE_BOX),
        Guess::Mesh(mesh) => may_lean && (is_large(LARGE_MASK) || has_limbs(mesh)),
    };
    helps && recipe.priors.is_empty()
}

/// Whether a mask is so thin for its size that straightening would cost it limbs.
fn has_limbs(mesh: &RoughMesh) -> bool {
    mesh.depth < 0.7 * mesh.radius
}

pub fn is_closed(family: Family) -> bool {
    matches!(family, Family::ClosedCurve | Family::Harmonic | Family::Axial)
}
