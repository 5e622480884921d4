//! Trilinear sampling of the field, along rays and on lattices.

use super::Fields;
use super::lanes::{self, Lanes, along, only, splat};
use super::parts::for_parts;
use super::triple::Triple;
use crate::geometry::{Index3, Vec3};
use crate::kernel::constants::{HEAD_ON, LANES, MEASURE_GRADIENT, MISSING};
use crate::kernel::{Lattice, Map, MapPlace, ObjectSpace, Plan, Slot};
use fearless_simd::{i32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

/// A crop of a scalar field.
#[derive(Debug, Default)]
pub struct ScalarField {
    corner: [usize; 3],
    size: [usize; 3],
    /// Padded, so that the last voxels have neighbours to read with no weight.
    values: Vec<f32>,
}

impl ScalarField {
    pub fn of_map(Map { lattice, values }: &Map) -> Self {
        let mut field =
            Self { size: lattice.size.map(|side| side as usize).into(), ..Self::default() };
        let [row, slice] = field.strides();
        field.values = [values, &vec![0.0; slice + row + 2][..]].concat();
        field
    }

    /// A map at points of object space.
    #[inline(always)]
    pub fn probability<S: Simd>(&self, place: &MapPlace, [x, y, z]: [Lanes<S>; 3]) -> Lanes<S> {
        let (origin, last) = (place.origin, place.size.add_scalar(-1).cast());
        let space =
            ObjectSpace { voxels_per_unit: place.cells_per_unit, last, ..ObjectSpace::ZERO };
        self.cell(&space, [x - origin.x, y - origin.y, z - origin.z]).blend()
    }

    /// Makes it the size of a crop, and returns the voxels to be overwritten. Memory that is
    /// already there is kept, since faulting in fresh pages costs more than smoothing.
    pub fn reshaped(&mut self, corner: [usize; 3], size: [usize; 3]) -> &mut [f32] {
        (self.corner, self.size) = (corner, size);
        let (count, [row, slice]) = (self.size.iter().product(), self.strides());
        let padded = count + slice + row + LANES;
        if self.values.len() < padded {
            self.values = Vec::new();
            self.values = vec![0.0; padded];
        }
        self.values[count..padded].fill(0.0);
        &mut self.values[..count]
    }

    pub fn voxels(&self) -> &[f32] {
        &self.values[..self.size.iter().product()]
    }

    #[inline(always)]
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    #[inline(always)]
    pub fn row(&self, y: usize, z: usize) -> &[f32] {
        &self.values[(z * self.size[1] + y) * self.size[0]..][..self.size[0]]
    }

    /// A voxel and those that follow it, which may be padding.
    #[inline(always)]
    pub fn lanes_from(&self, first: usize) -> [f32; LANES] {
        self.values[first..first + LANES].as_chunks().0[0]
    }

    pub fn into_voxels(mut self) -> Vec<f32> {
        self.values.truncate(self.size.iter().product());
        self.values
    }

    #[inline(always)]
    fn strides(&self) -> [usize; 2] {
        let [width, height, depth] = self.size;
        [width, if depth > 1 { width * height } else { 0 }]
    }

    /// The field at points of object space; [`MISSING`] outside the space's voxels.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, space: &ObjectSpace, points: [Lanes<S>; 3]) -> Lanes<S> {
        let cell @ Corners { excess: [x, y, z], .. } = self.cell(space, points);
        let within = x.abs().max(y.abs()).max(z.abs()).simd_le(0.5);
        within.select(cell.blend(), splat(x.simd, MISSING))
    }

    /// The interpolant at points of object space, continued unchanged beyond the space's voxels.
    #[inline(always)]
    pub fn slope<S: Simd>(&self, space: &ObjectSpace, points: Triple<S>) -> Slope<S> {
        let Corners { rows, rises, share: [_, y, z], excess } = self.cell(space, points.0);
        let (near, far) = (mix(rows[0], rows[1], y), mix(rows[2], rows[3], y));
        let along_x = mix(mix(rises[0], rises[1], y), mix(rises[2], rises[3], y), z);
        let mut gradient = [along_x, mix(rows[1] - rows[0], rows[3] - rows[2], z), far - near];
        let (value, mut beyond, mut steepness) = (mix(near, far, z), excess, splat(z.simd, 0.0));
        for axis in 0..3 {
            let scale = space.voxels_per_unit[axis];
            let voxel = points.0[axis] * scale;
            let within = voxel.simd_ge(space.first[axis]) & voxel.simd_lt(space.last[axis]);
            gradient[axis] = only(within, gradient[axis]) * scale;
            steepness += gradient[axis].abs();
            beyond[axis] *= 1.0 / scale;
        }
        let known = lanes::present(value - steepness);
        let gradient =
            Triple([only(known, gradient[0]), only(known, gradient[1]), only(known, gradient[2])]);
        Slope { value: only(known, value), gradient, beyond: Triple(beyond), known }
    }

    #[inline(always)]
    fn cell<S: Simd>(&self, space: &ObjectSpace, points: [Lanes<S>; 3]) -> Corners<S> {
        let simd = points[0].simd;
        let [row, slice] = self.strides();
        let mut index = i32x16::splat(simd, 0);
        let (mut share, mut excess) = (points, points);
        for (axis, stride) in [1, row, slice].into_iter().enumerate() {
            let voxel = points[axis] * space.voxels_per_unit[axis];
            let held = voxel.max_precise(space.first[axis]).min(space.last[axis]);
            let whole = held.floor();
            (share[axis], excess[axis]) = (held - whole, voxel - held);
            // Indices past 2^31 wrap, and are read back as unsigned.
            let origin = space.origin[axis] - self.corner[axis] as i32;
            index += (whole.to_int::<i32x16<S>>() + origin) * stride as i32;
        }
        let mut pairs = [[[0.0; 2]; LANES]; 4];
        for (lane, &index) in index.as_array().iter().enumerate() {
            let cell = &self.values[index as u32 as usize..][..slice + row + 2];
            for (pairs, offset) in pairs.iter_mut().zip([0, row, slice, slice + row]) {
                pairs[lane] = [cell[offset], cell[offset + 1]];
            }
        }
        let mut cell = Corners { rows: [share[0]; 4], rises: [share[0]; 4], share, excess };
        for (index, pairs) in pairs.iter().enumerate() {
            let (first, second) = pairs.as_flattened().split_at(LANES);
            let (low, high) =
                Lanes::from_slice(simd, first).deinterleave(Lanes::from_slice(simd, second));
            (cell.rows[index], cell.rises[index]) = (mix(low, high, share[0]), high - low);
        }
        cell
    }
}

