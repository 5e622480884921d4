//! Gives the objects that are found in a frame the labels of their tracks.

use super::fates::{Fate, Frames, Spot};
use super::past::Past;
use super::pursuit::centre_of;
use crate::geometry::ball_radius;
use crate::image::{Image, Mask};
use crate::job::{Hint, Start};
use crate::kernel::Window;
use crate::policy::TrackPolicy;
use nalgebra::Vector3;
use rayon::prelude::*;

pub struct Linking<'a, 'i> {
    pub image: &'a Image<'i>,
    pub past: &'a Past,
    /// Whether the series began with a search, and not with objects that the user chose.
    pub is_search: bool,
    pub is_dark: bool,
    pub policy: &'a TrackPolicy,
}

impl Linking<'_, '_> {
    /// The starts of the frame, from the masks that were found in it.
    pub fn starts(&self, mut found: Vec<Start>) -> Vec<Start> {
        let (image, sightings) = (self.image, &self.past.sightings);
        let window = Window::of(image).unwrap_or(Window::IDENTITY);
        let ground = image.rescale().apply(window.offset + f64::from(self.is_dark) / window.scale);
        let faintest = 0.01 * (image.rescale().slope / window.scale).abs();
        let spot = |mask: &Mask, mean: f64, age: usize| {
            let grid = image.grid();
            Spot {
                centre: (centre_of(mask).coords.component_mul(&Vector3::from(grid.spacing()))
                    / grid.voxel_size())
                .cast(),
                radius: ball_radius(mask.count() as f32, grid.dimensions() == 2),
                brightness: ((mean - ground).abs().max(faintest) / faintest) as f32,
                age,
            }
        };
        let of_found = |start: &Start| {
            let Hint::Mask(mask) = &start.hint else { return None };
            let values = mask
                .voxels()
                .filter_map(|voxel| image.value(voxel))
                .filter(|value| value.is_finite());
            let (sum, count) =
                values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            Some(spot(mask, sum / count, 0))
        };
        found.retain(|start| matches!(start.hint, Hint::Mask(_)));
        let now: Vec<_> = found.par_iter().filter_map(of_found).collect();
        let before: Vec<_> =
            sightings.par_iter().map(|seen| spot(&seen.mask, seen.row.mean, seen.age)).collect();
        // If the user has chosen nearly all objects, the series is about all.
        let is_complete =
            self.is_search || before.len() as f32 >= self.policy.nearly_all * now.len() as f32;
        let dimensions = image.grid().dimensions() as i32;
        let fates =
            Frames { before: &before, now: &now, dimensions, is_complete, policy: self.policy }
                .fates();

        let (mut is_wanted, mut is_lost) = (vec![is_complete; now.len()], vec![true; before.len()]);
        let mut carried = Vec::new();
        for fate in fates {
            match fate {
                Fate::Goes { from, to } => {
                    found[to] = Start {
                        is_guess: self.is_search,
                        ..sightings[from].row.start(found[to].hint.clone())
                    };
                    (is_wanted[to], is_lost[from]) = (true, false);
                }
                Fate::Divides { from, to } => {
                    for to in to {
                        let daughter = sightings[from].row.start(found[to].hint.clone());
                        found[to] = Start {
                            label: None,
                            parent: daughter.label,
                            is_guess: true,
                            ..daughter
                        };
                        (is_wanted[to], is_lost[from]) = (true, false);
                    }
                }
                Fate::Hides { from, to } => {
                    is_wanted[to] = false;
                    from.into_iter().for_each(|from| is_lost[from] = false);
                    carried.extend(
                        from.map(|from| Start {
                            is_guess: self.is_search,
                            ..sightings[from].start()
                        }),
                    );
                }
            }
        }
        // What the user has chosen is looked for where it was, even if the search has missed it.
        let lost = sightings.iter().zip(is_lost).filter(|&(_, is_lost)| is_lost && !self.is_search);
        carried.extend(lost.map(|(seen, _)| seen.start()));
        let mut unused = self.past.last_label;
        let labelled = |start: Start| {
            unused = unused.saturating_add(start.label.is_none().into());
            Start { label: start.label.or(Some(unused)), ..start }
        };
        let wanted = found
            .into_iter()
            .zip(is_wanted)
            .filter_map(|(start, is_wanted)| is_wanted.then_some(start));
        wanted.map(labelled).chain(carried).collect()
    }
}
