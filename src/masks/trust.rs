//! Whether a mask or its fit stands, as a whole and part by part.

use super::View;
use super::changes::{Part, parts};
use crate::geometry::{Bitmap, Bounds};
use crate::image::Mask;
use crate::mesh::Backing;
use crate::policy::{Doubt, Parts};
use crate::start::{Given, Kind, PlacedStart};
use ndarray::Array3;

/// A correction speaks for the changes within at least so many voxels of it.
const PIN_REACH: usize = 2;

/// The places of the two shapes.
const MASK: usize = 0;
const FIT: usize = 1;

pub struct Choice {
    /// Whether the fit has taken the mask's place.
    pub is_overruled: bool,
    /// The object's voxels, unless they are just the fit's.
    pub voxels: Option<Bitmap>,
}

/// A mask stands unless it is ragged or its fit lies on a much stronger edge. Whichever does takes the
/// other's parts where the image clearly says so. A corrected mask changes only at its corrections.
pub fn choose(
    given: &Given,
    fitted: &Bitmap,
    backing: Backing,
    view: &View,
    target: &PlacedStart,
) -> Choice {
    let policy = &target.policy.trust;
    let shapes = [&*given.voxels, fitted].map(|voxels| view.cells_of(voxels));
    let strengths = shapes.each_ref().map(|cells| view.boundary(cells).strength());
    let is_overruled =
        target.pins.is_empty() && doubt(given, fitted, strengths, backing, &policy.doubt) > 0.0;
    let [base, other] = if is_overruled { [FIT, MASK] } else { [MASK, FIT] };

    let mut taken = pinned(&shapes, view, target);
    let surrounds = matches!(&target.kind, Kind::Mesh(mesh) if mesh.surrounds);
    let is_taken = |part: &Part| match target.pins[..] {
        // A gap would open between it and what it surrounds.
        [] if surrounds && is_overruled && shapes[FIT][part.cells[0]] => false,
        [] => is_better(part, other, strengths[base], view, &policy.parts),
        _ => part.cells.iter().any(|cell| taken.binary_search(cell).is_ok()),
    };
    let parts =
        Vec::from_iter(parts([&shapes[MASK], &shapes[FIT]], view).into_iter().filter(is_taken));
    taken.extend(parts.into_iter().flat_map(|part| part.cells));
    if taken.is_empty() {
        return Choice {
            is_overruled,
            voxels: (!is_overruled).then(|| Bitmap::clone(&given.voxels)),
        };
    }
    let mut cells = shapes[base].clone();
    taken.into_iter().for_each(|cell| cells[cell] = shapes[other][cell]);
    let voxels = |inside| Bitmap::of_mask(&Mask { corner: view.bounds.low.into(), inside });
    Choice {
        is_overruled,
        voxels: Array3::from_shape_vec(view.bounds.shape(), cells).ok().map(voxels),
    }
}

/// Above 0, the fit is more likely right than the mask.
fn doubt(
    given: &Given,
    fitted: &Bitmap,
    strengths: [f32; 2],
    backing: Backing,
    policy: &Doubt,
) -> f32 {
    let [own, other] = [given.voxels.count(), fitted.count()].map(|count| count as f32);
    let dice = 2.0 * given.voxels.shared_with(fitted) as f32 / (own + other);
    let gain = ((strengths[FIT] + policy.faintest) / (strengths[MASK] + policy.faintest)).ln();
    let roughness =
        if dice > policy.least_dice { (given.roughness - policy.smooth).max(0.0) } else { 0.0 };
    // A stronger edge around much less or much more is often that of a part, or of a neighbour.
    let resizing = policy.resizing * (other / own).ln().abs();
    let base = match backing {
        Backing::ClearEdge => policy.base.clear,
        Backing::Network | Backing::NetworkUnheard => policy.base.network - resizing,
        Backing::ImageAlone => policy.base.alone,
    };
    base + policy.gain * gain
        + policy.roughness * roughness * (gain + policy.suspicion)
        + policy.change * (1.0 - dice)
}

/// The cells near the corrections that the fit has changed as they ask, in order.
fn pinned([mask, fit]: &[Vec<bool>; 2], view: &View, target: &PlacedStart) -> Vec<usize> {
    let mut cells = Vec::new();
    let reach = target.space.voxels_per_unit
        * (target.policy.trust.correction_reach * target.ellipsoid.radius);
    let reach = reach.map(|voxels| (voxels as usize).max(PIN_REACH)).into();
    for pin in &target.pins {
        let voxel = target.space.to_voxel(pin.point).coords.map(|at| at.round() as usize);
        let near = Bounds::around([voxel]).grown_within(reach, view.bounds);
        let is_asked = |&cell: &usize| {
            mask[cell] != fit[cell] && (pin.side == 0.0 || fit[cell] == (pin.side > 0.0))
        };
        cells.extend(near.voxels().map(|voxel| view.cell_of(voxel)).filter(is_asked));
    }
    cells.sort_unstable();
    cells
}

/// Whether the image clearly prefers one shape's version of a part. `whole` is the other shape's strength.
fn is_better(part: &Part, shape: usize, whole: f32, view: &View, policy: &Parts) -> bool {
    let (new, old) = (part.faces[shape], part.faces[1 - shape]);
    let is_bump = new.count.min(old.count) > 0.0 && (part.cells.len() as f32) < policy.width;
    if is_bump {
        false
    } else if new.count < policy.neck * old.count {
        old.strength() < policy.faint * whole
    } else if old.count < policy.neck * new.count {
        new.strength() > policy.plain * whole
    } else {
        let is_large = new.count >= policy.width.powi(view.dimensions as i32 - 1);
        is_large && new.strength() > (policy.clear * whole).max(policy.gain * old.strength())
    }
}
