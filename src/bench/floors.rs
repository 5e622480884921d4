//! How fast plain copies are, which no kernel on the same bytes can beat by much.

use super::clock::{Effort, median_seconds};
use super::images::Size;
use super::machine::Machine;
use super::results::Floors;
use crate::Result;
use crate::gpu::{Device, Task};
use rayon::prelude::*;

/// Beyond any cache, and the largest buffer that every GPU has.
const BYTES: usize = 256 << 20;
/// The GPU's copies in one submission, so that its cost does not drown theirs.
const COPIES: usize = 32;

impl Floors {
    pub(super) fn measure(size: Size, one: &Machine, gpu: Option<&Device>) -> Result<Self> {
        let source = vec![1_u8; size.choose(BYTES, 1 << 20)];
        let mut target = vec![0; source.len()];
        let mut on_cpu = |machine: &Machine| {
            machine.install(|| {
                let share = source.len().div_ceil(rayon::current_num_threads());
                pollster::block_on(rate(2 * source.len(), async || {
                    let parts = target.par_chunks_mut(share).zip(source.par_chunks(share));
                    parts.for_each(|(target, source)| target.copy_from_slice(source));
                    std::hint::black_box(&target);
                    Ok(())
                }))
            })
        };
        let (one_thread, all_threads) = (on_cpu(one)?, on_cpu(&Machine::AllThreads)?);
        let (gpu, upload) = gpu.map(|gpu| on_gpu(gpu, &source)).transpose()?.unzip();
        Ok(Self { one_thread, all_threads, gpu, upload })
    }
}

/// The rates of a copy within the device, and of one to it.
fn on_gpu(device: &Device, bytes: &[u8]) -> Result<(f64, f64)> {
    let task = Task::new(device, async |gpu| {
        let copies = gpu.copies(bytes.len())?;
        let upload = rate(bytes.len(), async || copies.upload(bytes).await).await?;
        let within = rate(2 * COPIES * bytes.len(), async || copies.within(COPIES).await).await?;
        Ok((within, upload))
    });
    task.wait()
}

/// Bytes per second.
async fn rate(bytes: usize, copy: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let (samples, ()) = Machine::AllThreads.clock(Effort::Runs(5)).repeat(copy).await?;
    Ok(bytes as f64 / median_seconds(&samples))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The benchmark takes no floors from a software adapter, so nothing else runs this on one.
    #[test]
    fn the_copies_run_on_any_adapter() {
        if let Ok(device) = Device::best() {
            let (within, upload) = on_gpu(&device, &[1; 4096]).unwrap();
            assert!(within.is_normal() && upload.is_normal());
        }
    }
}
