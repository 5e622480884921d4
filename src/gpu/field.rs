//! The image on the device: upload, smoothing, the gradient volume and probes.

use super::layout::{Blur, Crop, Probe, THREADS, TILE_HEIGHT, TILE_WIDTH};
use super::link::Link;
use super::pipelines::Entry;
use super::shaders::{GRADIENT, SAMPLE, SMOOTH};
use crate::image::Voxels;
use crate::kernel::constants::PRESENT;
use crate::kernel::{Field, Frame, Index3, Lattice, Window};
use crate::{Error, Result, with_voxels};
use rayon::prelude::*;
use wgpu::{BindGroup, BindingResource, Texture, TextureFormat, TextureUsages, TextureView};

/// Bytes per upload. Running out of staging memory would lose the device.
const SLAB_BYTES: usize = 64 << 20;

/// A crop's voxels as they are stored, and how to read them.
pub struct Stored(TextureView, Blur);

/// Smooths the voxels, and binds the field as `common/field.wgsl` expects.
pub async fn prepare(
    link: &Link,
    field: &Field<'_>,
    Stored(stored, blur): &Stored,
) -> Result<BindGroup> {
    link.create(|| {
        let smoothed = smooth(link, field, stored, *blur);
        let slopes =
            if field.gradient { gradient(link, field, &smoothed) } else { smoothed.clone() };
        let [corner, size] =
            [field.corner, field.size].map(|values| Index3::from(values.map(|v| v as i32)));
        let crop = link.buffer_of("crop", &[Crop { corner, size, ..Crop::ZERO }]);
        let resources = [
            crop.as_entire_binding(),
            BindingResource::TextureView(&smoothed),
            BindingResource::TextureView(&slopes),
        ];
        link.bind(&link.pipelines().field, (0..).zip(resources))
    })
    .await
}

fn extent([width, height, depth]: [usize; 3]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: width as u32,
        height: height as u32,
        depth_or_array_layers: depth as u32,
    }
}

fn texture(link: &Link, size: [usize; 3], format: TextureFormat, usage: TextureUsages) -> Texture {
    link.device.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("field"),
        size: extent(size),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D3,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn output(link: &Link, field: &Field<'_>, format: TextureFormat) -> TextureView {
    texture(link, field.size, format, TextureUsages::STORAGE_BINDING)
        .create_view(&Default::default())
}

/// Sends the crop's voxels as they are stored. The host first normalises the types that a shader
/// cannot hold exactly.
pub async fn upload(link: &Link, field: &Field<'_>) -> Result<Stored> {
    let (side, limit) =
        (field.size.into_iter().max().unwrap_or(1), link.limits().max_texture_dimension_3d);
    if side > limit as usize {
        return Err(Error::GpuLimit {
            what: "voxels along one side",
            count: side as u64,
            limit: limit.into(),
        });
    }
    let voxels = field.image.voxels();
    let (format, bytes, sign_bit, native) = match voxels {
        Voxels::U8(_) => (TextureFormat::R8Uint, 1, 0, true),
        Voxels::I8(_) => (TextureFormat::R8Uint, 1, 0x80, true),
        Voxels::U16(_) => (TextureFormat::R16Uint, 2, 0, true),
        Voxels::I16(_) => (TextureFormat::R16Uint, 2, 0x8000, true),
        Voxels::F32(_) => {
            (TextureFormat::R32Uint, 4, 0, (1e-30..1e30).contains(&field.window.scale.abs()))
        }
        _ => (TextureFormat::R32Uint, 4, 0, false),
    };
    let stored = link.create(|| texture(link, field.size, format, TextureUsages::COPY_DST)).await?;
    let [width, height, depth] = field.size;
    let slices = (SLAB_BYTES / (width * height * bytes)).max(1);
    for z in (0..depth).step_by(slices) {
        if z > 0 {
            link.drain().await?;
        }
        let size = [width, height, slices.min(depth - z)];
        let write = |data: &[u8], [width, height, _]: [usize; 3]| {
            let target = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y: 0, z: z as u32 },
                ..stored.as_image_copy()
            };
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some((width * bytes) as u32),
                rows_per_image: Some(height as u32),
            };
            link.device.queue.write_texture(target, data, layout, extent(size));
        };
        if native {
            let all: &[u8] = with_voxels!(voxels, array => bytemuck::cast_slice(array.as_slice().unwrap_or_default()));
            write(&all[field.row_start(0, z) * bytes..], field.image.grid().size());
        } else {
            write(bytemuck::cast_slice(&normalised(field, z, size[2])), size);
        }
    }
    let Window { offset, scale } = if native { field.window } else { Window::IDENTITY };
    let blur = Blur {
        is_float: (bytes == 4).into(),
        sign_bit,
        offset: offset as f32,
        scale: scale as f32,
        ..Blur::ZERO
    };
    Ok(Stored(stored.create_view(&Default::default()), blur))
}

