//! Voxels on the device in their own type: a crop that was uploaded, or a caller's volume.

use super::layout::{Encoding, THREADS};
use super::pipelines::Reader;
use super::recorder::Recorder;
use super::texture::slices_per_slab;
use crate::geometry::Bounds;
use crate::image::Voxels;
use crate::kernel::constants::PRESENT;
use crate::kernel::{Field, RowSpan, SpanStatistics, Window};
use crate::{Error, Result, with_voxels};
use futures::future::try_join_all;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use wgpu::{BindingResource, Buffer, Texture, TextureFormat, TextureUsages};

/// The widest alignment that a device may ask of a binding's offset.
const ALIGNMENT: usize = 256;

#[derive(Clone, Debug)]
pub enum Storage {
    Texture(Texture),
    Buffer(Buffer),
}

/// Voxels, and how shaders read them.
#[derive(Clone, Debug)]
pub struct Stored {
    pub storage: Storage,
    pub reader: Reader,
    pub encoding: Encoding,
}

/// Stored voxels that hold a field's crop.
pub struct StoredCrop {
    pub stored: Stored,
    /// Where the crop begins among them.
    pub corner: [usize; 3],
    pub window: Window,
}

impl Encoding {
    pub const FLOAT: Self = Self { is_float: 1, bytes: 4, ..Self::ZERO };

    /// Integers of this many bytes, whose bits are read as unsigned.
    pub const fn integer(bytes: u32, is_signed: bool) -> Self {
        Self { bytes, sign_bit: (is_signed as u32) << (8 * bytes - 1), ..Self::ZERO }
    }

    /// That of a voxel type which a shader can hold exactly.
    pub fn of(voxels: &Voxels<'_>) -> Option<Self> {
        match voxels {
            Voxels::U8(_) => Some(Self::integer(1, false)),
            Voxels::I8(_) => Some(Self::integer(1, true)),
            Voxels::U16(_) => Some(Self::integer(2, false)),
            Voxels::I16(_) => Some(Self::integer(2, true)),
            Voxels::F32(_) => Some(Self::FLOAT),
            _ => None,
        }
    }

    fn slice_bytes(&self) -> usize {
        self.width as usize * self.height as usize * self.bytes as usize
    }
}

impl Stored {
    /// The most slices that one binding can hold.
    pub fn slices_per_binding(&self, recorder: &Recorder) -> Result<usize> {
        let Storage::Buffer(_) = self.storage else { return Ok(usize::MAX) };
        let (slice, room) =
            (self.encoding.slice_bytes(), recorder.largest_array().saturating_sub(2 * ALIGNMENT));
        Error::check_gpu_limit("bytes in one slice", slice as u64, room as u64)?;
        Ok(room / slice)
    }

