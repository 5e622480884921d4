//! The viewer's own device and textures.

use anyhow::{Context, Result, ensure};
use pellicle::image::Voxel;
use pellicle::{Image, wgpu, with_voxels};
use wgpu::{Texture, TextureDimension, TextureFormat, TextureUsages};

#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    pub fn open(
        instance: &wgpu::Instance,
        compatible_surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<Self> {
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .context(pellicle::Error::NoGpu)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: pellicle::wanted_limits(&adapter),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { adapter, device, queue })
    }

    fn texture(
        &self,
        size: [u32; 3],
        dimension: TextureDimension,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> Texture {
        let [width, height, depth_or_array_layers] = size;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage,
            view_formats: &[],
            #[cfg(not(feature = "wgpu-30"))]
            texture_binding_view_dimension: None,
        })
    }

    /// A texture to draw into.
    pub fn target(
        &self,
        [width, height]: [u32; 2],
        format: TextureFormat,
        usage: TextureUsages,
    ) -> Texture {
        self.texture(
            [width, height, 1],
            TextureDimension::D2,
            format,
            usage | TextureUsages::RENDER_ATTACHMENT,
        )
    }

    /// An image's stored values, as floats.
    pub fn upload(&self, image: &Image<'_>) -> Result<Texture> {
        let size = image.grid().size().map(|side| side as u32);
        let limit = self.device.limits().max_texture_dimension_3d;
        ensure!(
            size.iter().all(|&side| side <= limit),
            "this GPU shows at most {limit} voxels along a side; crop the image, or use `pellicle segment`"
        );
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = self.texture(size, TextureDimension::D3, TextureFormat::R32Float, usage);
        ensure!(pollster::block_on(scope.pop()).is_none(), pellicle::Error::OutOfMemory);
        for z in 0..size[2] {
            let values: Vec<f32> = with_voxels!(image.voxels(), array => {
                array.index_axis(ndarray::Axis(0), z as usize).iter().map(|value| value.to_f32()).collect()
            });
            self.queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y: 0, z },
                    ..texture.as_image_copy()
                },
                bytemuck::cast_slice(&values),
                wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(4 * size[0]),
                    ..Default::default()
                },
                wgpu::Extent3d { depth_or_array_layers: 1, ..texture.size() },
            );
            // Lets the queue free each slice's staging memory.
            self.queue.submit([]);
        }
        Ok(texture)
    }
}
