//! Arrays of any supported voxel type.

use ndarray::{CowArray, Ix3};

/// A number type that an image can hold.
pub trait Voxel: bytemuck::Pod + PartialOrd + Send + Sync {
    /// The value, exactly.
    fn to_f64(self) -> f64;

    /// The nearest single-precision value.
    fn to_f32(self) -> f32;

    /// Forgets an array's static type.
    fn wrap(array: CowArray<'_, Self, Ix3>) -> Voxels<'_>;
}

macro_rules! voxel_types {
    ($($variant:ident($type:ty) = $name:literal),*) => {
        /// An array indexed `[z, y, x]`, of whichever type the image came in.
        #[derive(Clone, Debug)]
        pub enum Voxels<'a> {
            $(#[doc = concat!("Voxels of type `", $name, "`.")] $variant(CowArray<'a, $type, Ix3>)),*
        }

        impl Voxels<'_> {
            /// The same array, borrowed.
            pub fn view(&self) -> Voxels<'_> {
                match self {
                    $(Self::$variant(array) => Voxels::$variant(array.view().into())),*
                }
            }

            /// The voxel type's name as NumPy spells it.
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name),*
                }
            }
        }

        $(impl Voxel for $type {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            fn wrap(array: CowArray<'_, Self, Ix3>) -> Voxels<'_> {
                Voxels::$variant(array)
            }
        })*
    };
}

voxel_types! {
    U8(u8) = "uint8", I8(i8) = "int8", U16(u16) = "uint16", I16(i16) = "int16",
    U32(u32) = "uint32", I32(i32) = "int32", F32(f32) = "float32", F64(f64) = "float64"
}

/// Evaluates an expression on the typed array inside [`Voxels`](crate::Voxels).
#[macro_export]
macro_rules! with_voxels {
    ($voxels:expr, $array:ident => $body:expr) => {
        match $voxels {
            $crate::Voxels::U8($array) => $body,
            $crate::Voxels::I8($array) => $body,
            $crate::Voxels::U16($array) => $body,
            $crate::Voxels::I16($array) => $body,
            $crate::Voxels::U32($array) => $body,
            $crate::Voxels::I32($array) => $body,
            $crate::Voxels::F32($array) => $body,
            $crate::Voxels::F64($array) => $body,
        }
    };
}
