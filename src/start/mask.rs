//! From a rough mask or mesh to a clean first mesh.

use crate::cpu::rasterise_cells;
use crate::geometry::isosurface::{Cavities, FLAW, Occupancy};
use crate::geometry::{Bounds, Index3, Surface, Vec3, ball_radius, depth_of};
use crate::image::{Grid, Mask};
use crate::job::Hint;
use crate::kernel::{Lattice, ObjectSpace, Slot};
use crate::{Error, Result};
use ndarray::Array3;
use std::borrow::Cow;

/// Cells per radius of the object: a little finer than the first level of a fit.
const RESOLUTION: f32 = 8.0;

/// The fewest cells from the surface to the middle of a thin or scattered object.
const CELLS_DEEP: f32 = 2.0;

/// A rough mesh of an object.
#[derive(Clone, Debug)]
pub struct RoughMesh {
    /// The mesh, without cavities.
    pub slot: Slot,
    /// The mesh with the mask's large cavities, if it has any and they are no other object's place.
    pub hollow: Option<Slot>,
    /// The radius of a ball of the mask's volume.
    pub radius: f32,
    /// The radius of a ball with the mesh's volume per area: less for thin parts or many pieces.
    pub depth: f32,
    /// Whether the mask holds the middle of its bounds.
    pub holds_middle: bool,
    /// Whether its cavities are other objects' places.
    pub surrounds: bool,
}

/// The voxels of a mask or a mesh, of which there is at least one, and none beyond the image.
pub fn mask_of<'a>(hint: &'a Hint, label: u32, grid: &Grid) -> Result<Cow<'a, Mask>> {
    let bad = |reason| Error::BadStart { label, reason };
    let mask = match hint {
        Hint::Mask(mask) => Cow::Borrowed(mask),
        Hint::Surface(surface) if surface.is_valid() => {
            Cow::Owned(mask_of_surface(surface, grid.size()))
        }
        Hint::Surface(_) => {
            return Err(bad("its mesh lacks a point, or has one that is not a number"));
        }
        _ => return Err(bad("it is neither a mask nor a mesh")),
    };
    if !mask.inside.iter().any(|&is_inside| is_inside) {
        return Err(bad("it holds no voxel of the image"));
    }
    let last = mask.bounds().high.cast::<f64>();
    if !grid.contains(last.into()) {
        return Err(Error::OutsideImage {
            what: format!("the mask of object {label}"),
            point: last.into(),
            size: grid.size(),
        });
    }
    Ok(mask)
}

/// A mesh around a mask that is not empty. A blob has no thin parts, so a small one gets a
/// coarser mesh, which is cheaper to fit.
pub fn mesh_of_mask(mask: &Mask, space: &ObjectSpace, is_blob: bool) -> RoughMesh {
    let flat = space.dimensions == 2;
    let volume = mask.count() as f32;
    let radius = ball_radius(volume, flat);
    let corner = (Index3::from(mask.corner.map(|index| index as i32)) - space.origin).cast::<f32>();
    let place = |voxel: Vec3| (corner + voxel).component_div(&space.voxels_per_unit);
    let mesh = |side: f32, cavities| {
        let cell = space.voxels_per_unit.map(|voxels| (side * voxels).round().max(1.0) as usize);
        boundary(&mask.inside, cell.into(), flat, cavities, place)
    };
    let mut side = (radius / RESOLUTION).max(if is_blob { (radius / 4.0).min(2.0) } else { 0.0 });
    loop {
        let slot = mesh(side, Cavities::Filled);
        let measures = slot.surface().measures();
        let depth = depth_of(measures.content as f32, measures.boundary as f32, space.dimensions);
        if side > 2.0 && depth < CELLS_DEEP * side {
            side /= 2.0;
            continue;
        }
        let hollow = (measures.content as f32 > (1.0 + FLAW) * volume)
            .then(|| mesh(side, Cavities::KeptIfLarge))
            .filter(|hollow| hollow.vertices.len() > slot.vertices.len());
        let Bounds { low, high } = mask.bounds();
        let holds_middle = mask.holds(((low + high) / 2).into());
        return RoughMesh { slot, hollow, radius, depth, holds_middle, surrounds: false };
    }
}

