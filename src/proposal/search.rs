//! The looks at one object, each closer than the one before.

use super::company::Company;
use super::sight::Sight;
use super::{Proposal, finish, mending, prompt, vote};
use crate::geometry::{Bounds, Vec3};
use crate::kernel::constants::MAX_OTHERS;
use crate::kernel::{Look, Map};
use crate::start::{Kind, PlacedStart};

pub struct Search<'a> {
    company: &'a Company<'a>,
    index: usize,
    target: &'a PlacedStart,
    chains: Vec<Chain>,
    /// The looks that the longest chain has taken.
    depth: usize,
}

/// Looks that each follow from the one before.
struct Chain {
    /// How its first look is mirrored. This must not follow its rank, which a small shift can change.
    turn: usize,
    /// Where it looks next, if it does.
    crop: Option<Bounds>,
    /// The other starts that its looks have taken for the object.
    others: Vec<Vec3>,
    /// Those that vote, each with its [score](vote::score), the latest last.
    sights: Vec<(Sight, f32)>,
}

impl Chain {
    fn score(&self) -> f32 {
        self.sights.last().map_or(f32::MIN, |&(_, score)| score)
    }
}

impl<'a> Search<'a> {
    pub fn new(company: &'a Company<'a>, index: usize) -> Self {
        let target = &company.targets[index];
        let chain =
            |(turn, crop)| Chain { turn, crop: Some(crop), others: Vec::new(), sights: Vec::new() };
        let chains = prompt::first_crops(target).into_iter().enumerate().map(chain).collect();
        Self { company, index, target, chains, depth: 0 }
    }

    /// Each with its mask, if the start is one.
    pub fn next_looks(&self) -> Vec<(Look, Option<Map>)> {
        let look = |chain: &Chain| {
            let look =
                prompt::look(self.target, chain.crop?, chain.turn + self.depth, &chain.others);
            Some((look, mending::mask_on(self.target, look.lattice)))
        };
        self.chains.iter().filter_map(look).collect()
    }

    /// Takes the logits of those looks, and decides on the next.
    pub fn take_in(&mut self, seen: Vec<(&Look, Vec<f32>)>) {
        let (target, policy) = (self.target, &self.target.policy.proposal);
        // A box or a mask gives its own crop.
        let anchors = matches!(target.kind, Kind::Ball(_)).then(|| prompt::anchors(target));
        let (closes_in, depth) = (anchors.is_some(), self.depth + 1);
        let running = self.chains.iter_mut().filter(|chain| chain.crop.is_some());
        for (chain, (look, logits)) in running.zip(seen) {
            let sight = Sight::new(look, logits, anchors.as_deref());
            let near = self.company.within(self.index, sight.bounds);
            let is_news = |point: &&Vec3| sight.holds(**point) && !chain.others.contains(point);
            let news: Vec<Vec3> = near
                .iter()
                .filter(is_news)
                .take(MAX_OTHERS - chain.others.len())
                .copied()
                .collect();
            let goes_on = depth <= policy.closer_looks || sight.overflow() > policy.overflow;
            let goes_on = (closes_in && goes_on) || !news.is_empty();
            let closer =
                || prompt::around(sight.bounds.union(Bounds::around(target.held_points())), target);
            chain.crop = chain
                .crop
                .filter(|_| goes_on && depth < policy.most_looks && !sight.bounds.is_empty());
            chain.crop = chain.crop.map(|crop| if closes_in { closer() } else { crop });

            // A first look from afar is too coarse to vote, and one that was not told of a neighbour is wrong.
            let earlier = usize::from(closes_in && depth > 2);
            chain.sights.drain(..chain.sights.len().saturating_sub(earlier));
            let nearest = near.first().map(|other| (other - target.ellipsoid.centre).norm());
            let score = vote::score(&sight, nearest, target);
            chain.sights.push((sight, score));
            chain.others.extend(news);
        }
        self.depth = depth;
        if closes_in {
            self.chains.sort_by(|a, b| b.score().total_cmp(&a.score()));
            self.chains.truncate(policy.chains);
            // Beyond the usual looks, only the best goes on.
            self.chains
                .iter_mut()
                .skip(1)
                .filter(|_| depth > policy.closer_looks)
                .for_each(|chain| chain.crop = None);
        }
    }

    pub fn proposal(&self) -> Option<Proposal> {
        let sights = self.chains.iter().flat_map(|chain| &chain.sights);
        let ballot = vote::Ballot::of(sights, &self.target.policy.proposal.vote);
        let map = match self.target.kind {
            Kind::Mesh(_) => mending::mended(self.target, ballot.as_ref())?,
            _ => ballot.as_ref()?.map(self.target),
        };
        let consensus = ballot.map_or(1.0, |ballot| ballot.consensus());
        finish::finished(self.target, map, consensus)
    }
}
