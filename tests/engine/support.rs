use ndarray::Array3;
use pellicle::gpu::{Device, adapters};
use pellicle::internals::*;
use pellicle::job::Object;
use pellicle::shape::Surface;
use pellicle::{Engine, Grid, Image, Labels, Start, wgpu};
use std::io::Write;
use std::sync::LazyLock;

/// A device with WebGPU's default features and limits. Without an adapter, a test that asks for
/// one fails in CI and says that it skipped elsewhere.
pub fn device() -> Option<&'static (wgpu::Device, wgpu::Queue)> {
    static DEVICE: LazyLock<Option<(wgpu::Device, wgpu::Queue)>> =
        LazyLock::new(|| device_with(wgpu::Limits::default()));
    if DEVICE.is_none() {
        assert!(
            std::env::var_os("CI").is_none(),
            "CI needs a GPU adapter: install mesa-vulkan-drivers"
        );
        // Straight to the stream, past the test runner's capture.
        std::io::stderr().write_all(b"skipped on the GPU: there is no adapter\n").unwrap();
    }
    DEVICE.as_ref()
}

pub fn device_with(required_limits: wgpu::Limits) -> Option<(wgpu::Device, wgpu::Queue)> {
    let (adapter, _) = adapters().into_iter().next()?;
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    Some(pollster::block_on(adapter.request_device(&descriptor)).unwrap())
}

pub fn gpu() -> Option<&'static Device> {
    static GPU: LazyLock<Option<Device>> =
        LazyLock::new(|| device().map(|(d, q)| Device::borrow(d, q)));
    device().and(GPU.as_ref())
}

/// Each way to run a kernel: within WebGPU's defaults, and with all that the adapter offers, subgroups
/// among it; on each with meshes resident, and spread. `cargo kernels` takes the quickest alone.
pub fn gpus() -> &'static [Device] {
    static ALL: LazyLock<Vec<Device>> = LazyLock::new(|| {
        if !cfg!(feature = "cli") && std::env::var_os("CI").is_none() {
            return Vec::from_iter(gpu().cloned().map(Device::unfused));
        }
        let both = gpu().into_iter().flat_map(|plain| [plain.clone(), Device::best().unwrap()]);
        both.flat_map(|device| [device.clone(), device.spreading_all()]).collect()
    });
    &ALL
}

pub fn gpu_engine() -> Option<&'static Engine> {
    static GPU: LazyLock<Option<Engine>> =
        LazyLock::new(|| device().map(|(d, q)| Engine::with_device(d, q)));
    device().and(GPU.as_ref())
}

/// The CPU's engine, then the GPU's.
pub fn engines() -> impl Iterator<Item = &'static Engine> {
    static CPU: LazyLock<Engine> = LazyLock::new(Engine::cpu);
    [&*CPU].into_iter().chain(gpu_engine())
}

/// Evaluates an async expression on the CPU's back end, then on the GPU's in each way, and lists the results.
macro_rules! on_both {
    (|$backend:ident| $body:expr) => {{
        let mut cpu = pellicle::internals::Cpu::stepwise();
        let $backend = &mut cpu;
        let mut results = vec![pollster::block_on(async { $body })];
        for device in $crate::support::gpus() {
            results.push(
                pellicle::internals::task(device, async |$backend| Ok($body)).wait().unwrap(),
            );
        }
        results
    }};
}
pub(crate) use on_both;

/// An image of a function of the voxel coordinates.
pub fn image_of(
    size: [usize; 3],
    spacing: [f64; 3],
    value: impl Fn(Vec3) -> f32,
) -> Image<'static> {
    let grid = Grid::new(size, spacing).unwrap();
    let voxels = Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        value(Vec3::new(x as f32, y as f32, z as f32))
    });
    Image::new(voxels, grid).unwrap()
}

/// How much of a voxel lies within a distance, for a point that far from the centre.
pub fn within(radius: f32, distance: f32) -> f32 {
    (radius - distance + 0.5).clamp(0.0, 1.0)
}

