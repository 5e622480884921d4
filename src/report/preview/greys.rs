//! From voxels to grey pixels.

use super::canvas::Canvas;
use super::slice::Viewport;
use crate::image::{Image, Voxel};
use crate::report::upright::{Upright, UprightAxis, in_plane};
use crate::with_voxels;
use nalgebra::Point3;
use ndarray::ArrayView2;

/// The real values that are shown as black and as white.
#[derive(Clone, Copy, Debug)]
pub(super) struct GreyRange {
    pub black: f64,
    pub white: f64,
}

impl GreyRange {
    /// Covers all but the outliers among the values at some points, with room above them.
    pub fn fitting(image: &Image, upright: &Upright, probes: Vec<Point3<f32>>) -> Self {
        let value = |probe: Point3<f32>| {
            let mut voxel = [0; 3];
            upright
                .axes
                .iter()
                .zip(probe.iter())
                .for_each(|(axis, &at)| voxel[axis.source] = axis.nearest_index(at));
            image.value(voxel).filter(|value| value.is_finite())
        };
        let mut values: Vec<_> = probes.into_iter().filter_map(value).collect();
        values.sort_unstable_by(f64::total_cmp);
        let quantile =
            |share: f64| values.get((share * values.len() as f64) as usize).copied().unwrap_or(0.0);
        // A little air or bone beside an organ must not take its contrast away.
        let (dark, bright) = (quantile(0.12), quantile(0.88));
        let reach = if bright > dark { bright - dark } else { f64::INFINITY };
        let (low, high) = (quantile(0.02).max(dark - reach), quantile(0.96).min(bright + reach));
        let range = if high > low { high - low } else { 1.0 };
        Self { black: low - 0.03 * range, white: high + 0.18 * range }
    }
}

/// The two voxels that a row or column of pixels lies between, and the weight of the second.
#[derive(Clone, Copy)]
struct Tap {
    voxels: [usize; 2],
    weight: f32,
}

/// Paints the part of a view that the image covers.
pub(super) fn paint(
    canvas: &mut Canvas,
    image: &Image,
    upright: &Upright,
    window: GreyRange,
    view: &Viewport,
) {
    let [across, down] = in_plane(view.normal).map(|axis| upright.axes[axis]);
    let [columns, rows] =
        [(0, across), (1, down)].map(|(side, axis)| taps(view, side, canvas.size()[side], axis));
    let gain = 255.0 / (window.white - window.black);
    // Missing voxels come out black.
    let grey = |stored: f64| {
        ((image.rescale().apply(stored) - window.black) * gain) as u8
            * u8::from(!image.is_padding(stored))
    };
    let order = [upright.axes[view.normal], down, across].map(|axis| 2 - axis.source);
    with_voxels!(image.voxels(), array => {
        let plane = array.view().permuted_axes(order).index_axis_move(ndarray::Axis(0), view.index);
        resample(canvas, plane, grey, &columns, &rows);
    });
}

/// The pixels along one side that the image covers, each with its tap.
fn taps(view: &Viewport, side: usize, length: f32, axis: UprightAxis) -> Vec<(usize, Tap)> {
    let voxels_per_pixel = 1.0 / (view.scale * axis.step.abs());
    let tap = |pixel: usize| {
        let at = (view.origin[side] + (pixel as f32 + 0.5) / view.scale) / axis.step;
        let (ends, weight) = match voxels_per_pixel > 2.0 {
            true => ([-0.25, 0.25].map(|offset| at + offset * voxels_per_pixel + 0.5), 0.5),
            false => ([at, at + 1.0], at - at.floor()),
        };
        let voxels = ends.map(|end| (end as usize).min(axis.voxels - 1));
        (-0.5..axis.voxels as f32 - 0.5).contains(&at).then_some((pixel, Tap { voxels, weight }))
    };
    (0..length as usize).filter_map(tap).collect()
}

fn resample<T: Voxel>(
    canvas: &mut Canvas,
    plane: ArrayView2<T>,
    grey: impl Fn(f64) -> u8,
    columns: &[(usize, Tap)],
    rows: &[(usize, Tap)],
) {
    let (Some(&(left, _)), Some(&(top, _))) = (columns.first(), rows.first()) else { return };
    let stretch = |row: usize| -> (usize, Vec<f32>) {
        let mix = |&(_, Tap { voxels, weight }): &(usize, Tap)| {
            let [first, second] =
                voxels.map(|column| f32::from(grey(plane[[row, column]].to_f64())));
            first + (second - first) * weight
        };
        (row, columns.iter().map(mix).collect())
    };
    let mut lines = [(usize::MAX, Vec::new()), (usize::MAX, Vec::new())];
    for (pixels, (_, Tap { voxels, weight })) in canvas.rows_mut().skip(top).zip(rows) {
        if lines[1].0 == voxels[0] || lines[0].0 == voxels[1] {
            lines.swap(0, 1);
        }
        for (line, &row) in lines.iter_mut().zip(voxels).filter(|(line, row)| line.0 != **row) {
            *line = stretch(row);
        }
        for (pixel, (first, second)) in
            pixels[left..].iter_mut().zip(lines[0].1.iter().zip(&lines[1].1))
        {
            let grey = (first + (second - first) * weight) as u8;
            *pixel = [grey, grey, grey, 255];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Grid;
    use ndarray::Array3;

    #[test]
    fn a_little_air_leaves_soft_tissue_its_contrast() {
        let tissue = |x: usize| match x {
            0..8 => -1000_i16,
            8..40 => -100,
            _ => 60,
        };
        let grid = Grid::new([100, 1, 1], [1.0; 3]).unwrap();
        let image =
            Image::new(Array3::from_shape_fn(grid.shape(), |(_, _, x)| tissue(x)), grid).unwrap();
        let probes = (0..100_u8).map(|x| Point3::new(x.into(), 0.0, 0.0)).collect();
        let GreyRange { black, white } =
            GreyRange::fitting(&image, &Upright::new(image.grid()), probes);
        assert!((-300.0..-100.0).contains(&black) && (60.0..200.0).contains(&white));
    }
}
