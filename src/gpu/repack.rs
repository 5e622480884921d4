//! Moves slots to new pages. A kernel does it, since thousands of copies would each need a barrier.

use super::layout::{PlacedTrack, SlotJob, Stretch};
use super::memory::Array;
use super::page::{Common, Page};
use super::pipelines::REARRANGE;
use super::recorder::Recorder;
use crate::Result;
use crate::kernel::{Regions, Ring, Vertex};

/// The bytes that a thread copies at a time.
const UNIT: usize = 16;

/// New pages with room for the capacity of each track, and with what it keeps between rounds.
pub fn repack(
    recorder: &Recorder,
    old_pages: &[Page],
    common: &Common,
    tracks: &mut [PlacedTrack],
    is_flat: bool,
) -> Result<Vec<Page>> {
    let mut old_jobs = vec![0; tracks.len()];
    for (job, &(slot, _)) in old_pages.iter().flat_map(|page| (0..).zip(&page.slots)) {
        old_jobs[slot as usize] = job;
    }
    let capacities = (0..).zip(tracks.iter().map(|placed| placed.track.capacity));
    let pages = Page::pack(recorder, common, capacities, is_flat)?;
    for page in &pages {
        let mut moves = vec![[Vec::new(), Vec::new()]; old_pages.len()];
        for (job, &(slot, place)) in (0..).zip(&page.slots) {
            let placed = &mut tracks[slot as usize];
            let old = std::mem::replace(&mut placed.place, place);
            let [jobs, vertices] = &mut moves[old.page as usize];
            jobs.push([old_jobs[slot as usize], job, 1]);
            vertices.push([old.first_vertex, place.first_vertex, placed.track.report.count]);
        }
        for (old, [jobs, vertices]) in
            old_pages.iter().zip(&moves).filter(|(_, [jobs, _])| !jobs.is_empty())
        {
            copy::<SlotJob>(recorder, [&old.jobs, &page.jobs], jobs)?;
            copy::<Regions>(recorder, [&old.scratch, &page.scratch], jobs)?;
            copy::<Vertex>(recorder, [&old.vertices, &page.vertices], vertices)?;
            copy::<Ring>(recorder, [&old.rings, &page.rings], vertices)?;
        }
    }
    Ok(pages)
}

/// Each move is a source, a destination and a length, in elements.
fn copy<T>(recorder: &Recorder, [before, after]: [&Array; 2], moves: &[[u32; 3]]) -> Result<()> {
    const { assert!(size_of::<T>().is_multiple_of(UNIT)) };
    let in_units = |elements: &[u32; 3]| {
        let [source, destination, length] = elements.map(|n| n * (size_of::<T>() / UNIT) as u32);
        Stretch { source, destination, length }
    };
    let stretches = recorder.array_of(&moves.iter().map(in_units).collect::<Vec<_>>())?;
    recorder.launch(
        REARRANGE,
        (0..).zip([&stretches, before, after].map(Array::binding)),
        [moves.len() as u32, 1, 1],
    )
}
