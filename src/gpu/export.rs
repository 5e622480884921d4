//! Brings finished meshes to the host, packed, with a bit for each voxel of their bounds.

use super::layout::{Export, THREADS};
use super::memory::Array;
use super::page::Page;
use super::pipelines::{EXPORT, FILL_ROWS, MARK_CROSSINGS};
use super::recorder::Recorder;
use super::schedule::Schedule;
use crate::geometry::Cells;
use crate::kernel::constants::NONE;
use crate::kernel::{FinishedMesh, Lattice, segments};
use crate::{Error, Result};
use bytemuck::cast_slice;
use futures::future::{try_join, try_join_all};
use rayon::prelude::*;

impl Export {
    pub fn bit_words(&self) -> usize {
        self.lattice.rows() * self.lattice.row_words()
    }

    fn packed_words(&self) -> usize {
        1 + 3 * self.vertex_count as usize + self.index_count as usize
    }

    /// As `export.wgsl` has packed it.
    fn unpack(&self, packed: &[u32], bits: &[u32], is_flat: bool) -> Result<FinishedMesh> {
        let (count, own) = (
            self.vertex_count as usize,
            &packed[self.first_packed as usize..][..self.packed_words()],
        );
        let (points, indices) = own[1..].split_at(3 * count);
        if own[0] == NONE
            || indices.iter().fold(0, |most, &index| most.max(index)) >= self.vertex_count
        {
            return Err(Error::KernelCutShort);
        }
        let cells = match is_flat {
            true => Cells::Segments(segments(count, |vertex| indices[vertex])),
            false => Cells::Triangles(cast_slice(indices).to_vec()),
        };
        let bits = bits[self.first_word as usize..][..self.bit_words()].to_vec();
        Ok(FinishedMesh {
            points: cast_slice(points).to_vec(),
            cells,
            is_star_shaped: own[0] == 1,
            bits,
        })
    }
}

/// Says where each mesh's results begin, and returns the words of all the bits and of all that is packed.
pub fn lay_out(exports: &mut [Export]) -> [usize; 2] {
    exports.iter_mut().fold([0; 2], |[bits, packed], export| {
        (export.first_word, export.first_packed) = (bits as u32, packed as u32);
        [bits + export.bit_words(), packed + export.packed_words()]
    })
}

/// The bits of some meshes of a page, whose exports are also in `list`.
pub fn rasterise(
    recorder: &Recorder,
    page: &Page,
    exports: &[Export],
    list: &Array,
    words: usize,
) -> Result<Array> {
    let bits = recorder.zeros::<u32>(words)?;
    let arrays = [(8, list), (9, &bits), (3, &page.vertices), (4, &page.rings)];
    let step = |entry, used: usize, threads: fn(&Export) -> u32| {
        let resources = arrays[..used].iter().map(|(binding, array)| (*binding, array.binding()));
        let most = exports.iter().map(threads).max().unwrap_or(0);
        recorder.bound(entry, resources, None, [most.div_ceil(THREADS), exports.len() as u32, 1])
    };
    recorder.dispatch(vec![
        step(MARK_CROSSINGS, 4, |export| export.vertex_count)?,
        step(FILL_ROWS, 2, |export| export.lattice.rows() as u32)?,
    ]);
    Ok(bits)
}

impl Schedule {
    pub async fn finish(
        &self,
        recorder: &Recorder,
        lattices: &[Option<Lattice>],
    ) -> Result<Vec<Option<FinishedMesh>>> {
        let mut by_page = vec![(Vec::new(), Vec::new()); self.pages.len()];
        for (object, (placed, lattice)) in self.standings.iter().zip(lattices).enumerate() {
            let Some(lattice) = *lattice else { continue };
            let (report, (objects, exports)) =
                (&placed.standing.report, &mut by_page[placed.place.page as usize]);
            let faces = 2 * i64::from(report.count) + self.face_excesses[object];
            objects.push(object);
            exports.push(Export {
                lattice,
                centre: report.centroid,
                first_vertex: placed.place.first_vertex,
                vertex_count: report.count,
                index_count: if self.is_flat { report.count } else { 3 * faces as u32 },
                ..Export::ZERO
            });
        }
        let (mut parts, mut readings) = (Vec::new(), Vec::new());
        for (page, (objects, exports)) in self.pages.iter().zip(&by_page) {
            for run in recorder.runs(
                exports.iter().map(|export| 4 * export.bit_words().max(export.packed_words())),
            )? {
                let mut exports = exports[run.clone()].to_vec();
                let [bit_words, packed_words] = lay_out(&mut exports);
                let (list, packed) =
                    (recorder.array_of(&exports)?, recorder.array::<u32>(packed_words)?);
                let bits = rasterise(recorder, page, &exports, &list, bit_words)?;
                let arrays = [(3, &page.vertices), (4, &page.rings), (8, &list), (9, &packed)];
                recorder.launch(
                    EXPORT,
                    arrays.map(|(binding, array)| (binding, array.binding())),
                    [1, exports.len() as u32, 1],
                )?;
                readings.push(try_join(recorder.read(&packed)?, recorder.read(&bits)?));
                parts.push((&objects[run], exports));
            }
        }
        let mut meshes = vec![None; lattices.len()];
        for ((objects, exports), (packed, bits)) in
            parts.into_iter().zip(try_join_all(readings).await?)
        {
            let (packed, bits) = (packed.values(), bits.values());
            let unpacked: Result<Vec<_>> = exports
                .par_iter()
                .map(|export| export.unpack(packed, bits, self.is_flat))
                .collect();
            objects.iter().zip(unpacked?).for_each(|(&object, mesh)| meshes[object] = Some(mesh));
        }
        Ok(meshes)
    }
}
