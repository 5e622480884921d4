//! The shapes of one running fit, for a scene to draw.

use super::layout::Place;
use super::memory::Array;
use super::schedule::Schedule;
use crate::geometry::Surface;
use crate::image::Grid;
use crate::kernel::{LiveGeometry, LiveShape, ObjectSpace};
use nalgebra::Affine3;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The latest shape of each label. Clones share them.
#[derive(Clone, Default)]
pub struct LiveShapes(Arc<Mutex<BTreeMap<u32, (ObjectSpace, Resident)>>>);

#[derive(Clone)]
pub enum Resident {
    /// A slot, with the batch's reports and its page's vertices and rings.
    Mesh {
        arrays: [Array; 3],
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

    pub(super) fn pin(
        &self,
        live_shapes: impl Iterator<Item = LiveShape>,
        schedule: Option<&Schedule>,
    ) {
        let pinned = |LiveShape { label, space, shape }| {
            let shape = match shape {
                LiveGeometry::Surface(surface) => Resident::Surface(surface),
                LiveGeometry::Slot(object) => {
                    let (schedule, placed) = (schedule?, &schedule?.standings[object as usize]);
                    let page = &schedule.pages[placed.place.page as usize];
                    let arrays =
                        [&schedule.common.reports, &page.vertices, &page.rings].map(Array::clone);
                    Resident::Mesh { arrays, slot: object, place: placed.place }
                }
            };
            Some((label, (space, shape)))
        };
        self.lock().extend(live_shapes.filter_map(pinned));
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
