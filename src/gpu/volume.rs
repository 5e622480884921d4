//! An image that already lies on the caller's device.

use super::layout::Encoding;
use super::shaders::Reader;
use super::stored::{Storage, Stored};
use crate::image::{Grid, Rescale, Voxel};
use crate::{Error, Result};
use ndarray::Array3;

/// An image in a texture or a buffer of the caller's, which the engine reads where it lies.
///
/// It must belong to the engine's device, and must not change while a task or a scene uses it.
#[derive(Clone, Debug)]
pub struct Volume {
    pub(super) stored: Stored,
    grid: Grid,
    rescale: Rescale,
}

impl Volume {
    /// A 3D texture of the grid's size, with the usage `TEXTURE_BINDING`, in any 8- or 16-bit
    /// format of one channel or in `R32Float`. Its values are those that a shader loads.
    pub fn from_texture(texture: &wgpu::Texture, grid: Grid) -> Result<Self> {
        use wgpu::TextureFormat::*;
        if texture.dimension() != wgpu::TextureDimension::D3 {
            return Err(Error::BadVolume("its texture must be 3D, even for a picture"));
        }
        if !texture.usage().contains(wgpu::TextureUsages::TEXTURE_BINDING) {
            return Err(Error::BadVolume("its texture needs the usage TEXTURE_BINDING"));
        }
        let size = [texture.width(), texture.height(), texture.depth_or_array_layers()];
        if size.map(|side| side as usize) != grid.size() {
            return Err(Error::BadVolume(
                "its texture's width, height and depth must be the grid's size",
            ));
        }
        let (reader, encoding) = match texture.format() {
            R8Uint | R16Uint => (Reader::Unsigned, Encoding::PLAIN),
            R8Sint | R16Sint => (Reader::Signed, Encoding::PLAIN),
            R8Unorm | R8Snorm | R16Unorm | R16Snorm | R16Float | R32Float => {
                (Reader::Float, Encoding::FLOAT)
            }
            _ => {
                return Err(Error::BadVolume(
                    "its texture must have one channel of 8 or 16 bits, or be R32Float",
                ));
            }
        };
        let stored = Stored { storage: Storage::Texture(texture.clone()), reader, encoding };
        Ok(Self { stored, grid, rescale: Rescale::NONE })
    }

    /// A buffer with the usage `STORAGE` that holds `u8`, `i8`, `u16`, `i16` or `f32` voxels, x
    /// fastest and without gaps. It may be larger than one binding.
    pub fn from_buffer<T: Voxel>(buffer: &wgpu::Buffer, grid: Grid) -> Result<Self> {
        let encoding = Encoding::of(&T::wrap(Array3::from_elem((0, 0, 0), T::zeroed()).into()))
            .ok_or(Error::BadVolume("its buffer must hold u8, i8, u16, i16 or f32"))?;
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(Error::BadVolume("its buffer needs the usage STORAGE"));
        }
        if buffer.size() < (grid.voxel_count() * size_of::<T>()).next_multiple_of(4) as u64 {
            return Err(Error::BadVolume(
                "its buffer must hold all the grid's voxels, rounded up to 4 bytes",
            ));
        }
        let [width, height, _] = grid.size().map(|side| side as u32);
        let encoding = Encoding { width, height, ..encoding };
        let stored =
            Stored { storage: Storage::Buffer(buffer.clone()), reader: Reader::Buffer, encoding };
        Ok(Self { stored, grid, rescale: Rescale::NONE })
    }

    /// The same voxels, standing for other real values, as in [`Image::rescaled`](crate::Image::rescaled).
    pub fn rescaled(self, rescale: Rescale) -> Self {
        Self { rescale: rescale.or_none(), ..self }
    }

    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// What the stored values stand for.
    pub fn rescale(&self) -> Rescale {
        self.rescale
    }
}
