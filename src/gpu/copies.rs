//! Plain copies, which are the floor of a benchmark.

use super::recorder::Recorder;
use crate::Result;
use wgpu::Buffer;

/// Two buffers of one size.
pub struct Copies {
    recorder: Recorder,
    buffers: [Buffer; 2],
}

impl Copies {
    pub(super) fn new(recorder: &Recorder, bytes: usize) -> Result<Self> {
        let buffers = recorder.create(|| [(); 2].map(|()| recorder.buffer("copy", bytes)))?;
        Ok(Self { recorder: recorder.clone(), buffers })
    }

    /// Fills the first buffer from the host, and waits until that is done.
    pub async fn upload(&self, bytes: &[u8]) -> Result<()> {
        self.recorder.create(|| self.recorder.write(&self.buffers[0], bytes))?;
        self.recorder.drain().await
    }

    /// Copies it to the second several times in one submission, and waits until that is done.
    pub async fn within(&self, times: usize) -> Result<()> {
        let [source, target] = &self.buffers;
        (0..times)
            .for_each(|_| self.recorder.copy((source, 0), (target, 0), source.size() as usize));
        self.recorder.drain().await
    }
}
