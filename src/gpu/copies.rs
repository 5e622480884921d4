//! Plain copies, which are the floor of a benchmark.

use super::layout::Stretch;
use super::memory::Array;
use super::pipelines::REARRANGE;
use super::recorder::Recorder;
use super::transfer::SLAB_BYTES;
use crate::Result;

/// Two buffers of one size.
pub struct Copies {
    recorder: Recorder,
    buffers: [Array; 2],
}

impl Copies {
    pub(super) fn new(recorder: &Recorder, bytes: usize) -> Result<Self> {
        let buffers = [recorder.array::<u8>(bytes)?, recorder.array::<u8>(bytes)?];
        Ok(Self { recorder: recorder.clone(), buffers })
    }

    /// Fills the first buffer from the host as an image's upload does, and waits until that is done.
    pub async fn upload(&self, bytes: &[u8]) -> Result<()> {
        for (slab, first) in bytes.chunks(SLAB_BYTES).zip((0..).step_by(SLAB_BYTES)) {
            self.recorder.write(&self.buffers[0].buffer, first, slab)?;
            self.recorder.send_slab().await?;
        }
        self.recorder.drain().await
    }

    /// Copies it to the second several times in one submission, and waits until that is done. A kernel
    /// does it, since a copy command reaches only half of some cards' speed.
    pub async fn within(&self, times: usize) -> Result<()> {
        const LENGTH: u32 = 1024;
        let [source, target] = &self.buffers;
        let units = (source.bytes / 16) as u32;
        let stretch = |first: u32| Stretch {
            source: first,
            destination: first,
            length: LENGTH.min(units - first),
        };
        let stretches: Vec<_> = (0..units).step_by(LENGTH as usize).map(stretch).collect();
        let list = self.recorder.array_of(&stretches)?;
        let resources = (0..).zip([&list, source, target].map(Array::binding));
        let copy =
            self.recorder.bound(REARRANGE, resources, None, [stretches.len() as u32, 1, 1])?;
        self.recorder.dispatch(vec![copy; times]);
        self.recorder.drain().await
    }
}
