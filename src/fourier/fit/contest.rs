//! The trials of one object, and the choice among them.

use super::first_shapes::{first_shapes, is_closed};
use super::guide::Guide;
use super::options::FitOptions;
use super::parameters::Free;
use super::profiles::{probing, tuned};
use super::scale::{Scale, Tables};
use super::support::{Support, support};
use super::trial::{Terms, Trial, model};
use crate::assess::{Findings, Verdict, assess};
use crate::geometry::series::{Basis, Family, Series};
use crate::kernel::constants::BOUNDARY_EITHER_WAY;
use crate::kernel::{Profile, SeriesModel};
use crate::mesh;
use crate::proposal::Belief;
use crate::start::PlacedStart;
use rayon::prelude::*;
use std::f64::consts::TAU;

pub struct Contest<'a> {
    pub target: &'a PlacedStart,
    /// The leader comes first.
    trials: Vec<Trial<'a>>,
    /// The coarsest scale that the trials still have to pass; `None` once they have passed all.
    pub first_scale: Option<Scale>,
    first_size: Option<Size>,
    /// The volume of the mesh that a closed shape stands for, and what the network expected of that.
    mesh: Option<(f32, Option<Belief>)>,
    guide: Option<Guide>,
    pub support: Support,
}

/// How large a shape is.
#[derive(Clone, Copy)]
struct Size {
    area: f64,
    content: f64,
    /// Of a sphere or a circle of that area.
    radius: f64,
    /// The same for a sphere, less for a thin shape, and negative for one turned inside out.
    depth: f64,
}

impl Size {
    fn of(series: &Series) -> Self {
        let (family, integrals) = (series.basis().family, series.rough_integrals());
        let (area, content) = (integrals.boundary, integrals.content);
        let (radius, dimensions) =
            if family.is_curve() { (area / TAU, 2.0) } else { ((area / (2.0 * TAU)).sqrt(), 3.0) };
        match family {
            // Time is no length: these are the mean outline's.
            Family::Sequence => {
                let length = series.lengths()[0];
                Self {
                    area: length * TAU / 2.0,
                    content,
                    radius: length / TAU,
                    depth: (length / TAU).copysign(content),
                }
            }
            _ => Self {
                area,
                content,
                radius,
                depth: if family.is_solid() { dimensions * content / area } else { radius },
            },
        }
    }
}

impl<'a> Contest<'a> {
    /// A contest with no trial yet.
    pub fn new(target: &'a PlacedStart) -> Self {
        Self {
            target,
            trials: Vec::new(),
            first_scale: None,
            first_size: None,
            mesh: None,
            guide: None,
            support: Support::default(),
        }
    }

    /// A trial for each order and first shape, from the start or from the mesh that grew from it.
    pub fn from_start(
        target: &'a PlacedStart,
        grown: Option<&mesh::Fitted>,
        options: &FitOptions,
    ) -> Self {
        let mut contest = Self::new(target);
        let basis =
            Basis { family: options.family, order: options.orders[options.orders.len() - 1] };
        let (firsts, trust) =
            first_shapes(target, grown.and_then(|fitted| fitted.mesh.as_ref()), basis, options);
        let Some(size) = firsts.first().map(Size::of).filter(|size| size.area > 0.0) else {
            return contest;
        };
        let scale =
            Scale::near((trust.width * size.radius).min(size.depth / 3.0).max(trust.least_width));
        for (first, &order) in
            firsts.iter().flat_map(|first| options.orders.iter().map(move |order| (first, order)))
        {
            let parameters = Free::new(
                &first.with_order(order),
                size.radius,
                options.weights.bending,
                trust.anchor * options.weights.anchor,
            );
            contest.enter(
                Trial::new(parameters.straightened(trust.straightening), options.polarity),
                scale,
            );
        }
        let mesh = grown
            .filter(|_| is_closed(options.family))
            .map(|mesh| (mesh.report.volume, mesh.belief));
        Self { first_size: Some(size), mesh, ..contest }
    }

    /// Ties it to a mesh, which more trials have been posed by. The few that come nearest go on.
    pub fn follow(
        &mut self,
        grown: &mesh::Fitted,
        (guide, trials): (Guide, Vec<Trial<'a>>),
        options: &FitOptions<'a>,
    ) {
        let approach = |mut trial: Trial<'a>| (trial.approach(&guide, options), trial);
        let mut ranked: Vec<_> =
            std::mem::take(&mut self.trials).into_par_iter().chain(trials).map(approach).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.trials
            .extend(ranked.into_iter().take(2 * options.priors.len()).map(|(_, trial)| trial));
        (self.first_scale, self.first_size) = (Some(Scale::near(options.policy.guide.width)), None);
        (self.guide, self.mesh) = (Some(guide), Some((grown.report.volume, grown.belief)));
    }

    /// The best trial, unless it follows a mesh from a start that has told the object's extent.
    pub fn vague_leader(&self) -> Option<&Trial<'a>> {
        self.trials.first().filter(|_| self.guide.is_none() || self.target.seed().is_some())
    }

