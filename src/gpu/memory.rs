//! The buffers and textures that a job takes from its device's pools.

use super::Device;
use super::pool::{Kind, Lease, Pool, rounded_up};
use super::recorder::Recorder;
use crate::kernel::Network;
use crate::{Error, Result};
use bytemuck::Pod;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{BindingResource, Buffer, BufferUsages, TextureView};

/// Smaller buffers are all of one size.
const SMALLEST: usize = 4 << 10;
/// The most bytes of constant tables that a device keeps.
const MOST_TABLE_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Pools {
    pub buffers: Arc<Pool<Buffer>>,
    pub textures: Arc<Pool<TextureView>>,
    /// Constant tables, by their contents.
    tables: Mutex<HashMap<Vec<u8>, Buffer>>,
    /// The network's for pictures and for volumes, which would take long to look up by theirs.
    weights: Mutex<[Option<Buffer>; 2]>,
}

impl Pools {
    pub fn begin_job(&self) {
        self.buffers.begin_job();
        self.textures.begin_job();
    }

    pub fn clear(&self) {
        self.buffers.clear();
        self.textures.clear();
        self.tables.lock().unwrap_or_else(PoisonError::into_inner).clear();
        *self.weights.lock().unwrap_or_else(PoisonError::into_inner) = [None, None];
    }
}

/// What a job's commands may use. It keeps each from the pool until those are submitted.
#[derive(Default)]
pub struct Held {
    pub buffers: Vec<Lease<Buffer>>,
    pub textures: Vec<Lease<TextureView>>,
}

impl Held {
    pub fn release(&mut self) {
        self.buffers.retain(|lease| !lease.is_spent());
        self.textures.retain(|lease| !lease.is_spent());
    }

    pub fn spoil(&self) {
        self.buffers.iter().for_each(|lease| lease.set_ready(false));
        self.textures.iter().for_each(|lease| lease.set_ready(false));
    }
}

/// The start of a buffer, for kernels.
#[derive(Clone, Debug)]
pub struct Array {
    pub buffer: Lease<Buffer>,
    pub bytes: usize,
}

impl Array {
    pub fn binding(&self) -> BindingResource<'_> {
        let size = wgpu::BufferSize::new(self.bytes as u64);
        BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffer, offset: 0, size })
    }
}

impl Device {
    /// Makes a resource. If memory is short, the pools give theirs up first.
    pub(super) fn allocate<R>(&self, make: impl Fn(&wgpu::Device) -> R) -> Result<R> {
        self.meter.with(|traffic| traffic.allocations += 1);
        match self.guarded(|| make(&self.device)) {
            Err(Error::OutOfMemory) => {
                self.pools.clear();
                self.guarded(|| make(&self.device))
            }
            made => made,
        }
    }

    /// A buffer of zeros that belongs to no pool. One that the host writes is mapped.
    pub(super) fn new_buffer(&self, bytes: usize, usage: BufferUsages) -> Result<Buffer> {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor {
            label: Some("pellicle"),
            size: bytes as u64,
            usage,
            mapped_at_creation,
        };
        self.allocate(|device| device.create_buffer(&descriptor))
    }

    fn constant(&self, bytes: &[u8]) -> Result<Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = self.new_buffer(bytes.len(), usage)?;
        // The queue's own write comes before the commands of any job, even if this one is cancelled.
        self.guarded(|| self.queue.write_buffer(&buffer, 0, bytes))?;
        self.meter.with(|traffic| traffic.bytes_uploaded += bytes.len() as u64);
        Ok(buffer)
    }

    /// A network's rows, which only its first job sends.
    pub(super) fn weights(&self, network: &Network) -> Result<Buffer> {
        let kept = || self.pools.weights.lock().unwrap_or_else(PoisonError::into_inner);
        let index = network.dimensions as usize - 2;
        let known = kept()[index].clone();
        let buffer =
            known.map_or_else(|| self.constant(bytemuck::cast_slice(&network.rows)), Ok)?;
        Ok(kept()[index].insert(buffer).clone())
    }

    /// A buffer that holds a constant table, which is sent only if no earlier job has sent the same.
    pub(super) fn table<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let tables = || self.pools.tables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(buffer) = tables().get(bytes) {
            return Ok(buffer.clone());
        }
        let buffer = self.constant(bytes)?;
        let mut tables = tables();
        if tables.keys().map(Vec::len).sum::<usize>() > MOST_TABLE_BYTES {
            tables.clear();
        }
        tables.insert(bytes.into(), buffer.clone());
        Ok(buffer)
    }
}

impl Recorder {
    /// A buffer of at least so many bytes, of one of the [kinds](Kind) of buffer.
    pub(super) fn buffer(&self, kind: fn(usize) -> Kind, bytes: usize) -> Result<Lease<Buffer>> {
        let size = rounded_up(bytes.max(SMALLEST))
            .min(self.limits().max_buffer_size as usize / 4 * 4)
            .max(bytes);
        let usage = match kind(size) {
            Kind::Upload(_) => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            Kind::Readback(_) => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            _ => {
                BufferUsages::STORAGE
                    | BufferUsages::INDIRECT
                    | BufferUsages::UNIFORM
                    | BufferUsages::COPY_SRC
                    | BufferUsages::COPY_DST
            }
        };
        let pool = &self.device.pools.buffers;
        let buffer =
            pool.take(kind(size)).map_or_else(|| self.device.new_buffer(size, usage), Ok)?;
        let lease = pool.lease(kind(size), buffer);
        self.state().held.buffers.push(lease.clone());
        Ok(lease)
    }

    /// Room for so many values, and at least one. It holds whatever its last user left.
    pub fn array<T>(&self, count: usize) -> Result<Array> {
        let bytes = size_of::<T>() * count.max(1);
        Error::check_gpu_limit("bytes in one array", bytes as u64, self.largest_array() as u64)?;
        Ok(Array { buffer: self.buffer(Kind::Array, bytes)?, bytes })
    }

    pub fn array_of<T: Pod>(&self, values: &[T]) -> Result<Array> {
        let array = self.array::<T>(values.len())?;
        self.write(&array.buffer, 0, values).map(|()| array)
    }

    pub fn zeros<T>(&self, count: usize) -> Result<Array> {
        let array = self.array::<T>(count)?;
        let (buffer, bytes) = (Buffer::clone(&array.buffer), array.bytes as u64);
        self.record(move |encoder| encoder.clear_buffer(&buffer, 0, Some(bytes)));
        Ok(array)
    }
}
