//! What crosses the [`Backend`](super::Backend) trait only when a renderer embeds the engine.

use super::shared::shared_structs;
use super::{Frame, Index3};
use crate::shape::Surface;
use nalgebra::{Affine3, Matrix4, Translation3};

shared_structs! {
    /// Voxels that follow each other along x.
    pub struct Run {
        /// The first.
        pub first: Index3,
        /// How many there are.
        pub length: u32,
    }

    /// The finite stored values of a run.
    pub struct Summary {
        /// How many there are. With none, the other fields are 0.
        pub count: u32,
        /// Their sum.
        pub sum: f32,
        /// The lowest.
        pub low: f32,
        /// The highest.
        pub high: f32,
    }
}

/// The present shape of an object that is still being fitted.
#[derive(Clone, Debug)]
pub struct Sketch {
    /// The object's label.
    pub label: u32,
    /// Its space.
    pub frame: Frame,
    /// Its shape in that space.
    pub shape: Sketched,
}

/// Where a [`Sketch`] has its shape.
#[derive(Clone, Debug)]
pub enum Sketched {
    /// In this slot of the batch.
    Slot(u32),
    /// On the host.
    Surface(Surface),
}

impl Frame {
    /// The map from object space to voxel coordinates.
    pub fn object_to_voxel(&self) -> Affine3<f64> {
        let scaling = Matrix4::new_nonuniform_scaling(&self.voxels_per_unit.cast());
        Translation3::from(self.origin.cast()) * Affine3::from_matrix_unchecked(scaling)
    }
}
