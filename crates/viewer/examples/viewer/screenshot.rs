//! The viewer without a window.

use crate::study::{FIRST_SIZE, Request, status};
use anyhow::{Context, Result};
use pellicle::wgpu::{self, BufferUsages};
use pellicle_viewer::{Event, Gpu, Renderer};
use std::path::Path;

/// Saves the frame in which the fits have ended.
pub fn save(mut request: Request, path: &Path) -> Result<()> {
    if request.seeds.is_empty() {
        request.seeds.push(request.inside);
    }
    let gpu = pollster::block_on(Gpu::open(&Gpu::instance(), None))?;
    let mut viewer = request.viewer(&gpu)?;
    viewer.handle(Event::Resize(FIRST_SIZE.map(|side| side as f32)))?;
    while viewer.editor.is_busy() {
        viewer.step()?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    let target =
        gpu.target(FIRST_SIZE, wgpu::TextureFormat::Rgba8Unorm, 1, wgpu::TextureUsages::COPY_SRC);
    Renderer::new(&gpu, target.format()).draw(&viewer, &target);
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
    println!("{}", status(&viewer.editor));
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
