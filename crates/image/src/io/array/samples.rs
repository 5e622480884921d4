//! Decoded numbers of any type that a file can hold, and their way into an image.

use super::layout::View;
use crate::io::codec::colour::LUMA;
use crate::io::error::{ErrorKind, Outcome, quote};
use crate::memory::zeroed;
use crate::{Grid, Image, Voxel};
use half::f16;
use ndarray::Array3;
use rayon::prelude::*;
use std::convert::identity;
use std::ops::Range;
use std::str::FromStr;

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

            /// Bytes per voxel of an image of such samples.
            pub fn voxel_size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$voxel>()),*
                }
            }
        }

        /// Samples in the machine's byte order.
        pub enum Samples {
            $($variant(Vec<$type>)),*
        }

        impl Samples {
            /// Room for a decoder to fill.
            pub fn zeroed(sample_type: SampleType, count: usize) -> Outcome<Self> {
                Ok(match sample_type {
                    $(SampleType::$variant => Self::$variant(zeroed(count)?)),*
                })
            }

            /// The same for one that fills little of it.
            #[cfg(feature = "zarr")]
            pub fn sparse(sample_type: SampleType, count: usize) -> Outcome<Self> {
                Ok(match sample_type {
                    $(SampleType::$variant => Self::$variant(crate::memory::sparse(count)?)),*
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
pub(crate) use with_samples;

/// The order of the bytes within a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// This machine's order, in which labels are written.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Whether samples of a type are the same in this order as in memory.
    pub fn is_native_for(self, sample_type: SampleType) -> bool {
        self == Self::NATIVE || sample_type.size() == 1
    }

    /// The unsigned number in up to eight bytes.
    pub fn unsigned(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }

    /// Brings samples of so many bytes from this order into the machine's.
    pub fn make_native(self, bytes: &mut [u8], sample_size: usize) {
        fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|sample| sample.reverse());
        }
        match sample_size {
            _ if self == Self::NATIVE => {}
            2 => reverse_each::<2>(bytes),
            4 => reverse_each::<4>(bytes),
            8 => reverse_each::<8>(bytes),
            _ => {}
        }
    }
}

impl Samples {
    /// The samples' memory.
    pub fn bytes(&self) -> &[u8] {
        with_samples!(self, samples => bytemuck::cast_slice(samples))
    }

    /// The samples' memory, for a decoder to fill.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_samples!(self, samples => bytemuck::cast_slice_mut(samples))
    }

    /// Appends a number that is written as text.
    pub fn push_text(&mut self, word: &str) -> Outcome<()> {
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
            let size = self.sample_type().size();
            self.bytes_mut()
                .par_chunks_mut(1 << 17)
                .for_each(|part| endian.make_native(part, size));
        }
    }

    /// The view's voxels, with colour made grey and opacity dropped.
    pub fn into_image<'a>(self, view: &View, grid: Grid) -> Outcome<Image<'a>> {
        with_samples!(self, samples => {
            let voxels = Sample::into_voxels(intensities(samples, view)?);
            let array = Array3::from_shape_vec(grid.shape(), voxels).map_err(ErrorKind::damaged)?;
            Ok(Image::new(array, grid)?)
        })
    }
}

fn intensities<T: Sample>(mut samples: Vec<T>, view: &View) -> Outcome<Vec<T>> {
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
pub fn gather<T: Sample>(view: &View, value: impl Fn(usize) -> T + Sync) -> Outcome<Vec<T>> {
    let mut voxels = zeroed(view.voxel_count())?;
    voxels.par_chunks_mut(view.size[0]).zip(view.rows()).for_each(|(row, places)| {
        row.iter_mut().zip(places).for_each(|(voxel, at)| *voxel = value(at));
    });
    Ok(voxels)
}
