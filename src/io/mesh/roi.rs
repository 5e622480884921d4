//! ImageJ's ROIs, alone or in the zip of its ROI Manager. Their numbers are big-endian.
//!
//! An area counts pixels from the corner of the first one, and a point or a line from its middle.

use super::drawing::{Drawing, Figure, Ring};
use super::{Meshes, Part};
use crate::io::ErrorKind;
use nalgebra::{Point2, Vector2};
use std::io::{self, Cursor, Read, Write};

const MAGIC: &[u8] = b"Iout";
const HEADER: usize = 64;
// Offsets in the header.
const VERSION: usize = 4;
const TYPE: usize = 6;
const BOUNDS: usize = 8;
const COUNT: usize = 16;
const EXACT_BOUNDS: usize = 18;
const PATH_LENGTH: usize = 36;
const COLOUR: usize = 40;
const OPTIONS: usize = 50;
const POSITION: usize = 56;
const SECOND_HEADER: usize = 60;
// Offsets in the second header. A text has an offset and a length.
const SLICE: usize = 8;
const NAME: usize = 16;
const PROPERTIES: usize = 40;
const COUNTERS: usize = 48;

const POLYGON: u8 = 0;
const RECTANGLE: u8 = 1;
const OVAL: u8 = 2;
const LINE: u8 = 3;
const POLYLINE: u8 = 5;
const POINTS: u8 = 10;
const HAS_FRACTIONS: usize = 128;
/// The steps of a composite's path, as Java numbers them.
const MOVE: f32 = 0.0;
const DRAW: f32 = 1.0;
const CLOSE: f32 = 4.0;

const TO_CORNER: Vector2<f64> = Vector2::new(0.5, 0.5);
/// The most bytes of one ROI in a zip.
const LARGEST: u64 = 64 << 20;

pub(super) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for part in &meshes.parts {
        let word = part.word();
        let joint = if word.is_empty() { "" } else { "_" };
        zip.start_file(
            format!("{}{joint}{word}.roi", part.label),
            zip::write::SimpleFileOptions::default(),
        )?;
        zip.write_all(&encode(part, part.figure(&meshes.to_voxel)))?;
    }
    out.write_all(&zip.finish()?.into_inner())
}

fn encode(part: &Part, figure: Figure) -> Vec<u8> {
    let shifted = |ring: Ring| Vec::from_iter(ring.into_iter().map(|point| point + TO_CORNER));
    let (kind, rings) = match figure {
        Figure::Line(points) => (POLYLINE, vec![points]),
        Figure::Area(rings) => (POLYGON, rings.into_iter().map(shifted).collect()),
        _ => (POLYGON, Vec::new()),
    };
    let all = || rings.iter().flatten().copied();
    let low = all().reduce(|a, b| a.inf(&b)).unwrap_or_default().map(f64::floor);
    let high = all().reduce(|a, b| a.sup(&b)).unwrap_or_default().map(f64::ceil);
    let short = |number: f64| (number as i32 as u16).to_be_bytes();
    let mut bytes = vec![0; HEADER];
    let put = |bytes: &mut Vec<u8>, at: usize, part: &[u8]| {
        bytes[at..][..part.len()].copy_from_slice(part)
    };
    put(&mut bytes, 0, MAGIC);
    put(&mut bytes, VERSION, &short(228.0));
    put(&mut bytes, BOUNDS, [low.y, low.x, high.y, high.x].map(short).as_flattened());
    part.colour.inspect(|&[r, g, b]| put(&mut bytes, COLOUR, &[255, r, g, b]));
    match &rings[..] {
        [points] if points.len() <= u16::MAX.into() => {
            bytes[TYPE] = kind;
            put(&mut bytes, COUNT, &short(points.len() as f64));
            put(&mut bytes, OPTIONS, &short(HAS_FRACTIONS as f64));
            let along = |axis: usize| points.iter().map(move |point| (point[axis], axis));
            let coordinates = || along(0).chain(along(1));
            bytes.extend(coordinates().flat_map(|(at, axis)| short((at - low[axis]).round())));
            bytes.extend(coordinates().flat_map(|(at, _)| (at as f32).to_be_bytes()));
        }
        _ => {
            let steps = |ring: &Ring| {
                let step = |(at, point): (usize, &Point2<f64>)| {
                    [if at == 0 { MOVE } else { DRAW }, point.x as f32, point.y as f32]
                };
                Vec::from_iter(ring.iter().enumerate().flat_map(step).chain([CLOSE]))
            };
            let path = Vec::from_iter(rings.iter().flat_map(steps));
            bytes[TYPE] = RECTANGLE;
            put(&mut bytes, PATH_LENGTH, &(path.len() as u32).to_be_bytes());
            bytes.extend(path.into_iter().flat_map(f32::to_be_bytes));
        }
    }
    let second = bytes.len();
    put(&mut bytes, SECOND_HEADER, &(second as u32).to_be_bytes());
    bytes.resize(second + HEADER, 0);
    let name = if part.name.is_empty() { part.label.to_string() } else { part.name.to_owned() };
    for (field, text) in [(NAME, name), (PROPERTIES, format!("label: {}\n", part.label))] {
        let place =
            [bytes.len(), text.encode_utf16().count()].map(|number| (number as u32).to_be_bytes());
        put(&mut bytes, second + field, place.as_flattened());
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    }
    bytes
}

