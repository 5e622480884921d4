//! How fast plain copies are, which no kernel on the same bytes can beat by much.

use super::clock::{Effort, median_seconds};
use super::machine::{Adapter, Machine};
use super::results::Floors;
use super::scenes::Size;
use crate::{Error, Result};
use rayon::prelude::*;
use wgpu::BufferUsages;

/// Beyond any cache, and the largest buffer that every GPU has.
const BYTES: usize = 256 << 20;
/// The GPU's copies in one submission, so that its cost does not drown theirs.
const COPIES: usize = 32;

impl Floors {
    pub(super) fn measure(size: Size, one: &Machine, gpu: Option<&Adapter>) -> Result<Self> {
        let source = vec![1_u8; size.choose(BYTES, 1 << 20)];
        let mut target = vec![0; source.len()];
        let mut on_cpu = |machine: &Machine| {
            machine.install(|| {
                let share = source.len().div_ceil(rayon::current_num_threads());
                rate(2 * source.len(), || {
                    let parts = target.par_chunks_mut(share).zip(source.par_chunks(share));
                    parts.for_each(|(target, source)| target.copy_from_slice(source));
                    std::hint::black_box(&target);
                    Ok(())
                })
            })
        };
        let (one_thread, all_threads) = (on_cpu(one)?, on_cpu(&Machine::AllThreads)?);
        let (gpu, upload) = gpu.map(|gpu| on_gpu(&gpu.adapter, &source)).transpose()?.unzip();
        Ok(Self { one_thread, all_threads, gpu, upload })
    }
}

/// The rates of a copy within the device, and of one to it.
fn on_gpu(adapter: &wgpu::Adapter, bytes: &[u8]) -> Result<(f64, f64)> {
    let request = adapter.request_device(&Default::default());
    let (device, queue) = pollster::block_on(request).map_err(Error::gpu)?;
    let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let [source, target] = [(); 2].map(|()| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("copy"),
            size: bytes.len() as u64,
            usage: BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    });
    pollster::block_on(scope.pop()).map_or(Ok(()), |error| Err(Error::gpu(error)))?;
    let submit = |copies: usize| {
        let mut encoder = device.create_command_encoder(&Default::default());
        (0..copies).for_each(|_| encoder.copy_buffer_to_buffer(&source, 0, &target, 0, None));
        let _ = queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(Error::gpu)
    };
    let upload = rate(bytes.len(), || {
        queue.write_buffer(&source, 0, bytes);
        submit(0)
    })?;
    Ok((rate(2 * COPIES * bytes.len(), || submit(COPIES))?, upload))
}

/// Bytes per second.
fn rate(bytes: usize, mut copy: impl FnMut() -> Result<()>) -> Result<f64> {
    let clock = Machine::AllThreads.clock(Effort::Runs(5));
    let (samples, ()) = pollster::block_on(clock.repeat(async || copy()))?;
    Ok(bytes as f64 / median_seconds(&samples))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The benchmark takes no floors from a software adapter, so nothing else runs this on one.
    #[test]
    fn the_copies_run_on_any_adapter() {
        for (adapter, _) in crate::gpu::adapters() {
            let (within, upload) = on_gpu(&adapter, &[1; 4096]).unwrap();
            assert!(within.is_normal() && upload.is_normal());
        }
    }
}
