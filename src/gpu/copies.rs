//! Plain copies, which are the floor of a benchmark.

use super::link::Link;
use crate::Result;
use wgpu::Buffer;

/// Two buffers of one size.
pub struct Copies {
    link: Link,
    buffers: [Buffer; 2],
}

impl Copies {
    pub(super) fn new(link: &Link, bytes: usize) -> Result<Self> {
        let buffers = link.create(|| [(); 2].map(|()| link.buffer("copy", bytes)))?;
        Ok(Self { link: link.clone(), buffers })
    }

    /// Fills the first buffer from the host, and waits until that is done.
    pub async fn upload(&self, bytes: &[u8]) -> Result<()> {
        self.link.create(|| self.link.write(&self.buffers[0], bytes))?;
        self.link.drain().await
    }

    /// Copies it to the second several times in one submission, and waits until that is done.
    pub async fn within(&self, times: usize) -> Result<()> {
        let [source, target] = &self.buffers;
        (0..times).for_each(|_| self.link.copy((source, 0), (target, 0), source.size() as usize));
        self.link.drain().await
    }
}
