//! The objects of the last few frames.

use crate::image::Mask;
use crate::job::{Hint, Object, Start};
use std::collections::{BTreeMap, BTreeSet};

/// An object is looked for in this many frames after the last in which it was found.
pub const LOOKS: usize = 3;

/// What a frame's table says of an object that has voxels there.
#[derive(Clone, Debug)]
pub struct Row {
    pub label: u32,
    pub name: String,
    pub colour: Option<[u8; 3]>,
    pub parent: Option<u32>,
    pub mean: f64,
}

impl Row {
    pub fn of(object: &Object) -> Option<Self> {
        let &Object { label, colour, parent, .. } = object;
        // As the table has it, so that a series gives the same whether or not it goes through files.
        let mean = f64::from(object.mean_intensity.unwrap_or(f64::NAN) as f32);
        (object.voxels > 0).then(|| Self { label, name: object.name.clone(), colour, parent, mean })
    }

    pub fn start(&self, hint: Hint) -> Start {
        Start {
            label: Some(self.label),
            name: self.name.clone(),
            colour: self.colour,
            parent: self.parent,
            ..hint.into()
        }
    }
}

/// An object as it was last seen, so many frames ago.
pub struct Sighting {
    pub row: Row,
    pub mask: Mask,
    pub age: usize,
}

impl Sighting {
    pub fn start(&self) -> Start {
        self.row.start(Hint::Mask(self.mask.clone()))
    }
}

#[derive(Default)]
pub struct Past {
    pub sightings: Vec<Sighting>,
    /// The highest of the whole series.
    pub last_label: u32,
    frames: usize,
    /// The labels that a later frame accounts for.
    known: BTreeSet<u32>,
}

impl Past {
    pub fn up_to(last_label: u32) -> Self {
        Self { last_label, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.frames == 0
    }

    /// Adds the frame before those so far. Its masks are fetched only if one is needed.
    pub fn add_older<E>(
        &mut self,
        mut rows: Vec<Row>,
        masks: impl FnOnce() -> Result<BTreeMap<u32, Mask>, E>,
    ) -> Result<(), E> {
        self.frames += 1;
        rows.retain(|row| self.known.insert(row.label));
        self.known.extend(rows.iter().filter_map(|row| row.parent));
        if !rows.is_empty() {
            let (mut masks, age) = (masks()?, self.frames);
            self.sightings
                .extend(rows.into_iter().filter_map(|row| {
                    Some(Sighting { mask: masks.remove(&row.label)?, row, age })
                }));
        }
        Ok(())
    }
}
