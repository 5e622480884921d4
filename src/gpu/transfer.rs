//! Between the host and the device, through mapped buffers that are used again and again.

use super::Device;
use super::memory::Array;
use super::pool::{Kind, Lease};
use super::recorder::Recorder;
use crate::{Error, Result};
use bytemuck::Pod;
use futures::channel::oneshot;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{Buffer, BufferView, BufferViewMut, MapMode};

/// Small writes share a buffer of this size.
const SHARED_BYTES: usize = 256 << 10;
/// The most bytes in one upload. The device copies one while the host fills the next.
pub const SLAB_BYTES: usize = 32 << 20;
/// The most bytes of uploads that are on their way. Running out of such memory would lose the device.
const MOST_IN_FLIGHT: usize = 10 * SLAB_BYTES;
/// What one thread fills at a time.
pub const PIECE_BYTES: usize = 256 << 10;

/// The mapped buffers that the waiting commands copy from.
#[derive(Default)]
pub struct Staging {
    mapped: Vec<Lease<Buffer>>,
    /// The one that small writes share, and its bytes in use.
    shared: Option<(Lease<Buffer>, usize)>,
    /// Since the last answer.
    bytes_in_flight: usize,
}

/// Values on the host, in the buffer that they came back in.
pub struct Readback {
    /// Is dropped before the buffer is unmapped.
    view: Option<BufferView>,
    bytes: usize,
    buffer: Lease<Buffer>,
    device: Device,
}

impl Readback {
    pub fn values<T: Pod>(&self) -> &[T] {
        self.view.as_ref().map_or(&[], |view| bytemuck::cast_slice(&view[..self.bytes]))
    }
}

impl Drop for Readback {
    fn drop(&mut self) {
        self.view = None;
        self.buffer.set_ready(self.device.guarded(|| self.buffer.unmap()).is_ok());
    }
}

/// Part of a mapped buffer, to be filled.
pub fn piece(buffer: &Buffer, offset: usize, bytes: usize) -> Result<BufferViewMut> {
    buffer
        .get_mapped_range_mut(offset as u64..(offset + bytes) as u64)
        .map_err(|_| Error::DeviceLost)
}

impl Recorder {
    /// A mapped buffer that the waiting commands may copy from.
    pub(super) fn stage(&self, bytes: usize) -> Result<Lease<Buffer>> {
        let buffer = self.buffer(Kind::Upload, bytes)?;
        let staging = &mut self.state().staging;
        staging.mapped.push(buffer.clone());
        staging.bytes_in_flight += bytes;
        Ok(buffer)
    }

    /// Sends a slab on its way. Only if too many are does it wait for them.
    pub(super) async fn send_slab(&self) -> Result<()> {
        if self.state().staging.bytes_in_flight > MOST_IN_FLIGHT {
            return self.drain().await;
        }
        self.hand_over().await;
        Ok(())
    }

    /// Unmaps what is staged, and has it mapped again once the waiting commands have run.
    pub(super) fn close_staging(&self) {
        self.state().staging.shared = None;
        let mapped = std::mem::take(&mut self.state().staging.mapped);
        for lease in mapped {
            lease.set_ready(false);
            // On a lost device this fails, and so will the next readback.
            _ = self.device.guarded(|| lease.unmap());
            let (buffer, lease) = (Buffer::clone(&lease), Arc::new(Mutex::new(Some(lease))));
            self.record(move |encoder| {
                let lease = lease.clone();
                encoder.map_buffer_on_submit(&buffer, MapMode::Write, .., move |outcome| {
                    let lease = lease.lock().unwrap_or_else(PoisonError::into_inner).take();
                    lease.inspect(|lease| lease.set_ready(outcome.is_ok()));
                });
            });
        }
    }

    /// Takes effect in order with the other commands.
    pub fn write<T: Pod>(&self, target: &Buffer, first: usize, values: &[T]) -> Result<()> {
        let (bytes, offset): (&[u8], _) = (bytemuck::cast_slice(values), first * size_of::<T>());
        self.device.meter.with(|traffic| traffic.bytes_uploaded += bytes.len() as u64);
        for (slab, to) in bytes.chunks(SLAB_BYTES).zip((offset..).step_by(SLAB_BYTES)) {
            let (staged, from) = self.room_for(slab.len())?;
            let fill = |(index, part): (usize, &[u8])| {
                piece(&staged, from + index * PIECE_BYTES, part.len())
                    .map(|mut piece| piece.copy_from_slice(part))
            };
            slab.par_chunks(PIECE_BYTES).enumerate().try_for_each(fill)?;
            self.copy((&staged, from), (target, to), slab.len());
        }
        Ok(())
    }

    /// A staged buffer, and where in it so many bytes may go.
    fn room_for(&self, bytes: usize) -> Result<(Lease<Buffer>, usize)> {
        if bytes > SHARED_BYTES / 4 {
            return Ok((self.stage(bytes)?, 0));
        }
        let shared =
            self.state().staging.shared.take().filter(|(_, used)| used + bytes <= SHARED_BYTES);
        let (buffer, used) =
            shared.map_or_else(|| Ok::<_, Error>((self.stage(SHARED_BYTES)?, 0)), Ok)?;
        self.state().staging.shared =
            Some((buffer.clone(), (used + bytes).next_multiple_of(wgpu::MAP_ALIGNMENT as usize)));
        Ok((buffer, used))
    }

    /// Records a copy of an array to the host now, so that several can share one submission.
    pub fn read(&self, source: &Array) -> Result<impl Future<Output = Result<Readback>> + use<>> {
        self.read_back(Some(source))
    }

    /// Waits until the device has done all that was asked of it.
    pub async fn drain(&self) -> Result<()> {
        self.read_back(None)?.await.map(drop)
    }

    fn read_back(
        &self,
        source: Option<&Array>,
    ) -> Result<impl Future<Output = Result<Readback>> + use<>> {
        // Each ends with a seal of its own. Metal reports a command buffer that failed as complete, with nothing copied.
        static SEALS: AtomicU32 = AtomicU32::new(1);
        let (bytes, seal) =
            (source.map_or(0, |source| source.bytes), SEALS.fetch_add(1, Ordering::Relaxed));
        let buffer = self.buffer(Kind::Readback, bytes + size_of_val(&seal))?;
        source.inspect(|source| self.copy((&source.buffer, 0), (&buffer, 0), bytes));
        self.write(&buffer, bytes / size_of_val(&seal), &[seal])?;
        self.device.meter.with(|traffic| {
            traffic.readbacks += 1;
            traffic.bytes_read += bytes as u64;
        });
        buffer.set_ready(false);
        let (target, (sender, mapped)) = (Buffer::clone(&buffer), oneshot::channel());
        let sender = Arc::new(Mutex::new(Some(sender)));
        self.record(move |encoder| {
            let sender = sender.clone();
            encoder.map_buffer_on_submit(&target, MapMode::Read, .., move |outcome| {
                let sender = sender.lock().unwrap_or_else(PoisonError::into_inner).take();
                sender.into_iter().for_each(|sender| _ = sender.send(outcome.clone()));
            });
        });
        let recorder = self.clone();
        Ok(async move {
            mapped.await.map_err(|_| Error::DeviceLost)?.map_err(|_| Error::DeviceLost)?;
            recorder.state().staging.bytes_in_flight = 0;
            recorder.release();
            let view = buffer.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
            let is_sealed = view[bytes..].starts_with(&seal.to_ne_bytes());
            is_sealed
                .then(|| Readback { view: Some(view), bytes, buffer, device: recorder.device })
                .ok_or(Error::DeviceLost)
        })
    }
}