/// The boundary of a picture's mask at its full resolution, in voxel coordinates.
#[cfg(feature = "io")]
pub fn outline_of_mask(mask: &Mask) -> Surface {
    let corner = nalgebra::Vector3::from(mask.corner).cast::<f64>();
    let slot = boundary(&mask.inside, [1; 3], true, Cavities::Filled, |voxel| voxel);
    slot.placed_surface(|point| (corner + point.cast()).into())
}

/// A new mesh of the same solid, with vertices about `cell` apart.
pub fn rebuilt(slot: &Slot, cell: f32) -> Slot {
    const FINER: usize = 3;
    let low = slot.bounds().low;
    let step = cell / FINER as f32;
    let size = [usize::MAX, usize::MAX, if slot.is_outline() { 1 } else { usize::MAX }];
    let mask = mask_of_surface(
        &slot.placed_surface(|position| ((position - low) / step).cast().into()),
        size,
    );
    boundary(&mask.inside, [FINER; 3], slot.is_outline(), Cavities::KeptIfLarge, |point| {
        low + point * step
    })
}

/// The boundary of a mask, on cells of some of its voxels. `place` takes its indices to object space.
fn boundary(
    inside: &Array3<bool>,
    cell: [usize; 3],
    flat: bool,
    cavities: Cavities,
    place: impl Fn(Vec3) -> Vec3,
) -> Slot {
    let inside = inside.as_standard_layout();
    let (depth, height, width) = inside.dim();
    let cell = [cell[0], cell[1], if flat { 1 } else { cell[2] }];
    let margin = [1, 1, usize::from(!flat)];
    let size =
        [0, 1, 2].map(|axis| [width, height, depth][axis].div_ceil(cell[axis]) + 2 * margin[axis]);
    let mut shares = vec![0.0; size.iter().product()];
    let share = 1.0 / cell.iter().product::<usize>() as f32;
    for (index, row) in inside.as_slice().unwrap_or_default().chunks(width.max(1)).enumerate() {
        let (y, z) = (index % height / cell[1] + 1, index / height / cell[2] + margin[2]);
        let cells = &mut shares[(z * size[1] + y) * size[0] + 1..];
        for (cell, run) in cells.iter_mut().zip(row.chunks(cell[0])) {
            *cell += share * run.iter().filter(|&&inside| inside).count() as f32;
        }
    }
    let per_axis = |values: [usize; 3]| Vec3::from(values.map(|value| value as f32));
    let (margin, cell) = (per_axis(margin), per_axis(cell));
    let to_index =
        |point: Vec3| (point - margin).add_scalar(0.5).component_mul(&cell).add_scalar(-0.5);
    Slot::of_cells(Occupancy { size, shares }.boundary(cavities, |point| place(to_index(point))))
}

/// The voxels of an image of `size` that lie inside a closed surface in voxel coordinates.
pub fn mask_of_surface(surface: &Surface, size: [usize; 3]) -> Mask {
    let points: Vec<Vec3> = surface.points.iter().map(|point| point.coords.cast()).collect();
    let Bounds { low, high } = Bounds::around(points.iter().copied());
    let range = |axis: usize| match size[axis] {
        1 => (0, 1),
        side => {
            let first = (low[axis].ceil() as usize).min(side);
            (first, ((high[axis] + 1.0) as usize).clamp(first, side) - first)
        }
    };
    let [(x, width), (y, height), (z, depth)] = [0, 1, 2].map(range);
    let lattice = Lattice {
        origin: Vec3::new(x as f32, y as f32, z as f32),
        step: Vec3::repeat(1.0),
        size: Index3::new(width as i32, height as i32, depth as i32),
        ..Lattice::ZERO
    };
    let bits = rasterise_cells(&points, &surface.cells, &lattice);
    let bit = |(z, y, x): (usize, usize, usize)| {
        bits[(z * height + y) * lattice.row_words() + x / 32] >> (x % 32) & 1 == 1
    };
    Mask { corner: [x, y, z], inside: Array3::from_shape_fn((depth, height, width), bit) }
}
