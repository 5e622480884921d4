//! The picture of a prior: its mean, and how its first modes change it.

use super::canvas::{self, BACKGROUND, Canvas, FAINT_TEXT, Lettering, PANEL, TEXT, colour_of};
use crate::fourier::instance;
use crate::job::{Pose, Prior};
use std::io::{self, Write};

const SIDE: f32 = 320.0;
const MARGIN: f32 = 8.0;
const HEADING: f32 = 48.0;
const COLUMNS: usize = 3;
const MODES: usize = 5;
const DEVIATIONS: f64 = 2.0;

/// Draws a prior as a PNG, with y downward as in its images.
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

    let variance = |mode: &Vec<[f64; 2]>| {
        mode.as_flattened().iter().map(|number| number * number).sum::<f64>()
    };
    let total: f64 = prior.modes.iter().map(variance).sum();
    for panel in 0..=MODES.min(prior.modes.len()) {
        let corner =
            [MARGIN + (panel % COLUMNS) as f32 * pitch, HEADING + (panel / COLUMNS) as f32 * pitch];
        canvas.rectangle(corner, [SIDE; 2], PANEL, 1.0);
        let mut draw = |deviations: &[f64], colour| {
            let pose = Pose {
                centre: corner.map(|at| (at + SIDE / 2.0).into()),
                scale: 0.26 * f64::from(SIDE),
                rotation: 0.0,
            };
            let points = instance(prior, pose, deviations).tessellate([256, 1]).surface.points;
            if let Some(line) = canvas::path(
                [points.iter().map(|point| point.xy().cast().into())],
                prior.basis.family.is_solid(),
            ) {
                canvas.stroke(&line, colour, 1.5);
            }
        };
        draw(&[], if panel == 0 { TEXT } else { FAINT_TEXT });
        let caption = panel.checked_sub(1).map_or_else(
            || "mean".to_owned(),
            |mode| {
                for (label, deviations) in [(1, -DEVIATIONS), (2, DEVIATIONS)] {
                    draw(&[vec![0.0; mode], vec![deviations]].concat(), colour_of(label));
                }
                format!(
                    "mode {panel}: {:.0}% of the variance",
                    100.0 * variance(&prior.modes[mode]) / total
                )
            },
        );
        canvas.text(&caption, [corner[0] + 8.0, corner[1] + 14.0], Lettering::SMALL);
    }
    let pixels: Vec<_> =
        canvas.rows().flatten().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    super::write_png(&pixels, canvas.size()[0] as usize, out)
}
