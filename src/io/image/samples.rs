//! Decoded numbers of any type that a file can hold, and their way into an image.

use super::Result;
use super::layout::View;
use super::memory::{reserve, zeroed};
use super::text::quote;
use crate::image::Voxel;
use crate::io::ErrorKind;
use crate::{Grid, Image};
use half::f16;
use ndarray::Array3;
use rayon::prelude::*;
use std::convert::identity;
use std::ops::Range;
use std::str::FromStr;

/// The weights of red, green and blue in grey, from ITU-R BT.601.
const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// A number type that a file can hold.
pub trait Sample: bytemuck::Pod + FromStr + Send + Sync {
    /// The type that an image holds it in.
    type Voxel: Voxel;

    /// Converts a whole array, without a copy where the two types are one.
    fn into_voxels(samples: Vec<Self>) -> Vec<Self::Voxel>;

    /// The value; exact for all but integers beyond 2^53.
    fn value(self) -> f64;

    /// The sample nearest to a value.
    fn nearest(value: f64) -> Self;

    /// The sample with its bytes in the other order.
    #[inline(always)]
    fn swapped(mut self) -> Self {
        bytemuck::bytes_of_mut(&mut self).reverse();
        self
    }
}

macro_rules! sample_types {
    ($($variant:ident($type:ty) = $name:literal, $voxel:ty, $widen:expr, $nearest:expr;)*) => {
        /// The type of a file's samples.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum SampleType {
            $($variant),*
        }

        impl SampleType {
            /// The name as NumPy spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            /// Bytes per sample.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>()),*
                }
            }
        }

        /// Samples in the machine's byte order.
        pub enum Samples {
            $($variant(Vec<$type>)),*
        }

        impl Samples {
            /// Room for a decoder to fill.
            pub fn zeroed(sample_type: SampleType, count: usize) -> Result<Self> {
                Ok(match sample_type {
                    $(SampleType::$variant => Self::$variant(zeroed(count)?)),*
                })
            }

            /// The type of these samples.
            pub fn sample_type(&self) -> SampleType {
                match self {
                    $(Self::$variant(_) => SampleType::$variant),*
                }
            }
        }

        $(impl Sample for $type {
            type Voxel = $voxel;

            #[allow(clippy::map_identity, reason = "collecting in place keeps the allocation")]
            fn into_voxels(samples: Vec<Self>) -> Vec<$voxel> {
                samples.into_iter().map($widen).collect()
            }

            #[inline(always)]
            fn value(self) -> f64 {
                $widen(self).to_f64()
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        })*
    };
}

sample_types! {
    U8(u8) = "uint8", u8, identity, |value| (value + 0.5) as u8;
    I8(i8) = "int8", i8, identity, |value| f64::round(value) as i8;
    U16(u16) = "uint16", u16, identity, |value| (value + 0.5) as u16;
    I16(i16) = "int16", i16, identity, |value| f64::round(value) as i16;
    U32(u32) = "uint32", u32, identity, |value| (value + 0.5) as u32;
    I32(i32) = "int32", i32, identity, |value| f64::round(value) as i32;
    U64(u64) = "uint64", f64, |sample| sample as f64, |value| (value + 0.5) as u64;
    I64(i64) = "int64", f64, |sample| sample as f64, |value| f64::round(value) as i64;
    F16(f16) = "float16", f32, f16::to_f32, f16::from_f64;
    F32(f32) = "float32", f32, identity, |value| value as f32;
    F64(f64) = "float64", f64, identity, identity;
}

/// Evaluates an expression on the typed vector inside [`Samples`].
macro_rules! with_samples {
    ($samples:expr, $vector:ident => $body:expr) => {
        match $samples {
            Samples::U8($vector) => $body,
            Samples::I8($vector) => $body,
            Samples::U16($vector) => $body,
            Samples::I16($vector) => $body,
            Samples::U32($vector) => $body,
            Samples::I32($vector) => $body,
            Samples::U64($vector) => $body,
            Samples::I64($vector) => $body,
            Samples::F16($vector) => $body,
            Samples::F32($vector) => $body,
            Samples::F64($vector) => $body,
        }
    };
}
pub(super) use with_samples;

/// The order of the bytes within a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// This machine's order, in which labels are written.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

impl Samples {
    /// The number of samples.
    pub fn count(&self) -> usize {
        with_samples!(self, samples => samples.len())
    }

