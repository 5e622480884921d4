//! The viewer without a window.

use crate::gpu::Gpu;
use crate::study::Study;
use crate::viewer::{FIRST_SIZE, Viewer};
use anyhow::{Context, Result};
use pellicle::wgpu::{self, BufferUsages};
use std::path::Path;

/// Runs frames until the fits have ended, and saves the last.
pub fn save(mut study: Study, path: &Path) -> Result<()> {
    if study.seeds.is_empty() {
        study.seeds.push(study.focus);
    }
    let (gpu, format) = (Gpu::open(&Gpu::instance(), None)?, wgpu::TextureFormat::Rgba8Unorm);
    let target = gpu.target(FIRST_SIZE, format, wgpu::TextureUsages::COPY_SRC);
    let mut viewer = Viewer::new(&gpu, format, study)?;
    while !viewer.scene.is_settled() {
        viewer.frame(&target)?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    let ([width, height], pixels) = (FIRST_SIZE, pixels(&gpu, &target)?);
    image::save_buffer_with_format(
        path,
        &pixels,
        width,
        height,
        image::ColorType::Rgba8,
        image::ImageFormat::Png,
    )
    .with_context(|| format!("{} cannot be written", path.display()))?;
    println!("{}", viewer.status());
    Ok(())
}

fn pixels(Gpu { device, queue, .. }: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let row = 4 * texture.width();
    let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (pitch * texture.height()).into(),
        usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    // A failure shows when the range is asked for.
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let padded = buffer.get_mapped_range(..)?;
    Ok(padded.chunks(pitch as usize).flat_map(|bytes| &bytes[..row as usize]).copied().collect())
}
