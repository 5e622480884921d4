//! Passes of the proposal network, over as many looks at a time as fit one submission.

use super::layout::{LAYER_THREADS, PlacedLayer, THREADS};
use super::memory::Array;
use super::pipelines::{CONVOLVE, DRAW_CHANNELS, MAKE_VIEWS, READ_OUT};
use super::recorder::Recorder;
use crate::Result;
use crate::kernel::constants::LANES;
use crate::kernel::{Layer, Look, Network};
use futures::future::try_join_all;
use wgpu::{BindGroup, BindingResource, BufferBinding, BufferSize};

/// The multiplications that cost as much as a read of a voxel.
const PRODUCTS_PER_READ: u64 = 32;

/// Uniforms begin at multiples of this many bytes.
const UNIFORM_STRIDE: usize = 256;

/// The logits of each look.
pub async fn look(
    recorder: &Recorder,
    field: &BindGroup,
    looks: &[Look],
    masks: &[f32],
) -> Result<Vec<Vec<f32>>> {
    let Some(network) = looks.first().map(|look| Network::of(look.space.dimensions)) else {
        return Ok(Vec::new());
    };
    let (values, cells) = (network.values_before(network.tensor_count()), network.cells(0));
    let work = |layer: &Layer| network.products(layer) / PRODUCTS_PER_READ;
    let each = (size_of::<f32>() * values, network.layers.iter().map(work).sum());
    let runs = recorder.short_runs(looks.iter().map(|_| each))?;
    let (memory, masks) =
        (recorder.array::<f32>(runs[0].len() * values)?, recorder.array_of(masks)?);
    let (rows, layers) =
        (recorder.device.weights(network)?, recorder.device.table(&placed(network))?);
    let layer_at = |index: usize| {
        let size = BufferSize::new(size_of::<PlacedLayer>() as u64);
        let offset = (index * UNIFORM_STRIDE) as u64;
        BindingResource::Buffer(BufferBinding { buffer: &layers, offset, size })
    };

    let mut readings = Vec::new();
    for run in runs {
        let (count, list) = (run.len() as u32, recorder.array_of(&looks[run.clone()])?);
        let tensors = Array { bytes: run.len() * each.0, ..memory.clone() };
        let logits = recorder.array::<f32>(run.len() * cells)?;
        let channels = |entry, across| {
            let resources = (0..).zip([&list, &masks, &tensors].map(Array::binding));
            recorder.bound(entry, resources, Some(field), [across, count, 1])
        };
        let of_layer =
            |index| (0..).zip([layer_at(index), rows.as_entire_binding(), tensors.binding()]);
        recorder.pace(u64::from(count) * work(&network.layers[0])).await?;
        recorder.dispatch(vec![
            channels(DRAW_CHANNELS, cells as u32 / THREADS)?,
            channels(MAKE_VIEWS, 1)?,
        ]);
        for (index, layer) in network.layers.iter().enumerate() {
            recorder.pace(u64::from(count) * work(layer)).await?;
            let across = (network.cells_of(layer) as u32).div_ceil(LAYER_THREADS);
            recorder.launch(
                CONVOLVE,
                of_layer(index),
                [across, layer.outputs / LANES as u32, count],
            )?;
        }
        let resources = of_layer(network.layers.len() - 1).chain([(3, logits.binding())]);
        recorder.launch(READ_OUT, resources, [cells as u32 / LAYER_THREADS, 1, count])?;
        readings.push(recorder.read(&logits)?);
    }
    let read = try_join_all(readings).await?;
    Ok(read.iter().flat_map(|read| read.values().chunks(cells)).map(<[f32]>::to_vec).collect())
}

/// Each layer's uniform.
fn placed(network: &Network) -> Vec<u8> {
    let quads_before = |tensor| network.values_before(tensor) as u32 / 4;
    let mut bytes = Vec::new();
    for &layer in &network.layers {
        bytes.extend(bytemuck::bytes_of(&PlacedLayer {
            layer,
            dimensions: network.dimensions,
            source_side: network.side(layer.source),
            look_quads: quads_before(network.tensor_count()),
            first_source: quads_before(layer.source),
            first_target: quads_before(layer.target_tensor),
            ..PlacedLayer::ZERO
        }));
        bytes.resize(bytes.len().next_multiple_of(UNIFORM_STRIDE), 0);
    }
    bytes
}