    /// The samples' memory.
    pub fn bytes(&self) -> &[u8] {
        with_samples!(self, samples => bytemuck::cast_slice(samples))
    }

    /// The samples' memory, for a decoder to fill.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_samples!(self, samples => bytemuck::cast_slice_mut(samples))
    }

    /// Makes room for more samples to be appended.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        with_samples!(self, samples => reserve(samples, count))
    }

    /// Appends zeros for a decoder to fill, and returns their memory.
    pub fn grow(&mut self, count: usize) -> Result<&mut [u8]> {
        with_samples!(self, samples => {
            let filled = samples.len();
            reserve(samples, count)?;
            samples.resize(filled + count, bytemuck::Zeroable::zeroed());
            Ok(bytemuck::cast_slice_mut(&mut samples[filled..]))
        })
    }

    /// Appends a number that is written as text.
    pub fn push_text(&mut self, word: &str) -> Result<()> {
        let name = self.sample_type().name();
        let refuse = || ErrorKind::damaged(format_args!("{} is no {name} value", quote(word)));
        with_samples!(self, samples => samples.push(word.parse().map_err(|_| refuse())?));
        Ok(())
    }

    /// Drops all but a range.
    pub fn keep(&mut self, range: Range<usize>) {
        with_samples!(self, samples => {
            samples.truncate(range.end);
            samples.drain(..range.start);
        });
    }

    /// Brings samples that were filled in the given byte order into the machine's.
    pub fn make_native(&mut self, endian: Endian) {
        if endian != Endian::NATIVE {
            with_samples!(self, samples => swap_bytes(samples));
        }
    }

    /// The view's voxels, with colour made grey and opacity dropped.
    pub fn into_image<'a>(self, view: &View, grid: Grid) -> Result<Image<'a>> {
        with_samples!(self, samples => {
            let voxels = Sample::into_voxels(intensities(samples, view)?);
            let array = Array3::from_shape_vec(grid.shape(), voxels).map_err(ErrorKind::damaged)?;
            Ok(Image::new(array, grid)?)
        })
    }
}

fn swap_bytes<T: Sample>(samples: &mut [T]) {
    samples.par_chunks_mut(1 << 16).for_each(|chunk| {
        chunk.iter_mut().for_each(|sample| *sample = sample.swapped());
    });
}

fn intensities<T: Sample>(mut samples: Vec<T>, view: &View) -> Result<Vec<T>> {
    if view.is_contiguous() {
        samples.truncate(view.voxel_count());
        Ok(samples)
    } else if view.colours < 3 {
        gather(view, |at| samples[at])
    } else {
        gather(view, |at| {
            let term =
                |colour: usize| LUMA[colour] * samples[at + colour * view.colour_stride].value();
            T::nearest(term(0) + term(1) + term(2))
        })
    }
}

/// One value per voxel in standard layout, each made from the voxel's place in the view's span.
pub fn gather<T: Sample>(view: &View, value: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
    let mut voxels = zeroed(view.voxel_count())?;
    voxels.par_chunks_mut(view.size[0]).zip(view.rows()).for_each(|(row, places)| {
        row.iter_mut().zip(places).for_each(|(voxel, at)| *voxel = value(at));
    });
    Ok(voxels)
}

/// Spreads rows of `width` samples of 1, 2 or 4 bits, packed at the start of `bytes` with each row
/// on a new byte and the high bits first, to one sample a byte. Wider samples are left alone.
pub fn unpack_bits(bytes: &mut [u8], width: usize, bits: u8) {
    if bits >= 8 {
        return;
    }
    let bits = usize::from(bits);
    let packed_width = (width * bits).div_ceil(8);
    // Going backwards, no byte is overwritten before it has been read.
    for row in (0..bytes.len() / width).rev() {
        for x in (0..width).rev() {
            let packed = bytes[row * packed_width + x * bits / 8];
            bytes[row * width + x] = packed >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
        }
    }
}

/// Makes bytes of luma and two chromas, together or in planes, into red, green and blue that all
/// equal the luma, which is the grey that the colours would give.
pub fn spread_luma(bytes: &mut [u8], is_planar: bool) {
    let pixels = bytes.len() / 3;
    let (step, stride) = if is_planar { (1, pixels) } else { (3, 1) };
    for at in (0..pixels).map(|pixel| pixel * step) {
        (bytes[at + stride], bytes[at + 2 * stride]) = (bytes[at], bytes[at]);
    }
}
