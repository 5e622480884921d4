//! Times the host's share of a frame in which a mesh of about 5,000 vertices takes one round.

use pellicle::phantom::{Figure, Phantom};
use pellicle::{Engine, Settings, Start, wgpu};
use std::time::{Duration, Instant};

const FITS: usize = 5;
/// The last rounds of a fit, in which the mesh has its full size.
const ROUNDS: usize = 3;
/// A round takes at least so many, with the one that fills the buffers to draw from.
const DISPATCHES: u64 = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (adapter, info) =
        pellicle::gpu::adapters().into_iter().next().ok_or(pellicle::Error::NoGpu)?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let (engine, phantom) =
        (Engine::with_device(&device, &queue), Phantom::new(Figure::Sphere).with_noise(0.2, 1));
    let start = [Start::seed(phantom.ball().0).labelled(1)];
    let mut scene = engine.scene(phantom.image())?;
    let mut times: Vec<[Duration; 2]> = Vec::new();
    for _ in 0..FITS {
        scene.add(&start, &Settings { detail: 1.5, ..Settings::default() })?;
        let mut rounds = Vec::new();
        while !scene.is_settled() {
            let mut encoder = device.create_command_encoder(&Default::default());
            let (before, began) = (engine.traffic(), Instant::now());
            scene.record(&mut encoder)?;
            let recorded = began.elapsed();
            let commands = encoder.finish();
            if engine.traffic().since(before).dispatches >= DISPATCHES {
                rounds.push([recorded, began.elapsed() - recorded]);
            }
            queue.submit([commands]);
            device.poll(wgpu::PollType::wait_indefinitely())?;
        }
        times.extend(rounds.into_iter().rev().take(ROUNDS));
    }
    let surface = scene.segmentation().objects[0].surface.as_ref().ok_or("the fit failed")?;
    println!(
        "{} vertices on {}; medians of {} rounds",
        surface.points.len(),
        info.name,
        times.len()
    );
    for (column, name) in ["Scene::record", "CommandEncoder::finish"].into_iter().enumerate() {
        times.sort_by_key(|times| times[column]);
        println!("{name:24}{:.3} ms", times[times.len() / 2][column].as_secs_f64() * 1e3);
    }
    Ok(())
}
