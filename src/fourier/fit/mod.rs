//! The schedule of a Fourier fit, written once for every back end.
//!
//! All objects pass through the same scales, coarse to fine, each from the one that suits its size.
//! A round sums every running model once, and the host's optimisers propose the next.

mod contest;
mod descent;
mod finish;
mod first_shapes;
mod guide;
mod options;
mod parameters;
mod pose_search;
mod prior_modes;
mod profiles;
mod scale;
mod springs;
mod support;
mod trial;
mod under_priors;

pub use finish::finish;
pub use scale::WIDEST_BLUR;

use crate::assess::Verdict;
use crate::geometry::series::{Family, Series};
use crate::job::{Settings, Status};
use crate::kernel::{Backend, Field, LiveGeometry, LiveShape, Profile, SeriesModel};
use crate::mesh;
use crate::policy::Policy;
use crate::start::PlacedStart;
use crate::{Error, Result};
use contest::Contest;
use first_shapes::needs_mesh;
use options::FitOptions;
use rayon::prelude::*;
use scale::{Scale, Tables};
use std::ops::ControlFlow;
use trial::Trial;

/// The points along each parameter of a running curve, and of a running surface, as they are shown.
const LIVE_RESOLUTION: [[usize; 2]; 2] = [[128, 1], [32, 20]];

/// A step is seldom shortened more often than this before it gains.
const MOST_TRIAL_STEPS: usize = 3;

/// One object's outcome.
#[derive(Clone, Debug)]
pub struct FittedSeries {
    /// Its shape in object space, if it has one.
    pub series: Option<Series>,
    pub verdict: Verdict,
    pub evaluations: u32,
    /// Which prior fitted best.
    pub prior: Option<usize>,
}

