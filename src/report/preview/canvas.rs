//! Anti-aliased lines, shapes and text on one panel.

pub(super) use super::super::colours::{colour_of, colour_of_object};
use ab_glyph::{Font, FontRef, ScaleFont};
use std::sync::LazyLock;
use tiny_skia::{
    Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, StrokeDash,
    Transform,
};

/// Red, green and blue.
pub(super) type Colour = [u8; 3];

pub(super) const BACKGROUND: Colour = [24, 26, 31];
pub(super) const PANEL: Colour = [10, 11, 14];
pub(super) const TEXT: Colour = [235, 237, 241];
pub(super) const FAINT_TEXT: Colour = [156, 163, 175];
pub(super) const WARNING: Colour = [255, 160, 60];
pub(super) const START: Colour = [255, 232, 110];

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the font is valid"));

/// How a piece of text is set.
#[derive(Clone, Copy)]
pub(super) struct Lettering {
    pub size: f32,
    pub colour: Colour,
    /// The share of the text's width that lies left of its position.
    pub anchor: f32,
}

impl Lettering {
    pub const BODY: Self = Self { size: 15.0, colour: TEXT, anchor: 0.0 };
    pub const SMALL: Self = Self { size: 13.0, ..Self::BODY };

    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    pub fn right_aligned(self) -> Self {
        Self { anchor: 1.0, ..self }
    }

    pub fn width(self, text: &str) -> f32 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    /// The text, cut short with an ellipsis if it is wider than `room`.
    pub fn shorten(self, text: &str, room: f32) -> String {
        let mut left = room - self.advance('…');
        let fits = |&letter: &char| {
            left -= self.advance(letter);
            left >= 0.0
        };
        if self.width(text) <= room {
            text.to_owned()
        } else {
            text.chars().take_while(fits).chain(['…']).collect()
        }
    }

    fn advance(self, letter: char) -> f32 {
        FONT.as_scaled(self.size).h_advance(FONT.glyph_id(letter))
    }
}

/// An opaque picture.
pub(super) struct Canvas(Pixmap);

impl Canvas {
    pub fn new([width, height]: [usize; 2]) -> Self {
        Self(Pixmap::new(width as u32, height as u32).expect("panels are not empty"))
    }

    pub fn size(&self) -> [f32; 2] {
        [self.0.width() as f32, self.0.height() as f32]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.0.data().as_chunks().0.chunks(self.0.width() as usize)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [[u8; 4]]> {
        let width = self.0.width() as usize;
        self.0.data_mut().as_chunks_mut().0.chunks_mut(width)
    }

    pub fn clear(&mut self, [red, green, blue]: Colour) {
        self.0.fill(Color::from_rgba8(red, green, blue, 255));
    }

    pub fn fill(&mut self, path: &Path, colour: Colour, opacity: f32) {
        self.0.fill_path(
            path,
            &paint(colour, opacity),
            FillRule::EvenOdd,
            Transform::identity(),
            None,
        );
    }

    pub fn rectangle(
        &mut self,
        [left, top]: [f32; 2],
        [width, height]: [f32; 2],
        colour: Colour,
        opacity: f32,
    ) {
        if let Some(rectangle) = Rect::from_xywh(left, top, width, height) {
            self.0.fill_rect(rectangle, &paint(colour, opacity), Transform::identity(), None);
        }
    }

    pub fn stroke(&mut self, path: &Path, colour: Colour, width: f32) {
        let stroke = Stroke { width, line_join: LineJoin::Bevel, ..Stroke::default() };
        self.0.stroke_path(path, &paint(colour, 1.0), &stroke, Transform::identity(), None);
    }

    /// The gaps are dark, so the line shows on white too.
    pub fn dashed(&mut self, path: &Path, colour: Colour, opacity: f32) {
        self.0.stroke_path(
            path,
            &paint(PANEL, 0.6 * opacity),
            &Stroke::default(),
            Transform::identity(),
            None,
        );
        let stroke = Stroke { dash: StrokeDash::new(vec![4.0, 3.0], 0.0), ..Stroke::default() };
        self.0.stroke_path(path, &paint(colour, opacity), &stroke, Transform::identity(), None);
    }

    /// Sets one line, with its middle at the height `y`.
    pub fn text(&mut self, text: &str, [x, y]: [f32; 2], lettering: Lettering) {
        let [width, height] = [self.0.width(), self.0.height()].map(i64::from);
        let pixels = self.0.data_mut().as_chunks_mut::<4>().0;
        let mut pen = (x - lettering.anchor * lettering.width(text)).round();
        let baseline = (y + 0.31 * lettering.size).round();
        for letter in text.chars() {
            let glyph =
                FONT.glyph_id(letter).with_scale_and_position(lettering.size, (pen, baseline));
            pen += lettering.advance(letter);
            let Some(glyph) = FONT.outline_glyph(glyph) else { continue };
            let corner = glyph.px_bounds().min;
            glyph.draw(|column, row, coverage| {
                let [x, y] = [corner.x + column as f32, corner.y + row as f32].map(|at| at as i64);
                if (0..width).contains(&x) && (0..height).contains(&y) {
                    for (under, over) in
                        pixels[(y * width + x) as usize].iter_mut().zip(lettering.colour)
                    {
                        *under = (f32::from(*under)
                            + (f32::from(over) - f32::from(*under)) * coverage.min(1.0))
                            as u8;
                    }
                }
            });
        }
    }

    /// Text on a dark plate, which stays legible over any image.
    pub fn caption(&mut self, text: &str, [x, y]: [f32; 2], lettering: Lettering) {
        let [width, height] = [lettering.width(text), lettering.size + 3.0];
        let corner = [x - lettering.anchor * width - 3.0, y - height / 2.0].map(f32::round);
        self.rectangle(corner, [width.round() + 6.0, height], PANEL, 0.6);
        self.text(text, [x, y], lettering);
    }
}

fn paint([red, green, blue]: Colour, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0) as u8);
    paint
}

/// `None` if there is nothing to draw.
pub(super) fn path<L: IntoIterator<Item = [f32; 2]>>(
    lines: impl IntoIterator<Item = L>,
    closed: bool,
) -> Option<Path> {
    let mut builder = PathBuilder::new();
    for mut points in lines.into_iter().map(L::into_iter) {
        let Some([x, y]) = points.next() else { continue };
        builder.move_to(x, y);
        points.for_each(|[x, y]| builder.line_to(x, y));
        if closed {
            builder.close();
        }
    }
    builder.finish()
}
