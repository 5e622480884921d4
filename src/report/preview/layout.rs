//! Which panels a preview has, on a sheet of four columns and two rows.

use super::slice::{Layers, Slice};
use super::subject::Subject;
use crate::geometry::Bounds;
use crate::report::upright::in_plane;
use std::f32::consts::TAU;

const GAP: usize = 8;
const HEADING: usize = 56;
const SMALL: usize = 172;
const MEDIUM: usize = 2 * SMALL + GAP;
const LARGE: usize = 2 * MEDIUM + GAP;
pub(super) const WIDTH: usize = 2 * LARGE + 3 * GAP;
pub(super) const HEIGHT: usize = HEADING + LARGE + GAP;

/// More objects than this need one large slice.
const FEW: usize = 12;
/// So does a region that is thinner than this share of its breadth.
const THIN: f32 = 0.45;

/// The objects that fit a legend of half the height.
const SHORT_LIST: usize = 6;

pub(super) enum Content {
    Heading,
    Legend,
    /// From the usual side, turned by this angle about the upward axis.
    Shaded(f32),
    Slice(Slice),
}

pub(super) struct Panel {
    pub corner: [usize; 2],
    pub size: [usize; 2],
    pub content: Content,
}

/// A place on the sheet, counted in small panels.
type Position = [usize; 2];

pub(super) fn arrange(subject: &Subject) -> Vec<Panel> {
    let mut sheet = Sheet { subject, panels: Vec::new() };
    let size = subject.region.diagonal();
    if subject.image.grid().dimensions() == 2 {
        sheet.add_picture();
    } else {
        sheet.add([6, 0], [MEDIUM; 2], Content::Shaded(0.0));
        let thinnest = size.imin();
        if in_plane(thinnest).into_iter().all(|axis| size[thinnest] < THIN * size[axis]) {
            sheet.add_slab(thinnest);
        } else if subject.results.len() > FEW {
            sheet.add_one_large_view(subject.upright.slice_axis());
        } else {
            sheet.add_three_views();
        }
    }
    sheet.add_legend();
    sheet.panels.push(Panel {
        corner: [GAP, 0],
        size: [WIDTH - 2 * GAP, HEADING],
        content: Content::Heading,
    });
    sheet.panels
}

struct Sheet<'a, 'i> {
    subject: &'a Subject<'a, 'i>,
    panels: Vec<Panel>,
}

impl Sheet<'_, '_> {
    /// A column for each direction, all at one scale.
    fn add_three_views(&mut self) {
        let scale = MEDIUM as f32 / self.subject.region.diagonal().max();
        for (column, normal) in [(0, 2), (2, 1), (4, 0)] {
            self.add(
                [column, 0],
                [MEDIUM; 2],
                Content::Slice(Slice { scale, ..self.main_slice(normal, [MEDIUM; 2]) }),
            );
            self.add_more_slices([column, 2], normal);
        }
    }

    /// Two narrow side views leave room for more slices, if both lie or both stand.
    fn add_slab(&mut self, normal: usize) {
        let (cells, size) = match normal {
            0 => ([[4, 0], [5, 0]], [SMALL, MEDIUM]),
            2 => ([[4, 0], [4, 1]], [MEDIUM, SMALL]),
            _ => return self.add_one_large_view(normal),
        };
        self.add_main_slice([0, 0], [LARGE; 2], normal);
        for (cell, side) in cells.into_iter().zip(in_plane(normal).into_iter().rev()) {
            self.add_main_slice(cell, size, side);
        }
        self.add_more_slices([4, 2], normal);
    }

    fn add_one_large_view(&mut self, normal: usize) {
        self.add_main_slice([0, 0], [LARGE; 2], normal);
        for (row, side) in in_plane(normal).into_iter().rev().enumerate() {
            self.add_main_slice([4, 2 * row], [MEDIUM; 2], side);
        }
    }

    /// A short legend leaves room to show the surfaces' other sides.
    fn add_legend(&mut self) {
        if self.subject.image.grid().dimensions() == 2 || self.subject.objects.len() > SHORT_LIST {
            return self.add([6, 2], [MEDIUM; 2], Content::Legend);
        }
        self.add([6, 2], [SMALL; 2], Content::Shaded(TAU / 3.0));
        self.add([7, 2], [SMALL; 2], Content::Shaded(2.0 * TAU / 3.0));
        self.add([6, 3], [MEDIUM, SMALL], Content::Legend);
    }

    fn add_picture(&mut self) {
        let (subject, normal) = (self.subject, self.subject.upright.slice_axis());
        let mut add = |cell, side, region, layers, caption: &str| {
            let slice = slice(normal, 0, region, [side; 2], layers, caption.to_owned());
            self.add(cell, [side; 2], Content::Slice(slice));
        };
        add([0, 0], LARGE, subject.region, Layers::All, "");
        add([4, 0], MEDIUM, subject.region, Layers::Image, "image");
        add([6, 0], MEDIUM, subject.region, Layers::Labels, "objects");
        if subject.results.len() < 4 {
            return add([4, 2], MEDIUM, subject.upright.extent, Layers::Lines, "whole picture");
        }
        for (cell, (label, region)) in quarters([4, 2]).into_iter().zip(subject.close_ups()) {
            add(cell, SMALL, region, Layers::Lines, &format!("object {label}"));
        }
    }

    fn add_more_slices(&mut self, cell: Position, normal: usize) {
        for (cell, index) in quarters(cell).into_iter().zip(self.subject.more_slices(normal)) {
            let slice = slice(
                normal,
                index,
                self.subject.region,
                [SMALL; 2],
                Layers::Lines,
                self.position(normal, index),
            );
            self.add(cell, [SMALL; 2], Content::Slice(slice));
        }
    }

    fn add_main_slice(&mut self, cell: Position, size: [usize; 2], normal: usize) {
        self.add(cell, size, Content::Slice(self.main_slice(normal, size)));
    }

    fn main_slice(&self, normal: usize, size: [usize; 2]) -> Slice {
        let index = self.subject.best_slice(normal);
        let is_named = self.subject.image.grid().is_oriented() && size[0] > SMALL;
        let name = if is_named { ["sagittal, ", "coronal, ", "axial, "][normal] } else { "" };
        slice(
            normal,
            index,
            self.subject.region,
            size,
            Layers::All,
            format!("{name}{}", self.position(normal, index)),
        )
    }

    /// A slice's voxel coordinate, as it would be typed in a start.
    fn position(&self, normal: usize, index: usize) -> String {
        format!("{} = {index}", ["x", "y", "z"][self.subject.upright.axes[normal].source])
    }

    fn add(&mut self, [column, row]: Position, size: [usize; 2], content: Content) {
        let corner = [GAP + column * (SMALL + GAP), HEADING + row * (SMALL + GAP)];
        self.panels.push(Panel { corner, size, content });
    }
}

/// A slice at the largest scale at which the region fits.
fn slice(
    normal: usize,
    index: usize,
    region: Bounds,
    size: [usize; 2],
    layers: Layers,
    caption: String,
) -> Slice {
    let [across, down] =
        [0, 1].map(|side| size[side] as f32 / region.diagonal()[in_plane(normal)[side]].max(1.0));
    Slice { normal, index, region, scale: across.min(down), layers, caption }
}

fn quarters([column, row]: Position) -> [Position; 4] {
    [[column, row], [column + 1, row], [column, row + 1], [column + 1, row + 1]]
}
