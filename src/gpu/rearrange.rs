//! Moves slots to new pages. A kernel does it, since thousands of copies would each need a barrier.

use super::layout::Stretch;
use super::page::Page;
use super::pipelines::REARRANGE;
use super::recorder::Recorder;
use crate::kernel::{Regions, Report, Ring, Vertex};
use wgpu::Buffer;

/// The bytes that a thread copies at a time.
const UNIT: usize = 16;

/// Fills a page with what some slots keep between rounds. `kept` has the old number of each of its
/// slots, and `counts` the vertices of every old one.
pub fn fill(recorder: &Recorder, page: &Page, old_pages: &[Page], kept: &[u32], counts: &[u32]) {
    for old in old_pages {
        let (mut slots, mut vertices) = (Vec::new(), Vec::new());
        for (destination, &slot) in kept.iter().enumerate() {
            if old.slots.contains(&(slot as usize)) {
                let source = slot as usize - old.slots.start;
                let (from, to) = (old.places[source], page.places[destination]);
                slots.push([source as u32, destination as u32, 1]);
                vertices.push([from.first_vertex, to.first_vertex, counts[slot as usize]]);
            }
        }
        if !slots.is_empty() {
            copy::<Report>(recorder, [&old.reports, &page.reports], &slots);
            copy::<Regions>(recorder, [&old.regions, &page.regions], &slots);
            copy::<Vertex>(recorder, [&old.vertices, &page.vertices], &vertices);
            copy::<Ring>(recorder, [&old.rings, &page.rings], &vertices);
        }
    }
}

/// Each move is a source, a destination and a length, in elements.
fn copy<T>(recorder: &Recorder, [before, after]: [&Buffer; 2], moves: &[[u32; 3]]) {
    const { assert!(size_of::<T>().is_multiple_of(UNIT)) };
    let in_units = |elements: &[u32; 3]| {
        let [source, destination, length] = elements.map(|n| n * (size_of::<T>() / UNIT) as u32);
        Stretch { source, destination, length }
    };
    let stretches =
        recorder.buffer_of("stretches", &moves.iter().map(in_units).collect::<Vec<_>>());
    let resources = [&stretches, before, after].map(Buffer::as_entire_binding);
    recorder.launch(REARRANGE, (0..).zip(resources), [moves.len() as u32, 1, 1]);
}