/// Repeatable values from -0.5 to 0.5.
pub fn jitter(seed: usize) -> f32 {
    let hash = (seed as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32 - 0.5
}

/// Repeatable noise from -0.5 to 0.5 at a voxel.
pub fn noise_at(voxel: Vec3) -> f32 {
    jitter(voxel.x as usize + 1009 * (voxel.y as usize + 1013 * voxel.z as usize))
}

/// The whole image, from its middle voxel.
pub fn space_of(image: &Image) -> ObjectSpace {
    let middle = image.grid().size().map(|side| (side / 2) as f64);
    PlacedStart::alone(&Start::seed(middle), image.grid(), &Default::default()).unwrap().space
}

/// A plan that follows the region and the edges.
pub fn plan_in(space: ObjectSpace) -> Plan {
    let pellicle::image::Bounds { low, high } = space.bounds();
    let volume = Grid::new([2; 3], [1.0; 3]).unwrap();
    let edges = Policy::of(&Default::default(), &volume).unwrap().mesh.edges;
    Plan {
        space,
        position: Position { low, high, ..Position::ZERO },
        meshing: Meshing { resolution: 5.0, shortest_edge: 0.0, ..edges.meshing },
        evidence: Evidence { region: 1.0, ..edges.evidence },
        search: edges.search,
        stiffness: Stiffness { iterations: 20, ..edges.stiffness },
        restart: 1,
        ..Plan::ZERO
    }
}

pub fn ball(radius: f32, dimensions: u32) -> Slot {
    Slot { capacity: 4000, ..mesh_of(&Ellipsoid::ball(Vec3::zeros(), radius, dimensions == 2)) }
}

/// The same mesh with no two edges equally long.
pub fn shaken(mut slot: Slot, amount: f32, seed: usize) -> Slot {
    let axes = if slot.is_outline() { 2 } else { 3 };
    for (index, vertex) in slot.vertices.iter_mut().enumerate() {
        (0..axes)
            .for_each(|axis| vertex.position[axis] += amount * jitter(seed + 3 * index + axis));
    }
    slot
}

/// Loads a lightly smoothed image and one slot, runs kernels, and fetches the slot.
pub async fn run(
    backend: &mut impl Stepwise,
    image: &Image<'_>,
    plan: &Plan,
    slot: &Slot,
    kernels: &[Kernel],
) -> Slot {
    let field = Field { gradient: true, ..Field::whole(image, Window::IDENTITY, 0.5) };
    backend.load_field(&field).await.unwrap();
    step(backend, plan, slot, kernels).await
}

/// The same on the image that is already loaded.
pub async fn step(
    backend: &mut impl Stepwise,
    plan: &Plan,
    slot: &Slot,
    kernels: &[Kernel],
) -> Slot {
    backend.load_batch(vec![slot.clone()]).await.unwrap();
    backend.advance(&[*plan], kernels).await.unwrap();
    backend.fetch().await.unwrap().remove(0)
}

/// The surface of a fitted object, which must be closed and must not cross itself.
pub fn sound_surface(object: &Object) -> &Surface {
    let surface = object.surface.as_ref().unwrap_or_else(|| panic!("{:?}", object.status));
    assert!(surface.is_closed());
    assert_eq!(surface.self_intersections(), [[0; 2]; 0]);
    surface
}

/// A device sums the intensities of its own voxels in another order and precision than the host.
#[track_caller]
pub fn assert_same_objects(found: &[Object], expected: &[Object]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let (own, other) = (found.intensity.unwrap(), expected.intensity.unwrap());
        for (own, other) in
            [(own.mean, other.mean), (own.sum, other.sum), (own.sd, other.sd), (own.max, other.max)]
        {
            assert_near(own, other, 1e-6 * other.abs());
        }
        let Object { mean_intensity, intensity, .. } = *expected;
        assert!(Object { mean_intensity, intensity, ..found.clone() } == *expected);
    }
}

pub fn dice(a: &Labels, b: &Labels) -> f64 {
    let (a, b) = (a.to_u32(), b.to_u32());
    let both = a.iter().zip(&b).filter(|(a, b)| a == b && **a > 0).count();
    2.0 * both as f64 / a.iter().chain(&b).filter(|&&label| label > 0).count() as f64
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (found, expected) = (found.into(), expected.into());
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// So many cases of a property, the same in every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
