//! Label images.

use crate::memory::{self, OutOfMemory};
use ndarray::Array3;

/// The number of the object that owns each voxel, or 0. Indexed `[z, y, x]`, in standard layout,
/// and in the narrowest type that holds the largest label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Labels up to 255.
    U8(Array3<u8>),
    /// Labels up to 65,535.
    U16(Array3<u16>),
    /// Any labels.
    U32(Array3<u32>),
}

/// Evaluates an expression on the typed array inside [`Labels`](crate::Labels).
#[macro_export]
macro_rules! with_labels {
    ($labels:expr, $array:ident => $body:expr) => {
        match $labels {
            $crate::Labels::U8($array) => $body,
            $crate::Labels::U16($array) => $body,
            $crate::Labels::U32($array) => $body,
        }
    };
}

impl Labels {
    /// All background, of shape `[z, y, x]`, with room for labels up to `largest`.
    pub fn empty(shape: [usize; 3], largest: u32) -> Self {
        match largest {
            0..=0xff => Self::U8(Array3::zeros(shape)),
            0x100..=0xffff => Self::U16(Array3::zeros(shape)),
            _ => Self::U32(Array3::zeros(shape)),
        }
    }

    /// The same, unless the system has no room for so many.
    pub fn try_empty(shape: [usize; 3], largest: u32) -> Result<Self, OutOfMemory> {
        memory::probe((shape.iter().product::<usize>() * Self::bytes_per_label(largest)) as u64)?;
        Ok(Self::empty(shape, largest))
    }

    /// The size of the type that holds labels up to `largest`.
    pub fn bytes_per_label(largest: u32) -> usize {
        match Self::empty([0; 3], largest) {
            Self::U8(_) => 1,
            Self::U16(_) => 2,
            Self::U32(_) => 4,
        }
    }

    /// The label at `[x, y, z]`; 0 outside the image.
    pub fn get(&self, [x, y, z]: [usize; 3]) -> u32 {
        with_labels!(self, array => array.get([z, y, x]).map_or(0, |&label| widen(label)))
    }

    /// A copy in one type, whatever the largest label.
    pub fn to_u32(&self) -> Array3<u32> {
        with_labels!(self, array => array.mapv(widen))
    }
}

fn widen(label: impl Into<u32>) -> u32 {
    label.into()
}
