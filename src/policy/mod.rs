//! Presets as data: the levels, weights and thresholds of a job, in layers of TOML.

mod layers;
mod sections;

pub use sections::*;

use crate::image::Grid;
use crate::job::{MAX_CURVE_ORDER, Model, Preset, Settings};
use crate::kernel::constants::{LANES, MEASURE_GRADIENT};
use crate::{Error, Result};
use std::sync::{Arc, OnceLock};

/// What each preset lays over the default.
const PRESETS: [(Option<Preset>, &str); 6] = [
    (None, ""),
    (Some(Preset::Brain), include_str!("brain.toml")),
    (Some(Preset::Nuclei), include_str!("nuclei.toml")),
    (Some(Preset::Membranes), include_str!("membranes.toml")),
    (Some(Preset::Published), include_str!("published.toml")),
    (Some(Preset::Cells), include_str!("cells.toml")),
];

/// The policy that some settings choose for a picture or a volume, as TOML with its layers merged.
/// Any line of it can be a [tuning](Settings::tuning).
pub fn policy_of(settings: &Settings, is_picture: bool) -> Result<String> {
    Policy::build(settings, is_picture)?;
    Ok(merged(settings, is_picture)?.to_string())
}

fn merged(settings: &Settings, is_picture: bool) -> Result<toml::Table> {
    let preset = PRESETS.iter().filter(|(preset, _)| *preset == settings.preset).map(|file| file.1);
    let texts = [include_str!("default.toml")].into_iter().chain(preset);
    let conditions = [("in_2d", is_picture), ("for_meshes", settings.model == Model::Mesh)];
    layers::merged(texts.chain(settings.tuning.iter().map(String::as_str)), &conditions)
}

impl Settings {
    /// Checks that every number is in its range, that no two settings contradict each other, and
    /// that the tuning fits the policy.
    pub fn validate(&self) -> Result<()> {
        if self.tuning.is_empty() {
            return self.check_knobs();
        }
        [true, false]
            .into_iter()
            .try_for_each(|is_picture| Policy::build(self, is_picture).map(drop))
    }
}

impl Policy {
    /// Checks the settings, and gives their policy for an image.
    pub fn of(settings: &Settings, grid: &Grid) -> Result<Arc<Self>> {
        static UNTUNED: [[[OnceLock<Arc<Policy>>; 2]; 2]; PRESETS.len()] =
            [const { [const { [const { OnceLock::new() }; 2] }; 2] }; PRESETS.len()];
        let is_picture = grid.dimensions() == 2;
        let preset = settings.preset.map_or(0, |preset| 1 + preset as usize);
        let kept = &UNTUNED[preset][settings.model as usize][usize::from(is_picture)];
        match kept.get() {
            _ if !settings.tuning.is_empty() => Self::build(settings, is_picture),
            Some(policy) => settings.check_knobs().map(|()| policy.clone()),
            None => {
                Self::build(settings, is_picture).inspect(|policy| _ = kept.set(policy.clone()))
            }
        }
    }

    fn build(settings: &Settings, is_picture: bool) -> Result<Arc<Self>> {
        settings.check_knobs()?;
        let table = layers::with_levels_in_place(merged(settings, is_picture)?)?;
        let mut policy: Self = table.try_into().map_err(layers::unusable)?;
        policy.name += if settings.tuning.is_empty() { "" } else { "+tuning" };
        policy
            .broken_rule()
            .map_or_else(|| Ok(policy.into()), |rule| Err(Error::BadTuning(rule.into())))
    }

    /// Whether a search with some settings finds any number of objects, and not just one.
    pub fn finds_many(&self, settings: &Settings) -> bool {
        matches!(self.find.method, FindMethod::Compact | FindMethod::Basins)
            && settings.fourier.priors.is_empty()
    }

    /// What the code relies on, and a tuning could break.
    fn broken_rule(&self) -> Option<&'static str> {
        let FourierPolicy { order, orders, poses, .. } = &self.fourier;
        let are_orders =
            orders.iter().chain([order]).all(|order| (1..=MAX_CURVE_ORDER).contains(order));
        let levels = || self.mesh.levels().chain(self.levels.values());
        let sizes = levels()
            .map(|level| level.meshing)
            .flat_map(|own| [own.shortest_edge, own.finest, own.coarsest]);
        let of_poses =
            [poses.seen.step, poses.anywhere.step, poses.seen.slack, poses.anywhere.slack];
        let rules = [
            (
                are_orders && orders.is_sorted() && !orders.is_empty(),
                "orders rise from 1 to at most 30",
            ),
            (
                levels().all(|level| level.evidence.barrier_from <= LANES as u32),
                "a barrier begins at one of 16 samples",
            ),
            (sizes.fold(1.0, f32::min) >= 0.05, "the sizes of a meshing are at least 0.05"),
            (
                of_poses.iter().chain(&poses.box_sizes).all(|&size| size >= 0.01),
                "the steps and sizes of poses are at least 0.01",
            ),
            (
                self.proposal.click.ratio >= 1.1 && self.proposal.click.nearest >= 1.0,
                "the distances of a click begin at 1 or more, and rise by a tenth or more",
            ),
            (self.mesh.refinement.box_leeway >= 0.0, "a leeway is not negative"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule)
    }
}

impl MeshPolicy {
    /// Whether some level reads the gradient volume.
    pub fn needs_gradient(&self) -> bool {
        self.levels().any(|level| level.evidence.measure == MEASURE_GRADIENT)
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        let (Growth { levels, around, proposed, onward, .. }, own) =
            (&self.growth, &self.refinement);
        let growing = [levels, around, proposed, &onward.levels];
        let refining = [
            &own.of_proposed,
            &own.of_redrawn,
            &own.of_mended,
            &own.of_grown,
            &own.of_mask,
            &own.of_wall,
            &own.of_around,
        ];
        growing
            .into_iter()
            .chain(refining)
            .chain(&own.of_guess)
            .flatten()
            .chain([&self.edges, &self.polish.level])
    }
}
