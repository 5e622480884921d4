//! Rasterises a page's surfaces where they are. Only one bit per voxel comes back.

use super::layout::{RasterJob, THREADS};
use super::page::Page;
use super::pipelines::{FILL_ROWS, MARK_CROSSINGS};
use super::recorder::Recorder;
use crate::Result;
use crate::kernel::{Bits, Lattice};

/// `lattices` and `counts`, the numbers of vertices, have one entry per slot of the page.
pub async fn rasterise(
    recorder: &Recorder,
    page: &Page,
    lattices: &[Lattice],
    counts: &[u32],
) -> Result<Vec<Bits>> {
    let words = |lattice: &Lattice| lattice.rows() * lattice.row_words();
    let mut found = Vec::new();
    for run in recorder.runs(lattices.iter().map(|lattice| 4 * words(lattice)))? {
        let mut total = 0;
        let place = |slot: usize| {
            let (lattice, first_word) = (lattices[slot], total as u32);
            total += words(&lattice);
            RasterJob {
                lattice,
                first_vertex: page.places[slot].first_vertex,
                vertex_count: counts[slot],
                first_word,
                ..RasterJob::ZERO
            }
        };
        let stencils: Vec<RasterJob> = run.map(place).collect();
        let reading = recorder.create(|| {
            let (list, bits) =
                (recorder.buffer_of("stencils", &stencils), recorder.buffer("bits", 4 * total));
            let buffers = [(8, &list), (9, &bits), (3, &page.vertices), (4, &page.rings)];
            let step = |entry, used: usize, threads: fn(&RasterJob) -> u32| {
                let resources = buffers[..used]
                    .iter()
                    .map(|(binding, buffer)| (*binding, buffer.as_entire_binding()));
                let most = stencils.iter().map(threads).max().unwrap_or(0);
                recorder.launch(
                    entry,
                    resources,
                    [most.div_ceil(THREADS), stencils.len() as u32, 1],
                );
            };
            step(MARK_CROSSINGS, 4, |stencil| stencil.vertex_count);
            step(FILL_ROWS, 2, |stencil| stencil.lattice.rows() as u32);
            recorder.read::<u32>(&bits)
        });
        let bits = reading?.await?;
        found.extend(stencils.iter().map(|stencil| {
            bits[stencil.first_word as usize..][..words(&stencil.lattice)].to_vec()
        }));
    }
    Ok(found)
}