/// Reads one ROI, or a zip of them.
pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Drawing>, ErrorKind> {
    if bytes.starts_with(MAGIC) {
        return Roi(bytes).drawings();
    }
    let refusal = |cause| {
        ErrorKind::malformed(format!(
            "this is no ImageJ ROI or zip of them ({cause}); save it again"
        ))
    };
    let (mut zip, mut drawings) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(refusal)?, Vec::new());
    for index in 0..zip.len() {
        let mut own = Vec::new();
        zip.by_index(index).map_err(refusal)?.take(LARGEST).read_to_end(&mut own)?;
        // A zip may also hold folders, and what a file manager has left.
        if own.starts_with(MAGIC) {
            drawings.extend(Roi(&own).drawings()?);
        }
    }
    Ok(drawings)
}

struct Roi<'a>(&'a [u8]);

impl Roi<'_> {
    fn items<const N: usize>(&self, at: usize, count: usize) -> Result<&[[u8; N]], ErrorKind> {
        self.0
            .get(at..)
            .and_then(|rest| rest.as_chunks().0.get(..count))
            .ok_or(ErrorKind::Truncated)
    }

    fn number<const N: usize>(&self, at: usize) -> Result<usize, ErrorKind> {
        Ok(self.items::<N>(at, 1)?[0]
            .iter()
            .fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// ImageJ takes those far below zero as above 32,767.
    fn shorts(&self, at: usize, count: usize) -> Result<Vec<f64>, ErrorKind> {
        let value = |&bytes: &[u8; 2]| f64::from(i16::from_be_bytes(bytes));
        Ok(self
            .items(at, count)?
            .iter()
            .map(value)
            .map(|own| if own < -5000.0 { own + 65536.0 } else { own })
            .collect())
    }

    fn floats(&self, at: usize, count: usize) -> Result<Vec<f64>, ErrorKind> {
        Ok(self.items(at, count)?.iter().map(|&bytes| f32::from_be_bytes(bytes).into()).collect())
    }

    /// A field of the second header, or 0 if there is none.
    fn extra(&self, field: usize) -> Result<usize, ErrorKind> {
        let second = self.number::<4>(SECOND_HEADER)?;
        Ok(if second == 0 {
            0
        } else {
            self.number::<4>(second.saturating_add(field)).unwrap_or(0)
        })
    }

    fn text(&self, field: usize) -> Result<String, ErrorKind> {
        let units = self.items(self.extra(field)?, self.extra(field + 4)?)?;
        Ok(String::from_utf16_lossy(&Vec::from_iter(units.iter().copied().map(u16::from_be_bytes))))
    }

    fn drawings(&self) -> Result<Vec<Drawing>, ErrorKind> {
        let slice =
            self.extra(SLICE)?.checked_sub(1).or(self.number::<4>(POSITION)?.checked_sub(1));
        let label = self
            .text(PROPERTIES)?
            .lines()
            .find_map(|line| line.strip_prefix("label: ")?.parse().ok());
        let name = Some(self.text(NAME)?)
            .filter(|name| label.is_none() || name.parse().ok() != label)
            .unwrap_or_default();
        let [alpha, colour @ ..] = self.items::<4>(COLOUR, 1)?[0];
        let drawing = |figure, slice| Drawing {
            figure,
            slice,
            label,
            name: name.clone(),
            colour: (alpha > 0).then_some(colour),
        };
        Ok(match (self.figure()?, self.extra(COUNTERS)?) {
            // Each point of a stack has its own slice, above its counter's byte.
            (Figure::Points(points), counters @ 1..) => {
                let places = self
                    .items(counters, points.len())?
                    .iter()
                    .map(|&bytes| u32::from_be_bytes(bytes) as usize >> 8);
                let own = |(point, place): (_, usize)| {
                    drawing(Figure::Points(vec![point]), place.checked_sub(1).or(slice))
                };
                points.into_iter().zip(places).map(own).collect()
            }
            (figure, _) => vec![drawing(figure, slice)],
        })
    }

    fn figure(&self) -> Result<Figure, ErrorKind> {
        let (bounds, exact) = (self.shorts(BOUNDS, 4)?, self.floats(EXACT_BOUNDS, 4)?);
        let has_fractions = self.number::<2>(OPTIONS)? & HAS_FRACTIONS != 0;
        let [low, high] = match has_fractions {
            true => [[exact[0], exact[1]], [exact[0] + exact[2], exact[1] + exact[3]]],
            false => [[bounds[1], bounds[0]], [bounds[3], bounds[2]]],
        }
        .map(|corner| Point2::from(corner) - TO_CORNER);
        let points = || {
            let count = match self.number::<2>(COUNT)? {
                0 => self.number::<4>(EXACT_BOUNDS)?,
                count => count,
            };
            let whole = self.shorts(HEADER, count.saturating_mul(2))?;
            let (numbers, origin) = match has_fractions {
                true => (self.floats(HEADER + 4 * count, 2 * count)?, Point2::origin()),
                false => (whole, Point2::new(bounds[1], bounds[0])),
            };
            Ok::<_, ErrorKind>(Vec::from_iter(
                (0..count).map(|at| origin + Vector2::new(numbers[at], numbers[count + at])),
            ))
        };
        Ok(match (self.number::<1>(TYPE)? as u8, self.number::<4>(PATH_LENGTH)?) {
            (RECTANGLE, 0) => Figure::Rectangle([low, high]),
            (RECTANGLE, length) => Figure::Area(rings_of(&self.floats(HEADER, length)?)?),
            (OVAL, _) => {
                let on_rim = |step: u32| {
                    let (sin, cos) = (f64::from(step) * std::f64::consts::TAU / 128.0).sin_cos();
                    low + (high - low).component_mul(&Vector2::new(1.0 + cos, 1.0 + sin)) / 2.0
                };
                Figure::Area(vec![(0..128).map(on_rim).collect()])
            }
            (LINE, _) => {
                Figure::Line(vec![Point2::new(exact[0], exact[1]), Point2::new(exact[2], exact[3])])
            }
            // With the freehand line, and the freehand and the traced polygon.
            (POLYLINE | 4, _) => Figure::Line(points()?),
            (POLYGON | 7 | 8, _) => {
                Figure::Area(vec![points()?.into_iter().map(|point| point - TO_CORNER).collect()])
            }
            (POINTS, _) => Figure::Points(points()?),
            _ => {
                return Err(ErrorKind::unsuitable(
                    "an angle or an empty ROI is no start; draw an area, a line or points",
                ));
            }
        })
    }
}

/// A curve in the path is taken as the straight way to its end.
fn rings_of(mut path: &[f64]) -> Result<Vec<Ring>, ErrorKind> {
    let mut rings: Vec<Ring> = Vec::new();
    while let [step, rest @ ..] = path {
        let numbers = [2, 2, 4, 6, 0]
            .get(*step as usize)
            .ok_or(ErrorKind::damaged("an ROI's path is not valid"))?;
        let own;
        (own, path) = rest.split_at_checked(*numbers).ok_or(ErrorKind::Truncated)?;
        rings.extend((*step as f32 == MOVE).then(Vec::new));
        if let (Some(ring), [.., x, y]) = (rings.last_mut(), own) {
            ring.push(Point2::new(*x, *y) - TO_CORNER);
        }
    }
    Ok(rings)
}
