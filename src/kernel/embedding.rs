//! What crosses the [`Backend`](super::Backend) trait only when a renderer embeds the engine.

use super::ObjectSpace;
use super::shared::shared_structs;
use crate::geometry::{Index3, Surface};

shared_structs! {
    /// Voxels that follow each other along x.
    pub struct RowSpan {
        /// The first.
        pub first: Index3,
        /// How many there are.
        pub length: u32,
    }

    /// The finite stored values of a run.
    pub struct SpanStatistics {
        /// How many there are. With none, the other fields are 0.
        pub count: u32,
        /// Their sum.
        pub sum: f32,
        /// The lowest.
        pub low: f32,
        /// The highest.
        pub high: f32,
        /// The sum of their squared differences from their mean.
        pub scatter: f32,
        /// How many are the highest.
        pub at_high: u32,
    }
}

/// The present shape of an object that is still being fitted.
#[derive(Clone, Debug)]
pub struct LiveShape {
    /// The object's label.
    pub label: u32,
    /// Its space.
    pub space: ObjectSpace,
    /// Its shape in that space.
    pub shape: LiveGeometry,
}

/// Where a [`LiveShape`] has its shape.
#[derive(Clone, Debug)]
pub enum LiveGeometry {
    /// In this slot of the batch.
    Slot(u32),
    /// On the host.
    Surface(Surface),
}
