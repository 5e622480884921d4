//! The trials of one object, and the choice among them.

use super::first::{along_line, in_box, near_mesh, on_whole_frames};
use super::form::Free;
use super::reading::{Support, probing, support, tuned};
use super::recipe::Recipe;
use super::scale::{Scale, Tables};
use super::trial::{Terms, Trial, model};
use crate::job::Status;
use crate::kernel::{Model, Profile, Slot};
use crate::shape::series::{Basis, Family, Series};
use crate::start::{Guess, Target};
use std::f64::consts::TAU;

/// A lower order wins if its energy is within this share of the best.
const NEARLY_AS_GOOD: f64 = 0.01;

pub struct Contest<'a> {
    pub target: &'a Target,
    /// The leader comes first.
    trials: Vec<Trial<'a>>,
    /// The coarsest scale that the trials still have to pass; `None` once they have passed all.
    pub first_scale: Option<Scale>,
    first_size: Option<Size>,
    pub support: Support,
}

/// How large a shape is.
#[derive(Clone, Copy)]
struct Size {
    area: f64,
    /// Of a sphere or a circle of that area.
    radius: f64,
    /// The same for a sphere, and less for a thin shape.
    depth: f64,
}

impl Size {
    fn of(series: &Series) -> Self {
        let (family, integrals) = (series.basis().family, series.integrals());
        let (area, content) = (integrals.boundary, integrals.content.abs());
        let (radius, dimensions) =
            if family.is_curve() { (area / TAU, 2.0) } else { ((area / (2.0 * TAU)).sqrt(), 3.0) };
        match family {
            // Time is no length: these are the mean outline's.
            Family::Sequence => {
                let length = series.lengths()[0];
                Self { area: length * TAU / 2.0, radius: length / TAU, depth: length / TAU }
            }
            _ => Self {
                area,
                radius,
                depth: if family.is_solid() { dimensions * content / area } else { radius },
            },
        }
    }
}