/// Fits every target to the field, which the back end holds. The shapes are shown under the
/// targets' `labels`. `watch` hears the share of the work that is done after each round, and may cancel.
pub async fn fit(
    backend: &mut impl Backend,
    field: &Field<'_>,
    targets: &[PlacedStart],
    labels: &[u32],
    settings: &Settings,
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<FittedSeries>> {
    let policy = Policy::of(settings, field.grid)?;
    let options = FitOptions::new(settings, &policy, field.grid)?;
    let vague = Vec::from_iter(
        targets.iter().map(|target| needs_mesh(target, &options).then(|| target.clone())),
    );
    let meshes = grow_meshes(backend, &vague, labels, settings, |share| watch(0.5 * share)).await?;
    let done = if meshes.iter().any(Option::is_some) { 0.5 } else { 0.0 };
    let mut schedule = Schedule {
        backend,
        field: field.clone(),
        options: &options,
        tables: Tables::default(),
        blur: settings.blur,
        watch,
        done,
    };
    let mut contests: Vec<Contest>;
    if options.priors.is_empty() {
        let begin = |(target, mesh): (_, &Option<mesh::Fitted>)| {
            Contest::from_start(target, mesh.as_ref(), &options)
        };
        contests = targets.par_iter().zip(&meshes).map(begin).collect();
        schedule.descend(&mut contests, labels).await?;
    } else {
        contests = targets.iter().map(Contest::new).collect();
        schedule.under_priors(&mut contests, &meshes, labels, settings).await?;
    }
    let conclude = |contest: &Contest| {
        let (winner, verdict) = contest.winner().unzip();
        FittedSeries {
            series: winner.map(Trial::series),
            verdict: verdict.unwrap_or(Verdict::nothing(Status::NoBoundary)),
            evaluations: winner.map_or(0, |winner| winner.evaluations),
            prior: winner.and_then(|winner| winner.prior),
        }
    };
    Ok(contests.par_iter().map(conclude).collect())
}

/// A mesh for each target that is given and has an object.
async fn grow_meshes(
    backend: &mut impl Backend,
    targets: &[Option<PlacedStart>],
    labels: &[u32],
    settings: &Settings,
    watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Option<mesh::Fitted>>> {
    let labelled =
        targets.iter().zip(labels).filter_map(|(target, &label)| Some((target.clone()?, label)));
    let (vague, labels): (Vec<PlacedStart>, Vec<u32>) = labelled.unzip();
    let settings = Settings { detail: 1.0, ..settings.clone() };
    let grown = if vague.is_empty() {
        Vec::new()
    } else {
        mesh::fit(backend, &vague, &labels, &settings, watch).await?
    };
    let mut grown = grown.into_iter().map(|mesh| mesh.verdict.status.is_fitted().then_some(mesh));
    Ok(targets.iter().map(|target| target.as_ref().and_then(|_| grown.next()?)).collect())
}

struct Schedule<'a, 'b, 'i, B, W> {
    backend: &'b mut B,
    /// The field that the back end holds.
    field: Field<'i>,
    options: &'b FitOptions<'a>,
    tables: Tables,
    /// The blur that the settings name.
    blur: f64,
    watch: W,
    done: f32,
}

impl<'a, B: Backend, W: FnMut(f32) -> ControlFlow<()>> Schedule<'a, '_, '_, B, W> {
    async fn look_at(&mut self, scale: Scale) -> Result<()> {
        let wanted = (scale.blur().max(self.blur), self.options.family == Family::Sequence);
        if wanted != (self.field.sigma, self.field.framewise) {
            (self.field.sigma, self.field.framewise) = wanted;
            self.backend.smooth_again(&self.field).await?;
        }
        Ok(())
    }

    /// Takes all trials through the scales, and leaves each object's winner.
    async fn descend(&mut self, contests: &mut [Contest<'a>], labels: &[u32]) -> Result<()> {
        let open =
            contests.iter_mut().zip(labels).filter(|(contest, _)| contest.first_scale.is_some());
        let (mut contests, labels): (Vec<&mut Contest>, Vec<u32>) = open.unzip();
        let widest = contests
            .iter()
            .filter_map(|contest| contest.first_scale)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let scales = widest.map(|widest| widest.down_to(self.blur)).unwrap_or_default();
        let options = self.options;
        for (left, &scale) in scales.iter().rev().enumerate().rev() {
            let labelled = contests.iter_mut().map(|contest| &mut **contest).zip(&labels);
            let (mut due, labels): (Vec<&mut Contest>, Vec<u32>) = labelled
                .filter(|(contest, _)| left == 0 || contest.first_scale >= Some(scale))
                .unzip();
            self.look_at(scale).await?;
            let (probes, profiles) = self.read(&mut due, scale).await?;
            let (tables, readings) = (&self.tables, probes.par_iter().zip(&profiles));
            due.par_iter_mut().zip(readings).for_each(|(contest, (probe, profiles))| {
                contest.begin(options, tables, scale, probe, profiles)
            });
            self.optimise(&mut due, &labels).await?;
            due.iter_mut().for_each(|contest| contest.rank(options));
            self.done += (1.0 - self.done) / (left + 2) as f32;
        }
        let Some(&finest) = scales.last() else { return Ok(()) };
        contests.iter_mut().for_each(|contest| contest.keep_winner(options));
        let (_, profiles) = self.read(&mut contests, finest).await?;
        contests
            .par_iter_mut()
            .zip(&profiles)
            .for_each(|(contest, profiles)| contest.assess(options, profiles));
        Ok(())
    }

    async fn read(
        &mut self,
        contests: &mut [&mut Contest<'a>],
        scale: Scale,
    ) -> Result<(Vec<SeriesModel>, Vec<Vec<Profile>>)> {
        let (options, tables) = (self.options, &self.tables);
        let probes: Vec<SeriesModel> =
            contests.par_iter_mut().map(|contest| contest.probe(options, tables, scale)).collect();
        let profiles = self.backend.profiles(&probes).await?;
        Ok((probes, profiles))
    }

    async fn optimise(&mut self, contests: &mut [&mut Contest<'a>], labels: &[u32]) -> Result<()> {
        loop {
            let labelled = contests.iter_mut().zip(labels);
            self.backend.show(labelled.filter_map(|(contest, &label)| live_shape(contest, label)));
            let trials = contests.iter_mut().flat_map(|contest| contest.trials_mut());
            let mut running: Vec<&mut Trial> = trials.filter(|trial| trial.is_running()).collect();
            if running.is_empty() {
                return Ok(());
            }
            let each = (self.backend.models_at_once() / running.len()).clamp(1, MOST_TRIAL_STEPS);
            let proposals: Vec<_> = running.par_iter().map(|trial| trial.proposals(each)).collect();
            let counts: Vec<usize> = proposals.iter().map(Vec::len).collect();
            let sums =
                self.backend.integrate(&Vec::from_iter(proposals.into_iter().flatten())).await?;
            let mut rest = &sums[..];
            let own: Vec<_> =
                counts.into_iter().filter_map(|count| rest.split_off(..count)).collect();
            running.par_iter_mut().zip(own).for_each(|(trial, sums)| trial.record_all(sums));
            self.report()?;
        }
    }

    fn report(&mut self) -> Result<()> {
        if (self.watch)(self.done).is_break() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// The leading trial's shape, while it is changing.
fn live_shape(contest: &mut Contest<'_>, label: u32) -> Option<LiveShape> {
    let series = contest.trials_mut().first().filter(|trial| trial.is_running())?.series();
    let resolution = LIVE_RESOLUTION[usize::from(!series.basis().family.is_curve())];
    let shape = LiveGeometry::Surface(series.tessellate(resolution).surface);
    Some(LiveShape { label, space: contest.target.space, shape })
}