/// The voxels around sixteen points, blended along x.
struct Corners<S: Simd> {
    rows: [Lanes<S>; 4],
    /// Each row's step along x.
    rises: [Lanes<S>; 4],
    share: [Lanes<S>; 3],
    /// How many voxels the points lie beyond the space's.
    excess: [Lanes<S>; 3],
}

impl<S: Simd> Corners<S> {
    #[inline(always)]
    fn blend(&self) -> Lanes<S> {
        let Self { rows, share: [_, y, z], .. } = *self;
        mix(mix(rows[0], rows[1], y), mix(rows[2], rows[3], y), z)
    }
}

/// The interpolant at sixteen points. Value and gradient are zero where data is missing.
pub struct Slope<S: Simd> {
    pub value: Lanes<S>,
    pub gradient: Triple<S>,
    /// From the nearest of the space's voxels to each point.
    pub beyond: Triple<S>,
    pub known: mask32x16<S>,
}

#[inline(always)]
fn mix<S: Simd>(from: Lanes<S>, to: Lanes<S>, share: Lanes<S>) -> Lanes<S> {
    from + (to - from) * share
}

/// Fills each vertex's samples: intensities between the nodes, or the gradient energy at them.
#[simd]
pub fn sample<S: Simd>(simd: S, fields: &Fields, plan: &Plan, slot: &mut Slot) {
    let gradient = plan.evidence.measure == MEASURE_GRADIENT;
    let steps = if gradient { lanes::node_steps(simd) } else { lanes::sample_steps(simd) };
    let distances = steps * plan.meshing.step(&slot.report);
    let ObjectSpace { first, last, voxels_per_unit, .. } = plan.space;
    let [first, last] = [first, last].map(|voxel| voxel.component_div(&voxels_per_unit));
    let (vertices, rays) = (&slot.vertices[..], &slot.rays[..]);
    for_parts(
        simd,
        vertices.len(),
        &mut slot.trellis[..],
        #[inline(always)]
        move |range, trellis| {
            for ((vertex, ray), column) in
                vertices[range.clone()].iter().zip(&rays[range]).zip(trellis)
            {
                let mut points = along(vertex.position, ray.direction, distances);
                if plan.position.open_border != 0 {
                    for axis in 0..3 {
                        let beyond =
                            if ray.direction[axis].abs() < HEAD_ON { 0.0 } else { f32::MAX };
                        points[axis] =
                            points[axis].max(first[axis] - beyond).min(last[axis] + beyond);
                    }
                }
                let mut values = fields.intensity.sample(&plan.space, points);
                if gradient {
                    let mut energy = splat(simd, 0.0);
                    for component in &fields.gradient {
                        let slope = component.sample(&plan.space, points);
                        energy += slope * slope;
                    }
                    values = lanes::present(values).select(energy, values);
                }
                column.samples = values.to_array();
            }
        },
    );
}

/// The field at each point of a lattice.
#[simd]
pub fn probe<S: Simd>(
    simd: S,
    volume: &ScalarField,
    space: &ObjectSpace,
    lattice: &Lattice,
) -> Vec<f32> {
    let mut values = Vec::with_capacity(lattice.count());
    let (width, across) = (lattice.size.x as usize, Vec3::new(lattice.step.x, 0.0, 0.0));
    for row in 0..lattice.rows() as i32 {
        let origin = lattice.point(Index3::new(0, row % lattice.size.y, row / lattice.size.y));
        for x in (0..width).step_by(LANES) {
            let found =
                volume.sample(space, along(origin, across, lanes::indices(simd) + x as f32));
            values.extend_from_slice(&found.as_slice()[..LANES.min(width - x)]);
        }
    }
    values
}