    /// Lends some slices, bound as `stored/mod.wgsl` expects, to a function that launches a kernel.
    pub fn bind(
        &self,
        recorder: &Recorder,
        slices: Range<usize>,
        launch: impl FnOnce([(u32, BindingResource<'_>); 2]),
    ) {
        let view;
        let mut encoding = self.encoding;
        let voxels = match &self.storage {
            Storage::Texture(texture) => {
                let usage = Some(TextureUsages::TEXTURE_BINDING);
                view = texture
                    .create_view(&wgpu::TextureViewDescriptor { usage, ..Default::default() });
                BindingResource::TextureView(&view)
            }
            Storage::Buffer(buffer) => {
                let [start, end] = [slices.start, slices.end].map(|z| z * encoding.slice_bytes());
                let offset = start / ALIGNMENT * ALIGNMENT;
                (encoding.first_slice, encoding.first_byte) =
                    (slices.start as u32, (start - offset) as u32);
                let size = wgpu::BufferSize::new((end.next_multiple_of(4) - offset) as u64);
                BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: offset as u64, size })
            }
        };
        launch([(3, voxels), (5, recorder.buffer_of("encoding", &[encoding]).as_entire_binding())]);
    }

    /// One summary per run, in order. Runs of nearby slices should follow each other.
    pub async fn summarise(
        &self,
        recorder: &Recorder,
        runs: &[RowSpan],
    ) -> Result<Vec<SpanStatistics>> {
        let slices = self.slices_per_binding(recorder)?;
        let longest = runs.iter().map(|run| run.length).max().unwrap_or(0);
        let most = recorder
            .pieces_per_step(longest.into())
            .min(recorder.largest_array() / size_of::<RowSpan>())
            .min(1 << 22);
        let slabs =
            runs.chunk_by(|a, b| a.first.z as usize / slices == b.first.z as usize / slices);
        let pieces: Vec<&[RowSpan]> = slabs.flat_map(|slab| slab.chunks(most)).collect();
        let mut readings = Vec::new();
        for runs in pieces {
            recorder.pace(runs.len() as u64 * u64::from(longest)).await?;
            readings.push(recorder.create(|| {
                recorder.read::<SpanStatistics>(&self.launch_summarise(recorder, runs))
            })?);
        }
        Ok(try_join_all(readings).await?.concat())
    }

    fn launch_summarise(&self, recorder: &Recorder, runs: &[RowSpan]) -> Buffer {
        let list = recorder.buffer_of("runs", runs);
        let summaries = recorder.buffer("summaries", runs.len() * size_of::<SpanStatistics>());
        let slices = || runs.iter().map(|run| run.first.z as usize);
        self.bind(
            recorder,
            slices().min().unwrap_or(0)..slices().max().unwrap_or(0) + 1,
            |[voxels, encoding]| {
                let resources = [
                    (0, list.as_entire_binding()),
                    (1, summaries.as_entire_binding()),
                    voxels,
                    encoding,
                ];
                recorder.launch(
                    self.reader.summarise,
                    resources,
                    [(runs.len() as u32).div_ceil(THREADS), 1, 1],
                );
            },
        );
        summaries
    }
}

/// Sends the crop's voxels as they are stored. The host first normalises the types that a shader
/// cannot hold exactly.
pub async fn upload(
    recorder: &Recorder,
    field: &Field<'_>,
    voxels: &Voxels<'_>,
) -> Result<StoredCrop> {
    let native = Encoding::of(voxels).filter(|_| field.window.suits_f32());
    let encoding = native.unwrap_or(Encoding::FLOAT);
    let (bytes, format) = match encoding.bytes {
        1 => (1, TextureFormat::R8Uint),
        2 => (2, TextureFormat::R16Uint),
        _ => (4, TextureFormat::R32Uint),
    };
    let texture = recorder.texture(field.size, format, TextureUsages::COPY_DST)?;
    let [width, height, depth] = field.size;
    let slab = slices_per_slab(width * bytes, height);
    for z in (0..depth).step_by(slab) {
        if z > 0 {
            recorder.drain().await?;
        }
        let slices = z..depth.min(z + slab);
        let place = Bounds::sized([0, 0, z], [width, height, slices.len()]);
        if native.is_some() {
            recorder.write_box(&texture, place, &cropped(field, voxels, bytes, slices))?;
        } else {
            recorder.write_box(
                &texture,
                place,
                bytemuck::cast_slice(&normalised(field, slices)),
            )?;
        }
    }
    Ok(StoredCrop {
        stored: Stored { storage: Storage::Texture(texture), reader: Reader::UNSIGNED, encoding },
        corner: [0; 3],
        window: if native.is_some() { field.window } else { Window::IDENTITY },
    })
}

/// Some slices of the crop without gaps, given the bytes of a voxel.
fn cropped<'a>(
    field: &Field<'_>,
    voxels: &'a Voxels<'_>,
    bytes: usize,
    slices: Range<usize>,
) -> Cow<'a, [u8]> {
    let all: &[u8] =
        with_voxels!(voxels, array => bytemuck::cast_slice(array.as_slice().unwrap_or_default()));
    let [width, height, _] = field.size;
    let from_row =
        |row: usize| &all[field.row_start(row % height, slices.start + row / height) * bytes..];
    let length = width * height * slices.len() * bytes;
    if field.size[..2] == field.grid.size()[..2] {
        return from_row(0)[..length].into();
    }
    let mut packed = vec![0; length];
    let rows = packed.par_chunks_mut(width * bytes).enumerate();
    rows.for_each(|(row, out)| out.copy_from_slice(&from_row(row)[..out.len()]));
    packed.into()
}

/// The same in the standard range, with NaN where data is missing.
fn normalised(field: &Field<'_>, slices: Range<usize>) -> Vec<f32> {
    let [width, height, _] = field.size;
    let mut values = vec![0.0; width * height * slices.len()];
    values.par_chunks_mut(width).enumerate().for_each(|(row, out)| {
        field.normalise_row(row % height, slices.start + row / height, out);
        out.iter_mut().filter(|value| **value <= PRESENT).for_each(|missing| *missing = f32::NAN);
    });
    values
}
