//! From a start to a map of where its object probably is, and a first mesh around that.
//!
//! The network sees a crop of a fixed number of cells, so a start that does not tell the object's
//! size is looked at from several distances. Each look leads to a closer one, and the last ones
//! vote. `docs/method.md` has the details.

mod company;
mod extent;
mod finish;
mod mending;
mod prompt;
mod search;
mod sight;
mod vote;

use crate::kernel::{Backend, Map, Network, Purpose, Slot};
use crate::start::PlacedStart;
use crate::{Error, Result};
use company::Company;
use rayon::prelude::*;
use search::Search;
use std::ops::ControlFlow;

/// The cells of one crop for each object that is sought at a time. It bounds the memory, and the
/// time until a job can be cancelled.
const CELLS_AT_ONCE: usize = 1 << 19;
/// The most looks and sights that an object has at a time.
const MOST_CROPS: usize = 16;

/// Where an object probably is.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub map: Map,
    /// A mesh around the places that are more likely inside than not.
    pub mesh: Slot,
    pub belief: Belief,
}

/// What the looks expect of their own result.
#[derive(Clone, Copy, Debug)]
pub struct Belief {
    /// The Dice of the map's threshold, if its probabilities are right.
    pub sureness: f32,
    /// How well the bounds that each look saw agree with it, from 0 to 1.
    pub consensus: f32,
}

/// A proposal for each of the chosen targets, unless nothing shows there. All targets count as
/// outside each other. `watch` hears the share of the work that is done, and may cancel.
pub async fn propose(
    backend: &mut impl Backend,
    targets: &[PlacedStart],
    chosen: &[usize],
    mut watch: impl FnMut(f32) -> ControlFlow<()>,
) -> Result<Vec<Option<Proposal>>> {
    let Some(&first) = chosen.first() else { return Ok(Vec::new()) };
    let (network, company) = (Network::of(targets[first].space.dimensions), Company::of(targets));
    let (cells, mut proposals) = (network.cells(0), Vec::with_capacity(chosen.len()));
    // With its margins, a tensor takes about a third more.
    let tensors = network.values_before(network.tensor_count()) * 4 / 3;
    let mut values = tensors * rayon::current_num_threads().min(MOST_CROPS * chosen.len());
    values += MOST_CROPS * CELLS_AT_ONCE.min(cells * chosen.len());
    for some in chosen.chunks(CELLS_AT_ONCE / cells) {
        backend.allowance().claim(Purpose::Fit, values * size_of::<f32>())?;
        let mut searches: Vec<_> = some.iter().map(|&index| Search::new(&company, index)).collect();
        while look_again(backend, &mut searches).await? {
            if watch(proposals.len() as f32 / chosen.len() as f32).is_break() {
                return Err(Error::Cancelled);
            }
        }
        let found: Vec<_> = searches.par_iter().map(Search::proposal).collect();
        values +=
            found.iter().flatten().map(|proposal| 2 * proposal.map.values.len()).sum::<usize>();
        proposals.extend(found);
    }
    Ok(proposals)
}

/// The longest side of a cell in a look at a target's bounds.
pub fn cell_size(target: &PlacedStart) -> f32 {
    let crop = prompt::around(target.ellipsoid.bounds(1.0), target);
    crop.diagonal().max() / Network::of(target.space.dimensions).side(0) as f32
}

/// The look at a box, for timing the network.
#[cfg(feature = "bench")]
pub fn first_look(target: &PlacedStart) -> crate::kernel::Look {
    prompt::look(target, prompt::around(target.ellipsoid.bounds(1.0), target), 0, &[])
}

/// Takes each search one look further, and says whether any had one left.
async fn look_again(backend: &mut impl Backend, searches: &mut [Search<'_>]) -> Result<bool> {
    let wanted: Vec<_> = searches.par_iter().map(Search::next_looks).collect();
    let (mut looks, mut masks) = (Vec::new(), Vec::new());
    for (look, mask) in wanted.iter().flatten() {
        looks.push(*look);
        if let (Some(look), Some(mask)) = (looks.last_mut(), mask) {
            look.first_masked = masks.len() as u32;
            masks.extend(&mask.values);
        }
    }
    if looks.is_empty() {
        return Ok(false);
    }
    let mut seen = looks.iter().zip(backend.look(&looks, &masks).await?);
    let own: Vec<Vec<_>> =
        wanted.iter().map(|own| seen.by_ref().take(own.len()).collect()).collect();
    searches.par_iter_mut().zip(own).for_each(|(search, seen)| search.take_in(seen));
    Ok(true)
}
