//! A panel that shows one slice.

use super::canvas::{Canvas, Lettering, PANEL, TEXT};
use super::legend::{rounded, unit};
use super::subject::Subject;
use super::{greys, overlay};
use crate::geometry::Bounds;
use crate::report::upright::in_plane;
use nalgebra::Point3;

/// The pixels that captions take along a panel's edge.
const CAPTION_ROOM: f32 = 24.0;

/// What a slice is drawn with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layers {
    /// Starts, results, numbers, directions and a scale bar.
    All,
    /// Starts and results, for a small panel.
    Lines,
    /// The image alone.
    Image,
    /// The results alone, filled.
    Labels,
}

/// A slice, and how much of it to show.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    pub normal: usize,
    pub index: usize,
    pub region: Bounds,
    /// Pixels per unit of upright space.
    pub scale: f32,
    pub layers: Layers,
    pub caption: String,
}

/// Where a slice lies on a canvas.
pub(super) struct Viewport {
    pub normal: usize,
    pub index: usize,
    /// The point of the slice at the canvas's top left corner.
    pub origin: [f32; 2],
    pub scale: f32,
}

impl Viewport {
    pub fn project(&self, point: &Point3<f32>) -> [f32; 2] {
        let axes = in_plane(self.normal);
        [0, 1].map(|side| (point[axes[side]] - self.origin[side]) * self.scale)
    }
}

impl Slice {
    pub fn draw(&self, canvas: &mut Canvas, subject: &Subject) {
        let view = self.view(canvas.size(), subject.upright.extent);
        canvas.clear(PANEL);
        if self.layers == Layers::Labels {
            overlay::fill_results(canvas, subject, &view);
        } else {
            greys::paint(canvas, subject.image, &subject.upright, subject.window, &view);
        }
        if matches!(self.layers, Layers::All | Layers::Lines) {
            overlay::draw_starts(canvas, subject, &view);
            overlay::outline_results(canvas, subject, &view, self.layers == Layers::All);
        }
        if self.layers == Layers::All {
            self.draw_directions(canvas, subject);
            self.draw_scale_bar(canvas, subject);
        }
        if !self.caption.is_empty() {
            canvas.caption(&self.caption, [7.0, 12.0], Lettering::SMALL);
        }
    }

    /// Centres the region, but prefers more of the image to a wide margin beside it.
    fn view(&self, size: [f32; 2], image: Bounds) -> Viewport {
        let origin = [0, 1].map(|side| {
            let (axis, span) = (in_plane(self.normal)[side], size[side] / self.scale);
            let wanted = self.region.centre()[axis] - span / 2.0;
            let margin = CAPTION_ROOM / self.scale;
            match span < image.diagonal()[axis] {
                true => wanted.max(image.low[axis] - margin).min(image.high[axis] + margin - span),
                false => image.centre()[axis] - span / 2.0,
            }
        });
        Viewport { normal: self.normal, index: self.index, origin, scale: self.scale }
    }

    fn draw_directions(&self, canvas: &mut Canvas, subject: &Subject) {
        let ([width, height], [across, down]) = (canvas.size(), in_plane(self.normal));
        let lettering = Lettering::SMALL.centred();
        let ends = match subject.image.grid().is_oriented() {
            true => [["R", "L"], ["A", "P"], ["S", "I"]],
            false => [["", "x"], ["", "y"], ["", "z"]],
        };
        let places = [
            [11.0, height / 2.0],
            [width - 11.0, height / 2.0],
            [width / 2.0, 12.0],
            [width / 2.0, height - 12.0],
        ];
        for (letter, place) in [ends[across], ends[down]].as_flattened().iter().zip(places) {
            if !letter.is_empty() {
                canvas.caption(letter, place, lettering);
            }
        }
    }

    fn draw_scale_bar(&self, canvas: &mut Canvas, subject: &Subject) {
        let ([width, height], grid) = (canvas.size(), subject.image.grid());
        let pixel = grid.voxel_size() / f64::from(self.scale);
        let longest = 0.22 * f64::from(width) * pixel;
        let decade = 10_f64.powf(longest.log10().floor());
        let length = [5.0, 2.0]
            .into_iter()
            .map(|digit| digit * decade)
            .find(|&length| length <= longest)
            .unwrap_or(decade);
        let bar = (length / pixel) as f32;
        canvas.rectangle([width - 9.0 - bar, height - 11.0], [bar + 2.0, 5.0], PANEL, 0.6);
        canvas.rectangle([width - 8.0 - bar, height - 10.0], [bar, 3.0], TEXT, 1.0);
        let text = format!("{} {}", rounded(length), unit(grid));
        canvas.caption(
            text.trim_end(),
            [width - 10.0, height - 21.0],
            Lettering::SMALL.right_aligned(),
        );
    }
}
