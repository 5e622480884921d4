//! The words of a preview.

use super::canvas::{
    self, BACKGROUND, Canvas, FAINT_TEXT, Lettering, START, TEXT, WARNING, colour_of_object,
};
use super::subject::Subject;
use crate::image::Grid;
use crate::job::Object;
use crate::report::Summary;

const LINE: f32 = 22.0;
const FAINT: Lettering = Lettering { colour: FAINT_TEXT, ..Lettering::SMALL };

pub(super) fn draw_heading(canvas: &mut Canvas, title: &str, subject: &Subject) {
    let ([width, _], grid) = (canvas.size(), subject.image.grid());
    let by_axis = |values: [String; 3]| values[..grid.dimensions()].join(" × ");
    let voxel = match unit(grid) {
        "px" => String::new(),
        unit => format!("of {} {unit}", by_axis(grid.spacing().map(rounded))),
    };
    let facts = format!(
        "{} {} {voxel}     grey from {} to {}",
        by_axis(grid.size().map(|side| side.to_string())),
        if grid.dimensions() == 2 { "pixels" } else { "voxels" },
        rounded(subject.window.black),
        rounded(subject.window.white),
    );
    let summary = Summary::of(subject.objects);
    let large = Lettering { size: 21.0, ..Lettering::BODY };
    canvas.clear(BACKGROUND);
    canvas.text(&large.shorten(title, 0.55 * width), [0.0, 19.0], large);
    canvas.text(&facts, [0.0, 42.0], FAINT);
    let verdict = Lettering::BODY.coloured(if summary.is_clean() { TEXT } else { WARNING });
    canvas.text(&summary.to_string(), [width, 19.0], verdict.right_aligned());

    let dash = |left: f32| canvas::path([[[left, 42.5], [left + 26.0, 42.5]]], false);
    if let Some((start, result)) = dash(width - 164.0).zip(dash(width - 74.0)) {
        canvas.dashed(&start, START, 1.0);
        canvas.text("start", [width - 132.0, 42.0], FAINT);
        canvas.stroke(&result, subject.objects.first().map_or(TEXT, colour_of_object), 1.6);
        canvas.text("result", [width - 42.0, 42.0], FAINT);
    }
}

pub(super) fn draw_list(canvas: &mut Canvas, subject: &Subject) {
    let ([width, _], grid) = (canvas.size(), subject.image.grid());
    let [content_end, confidence_end, status_start] = [width - 160.0, width - 112.0, width - 102.0];
    let content = match (grid.dimensions(), unit(grid)) {
        (2, "") => "area".to_owned(),
        (_, "") => "volume".to_owned(),
        (2, unit) => format!("{unit}²"),
        (_, unit) => format!("{unit}³"),
    };
    canvas.clear(BACKGROUND);
    canvas.text("object", [4.0, 12.0], FAINT);
    canvas.text(&content, [content_end, 12.0], FAINT.right_aligned());
    canvas.text("conf.", [confidence_end, 12.0], FAINT.right_aligned());
    canvas.text("status", [status_start, 12.0], FAINT);
    canvas.rectangle([4.0, 24.0], [width - 4.0, 1.0], FAINT_TEXT, 0.4);

    let mut y = 18.0;
    for object in &subject.listed {
        y += LINE;
        let Object { label, name, status, measures, confidence, .. } = object;
        let plain = Lettering::SMALL;
        let size = rounded(measures.content);
        let room = content_end - plain.width(&size) - 30.0;
        canvas.text(&plain.shorten(format!("{label}  {name}").trim_end(), room), [22.0, y], plain);
        let colour = if status.is_doubtful() { WARNING } else { FAINT_TEXT };
        canvas.text(&status.as_str().replace('_', " "), [status_start, y], plain.coloured(colour));
        if status.is_fitted() {
            canvas.rectangle([4.0, y - 6.0], [12.0; 2], colour_of_object(object), 1.0);
            canvas.text(&size, [content_end, y], plain.right_aligned());
            canvas.text(&format!("{confidence:.2}"), [confidence_end, y], plain.right_aligned());
        }
    }
    if subject.objects.len() > subject.listed.len() {
        canvas.text(
            &format!("and {} more in objects.csv", subject.objects.len() - subject.listed.len()),
            [22.0, y + LINE + 4.0],
            FAINT,
        );
    }
}

/// The unit of length as it is printed; empty where it is not known.
pub(super) fn unit(grid: &Grid) -> &str {
    match grid.unit() {
        Some("um") => "µm",
        None if grid.spacing() == [1.0; 3] => "px",
        unit => unit.unwrap_or_default(),
    }
}

/// Three significant digits, or all those before the point.
pub(super) fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        100.0..1e9 => format!("{value:.0}"),
        1e-4..100.0 => {
            let decimals = (2.0 - value.abs().log10().floor()) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => format!("{value:.2e}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_keep_three_digits_and_their_zeros() {
        let printed = [10.0, 99.99, 0.25, 0.001_234, -1500.4, 2.5e12].map(super::rounded);
        assert_eq!(printed, ["10", "100", "0.25", "0.00123", "-1500", "2.50e12"]);
    }
}
