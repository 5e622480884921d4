//! What is drawn over the image: the crosshair, the draft, corrections, and the image's box in 3D.

use crate::{Pane, Tool, Viewer};
use nalgebra::{Point3, Vector2};
use pellicle::wgpu;

const CROSSHAIR: [u8; 4] = [150, 200, 255, 110];
const IMAGE_BOX: [u8; 4] = [75, 85, 100, 255];
const START: [u8; 4] = [255, 225, 60, 255];
/// In pixels: the hole in the crosshair, and half a correction's sign.
const HOLE: f32 = 9.0;
const SIGN: f32 = 5.0;

/// One instance of `place_line` in the shader. Its ends are in clip space, and its width in pixels.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Line {
    ends: [Point3<f32>; 2],
    colour: [u8; 4],
    width: f32,
}

impl Line {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Float32],
    };
}

pub fn of(viewer: &Viewer, pane: &Pane) -> Vec<Line> {
    let (mut lines, scene) = (Vec::new(), viewer.editor.scene());
    // In a slice, all lies on top.
    let place = |voxel| {
        pane.axis.map_or(pane.project(voxel), |_| pane.project(voxel).xy().coords.push(0.0).into())
    };
    let between =
        |ends: [[f64; 3]; 2], colour, width| Line { ends: ends.map(place), colour, width };
    // From a voxel, between two distances along a direction of the screen.
    let ray = |voxel, along: Vector2<f32>, pixels: [f32; 2], colour, width| {
        let step = (2.0 * along).component_div(&pane.size).push(0.0);
        Line { ends: pixels.map(|distance| place(voxel) + distance * step), colour, width }
    };
    let (across, up) = (Vector2::x(), Vector2::y());
    if let Some(axis) = pane.axis {
        let focus = viewer.layout.focus();
        let reach = if scene.grid().dimensions() == 2 { 2.0 * HOLE } else { 1e5 };
        lines.extend(
            [across, -across, up, -up]
                .map(|along| ray(focus, along, [HOLE, reach], CROSSHAIR, 1.0)),
        );
        for start in scene.starts() {
            let strokes = [(&start.inside, across), (&start.inside, up), (&start.outside, across)];
            for (points, along) in strokes {
                let shown = points.iter().filter(|point| point[axis] == focus[axis]);
                lines.extend(shown.map(|&point| ray(point, along, [-SIGN, SIGN], START, 2.0)));
            }
        }
    } else {
        let corners = [[-0.5; 3], scene.grid().size().map(|side| side as f64 - 0.5)];
        lines.extend(edges(corners).map(|ends| between(ends, IMAGE_BOX, 1.0)));
    }
    match viewer.gesture.draft {
        Some(corners) if viewer.tool() == Tool::Box => {
            lines.extend(edges(corners).map(|ends| between(ends, START, 1.5)))
        }
        Some(ends) => lines.push(between(ends, START, 1.5)),
        None => {}
    }
    lines
}

/// The twelve edges of the box between two corners.
fn edges(corners: [[f64; 3]; 2]) -> impl Iterator<Item = [[f64; 3]; 2]> {
    let corner = move |bits: usize| [0, 1, 2].map(|axis| corners[bits >> axis & 1][axis]);
    let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| [bits, bits | axis]));
    pairs.filter(|[from, to]| from != to).map(move |ends| ends.map(corner))
}