impl<'a> Contest<'a> {
    /// A contest with no trial yet.
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            trials: Vec::new(),
            first_scale: None,
            first_size: None,
            support: Support::default(),
        }
    }

    /// A trial for each order, from the start or from the mesh that has grown from it.
    pub fn from_start(target: &'a Target, grown: Option<&Slot>, recipe: &Recipe) -> Self {
        let mut contest = Self::new(target);
        let basis = Basis { family: recipe.family, order: recipe.orders[recipe.orders.len() - 1] };
        let mut first = match (grown, &target.guess) {
            (Some(slot), _) => near_mesh(basis, slot),
            (_, Guess::Mesh { slot, .. }) => near_mesh(basis, slot),
            (_, Guess::Ball) if follows_line(target, recipe) => {
                Some(along_line(basis, &target.line, target.ellipsoid.radii.x.into()))
            }
            // An object's neighbours would capture a shape that began on the box itself.
            (_, Guess::Box { .. }) => Some(in_box(recipe.family, &target.ellipsoid, 0.85)),
            _ => None,
        };
        if recipe.family == Family::Sequence {
            first =
                first.map(|first| on_whole_frames(&first, target.frame.voxels_per_unit.z.into()));
        }
        let Some((size, first)) =
            first.map(|first| (Size::of(&first), first)).filter(|(size, _)| size.area > 0.0)
        else {
            return contest;
        };
        let scale = Scale::near((size.radius * 0.125).min(0.33 * size.depth));
        for &order in &recipe.orders {
            let anchor = recipe.weights.anchor;
            let form =
                Free::new(&first.with_order(order), size.radius, recipe.weights.bending, anchor);
            contest.enter(Trial::new(form, None, recipe.polarity), scale);
        }
        Self { first_size: Some(size), ..contest }
    }

    /// Adds a trial that begins at a scale.
    pub fn enter(&mut self, trial: Trial<'a>, scale: Scale) {
        self.trials.push(trial);
        self.first_scale = Some(scale);
    }

    pub fn is_empty(&self) -> bool {
        self.trials.is_empty()
    }

    pub fn trials_mut(&mut self) -> &mut [Trial<'a>] {
        &mut self.trials
    }

    /// The model across which to read the image: the leader's.
    pub fn probe(&mut self, recipe: &Recipe, tables: &Tables, scale: Scale) -> Model {
        let series = self.trials[0].series();
        let size = *self.first_size.get_or_insert_with(|| Size::of(&series));
        let integrand = probing(self.target, recipe, scale, size.radius.min(2.0 * size.depth));
        model(integrand, tables.for_profiles(series.basis()), series.coefficients())
    }

    /// Sets every trial going at a scale, given the profiles across the probe.
    pub fn begin(
        &mut self,
        recipe: &Recipe,
        tables: &Tables,
        scale: Scale,
        probe: &Model,
        profiles: &[Profile],
    ) {
        let terms = Terms {
            integrand: tuned(probe.integrand, recipe, self.trials[0].polarity, profiles),
            scale,
            first_area: self.first_size.map_or(1.0, |size| size.area),
            pins: &self.target.pins,
        };
        for trial in &mut self.trials {
            trial.begin(
                recipe,
                &terms,
                tables.for_integrals(&trial.series(), &self.target.frame, scale),
            );
        }
    }

    /// Puts the best trial first. Of a prior's trials, the worse half is dropped.
    pub fn rank(&mut self, recipe: &Recipe) {
        self.trials.sort_by(|a, b| a.energy().total_cmp(&b.energy()));
        for prior in (0..recipe.priors.len()).map(Some) {
            let mut room =
                self.trials.iter().filter(|trial| trial.prior == prior).count().div_ceil(2).max(2)
                    + 1;
            self.trials.retain(|trial| {
                room = room.saturating_sub(usize::from(trial.prior == prior));
                trial.prior != prior || room > 0
            });
        }
    }

    /// Keeps the best trial alone, or the lowest order that is nearly as good.
    pub fn crown(&mut self, recipe: &Recipe) {
        let enough = self.trials[0].energy() + NEARLY_AS_GOOD * self.trials[0].energy().abs();
        if recipe.priors.is_empty() {
            self.trials.sort_by_cached_key(|trial| {
                if trial.energy() <= enough { trial.series().basis().order } else { u32::MAX }
            });
        }
        self.trials.truncate(1);
        self.first_scale = None;
    }

    /// Takes the profiles across the winner.
    pub fn assess(&mut self, recipe: &Recipe, profiles: &[Profile]) {
        self.support = support(recipe.measure, profiles, self.target.grain);
    }

    /// Whether the winner is on a clear edge nearly all round.
    pub fn fits_well(&self) -> bool {
        self.support.share > 0.7 && self.support.evenness > 0.7
    }

    /// The winner, and how far to trust it.
    pub fn winner(&self) -> Option<(&Trial<'a>, Status)> {
        let (winner, Support { share, evenness, contrast }) = (self.trials.first()?, self.support);
        let size = Size::of(&winner.series());
        // A small model finds a boundary in any noise.
        let independent_samples =
            size.area as f32 / 3.0_f32.powi(self.target.frame.dimensions as i32 - 1);
        let is_significant = contrast * independent_samples.sqrt() > 10.0 * self.target.grain;
        let is_doubtful = !is_significant || evenness < 0.7;
        let status = if size.depth > 0.55 {
            Status::of_fit(share, winner.is_settled(), is_doubtful)
        } else {
            Status::Collapsed
        };
        Some((winner, status))
    }
}

/// A series only refines a shape that is roughly right. Where the start says nothing of the
/// object's extent, the mesh model finds it first.
pub fn needs_mesh(target: &Target, recipe: &Recipe) -> bool {
    let is_vague = match target.guess {
        Guess::Ball | Guess::Around(_) => !follows_line(target, recipe),
        Guess::Box { .. } => false,
        Guess::Mesh { .. } => false,
    };
    is_vague && recipe.priors.is_empty()
}

/// Whether the start is a line, and the shape one that runs along it.
fn follows_line(target: &Target, recipe: &Recipe) -> bool {
    !target.line.is_empty() && matches!(recipe.family, Family::OpenCurve | Family::Tube)
}
