//! What a start says about where its cell lies.

use super::volume::{Tiling, Volume};
use crate::image::{Grid, Mask};
use crate::job::Hint;
use crate::kernel::Vec3;
use crate::start::Target;
use crate::start::mask::mask_of_surface;
use std::f32::consts::PI;

/// The ground that a start is sure of, and the ground that it may win.
pub enum Zone {
    /// A ball inside the cell.
    Ball { centre: Vec3, radius: f32 },
    /// Roughly the cell's bounds.
    Box { centre: Vec3, half: Vec3 },
    /// A blurred mask, scaled to peak at 1, whose volume begins at `corner`.
    Mask { corner: Vec3, belief: Volume },
}

impl Zone {
    /// `None` for a start that is invalid or is not a cell's.
    pub fn of(hint: &Hint, grid: &Grid) -> Option<Self> {
        Target::new(&hint.clone().into(), 1, grid).ok()?;
        let voxels = Tiling::of(grid);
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
            Hint::Box(corners) => {
                let [a, b] = corners.map(place);
                Some(Self::Box { centre: (a + b) / 2.0, half: ((a - b).abs() + voxels.step) / 2.0 })
            }
            Hint::Mask(mask) => Self::of_mask(mask, &voxels),
            Hint::Surface(surface) => {
                Self::of_mask(&mask_of_surface(surface, grid.size()), &voxels)
            }
            Hint::Around(_) | Hint::Line { .. } => None,
        }
    }

    fn of_mask(mask: &Mask, voxels: &Tiling) -> Option<Self> {
        let size = mask.inside.iter().filter(|&&inside| inside).count() as f32;
        let radius = if voxels.flat { (size / PI).sqrt() } else { (0.75 * size / PI).cbrt() };
        let blur = (0.25 * radius).max(1.0);
        let margin = |axis: usize| (2.5 * blur / voxels.step[axis]).ceil() as usize;
        let first = [0, 1, 2].map(|axis| mask.corner[axis].saturating_sub(margin(axis)));
        let size = [0, 1, 2].map(|axis| {
            let end = mask.corner[axis] + mask.inside.shape()[2 - axis];
            (end + margin(axis)).min(voxels.size[axis]) - first[axis]
        });
        let tiling = Tiling { size, ..*voxels };
        let mut values = vec![0.0; tiling.count()];
        for ((z, y, x), _) in mask.inside.indexed_iter().filter(|&(_, &inside)| inside) {
            let cell = [0, 1, 2].map(|axis| [x, y, z][axis] + mask.corner[axis] - first[axis]);
            *values.get_mut(tiling.index(cell))? = 1.0;
        }
        let mut belief = Volume { tiling, values }.blurred(blur).ok()?;
        let peak = belief.values.iter().copied().fold(0.0, f32::max);
        belief.values.iter_mut().for_each(|value| *value /= peak);
        Some(Self::Mask { corner: voxels.centre(first) - voxels.step / 2.0, belief })
    }

    /// The box that holds all the ground that it is sure of or likely to have.
    pub fn bounds(&self) -> [Vec3; 2] {
        match self {
            Self::Ball { centre, radius } => {
                [centre.add_scalar(-radius), centre.add_scalar(*radius)]
            }
            Self::Box { centre, half } => [centre - half, centre + half],
            Self::Mask { corner, belief } => [*corner, corner + belief.tiling.extent()],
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
            Self::Mask { corner, belief } if belief.tiling.contains(point - corner) => {
                2.0 * belief.at(point - corner) - 1.0
            }
            Self::Mask { .. } => -1.0,
        }
    }

    /// The depth from which the ground is surely the cell's.
    pub fn sure_depth(&self) -> f32 {
        match self {
            Self::Ball { .. } => 0.0,
            Self::Box { .. } => 0.6,
            Self::Mask { .. } => 0.5,
        }
    }

    /// Whether the cell may reach a point.
    #[inline]
    pub fn allows(&self, point: Vec3) -> bool {
        match self {
            Self::Ball { .. } => true,
            Self::Box { centre, half } => (point - centre).component_div(half).amax() < 1.25,
            Self::Mask { .. } => self.depth(point) > -0.97,
        }
    }
}
