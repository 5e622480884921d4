//! Declares a struct or a constant once, for both Rust and WGSL.

use crate::geometry::{Index3, Vec3};

/// One field of a [`Shared`] struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The field's name.
    pub name: &'static str,
    /// Its type in WGSL.
    pub wgsl_type: String,
    /// Its offset in Rust, in bytes.
    pub offset: usize,
}

/// A type that shaders read and write in place.
pub trait Shared: bytemuck::Pod {
    /// The type as WGSL spells it.
    fn wgsl_type() -> String;

    /// A struct's fields, in order.
    fn members() -> Vec<Member> {
        Vec::new()
    }
}

macro_rules! built_in {
    ($($type:ty => $name:literal),*) => {
        $(impl Shared for $type {
            fn wgsl_type() -> String {
                $name.into()
            }
        })*
    };
}

built_in!(f32 => "f32", u32 => "u32", Vec3 => "vec3f", Index3 => "vec3i");

impl<T: Shared, const N: usize> Shared for [T; N] {
    fn wgsl_type() -> String {
        format!("array<{}, {N}>", T::wgsl_type())
    }
}

/// WGSL aligns a vector to 16 bytes, so each is followed by a scalar. A test compares the layouts.
macro_rules! shared_structs {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $name {
            /// Every field zero.
            #[allow(dead_code, reason = "a struct with no padding may never need it")]
            pub const ZERO: Self = bytemuck::zeroed();
        }

        impl $crate::kernel::Shared for $name {
            fn wgsl_type() -> String {
                stringify!($name).into()
            }

            fn members() -> Vec<$crate::kernel::Member> {
                vec![$($crate::kernel::Member {
                    name: stringify!($field),
                    wgsl_type: <$type as $crate::kernel::Shared>::wgsl_type(),
                    offset: std::mem::offset_of!($name, $field),
                }),*]
            }
        }
    )*};
}

macro_rules! shared_constants {
    ($($(#[$meta:meta])* pub const $name:ident: $type:ident = $value:expr;)*) => {
        $($(#[$meta])* pub const $name: $type = $value;)*

        /// The constants of this module as WGSL declarations.
        pub fn wgsl() -> String {
            let declarations = [$((stringify!($name), stringify!($type), format!("{:?}", $name))),*];
            let declare = |(name, rust_type, value): (&str, &str, String)| {
                format!("const {name}: {} = {value};\n", rust_type.replace("usize", "u32"))
            };
            declarations.map(declare).concat()
        }
    };
}

pub(crate) use {shared_constants, shared_structs};