    /// Whether a search might find a better pose: it has no guide, and its winner is not on a clear edge nearly all round.
    pub fn is_open(&self) -> bool {
        let policy = &self.target.policy.fourier.status;
        self.guide.is_none()
            && !(self.support.share > policy.clear && self.support.evenness > policy.even)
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
    pub fn probe(&mut self, options: &FitOptions, tables: &Tables, scale: Scale) -> SeriesModel {
        let series = self.trials[0].series();
        let size = *self.first_size.get_or_insert_with(|| Size::of(&series));
        let integrand = probing(self.target, options, scale, size.radius.min(2.0 * size.depth));
        model(integrand, tables.for_profiles(series.basis()), series.coefficients())
    }

    /// Sets every trial going at a scale, given the profiles across the probe.
    pub fn begin(
        &mut self,
        options: &FitOptions,
        tables: &Tables,
        scale: Scale,
        probe: &SeriesModel,
        profiles: &[Profile],
    ) {
        let terms = Terms {
            integrand: tuned(probe.integrand, options, self.trials[0].polarity, profiles),
            scale,
            first_area: self.first_size.map_or(1.0, |size| size.area),
            pins: &self.target.pins,
            guide: self.guide.as_ref(),
        };
        for trial in &mut self.trials {
            // The first look is the widest, and so the best judge of the polarity.
            trial.polarity = trial.polarity.or((terms.integrand.boundary != BOUNDARY_EITHER_WAY)
                .then_some(terms.integrand.gain.signum()));
            trial.begin(
                options,
                &terms,
                tables.for_integrals(&trial.series(), &self.target.space, scale),
            );
        }
    }

    /// Puts the best trial first. The worse half of each prior's are dropped, and of those
    /// without one unless they differ in order.
    pub fn rank(&mut self, options: &FitOptions) {
        self.trials.sort_by(|a, b| a.energy().total_cmp(&b.energy()));
        let without_prior = (options.orders.len() == 1).then_some(None);
        for prior in (0..options.priors.len()).map(Some).chain(without_prior) {
            let count = self.trials.iter().filter(|trial| trial.prior == prior).count();
            let (kept, mut place) = (count.div_ceil(2).max(2), 0);
            self.trials.retain(|trial| {
                place += usize::from(trial.prior == prior);
                trial.prior != prior || place <= kept
            });
        }
    }

    /// Keeps the best trial alone, or the lowest order that is nearly as good.
    pub fn keep_winner(&mut self, options: &FitOptions) {
        let enough =
            self.trials[0].energy() + options.policy.nearly_as_good * self.trials[0].energy().abs();
        if options.priors.is_empty() {
            self.trials.sort_by_cached_key(|trial| {
                if trial.energy() <= enough { trial.series().basis().order } else { u32::MAX }
            });
        }
        self.trials.truncate(1);
        self.first_scale = None;
    }

    /// Takes the profiles across the winner.
    pub fn assess(&mut self, options: &FitOptions, profiles: &[Profile]) {
        self.support = support(
            options.measure,
            profiles,
            options.policy.status.over_grain * self.target.grain,
        );
    }

    /// The winner, and how far to trust it.
    pub fn winner(&self) -> Option<(&Trial<'a>, Verdict)> {
        let (winner, Support { share, evenness, contrast, exposed }) =
            (self.trials.first()?, self.support);
        let size = Size::of(&winner.series());
        let volume = size.content as f32;
        let findings = Findings {
            area: size.area as f32,
            volume,
            depth: size.depth as f32,
            // A series of too low an order spans the mesh's hollows, and still lies mostly on edges.
            likeness: self.mesh.map_or(1.0, |(other, _)| volume.min(other) / volume.max(other)),
            exposed,
            support: share,
            evenness,
            contrast,
            texture: 0.0,
            has_collapsed: size.depth.is_nan()
                || size.depth <= self.target.policy.status.least_radius.into(),
            is_settled: winner.is_settled(),
            belief: self.mesh.and_then(|(_, belief)| belief),
        };
        Some((winner, assess(self.target, &findings)))
    }
}
