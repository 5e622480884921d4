//! Devices that are too small, full or lost. These tests run with wgpu's own handler, which panics
//! at any error that the engine lets through.

use crate::host::in_buffer;
use crate::support::*;
use pellicle::gpu::Device;
use pellicle::internals::{Backend, Field, Window};
use pellicle::phantom::{Figure, Phantom};
use pellicle::{Engine, Error, Grid, Image, Settings, Start, Volume, wgpu};
use std::ops::ControlFlow;

fn disc() -> (Image<'static>, [Start; 1]) {
    let phantom = Phantom::new(Figure::Disc).with_noise(0.2, 1);
    (phantom.image(), [Start::seed(phantom.ball().0)])
}

fn own_device(limits: wgpu::Limits) -> Option<(wgpu::Device, wgpu::Queue)> {
    device().and_then(|_| device_with(limits))
}

#[test]
fn a_volume_deeper_than_a_texture_is_refused_or_left_to_the_cpu() {
    let Some((device, queue)) = device() else { return };
    let image = image_of([24, 24, 2049], [1.0; 3], |at| within(6.0, at.add_scalar(-12.0).norm()));
    let segment =
        |engine: &Engine| engine.segment(&image, &[Start::around()], &Settings::default());
    let engine = Engine::with_device(device, queue);
    let error = segment(&engine).unwrap_err();
    assert!(matches!(error, Error::GpuLimit { count: 2049, limit: 2048, .. }), "{error}");
    assert_eq!(segment(&engine.or_cpu()).unwrap().device, "CPU");
}

#[test]
fn a_device_below_the_default_limits_is_refused() {
    let Some((device, queue)) = own_device(wgpu::Limits::downlevel_defaults()) else { return };
    let (engine, (image, starts)) = (Engine::with_device(&device, &queue), disc());
    let errors =
        [engine.segment(&image, &starts, &Settings::default()).err(), engine.scene(image).err()];
    assert!(
        errors
            .iter()
            .all(|error| matches!(error, Some(Error::GpuLimit { count: 8, limit: 4, .. }))),
        "{errors:?}"
    );
}

#[test]
fn a_kernel_that_does_not_compile_is_an_error_every_time() {
    let limits = wgpu::Limits { max_compute_workgroup_size_y: 1, ..Default::default() };
    let Some((device, queue)) = own_device(limits) else { return };
    let engine = Engine::with_device(&device, &queue);
    for _ in 0..2 {
        assert!(matches!(engine.scene(disc().0), Err(Error::KernelCompilation { .. })));
    }
}

#[test]
fn a_device_that_is_lost_in_mid_fit_is_an_error_or_leaves_the_job_to_the_cpu() {
    let ((image, starts), settings) = (disc(), Settings::default());
    for falls_back in [false, true] {
        let Some((device, queue)) = own_device(wgpu::Limits::default()) else { return };
        let (engine, mut heard) = (Engine::with_device(&device, &queue), Vec::new());
        let engine = if falls_back { engine.or_cpu() } else { engine };
        let outcome = engine.segment_watched(&image, &starts, &settings, |progress| {
            heard.push(progress.fraction);
            if heard.len() == 2 {
                device.destroy();
            }
            ControlFlow::Continue(())
        });
        assert!(heard.is_sorted());
        for outcome in [outcome, engine.segment(&image, &starts, &settings)] {
            if falls_back {
                assert_eq!(
                    outcome.unwrap().objects,
                    Engine::cpu().segment(&image, &starts, &settings).unwrap().objects
                );
            } else {
                assert!(matches!(outcome, Err(Error::DeviceLost)), "{:?}", outcome.err());
            }
        }
    }
}

#[test]
fn a_scene_reports_a_lost_device() {
    let Some((device, queue)) = own_device(wgpu::Limits::default()) else { return };
    let (image, starts) = disc();
    let mut scene = Engine::with_device(&device, &queue).scene(image).unwrap();
    scene.add(&starts, &Settings::default()).unwrap();
    let error = (0..20).find_map(|frame| {
        if frame == 4 {
            device.destroy();
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        let error = scene.record(&mut encoder).err();
        queue.submit([encoder.finish()]);
        _ = device.poll(wgpu::PollType::wait_indefinitely());
        error
    });
    assert!(matches!(error, Some(Error::DeviceLost)), "{error:?}");
}

#[test]
fn a_lack_of_memory_is_an_error_after_which_the_device_still_works() {
    let Some((device, queue)) = own_device(wgpu::Limits::default()) else { return };
    let borrowed = Device::borrow(&device, &queue);
    let small = Grid::new([4; 3], [1.0; 3]).unwrap();
    let volume = Volume::from_buffer::<u8>(&in_buffer(&device, &[0; 64]), small).unwrap();
    // Its smoothed field alone takes 16 GiB, which no software adapter allocates in one piece.
    let huge = Grid::new([2048, 2048, 1024], [1.0; 3]).unwrap();
    if borrowed.is_software() {
        let task = pellicle::internals::task(&borrowed, async |gpu| {
            gpu.borrow(&volume);
            gpu.load_field(&Field::borrowed(&huge, Window::IDENTITY, 0.5)).await
        });
        let outcome = task.wait();
        assert!(matches!(outcome, Err(Error::OutOfMemory)), "{outcome:?}");
    }
    let (image, starts) = disc();
    assert!(
        Engine::from(borrowed).segment(&image, &starts, &Settings::default()).unwrap().objects[0]
            .voxels
            > 0
    );
}
