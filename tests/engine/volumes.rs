//! Images that never leave the caller's device.

use crate::host::{Host, bytes_of, in_buffer};
use crate::support::*;
use ndarray::Array3;
use pellicle::image::Voxel;
use pellicle::internals::Vec3;
use pellicle::wgpu::{self, TextureDimension, TextureFormat, TextureUsages};
use pellicle::{Engine, Error, Grid, Image, Segmentation, Settings, Start, Status, Volume};

/// A noisy disc or ball from about 0.1 to 0.9, in some type.
fn ball_of<T: Voxel>(size: [usize; 3], convert: impl Fn(f32) -> T) -> (Image<'static>, [Start; 1]) {
    let (grid, centre) =
        (Grid::new(size, [1.0; 3]).unwrap(), size.map(|side| (2 * side / 3) as f32));
    let voxels = Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        let at = Vec3::new(x as f32, y as f32, z as f32);
        convert(0.2 + 0.6 * within(8.0, (at - Vec3::from(centre)).norm()) + 0.2 * noise_at(at))
    });
    let corner = |offset: f32| centre.map(|at| f64::from(at + offset));
    (Image::new(voxels, grid).unwrap(), [Start::bounds(corner(-8.0), corner(8.0))])
}

fn segment(engine: &Engine, volume: &Volume, starts: &[Start]) -> Segmentation {
    engine.task(volume, starts, &Settings::default()).unwrap().wait().unwrap()
}

#[test]
fn each_type_gives_the_hosts_result_from_a_texture_and_from_a_buffer() {
    fn check<T: Voxel>(host: Host, format: TextureFormat, convert: impl Fn(f32) -> T) {
        let (engine, (image, starts)) = (gpu_engine().unwrap(), ball_of([101, 79, 1], convert));
        let expected = engine.segment(&image, &starts, &Settings::default()).unwrap();
        assert_eq!(expected.objects[0].status, Status::Converged);
        let buffer = in_buffer(host.device, bytes_of(&image));
        for volume in [
            host.in_texture(&image, format),
            Volume::from_buffer::<T>(&buffer, image.grid().clone()).unwrap(),
        ] {
            assert_same_objects(&segment(engine, &volume, &starts).objects, &expected.objects);
        }
    }
    let Some(host) = Host::new() else { return };
    check(host, TextureFormat::R8Uint, |value| (255.0 * value) as u8);
    check(host, TextureFormat::R8Sint, |value| (255.0 * value - 128.0) as i8);
    check(host, TextureFormat::R16Uint, |value| (65535.0 * value) as u16);
    check(host, TextureFormat::R16Sint, |value| (4000.0 * value - 2000.0) as i16);
    check(host, TextureFormat::R32Float, |value| if value < 0.105 { f32::NAN } else { value });
}

#[test]
fn normalised_and_half_float_textures_hold_the_values_that_a_shader_loads() {
    let Some(host) = Host::new() else { return };
    let (bytes, starts) = ball_of([60, 50, 1], |value| (255.0 * value) as u8);
    // The half floats from 1 to 2 are evenly spaced.
    let (halves, _) = ball_of([60, 50, 1], |value| 0x3c00 + (1024.0 * value) as u16);
    for (image, format, mean) in
        [(bytes, TextureFormat::R8Unorm, 0.8), (halves, TextureFormat::R16Float, 1.8)]
    {
        let found = segment(gpu_engine().unwrap(), &host.in_texture(&image, format), &starts);
        assert_near(found.objects[0].measures.content, 201.0, 8.0);
        assert_near(found.objects[0].mean_intensity.unwrap(), mean, 0.04);
    }
}

#[test]
fn a_buffer_larger_than_a_binding_gives_the_same_result() {
    let Some(roomy) = gpu_engine() else { return };
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 19, ..Default::default() };
    let (device, queue) = device_with(limits).unwrap();
    let (image, starts) = ball_of([251, 201, 45], |value| (255.0 * value) as u8);
    let volume =
        Volume::from_buffer::<u8>(&in_buffer(&device, bytes_of(&image)), image.grid().clone())
            .unwrap();
    let split = segment(&Engine::with_device(&device, &queue), &volume, &starts);
    assert_same_objects(
        &split.objects,
        &roomy.segment(&image, &starts, &Settings::default()).unwrap().objects,
    );
}

#[test]
fn a_large_scan_is_segmented_within_default_limits_and_stays_on_the_device() {
    let Some(host) = Host::new() else { return };
    let grid = Grid::new([512, 512, 300], [1.0; 3]).unwrap();
    let voxels = Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        let squared =
            (x.abs_diff(300).pow(2) + y.abs_diff(200).pow(2) + z.abs_diff(250).pow(2)) as f32;
        let noise = jitter(x + 512 * (y + 512 * z));
        (900.0 + 400.0 * within(40.0, squared.sqrt()) + 200.0 * noise) as u16
    });
    let image = Image::new(voxels, grid.clone()).unwrap();
    let buffer =
        Volume::from_buffer::<u16>(&in_buffer(host.device, bytes_of(&image)), grid).unwrap();
    for volume in [host.in_texture(&image, TextureFormat::R16Uint), buffer] {
        let engine = Engine::with_device(host.device, host.queue);
        let found = segment(&engine, &volume, &[Start::seed([300.0, 200.0, 250.0])]);
        assert_eq!(found.objects[0].status, Status::Converged);
        assert_near(found.objects[0].measures.content / 268_083.0, 1.0, 0.01);
        let traffic = engine.traffic();
        assert!(
            traffic.bytes_read + traffic.bytes_uploaded < bytes_of(&image).len() as u64 / 20,
            "{traffic:?}"
        );
    }
}

#[test]
fn a_speck_that_no_pick_hits_is_fitted_and_a_blank_volume_is_refused() {
    let Some(host) = Host::new() else { return };
    let (engine, starts) = (gpu_engine().unwrap(), [Start::seed([700.0, 40.0, 0.0])]);
    let disc = |height: f32| {
        let image = image_of([1000, 1000, 1], [1.0; 3], |at| {
            height * within(5.0, (at - Vec3::new(700.0, 40.0, 0.0)).norm())
        });
        let volume = host.in_texture(&image, TextureFormat::R32Float);
        engine.task(volume, &starts, &Settings::default()).unwrap().wait()
    };
    assert_near(disc(3.0).unwrap().objects[0].measures.content, 78.5, 4.0);
    assert!(matches!(disc(0.0), Err(Error::BlankImage)));
}

#[test]
fn an_unsuitable_texture_or_buffer_is_refused() {
    use TextureDimension::{D2, D3};
    let Some(host) = Host::new() else { return };
    let (grid, usable) = (Grid::new([8, 8, 1], [1.0; 3]).unwrap(), TextureUsages::TEXTURE_BINDING);
    let textures = [
        host.texture([8, 8, 1], D2, TextureFormat::R8Uint, usable),
        host.texture([8, 8, 2], D3, TextureFormat::R8Uint, usable),
        host.texture([8, 8, 1], D3, TextureFormat::Rgba8Unorm, usable),
        host.texture([8, 8, 1], D3, TextureFormat::R8Uint, TextureUsages::COPY_DST),
    ];
    let buffers = [
        Volume::from_buffer::<u16>(&in_buffer(host.device, &[0; 64]), grid.clone()),
        Volume::from_buffer::<f64>(&in_buffer(host.device, &[0; 512]), grid.clone()),
    ];
    for volume in
        textures.iter().map(|texture| Volume::from_texture(texture, grid.clone())).chain(buffers)
    {
        assert!(matches!(volume, Err(Error::BadVolume(_))), "{volume:?}");
    }
}
