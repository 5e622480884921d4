//! Whether a finished shape can be what its preset seeks.

use super::Verdict;
use crate::geometry::{Measures, ball_radius, depth_of};
use crate::image::Grid;
use crate::job::Status;
use crate::start::{Kind, PlacedStart};
use pellicle_image::unit;

impl Verdict {
    /// The same, but in doubt if a shape with these measures is too large, too thin, or far from filling its box.
    pub fn if_plausible(self, measures: &Measures, target: &PlacedStart, grid: &Grid) -> Self {
        let Some(policy) = &target.policy.status.plausible else { return self };
        let (content, axes) = (measures.content as f32, target.space.dimensions);
        let radius = ball_radius(content, target.space.is_flat());
        let filling =
            (radius / grid.voxel_size() as f32 / target.ellipsoid.radius).powi(axes as i32);
        // A scanner's coordinates are in millimetres, unless its file says otherwise.
        let own_unit = grid.unit().or(grid.is_oriented().then_some("mm")).and_then(unit::symbol);
        let litres = own_unit
            .filter(|_| axes == 3)
            .map(|own| 1e3 * measures.content * unit::ratio(own, "m").powi(3));
        let is_plausible = depth_of(content, measures.boundary as f32, axes)
            > policy.plumpness * radius
            && (!matches!(target.kind, Kind::Box)
                || (policy.filling[0]..policy.filling[1]).contains(&filling))
            && litres.is_none_or(|litres| litres < policy.most_litres);
        match self.status {
            Status::Converged | Status::WeakBoundary if !is_plausible => Self {
                status: Status::WeakBoundary,
                confidence: self.confidence.min(policy.otherwise),
                ..self
            },
            _ => self,
        }
    }
}
