//! A live fit on your own device, of a volume that never leaves it.

use pellicle::wgpu::{self, util::DeviceExt};
use pellicle::{Engine, Grid, Settings, Start, Volume};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // What your renderer already has: a device, and voxels on it. These hold a ball.
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let squared_radius =
        |i: i32| [i % 64, i / 64 % 64, i / 4096].map(|at| (at - 32).pow(2)).iter().sum::<i32>();
    let voxels: Vec<u8> =
        (0..64 * 64 * 64).map(|i| if squared_radius(i) < 400 { 200 } else { 50 }).collect();
    let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: &voxels,
        usage: wgpu::BufferUsages::STORAGE,
    });

    let volume = Volume::from_buffer::<u8>(&buffer, Grid::new([64; 3], [1.0; 3])?)?;
    let mut scene = Engine::with_device(&device, &queue).scene(volume)?;
    scene.add(&[Start::seed([30.0, 35.0, 32.0])], &Settings::default())?;

    while !scene.is_settled() {
        let mut encoder = device.create_command_encoder(&Default::default());
        scene.record(&mut encoder)?;
        // Your render pass goes here, with `scene.surfaces().draw(&mut pass)`.
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::Poll)?;
    }
    for object in &scene.segmentation().objects {
        println!("{:?}, with a volume of {:.0}", object.status, object.measures.content);
    }
    Ok(())
}