fn normalised(field: &Field<'_>, first_slice: usize, slices: usize) -> Vec<f32> {
    let [width, height, _] = field.size;
    let mut values = vec![0.0; width * height * slices];
    values.par_chunks_mut(width).enumerate().for_each(|(row, out)| {
        field.normalise_row(row % height, first_slice + row / height, out);
        out.iter_mut().filter(|value| **value <= PRESENT).for_each(|missing| *missing = f32::NAN);
    });
    values
}

/// Runs an entry point once per voxel of the crop.
fn per_voxel<'a>(
    link: &Link,
    field: &Field<'_>,
    entry: Entry,
    resources: impl IntoIterator<Item = (u32, BindingResource<'a>)>,
) {
    let pipeline = link.pipelines().get(entry, &[]);
    let group = link.bind(&pipeline.get_bind_group_layout(0), resources);
    let [width, height, depth] = field.size.map(|side| side as u32);
    link.dispatch(
        vec![group],
        vec![(pipeline, [width.div_ceil(TILE_WIDTH), height.div_ceil(TILE_HEIGHT), depth])],
    );
}

fn smooth(link: &Link, field: &Field<'_>, stored: &TextureView, blur: Blur) -> TextureView {
    let (mut done, mut spare) = (stored.clone(), None);
    for axis in 0..3 {
        let taps = field.taps(axis);
        if axis > 0 && taps.len() == 1 {
            continue;
        }
        let blur = link.buffer_of(
            "blur",
            &[Blur { axis: Index3::ith(axis, 1), tap_count: taps.len() as u32, ..blur }],
        );
        let (taps, target) = (
            link.buffer_of("taps", &taps),
            spare.unwrap_or_else(|| output(link, field, TextureFormat::R32Float)),
        );
        let (entry, source) = if axis == 0 { ("first_axis", 3) } else { ("next_axis", 4) };
        let resources = [
            blur.as_entire_binding(),
            taps.as_entire_binding(),
            BindingResource::TextureView(&target),
            BindingResource::TextureView(&done),
        ];
        per_voxel(link, field, Entry(SMOOTH, entry), [0, 1, 2, source].into_iter().zip(resources));
        spare = Some(std::mem::replace(&mut done, target)).filter(|_| axis > 0);
    }
    done
}

fn gradient(link: &Link, field: &Field<'_>, smoothed: &TextureView) -> TextureView {
    let [x, y, z] = field.voxels_per_unit().map(|scale| scale as f32);
    let (scales, slopes) = (
        link.buffer_of("scales", &[x, y, z, 0.0]),
        output(link, field, TextureFormat::Rgba32Float),
    );
    let resources = [
        scales.as_entire_binding(),
        BindingResource::TextureView(smoothed),
        BindingResource::TextureView(&slopes),
    ];
    per_voxel(link, field, Entry(GRADIENT, "main"), (0..).zip(resources));
    slopes
}

pub async fn probe(
    link: &Link,
    field: &BindGroup,
    lattices: &[(Frame, Lattice)],
) -> Result<Vec<Vec<f32>>> {
    let (pipelines, mut found) = (link.pipelines(), Vec::new());
    for run in
        link.runs(lattices.iter().map(|(_, lattice)| 4 * lattice.count() + size_of::<Probe>()))?
    {
        let mut total = 0;
        let place = |&(frame, lattice): &(Frame, Lattice)| {
            total += lattice.count();
            Probe { frame, lattice, first_value: (total - lattice.count()) as u32, ..Probe::ZERO }
        };
        let probes: Vec<Probe> = lattices[run].iter().map(place).collect();
        let reading = link.create(|| {
            let (list, values) =
                (link.buffer_of("probes", &probes), link.buffer("probed", 4 * total));
            let group = link.bind(
                &pipelines.probes,
                (8..).zip([&list, &values].map(wgpu::Buffer::as_entire_binding)),
            );
            let pipeline =
                pipelines.get(Entry(SAMPLE, "probe"), &[&pipelines.probes, &pipelines.field]);
            let most = probes.iter().map(|probe| probe.lattice.count() as u32).max().unwrap_or(0);
            link.dispatch(
                vec![group, field.clone()],
                vec![(pipeline, [most.div_ceil(THREADS), probes.len() as u32, 1])],
            );
            link.read::<f32>(&values)
        });
        let values = reading.await?.await?;
        found.extend(
            probes.iter().map(|probe| {
                values[probe.first_value as usize..][..probe.lattice.count()].to_vec()
            }),
        );
    }
    Ok(found)
}
