//! Starts and results on a slice.

use super::canvas::{self, Canvas, Lettering, START, colour_of_object};
use super::contour::{self, Line};
use super::slice::Viewport;
use super::subject::{DrawnStart, Subject, is_open};
use crate::geometry::Bounds;
use crate::job::Object;
use tiny_skia::{Path, PathBuilder, Rect};

/// With more objects than this in view, starts fade and only doubtful objects are numbered.
const CROWD: usize = 40;

pub(super) fn draw_starts(canvas: &mut Canvas, subject: &Subject, view: &Viewport) {
    let axis = subject.upright.axes[view.normal];
    let (position, half_step) = (axis.position(view.index), axis.step.abs() / 2.0);
    let is_cut = |bounds: Bounds| {
        bounds.low[view.normal] <= position + half_step
            && position - half_step <= bounds.high[view.normal]
    };
    let starts: Vec<_> = subject.starts.iter().filter(|(_, bounds)| is_cut(*bounds)).collect();
    let opacity = if starts.len() > CROWD { 0.55 } else { 0.9 };
    for (drawn_start, bounds) in starts {
        let line = match drawn_start {
            DrawnStart::Seed { centre, radius } => {
                let ([x, y], distance) =
                    (view.project(centre), (centre[view.normal] - position).abs());
                if let Some(dot) =
                    PathBuilder::from_circle(x, y, 2.0).filter(|_| distance <= half_step)
                {
                    canvas.fill(&dot, START, opacity);
                }
                PathBuilder::from_circle(
                    x,
                    y,
                    (radius * radius - distance * distance).sqrt() * view.scale,
                )
            }
            DrawnStart::Box => {
                let [[left, top], [right, bottom]] =
                    bounds.corners().map(|corner| view.project(&corner.into()));
                Rect::from_ltrb(left, top, right, bottom).map(PathBuilder::from_rect)
            }
            DrawnStart::Line(points) => trace(std::slice::from_ref(points), view),
            DrawnStart::Mask(mask) => {
                trace(&contour::of_mask(mask, &subject.upright, view.normal, view.index), view)
            }
            DrawnStart::Surface(figure) => {
                trace(&contour::of_figure(figure, view.normal, position), view)
            }
        };
        if let Some(line) = line {
            canvas.dashed(&line, START, opacity);
        }
    }
}

pub(super) fn outline_results(
    canvas: &mut Canvas,
    subject: &Subject,
    view: &Viewport,
    is_numbered: bool,
) {
    let cuts = cuts(canvas, subject, view);
    let is_crowded = cuts.len() > CROWD;
    // Lines grow thinner with the room that each object has.
    let room = canvas.size()[0] * canvas.size()[1] / cuts.len().max(4) as f32;
    let width = (room.sqrt() / 45.0).clamp(1.0, if is_numbered { 1.6 } else { 1.3 });
    for (object, line) in &cuts {
        canvas.stroke(line, colour_of_object(object), width);
    }
    if is_numbered && subject.objects.len() > 1 {
        let doubtful = || subject.listed.iter().filter(|object| object.status.is_doubtful());
        let is_doubtful = |label: u32| doubtful().any(|object| object.label == label);
        let has_room = !is_crowded && room > 64.0 * 64.0;
        for (object, line) in
            cuts.iter().filter(|(object, _)| has_room || is_doubtful(object.label))
        {
            let bounds = line.bounds();
            let above = [(bounds.left() + bounds.right()) / 2.0, (bounds.top() - 7.0).max(8.0)];
            canvas.caption(
                &object.label.to_string(),
                above,
                Lettering::SMALL.coloured(colour_of_object(object)).centred(),
            );
        }
    }
}

/// Of nested objects the inner one shows, as in the label image.
pub(super) fn fill_results(canvas: &mut Canvas, subject: &Subject, view: &Viewport) {
    let mut cuts = cuts(canvas, subject, view);
    cuts.sort_by(|(_, a), (_, b)| b.bounds().width().total_cmp(&a.bounds().width()));
    for (object, line) in cuts {
        match is_open(object) {
            true => canvas.stroke(&line, colour_of_object(object), 1.5),
            false => canvas.fill(&line, colour_of_object(object), 0.9),
        }
    }
}

/// The label and the line of each result that is in view.
fn cuts<'a>(
    canvas: &Canvas,
    subject: &Subject<'a, '_>,
    view: &Viewport,
) -> Vec<(&'a Object, Path)> {
    let position = subject.upright.axes[view.normal].position(view.index);
    let in_view = subject.results.iter().filter(|(_, figure)| {
        let [low, high] = figure.bounds.corners().map(|corner| view.project(&corner.into()));
        (0..2).all(|side| high[side] >= 0.0 && low[side] <= canvas.size()[side])
    });
    in_view
        .filter_map(|(object, figure)| {
            Some((*object, trace(&contour::of_figure(figure, view.normal, position), view)?))
        })
        .collect()
}

fn trace(lines: &[Line], view: &Viewport) -> Option<Path> {
    canvas::path(lines.iter().map(|points| points.iter().map(|point| view.project(point))), false)
}
