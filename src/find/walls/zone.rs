//! What a start says about where its cell lies.

use crate::find::raster::{CellGrid, Raster};
use crate::geometry::{Bounds, Vec3, ball_radius};
use crate::image::{Grid, Mask};
use crate::job::Hint;
use crate::policy::{Flooding, Policy};
use crate::start::{Kind, PlacedStart, mask_of_surface};
use std::sync::Arc;

/// The ground that a start is sure of, and the ground that it may win.
pub enum Zone {
    /// A ball inside the cell.
    Ball { centre: Vec3, radius: f32 },
    /// Roughly the cell's bounds.
    Box { centre: Vec3, half: Vec3 },
    /// A blurred mask, scaled to peak at 1, whose volume begins at `corner`.
    Mask { corner: Vec3, belief: Raster },
}

impl Zone {
    /// `None` for a start that is invalid or is not a cell's.
    pub fn of(hint: &Hint, grid: &Grid, policy: &Arc<Policy>) -> Option<Self> {
        let placed = PlacedStart::new(&hint.clone().into(), 1, grid, policy, false).ok()?;
        let (voxels, blur) = (CellGrid::of(grid), policy.find.basins.mask_zone.blur);
        let place = |voxel: [f64; 3]| {
            let mut point = Vec3::from(voxel.map(|index| index as f32 + 0.5));
            if voxels.flat {
                point.z = 0.5;
            }
            point.component_mul(&voxels.step).sup(&Vec3::zeros()).inf(&voxels.extent())
        };
        match hint {
            &Hint::Seed { centre, radius } => {
                let radius = (radius.unwrap_or(0.0) / grid.voxel_size()) as f32;
                Some(Self::Ball { centre: place(centre), radius })
            }
            Hint::Box(corners) if matches!(placed.kind, Kind::Box) => {
                let [a, b] = corners.map(place);
                Some(Self::Box { centre: (a + b) / 2.0, half: ((a - b).abs() + voxels.step) / 2.0 })
            }
            Hint::Mask(mask) => Self::of_mask(mask, &voxels, blur),
            Hint::Surface(surface) => {
                Self::of_mask(&mask_of_surface(surface, grid.size()), &voxels, blur)
            }
            Hint::Box(_) | Hint::Around(_) | Hint::Line { .. } | Hint::Within(_) => None,
        }
    }

    fn of_mask(mask: &Mask, voxels: &CellGrid, blur: f32) -> Option<Self> {
        let blur = (blur * ball_radius(mask.count() as f32, voxels.flat)).max(1.0);
        let margin = voxels.step.map(|step| (2.5 * blur / step).ceil() as usize);
        let crop = mask.bounds().grown_within(margin.into(), Bounds::sized([0; 3], voxels.size));
        let layout = CellGrid { size: crop.ranges().map(|range| range.len()), ..*voxels };
        let values = crop.voxels().map(|voxel| f32::from(mask.holds(voxel))).collect();
        let mut belief = Raster { layout, values }.blurred(blur).ok()?;
        let peak = belief.values.iter().copied().fold(0.0, f32::max);
        belief.values.iter_mut().for_each(|value| *value /= peak);
        Some(Self::Mask { corner: voxels.centre(crop.low.into()) - voxels.step / 2.0, belief })
    }

    /// The box that holds all the ground that it is sure of or likely to have.
    pub fn bounds(&self) -> Bounds {
        match *self {
            Self::Ball { centre, radius } => Bounds::centred(centre, Vec3::repeat(radius)),
            Self::Box { centre, half } => Bounds::centred(centre, half),
            Self::Mask { corner, ref belief } => {
                Bounds { low: corner, high: corner + belief.layout.extent() }
            }
        }
    }

    /// How deep a point lies: 1 at the heart, 0 at the rim, and negative outside.
    #[inline]
    pub fn depth(&self, point: Vec3) -> f32 {
        match self {
            Self::Ball { centre, radius } => 1.0 - (point - centre).norm() / radius.max(0.1),
            Self::Box { centre, half } => {
                let squares = (point - centre).component_div(half).map(|share| share * share);
                1.0 - squares.norm().sqrt()
            }
            Self::Mask { corner, belief } if belief.layout.contains(point - corner) => {
                2.0 * belief.at(point - corner) - 1.0
            }
            Self::Mask { .. } => -1.0,
        }
    }

    /// The depth from which the ground is surely the cell's.
    pub fn sure_depth(&self, policy: &Flooding) -> f32 {
        match self {
            Self::Ball { .. } => 0.0,
            Self::Box { .. } => policy.box_zone.sure,
            Self::Mask { .. } => policy.mask_zone.sure,
        }
    }

    /// Whether the cell may reach a point.
    #[inline]
    pub fn allows(&self, point: Vec3, policy: &Flooding) -> bool {
        match self {
            Self::Ball { .. } => true,
            Self::Box { centre, half } => {
                (point - centre).component_div(half).amax() < policy.box_zone.reach
            }
            Self::Mask { .. } => self.depth(point) > policy.mask_zone.reach,
        }
    }
}
