//! Fits on a device that the caller owns.

use crate::support::*;
use pellicle::gpu::{Device, adapters};
use pellicle::job::Model;
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Grid, Settings, Start, wgpu};
use std::task::Poll;

#[test]
fn a_fit_runs_through_the_callers_encoder_whatever_the_frame_timing() {
    let Some((device, queue)) = device() else { return };
    assert_eq!(device.limits(), wgpu::Limits::default());
    let phantom =
        Phantom::on(Figure::Ellipsoid, Grid::new([48; 3], [1.0; 3]).unwrap()).with_noise(0.2, 1);
    let (image, starts, settings) =
        (phantom.image(), [Start::seed(phantom.ball().0)], Settings::default());
    let engine = gpu_engine().unwrap();
    let mut task = engine.task(&image, &starts, &settings).unwrap();
    let result = (0..10_000).find_map(|frame| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let outcome = task.record(&mut encoder);
        queue.submit([encoder.finish()]);
        // Most frames come before the answer to the last step.
        let wait =
            if frame % 3 == 0 { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll };
        device.poll(wait).unwrap();
        match outcome {
            Poll::Ready(result) => Some(result.unwrap()),
            Poll::Pending => None,
        }
    });
    let result = result.expect("the fit ends");
    assert!(phantom.dice(&result.labels) > 0.98);
    assert_eq!(result.objects, engine.segment(&image, &starts, &settings).unwrap().objects);
}

#[test]
fn a_batch_larger_than_a_binding_gives_the_same_result() {
    let Some(roomy) = gpu_engine() else { return };
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 19, ..Default::default() };
    let (device, queue) = device_with(limits).unwrap();
    let nuclei = Nuclei::on(Grid::new([60, 60, 30], [1.0; 3]).unwrap(), 6.0).with_noise(0.1, 1);
    let settings = Settings { preset: Some(pellicle::job::Preset::Nuclei), ..Settings::default() };
    let [split, whole] = [&Engine::with_device(&device, &queue), roomy]
        .map(|engine| engine.segment(&nuclei.image(), &nuclei.seeds(), &settings).unwrap());
    assert!(whole.objects.len() >= 8);
    assert_eq!(split.objects, whole.objects);
}

#[test]
fn shorter_submissions_give_the_same_result() {
    let Some((device, queue)) = device() else { return };
    let phantom =
        Phantom::on(Figure::Sphere, Grid::new([32; 3], [1.0; 3]).unwrap()).with_noise(0.2, 1);
    let [low, high] = phantom.bounds();
    let starts = [Start::bounds(low, high)];
    for model in [Model::Mesh, Model::Fourier] {
        let [(short, many), (long, few)] = [1 << 13, u64::MAX].map(|work| {
            let engine = Engine::from(Device::borrow(device, queue).with_step_work(work));
            let result = engine.segment(
                &phantom.image(),
                &starts,
                &Settings { model, ..Settings::default() },
            );
            (result.unwrap().objects, engine.traffic().submissions)
        });
        assert_eq!(short, long);
        assert!(many > few + 10, "{many} against {few}");
    }
}

#[test]
fn the_async_call_gives_the_blocking_ones_result_on_any_thread() {
    let phantom = Phantom::new(Figure::Disc).with_noise(0.2, 1);
    let (image, starts, settings) =
        (phantom.image(), [Start::seed(phantom.ball().0)], Settings::default());
    for engine in engines() {
        let future = engine.segment_async(&image, &starts, &settings);
        let found = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join());
        assert_eq!(
            found.unwrap().unwrap().objects,
            engine.segment(&image, &starts, &settings).unwrap().objects
        );
    }
}

#[test]
fn traffic_counts_what_a_job_asks_of_the_device() {
    assert_eq!(Engine::cpu().traffic(), Default::default());
    let Some(_) = device() else { return };
    let adapter = &adapters()[0].0;
    let (opened, phantom) = (Device::open(adapter).unwrap(), Phantom::new(Figure::Disc));
    let [first, second] = [opened.clone(), opened.timed().unwrap()].map(|device| {
        let engine = Engine::from(device);
        let before = engine.traffic();
        engine
            .segment(&phantom.image(), &[Start::seed(phantom.ball().0)], &Settings::default())
            .unwrap();
        engine.traffic().since(before)
    });
    assert_eq!((first.dispatches, first.bytes_read), (second.dispatches, second.bytes_read));
    assert!(first.waits > 3 && first.readbacks >= first.waits && first.submissions >= first.waits);
    assert!(first.dispatches > 39 && first.bytes_uploaded > 96 * 96 && first.bytes_read > 0);
    assert_eq!(first.gpu_time, None);
    assert_eq!(
        second.gpu_time.is_some(),
        adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    );
}

#[test]
fn the_manual_shows_the_example_as_it_is() {
    assert!(
        include_str!("../../docs/embedding.md").contains(include_str!("../../examples/embed.rs"))
    );
}
