//! Voxels on the device in their own type: a crop that was uploaded, or a caller's volume.

use super::layout::{Encoding, Fold, THREADS};
use super::memory::Array;
use super::recorder::Recorder;
use super::shaders::Reader;
use super::texture::{Folded, slices_per_slab};
use crate::geometry::Bounds;
use crate::image::Voxels;
use crate::kernel::constants::PRESENT;
use crate::kernel::{Field, RowSpan, SpanStatistics, Window};
use crate::{Error, Result, with_voxels};
use futures::future::try_join_all;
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
    /// What it keeps from the pool, unless the voxels are the caller's.
    pub _lease: Option<Folded>,
}

impl Encoding {
    /// Integers that a texture gives as they are.
    pub const PLAIN: Self = Self { fold: Fold::NONE, ..Self::ZERO };
    pub const FLOAT: Self = Self { is_float: 1, bytes: 4, ..Self::PLAIN };

    /// Integers of this many bytes, whose bits are read as unsigned.
    pub const fn integer(bytes: u32, is_signed: bool) -> Self {
        Self { bytes, sign_bit: (is_signed as u32) << (8 * bytes - 1), ..Self::PLAIN }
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
        launch: impl FnOnce(&[(u32, BindingResource<'_>)]) -> Result<()>,
    ) -> Result<()> {
        let view;
        let mut encoding = self.encoding;
        let voxels = match &self.storage {
            Storage::Texture(texture) => {
                let usage = Some(TextureUsages::TEXTURE_BINDING);
                view = recorder.device.guarded(|| {
                    texture
                        .create_view(&wgpu::TextureViewDescriptor { usage, ..Default::default() })
                })?;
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
        launch(&[(3, voxels), (5, recorder.array_of(&[encoding])?.binding())])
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
            readings.push(recorder.read(&self.launch_summarise(recorder, runs)?)?);
        }
        Ok(try_join_all(readings).await?.iter().flat_map(|read| read.values()).copied().collect())
    }

    fn launch_summarise(&self, recorder: &Recorder, runs: &[RowSpan]) -> Result<Array> {
        let (list, summaries) =
            (recorder.array_of(runs)?, recorder.array::<SpanStatistics>(runs.len())?);
        let slices = || runs.iter().map(|run| run.first.z as usize);
        self.bind(
            recorder,
            slices().min().unwrap_or(0)..slices().max().unwrap_or(0) + 1,
            |voxels| {
                let resources = [&[(0, list.binding()), (1, summaries.binding())], voxels].concat();
                recorder.launch(
                    self.reader.summarise(),
                    resources,
                    [(runs.len() as u32).div_ceil(THREADS), 1, 1],
                )
            },
        )?;
        Ok(summaries)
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
    let folded = recorder.texture(field.size, format)?;
    let texture = folded.view.texture();
    let all: &[u8] =
        with_voxels!(voxels, array => bytemuck::cast_slice(array.as_slice().unwrap_or_default()));
    for (square, texel) in folded.fold.squares(field.size) {
        let [depth, height, width] = square.shape();
        let slab = slices_per_slab(width * bytes, height);
        for first in (0..depth).step_by(slab) {
            let texels =
                Bounds::sized([0, 0, texel[2] + first], [width, height, slab.min(depth - first)]);
            let part = Field {
                corner: [0, 1, 2].map(|axis| field.corner[axis] + square.low[axis]),
                ..field.clone()
            };
            recorder.write_box(texture, texels, |[y, z], spare, send| match native {
                Some(_) => send(&all[part.row_start(y, first + z) * bytes..]),
                None => {
                    spare.resize(width, 0.0);
                    part.normalise_row(y, first + z, spare);
                    spare
                        .iter_mut()
                        .filter(|value| **value <= PRESENT)
                        .for_each(|missing| *missing = f32::NAN);
                    send(bytemuck::cast_slice(spare))
                }
            })?;
            if first + slab < depth || folded.fold != Fold::NONE {
                recorder.send_slab().await?;
            }
        }
    }
    let encoding = Encoding { fold: folded.fold, ..encoding };
    Ok(StoredCrop {
        stored: Stored {
            storage: Storage::Texture(texture.clone()),
            reader: Reader::Unsigned,
            encoding,
        },
        corner: [0; 3],
        window: if native.is_some() { field.window } else { Window::IDENTITY },
        _lease: Some(folded),
    })
}
