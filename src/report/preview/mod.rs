//! The picture by which a result is judged: slices with the starts and results drawn on them, a
//! shaded view and a legend.
//!
//! Slices follow the image's own axes, at true aspect. Where the image has an orientation they are
//! turned as radiologists see them, with the patient's right on the left.

mod canvas;
mod contour;
mod greys;
mod layout;
mod legend;
mod modes;
mod overlay;
mod shaded;
mod slice;
mod subject;

pub use modes::write_modes;

use crate::image::Image;
use crate::job::{Object, Start};
use canvas::{BACKGROUND, Canvas, Colour};
use layout::{Content, HEIGHT, Panel, WIDTH};
use rayon::prelude::*;
use std::io::{self, Write};
use subject::Subject;

/// Draws the preview of one image's objects and writes it as a PNG.
pub fn write_preview(
    title: &str,
    image: &Image,
    starts: &[Start],
    objects: &[Object],
    out: &mut impl Write,
) -> io::Result<()> {
    let subject = Subject::new(image, starts, objects);
    let panels = layout::arrange(&subject);
    let canvases: Vec<_> =
        panels.par_iter().with_max_len(1).map(|panel| draw(title, &subject, panel)).collect();

    let mut sheet = [BACKGROUND].repeat(WIDTH * HEIGHT);
    for (Panel { corner: [left, top], .. }, canvas) in panels.iter().zip(canvases) {
        for (row, pixels) in sheet.chunks_mut(WIDTH).skip(*top).zip(canvas.rows()) {
            row[*left..]
                .iter_mut()
                .zip(pixels)
                .for_each(|(to, &[red, green, blue, _])| *to = [red, green, blue]);
        }
    }
    write_png(&sheet, WIDTH, out)
}

fn write_png(pixels: &[Colour], width: usize, out: &mut impl Write) -> io::Result<()> {
    // The encoder would hide the kind of a failed write, which says how to cure it.
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width as u32, (pixels.len() / width) as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    out.write_all(&png)
}

fn draw(title: &str, subject: &Subject, panel: &Panel) -> Canvas {
    let mut canvas = Canvas::new(panel.size);
    match &panel.content {
        Content::Heading => legend::draw_heading(&mut canvas, title, subject),
        Content::Legend => legend::draw_list(&mut canvas, subject),
        Content::Shaded(angle) => shaded::draw(&mut canvas, subject, *angle),
        Content::Slice(slice) => slice.draw(&mut canvas, subject),
    }
    canvas
}
