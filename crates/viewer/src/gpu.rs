//! The viewer's own device, and the surface that it shows its frames on.

use crate::{Error, Result};
use pellicle::wgpu::{self, CurrentSurfaceTexture, Texture, TextureFormat, TextureUsages};
use pellicle::{Engine, gpu::Device};
use std::sync::Arc;

/// A quarter of the usual, since a frame waits behind each step of a fit.
const STEP_WORK: u64 = 1 << 27;

/// An open device. Clones share it.
#[derive(Clone)]
pub struct Gpu {
    adapter: wgpu::Adapter,
    /// It fits and draws.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// It keeps the compiled kernels from one image to the next.
    pub(crate) engine: Arc<Engine>,
}

impl Gpu {
    /// All the graphics APIs there are.
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    /// Opens the fastest adapter that can draw to a surface.
    pub async fn open(
        instance: &wgpu::Instance,
        compatible_surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<Self> {
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface,
            ..Default::default()
        };
        let adapter =
            instance.request_adapter(&options).await.map_err(|_| pellicle::Error::NoGpu)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: pellicle::wanted_limits(&adapter),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let engine = Engine::from(Device::borrow(&device, &queue).with_step_work(STEP_WORK)).into();
        Ok(Self { adapter, device, queue, engine })
    }

    /// A texture to draw into.
    pub fn target(
        &self,
        [width, height]: [u32; 2],
        format: TextureFormat,
        sample_count: u32,
        usage: TextureUsages,
    ) -> Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }
}

/// A window's or a canvas's surface.
pub struct Screen {
    /// The device that draws to it.
    pub gpu: Gpu,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
}

impl Screen {
    /// Opens a device for a surface.
    pub async fn open(instance: &wgpu::Instance, surface: wgpu::Surface<'static>) -> Result<Self> {
        let gpu = Gpu::open(instance, Some(&surface)).await?;
        let mut configuration =
            surface.get_default_config(&gpu.adapter, 1, 1).ok_or(Error::Surface)?;
        // The shader's colours are meant for the screen as they are.
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let plain = formats.into_iter().find(|format| *format == format.remove_srgb_suffix());
        configuration.format = plain.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&gpu.device, &configuration);
        Ok(Self { gpu, surface, configuration })
    }

    /// That of its frames.
    pub fn format(&self) -> TextureFormat {
        self.configuration.format
    }

    /// Gives its frames so many physical pixels.
    pub fn resize(&mut self, size: [u32; 2]) {
        let limit = self.gpu.device.limits().max_texture_dimension_2d;
        [self.configuration.width, self.configuration.height] =
            size.map(|side| side.clamp(1, limit));
        self.surface.configure(&self.gpu.device, &self.configuration);
    }

    /// Shows a frame. Returns `false` if the surface had to be made anew, and so wants another.
    pub fn show(&self, draw: impl FnOnce(&Texture)) -> bool {
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                draw(&frame.texture);
                self.gpu.queue.present(frame);
            }
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Lost => {
                self.surface.configure(&self.gpu.device, &self.configuration);
                return false;
            }
            _ => {}
        }
        true
    }
}
