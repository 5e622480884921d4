//! The shapes of one running fit, for a scene to draw.

use super::page::{Page, Place};
use crate::geometry::Surface;
use crate::image::Grid;
use crate::kernel::{LiveGeometry, LiveShape, ObjectSpace};
use nalgebra::Affine3;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wgpu::Buffer;

/// The latest shape of each label. Clones share them.
#[derive(Clone, Default)]
pub struct LiveShapes(Arc<Mutex<BTreeMap<u32, (ObjectSpace, Resident)>>>);

#[derive(Clone)]
pub enum Resident {
    /// A slot, counted within the page whose reports, vertices and rings these are.
    Mesh {
        arrays: [Buffer; 3],
        slot: u32,
        place: Place,
    },
    Surface(Surface),
}

/// A running object's shape, and the map from its space to the world.
pub struct Running {
    pub(super) label: u32,
    pub(super) to_world: Affine3<f64>,
    pub(super) shape: Resident,
}

impl LiveShapes {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u32, (ObjectSpace, Resident)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pin(&self, live_shapes: impl Iterator<Item = LiveShape>, pages: &[Page]) {
        let pinned = |shape| match shape {
            LiveGeometry::Surface(surface) => Resident::Surface(surface),
            LiveGeometry::Slot(slot) => {
                let (page, slot) = Page::holding(pages, slot);
                let arrays = [&page.reports, &page.vertices, &page.rings].map(Buffer::clone);
                Resident::Mesh { arrays, slot: slot as u32, place: page.places[slot] }
            }
        };
        self.lock()
            .extend(live_shapes.map(|live_shape| {
                (live_shape.label, (live_shape.space, pinned(live_shape.shape)))
            }));
    }

    /// Shows a surface in world coordinates until the fit has a shape for its label.
    pub fn hold(&self, label: u32, surface: Surface, grid: &Grid) {
        let space = ObjectSpace { voxels_per_unit: [1.0; 3].into(), ..ObjectSpace::ZERO };
        let shape = Resident::Surface(surface.transformed(grid.world_to_voxel()));
        self.lock().insert(label, (space, shape));
    }

    /// Takes over what another fit shows of a label.
    pub fn inherit(&self, label: u32, other: &Self) {
        let shape = other.lock().get(&label).cloned();
        self.lock().extend(shape.map(|shape| (label, shape)));
    }

    /// The shapes of those of the labels that have one yet.
    pub fn shapes(&self, labels: impl Iterator<Item = u32>, grid: &Grid) -> Vec<Running> {
        let live = self.lock();
        let running = |label| {
            let (space, shape) = live.get(&label)?.clone();
            Some(Running {
                label,
                to_world: grid.voxel_to_world() * space.object_to_voxel(),
                shape,
            })
        };
        labels.filter_map(running).collect()
    }
}
