//! The picture of a prior: its mean, and how its first modes change it.

use super::canvas::{
    self, BACKGROUND, Canvas, Colour, FAINT_TEXT, Lettering, PANEL, TEXT, colour_of,
};
use super::shaded::draw_solids;
use crate::fourier::{instance, principal_axes};
use crate::geometry::series::Series;
use crate::job::{Pose, Prior};
use nalgebra::{Affine3, Rotation3, Vector3};
use std::f64::consts::FRAC_PI_2;
use std::io::{self, Write};

const SIDE: f32 = 320.0;
const MARGIN: f32 = 8.0;
const HEADING: f32 = 48.0;
const COLUMNS: usize = 3;
const MODES: usize = 5;
const DEVIATIONS: f64 = 2.0;

/// Draws a prior as a PNG. A curve has y downward, as in its images.
pub fn write_modes(prior: &Prior, out: &mut impl Write) -> io::Result<()> {
    prior.validate().map_err(io::Error::other)?;
    let pitch = SIDE + MARGIN;
    let mut canvas = Canvas::new(
        [MARGIN + COLUMNS as f32 * pitch, HEADING + 2.0 * pitch].map(|side| side as usize),
    );
    canvas.clear(BACKGROUND);
    let title =
        format!("{}: {} shapes, order {}", prior.name, prior.poses.len(), prior.basis.order);
    canvas.text(
        &Lettering::BODY.shorten(&title, 2.0 * SIDE),
        [MARGIN, HEADING / 2.0],
        Lettering::BODY,
    );
    for (text, label, x) in [("-2 deviations", 1, 0.62), ("+2 deviations", 2, 1.0)] {
        canvas.text(
            text,
            [(2.0 + x) * pitch, HEADING / 2.0],
            Lettering::SMALL.coloured(colour_of(label)).right_aligned(),
        );
    }

    let variance = |mode: &Vec<[f64; 3]>| {
        mode.as_flattened().iter().map(|number| number * number).sum::<f64>()
    };
    let total: f64 = prior.modes.iter().map(variance).sum();
    for panel in 0..=MODES.min(prior.modes.len()) {
        let moved = |deviations: f64| {
            instance(prior, Pose::IDENTITY, &[vec![0.0; panel - 1], vec![deviations]].concat())
        };
        let (shapes, caption) = match panel {
            0 => (Vec::new(), "mean".to_owned()),
            _ => (
                vec![(moved(-DEVIATIONS), colour_of(1)), (moved(DEVIATIONS), colour_of(2))],
                format!(
                    "mode {panel}: {:.0}% of the variance",
                    100.0 * variance(&prior.modes[panel - 1]) / total
                ),
            ),
        };
        let (mut own, mean) =
            (Canvas::new([SIDE as usize; 2]), instance(prior, Pose::IDENTITY, &[]));
        if prior.basis.family.is_curve() {
            draw_curves(&mut own, mean, shapes)
        } else {
            draw_surfaces(&mut own, mean, shapes)
        }
        own.text(&caption, [8.0, 14.0], Lettering::SMALL);
        let [left, top] =
            [MARGIN + (panel % COLUMNS) as f32 * pitch, HEADING + (panel / COLUMNS) as f32 * pitch]
                .map(|at| at as usize);
        canvas
            .rows_mut()
            .skip(top)
            .zip(own.rows())
            .for_each(|(row, own)| row[left..][..own.len()].copy_from_slice(own));
    }
    let pixels: Vec<_> =
        canvas.rows().flatten().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    super::write_png(&pixels, canvas.size()[0] as usize, out)
}

/// On top of the mean.
fn draw_curves(canvas: &mut Canvas, mean: Series, shapes: Vec<(Series, Colour)>) {
    let side = f64::from(SIDE);
    let pose = Pose { centre: [side / 2.0, side / 2.0, 0.0], scale: 0.26 * side, ..Pose::IDENTITY };
    canvas.clear(PANEL);
    for (shape, colour) in
        [(mean, if shapes.is_empty() { TEXT } else { FAINT_TEXT })].into_iter().chain(shapes)
    {
        let points = shape.transformed(&pose.map()).tessellate([256, 1]).surface.points;
        let points = points.iter().map(|point| point.xy().cast().into());
        if let Some(line) = canvas::path([points], shape.basis().family.is_solid()) {
            canvas.stroke(&line, colour, 1.5);
        }
    }
}

/// In a column for each: the broadest side of the mean faces the eye, and below that it is turned by a right angle.
fn draw_surfaces(canvas: &mut Canvas, mean: Series, mut shapes: Vec<(Series, Colour)>) {
    let (side, terms) = (f64::from(SIDE), mean.coefficients());
    let axes = principal_axes(terms.iter().map(|term| term * term.transpose()).sum());
    let points = mean.tessellate([32, 16]).surface.points;
    let reach = points.iter().map(|point| point.coords.norm()).fold(f64::MIN_POSITIVE, f64::max);
    shapes.extend(shapes.is_empty().then_some((mean, FAINT_TEXT)));
    let mut solids = Vec::new();
    for ((shape, colour), column) in shapes.iter().zip(0..) {
        for (row, angle) in [(0.3, 0.3), (0.75, 0.3 + FRAC_PI_2)] {
            let linear =
                Rotation3::new(Vector3::x() * angle) * axes.transpose() * (0.2 * side / reach);
            let centre =
                Vector3::new((f64::from(column) + 0.5) / shapes.len() as f64, row, 0.0) * side;
            let map =
                Affine3::from_matrix_unchecked(linear.to_homogeneous().append_translation(&centre));
            solids.push((shape.tessellate([96, 48]).surface.transformed(&map), *colour));
        }
    }
    draw_solids(canvas, &solids);
}
