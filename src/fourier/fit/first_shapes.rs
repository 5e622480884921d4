//! The first shapes of a fit from each kind of start, and how far they are trusted.

use super::options::FitOptions;
use crate::fourier::Vector;
use crate::fourier::descriptors::decompose::{Effort, decompose};
use crate::fourier::descriptors::primitives::{along_line, primitive};
use crate::fourier::descriptors::{longest_line, of_outline};
use crate::geometry::Ellipsoid;
use crate::geometry::series::{Basis, Factor, Family, Series, Term};
use crate::kernel::FinishedMesh;
use crate::policy::Trust;
use crate::start::{Kind, PlacedStart};
use nalgebra::Matrix3;

/// There are none if the start needed a mesh and none has grown.
pub fn first_shapes(
    target: &PlacedStart,
    grown: Option<&FinishedMesh>,
    basis: Basis,
    options: &FitOptions,
) -> (Vec<Series>, Trust) {
    let policy = &options.policy.start;
    let (mut firsts, trust) = match (grown, &target.kind) {
        // A mesh of a solid is only a rough guide to any other shape.
        (Some(mesh), _) => (
            Vec::from_iter(near_mesh(
                basis,
                mesh.clone().into_surface(|point| point.cast().into()),
            )),
            if is_closed(basis.family) { policy.of_grown } else { policy.of_mesh },
        ),
        (_, Kind::Mesh(mesh)) => {
            (Vec::from_iter(near_mesh(basis, mesh.slot.surface())), policy.of_mesh)
        }
        (_, Kind::Box) if !basis.family.is_solid() => {
            let least_width = (policy.open_width * f64::from(target.ellipsoid.shortest_radius()))
                .max(policy.of_line.least_width);
            (across_box(basis.family, &target.ellipsoid), Trust { least_width, ..policy.of_line })
        }
        (_, Kind::Box) if basis.family == Family::Sequence => {
            (vec![in_box(basis.family, &target.ellipsoid, policy.box_share)], policy.of_path)
        }
        (_, Kind::Box) => {
            (vec![in_box(basis.family, &target.ellipsoid, policy.box_share)], policy.of_box)
        }
        _ if needs_mesh(target, options) => (Vec::new(), policy.of_grown),
        _ => {
            let radii = policy.tube_radii.iter().take(if basis.family == Family::Tube {
                usize::MAX
            } else {
                1
            });
            let line: Vec<_> = target.line.iter().map(|point| point.cast()).collect();
            let radius = f64::from(target.ellipsoid.radii.x);
            // An anchor counts in the radii of a ball with the shape's area, and a long tube could stray by many of its own.
            let length: f64 =
                line.array_windows().map(|[from, to]: &[Vector; 2]| (to - from).norm()).sum();
            let anchor = if basis.family == Family::Tube {
                policy.tube_anchor * length / radius
            } else {
                policy.of_line.anchor
            };
            (
                radii.map(|share| along_line(basis, &line, share * radius)).collect(),
                Trust { anchor, ..policy.of_line },
            )
        }
    };
    if basis.family == Family::Sequence {
        firsts.iter_mut().for_each(|first| {
            *first = on_whole_frames(first, target.space.voxels_per_unit.z.into())
        });
    }
    (firsts, trust)
}

/// A series only refines a shape that is roughly right. So the mesh model, with its proposal and its
/// evidence from regions, goes first, unless the start is a small, plain mask.
pub fn needs_mesh(target: &PlacedStart, options: &FitOptions) -> bool {
    let follows_line =
        !target.line.is_empty() && matches!(options.family, Family::OpenCurve | Family::Tube);
    let policy = &options.policy.start;
    let may_lean = options.leans_on_mesh && is_closed(options.family);
    let helps = match &target.kind {
        Kind::Ball(_) | Kind::Around(_) => !follows_line,
        Kind::Box => may_lean,
        Kind::Mesh(mesh) => {
            let is_hard = target.ellipsoid.radius > policy.large_mask
                || mesh.depth < policy.limbs * mesh.radius;
            may_lean && (is_hard || !target.pins.is_empty())
        }
    };
    let is_placed = !matches!(target.kind, Kind::Around(_));
    if options.priors.is_empty() { helps } else { is_placed && options.has_guides() }
}

pub fn is_closed(family: Family) -> bool {
    matches!(family, Family::ClosedCurve | Family::Harmonic | Family::Axial)
}

/// The simplest shape in the bounds of an ellipsoid, shrunk across whatever it encloses.
fn in_box(family: Family, bounds: &Ellipsoid, shrink: f64) -> Series {
    let radii = bounds.radii.cast::<f64>();
    let (axis, factors) = match family {
        Family::ClosedCurve | Family::Sequence => (2, [shrink, shrink, 1.0]),
        Family::OpenCurve => ((radii.imax() + 2) % 3, [1.0; 3]),
        Family::Harmonic | Family::Axial => (radii.imax(), [shrink; 3]),
        Family::Tube => (radii.imax(), [shrink, shrink, 1.0]),
        Family::Sheet | Family::Torus => (radii.imin(), [1.0; 3]),
    };
    let side =
        |own: usize| Vector::ith((axis + 1 + own) % 3, radii[(axis + 1 + own) % 3] * factors[own]);
    primitive(family, bounds.centre.cast(), Matrix3::from_columns(&[0, 1, 2].map(side)))
}

/// An open shape in the middle of a box, and then tilted across the box in each way.
fn across_box(family: Family, bounds: &Ellipsoid) -> Vec<Series> {
    let (level, radii) = (in_box(family, bounds, 1.0), bounds.radii.cast::<f64>());
    let thinnest = if family.is_curve() { radii.xy().imin() } else { radii.imin() };
    let tilted = |(side, sign): (Term, f64)| {
        level.map(|term, old| {
            old + Vector::ith(thinnest, if term == side { sign * radii[thinnest] } else { 0.0 })
        })
    };
    let sides = level.terms().filter(|(term, _)| term.u.frequency() + term.v.frequency() == 1);
    let tilts = sides.flat_map(|(side, _)| [(side, 1.0), (side, -1.0)]).map(tilted);
    std::iter::once(level.clone()).chain(tilts).collect()
}

/// The series nearest a mesh or an outline.
fn near_mesh(basis: Basis, surface: crate::geometry::Surface) -> Option<Series> {
    match basis.family {
        Family::ClosedCurve => of_outline(&longest_line(&surface), true, basis.order).ok(),
        _ => decompose(&surface, basis, Effort { density: 3, rounds: 3, tolerance: 0.004 }),
    }
}

/// The same sequence over a whole number of frames, so that each row of its grid lies in one.
fn on_whole_frames(series: &Series, frames_per_unit: f64) -> Series {
    let half = series.half_duration();
    let [low, high] = [-half, half].map(|end| (series.coefficients()[0].z + end) * frames_per_unit);
    let first = (low - 0.25).ceil();
    let last = (high + 0.25).floor().max(first);
    let mut whole = series.map(|term, old| {
        if term.v == Factor::Ramp {
            Vector::z() * (last - first + 1.0) / (2.0 * frames_per_unit)
        } else {
            old
        }
    });
    whole.coefficients_mut()[0].z = (first + last) / (2.0 * frames_per_unit);
    whole
}
