//! A sample of the blobs of every size votes on what the typical object is like.

use super::odds::{Candidate, Peer};
use super::scan::{Reach, Scale, Scan};
use super::{Region, packing};
use crate::Result;
use crate::job::Polarity;
use crate::kernel::Backend;
use crate::policy::Compact;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The highest blobs of a scale all vote. Of the next as many every second does, and so on.
const SAMPLE: usize = 12;
/// The logarithm of the ratio between the radii that stand for election.
const SIZE_STEP: f32 = 0.2;
/// An octave with more cells is searched only if the coarser ones show small objects, or none.
const MANY_CELLS: usize = 1 << 22;

/// The size that has won, and its votes.
#[derive(Clone, Copy)]
pub struct Winner {
    pub polarity: Polarity,
    pub peer: Peer,
    pub evidence: f32,
}

/// What is known beforehand.
pub struct Ballot<'a> {
    pub polarity: Option<Polarity>,
    pub radius: Option<f32>,
    pub region: &'a Region<'a>,
    pub policy: &'a Compact,
}

struct Vote {
    candidate: Candidate,
    /// That it is an object.
    chance: f32,
    /// The blobs that it stands for.
    count: f32,
}

impl Ballot<'_> {
    /// `None` if no voter is surely an object.
    pub async fn hold(&self, scan: &mut Scan<'_, impl Backend>) -> Result<Option<Winner>> {
        let is_near = |scale: &Scale| {
            self.radius.is_none_or(|radius| self.policy.suits(scale.radius, radius))
        };
        let is_dear = |scale: &Scale| {
            self.radius.is_none()
                && scale.octave == scan.first
                && scan.octaves[scan.first].count() > MANY_CELLS
        };
        let (finest, coarser): (Vec<_>, Vec<_>) = scan.scales().filter(is_near).partition(is_dear);
        let sides = self.polarity.map_or(vec![Polarity::Bright, Polarity::Dark], |side| vec![side]);
        let (mut votes, mut winner) =
            (Vec::from_iter(sides.iter().map(|_| Vec::new())), None::<Winner>);
        for scales in [&coarser, &finest] {
            let is_wanted = |scale: &Scale| {
                winner.is_none_or(|winner| self.policy.suits(scale.radius, winner.peer.radius))
            };
            if !scales.iter().any(is_wanted) {
                continue;
            }
            scan.sieve(scales).await?;
            for (&side, votes) in sides.iter().zip(&mut votes) {
                votes.extend(self.votes(scan, scales, side).await?);
            }
            let winners =
                sides.iter().zip(&votes).filter_map(|(&side, votes)| self.count(votes, side));
            winner = winners.max_by(|a, b| a.evidence.total_cmp(&b.evidence));
        }
        Ok(winner)
    }

    async fn votes(
        &self,
        scan: &mut Scan<'_, impl Backend>,
        scales: &[Scale],
        side: Polarity,
    ) -> Result<Vec<Vote>> {
        let sample = |&scale: &Scale| {
            let (mut balls, mut rank) =
                (scan.balls(scale, side).filter(|(ball, _)| self.region.holds(ball)), 0);
            std::iter::from_fn(move || {
                let count = 1 + rank / SAMPLE;
                rank += count;
                Some((balls.nth(count - 1)?.0, count))
            })
        };
        let (balls, counts): (Vec<_>, Vec<_>) = scales.iter().flat_map(sample).unzip();
        let vote = |(place, candidate): (usize, Candidate)| Vote {
            candidate,
            chance: (1.0 + (-candidate.odds(None, &self.policy.plain)).exp()).recip(),
            count: counts[place] as f32,
        };
        Ok(scan.snap(balls, side, Reach::Far(None)).await?.into_par_iter().map(vote).collect())
    }

    fn count(&self, votes: &[Vote], polarity: Polarity) -> Option<Winner> {
        let sure = votes.iter().filter(|vote| vote.chance > self.policy.vote.sure);
        let steps = BTreeSet::from_iter(
            sure.map(|vote| (vote.candidate.ellipsoid.radius.ln() / SIZE_STEP).round() as i32),
        );
        let radii = steps.into_iter().map(|step| (step as f32 * SIZE_STEP).exp());
        let radii = self.radius.map_or_else(|| radii.collect(), |radius| vec![radius]);
        let winners =
            radii.into_par_iter().filter_map(|radius| self.of_size(radius, votes, polarity));
        winners.max_by(|a, b| a.evidence.total_cmp(&b.evidence))
    }

    /// `None` if what is likely of this size is just the luckiest of many such things, as in noise.
    fn of_size(&self, radius: f32, votes: &[Vote], polarity: Polarity) -> Option<Winner> {
        let policy = &self.policy.vote;
        let nearness = |vote: &Vote| {
            1.0 - ((vote.candidate.ellipsoid.radius / radius).ln() / policy.same_size).powi(2)
        };
        // Each thing votes once.
        let near = Vec::from_iter(votes.iter().filter(|vote| nearness(vote) > 0.0));
        let ranked = Vec::from_iter(
            near.iter().map(|vote| (vote.chance.powi(4) + f32::EPSILON, vote.candidate.ellipsoid)),
        );
        let voters = Vec::from_iter(
            packing::apart(&ranked, self.region.bounds, self.policy)
                .into_iter()
                .map(|place| near[place]),
        );
        let trust = |vote: &Vote| {
            vote.count
                * nearness(vote)
                * vote.chance.powf(policy.per_chance)
                * vote.candidate.contrast.powf(policy.per_contrast)
        };
        // By little more than its boundary, so that neither specks outvote nuclei, nor one clump does.
        let weight = |vote: &Vote| {
            let (one, axes) =
                (&vote.candidate, if vote.candidate.ellipsoid.is_flat() { 2.0 } else { 3.0 });
            trust(vote) * one.rim.seen * one.voxel_radius.powf(axes - 1.0 + policy.per_size)
        };
        let typical = |share: f32, measure: fn(&Candidate) -> f32| {
            weighted_quantile(
                share,
                voters.iter().map(|vote| (measure(&vote.candidate), trust(vote))).collect(),
            )
        };
        let radius = self.radius.or(typical(0.5, |one| one.ellipsoid.radius))?;
        let peer = Peer {
            radius,
            level: typical(policy.darkest, |one| one.level)?,
            contrast: typical(0.5, |one| one.contrast)?,
        };

        let alike =
            voters.iter().filter(|vote| vote.candidate.contrast > policy.alike * peer.contrast);
        let (real, all) = alike
            .map(|vote| (vote.count * nearness(vote), vote.chance))
            .fold((0.0, 0.0), |(real, all), (count, chance)| (real + count * chance, all + count));
        let evidence = real / all * voters.iter().map(|vote| weight(vote)).sum::<f32>();
        (real > policy.least_share * all).then_some(Winner { polarity, peer, evidence })
    }
}

fn weighted_quantile(share: f32, mut values: Vec<(f32, f32)>) -> Option<f32> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f32>() * share;
    let middle = values.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    middle.map(|&(value, _)| value)
}
