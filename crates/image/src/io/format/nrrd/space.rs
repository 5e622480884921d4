//! What the axes of a NRRD array mean, and where they lie.

use crate::io::array::{Axis, Layout};
use crate::io::error::Outcome;
use crate::io::header::text::{self, Fields};
use crate::io::header::{Warning, geometry};
use crate::{Grid, unit};
use nalgebra::Vector3;

/// The format's limit on axes.
const MAX_AXES: usize = 16;

/// The fields that place each axis of an array that has no space directions.
const PER_AXIS_FIELDS: [&str; 6] =
    ["spacings", "axis mins", "axis maxs", "centers", "centerings", "units"];

/// The meaning and placement of an array's axes.
pub struct Space<'a> {
    fields: &'a Fields,
    meanings: Vec<Axis>,
    lengths: Vec<usize>,
    /// The step along x, y and z, in up to three components; empty if the header gives none.
    directions: Vec<Vec<f64>>,
    origin: Option<Vec<f64>>,
}

impl<'a> Space<'a> {
    /// Takes the first three spatial axes as x, y and z, and a fourth as time.
    pub fn new(fields: &'a Fields, list_is_time: bool) -> Outcome<Self> {
        let rank = fields.number("dimension")?.filter(|rank| (1..=MAX_AXES).contains(rank));
        let rank = rank.ok_or_else(|| text::invalid("dimension"))?;
        let lengths = fields.numbers("sizes", rank)?.ok_or_else(|| text::missing("sizes"))?;
        let directions = vectors(fields, "space directions", rank)?;
        let kinds = fields.get("kinds").unwrap_or_default().to_ascii_lowercase();
        let mut kinds = kinds.split_whitespace();
        let labels = fields.get("labels").unwrap_or_default().to_ascii_lowercase();
        let mut labels = words(&labels).map(unquote);
        let mut spatial = Axis::unnamed();
        let meanings: Vec<_> = (0..rank)
            .map(|axis| {
                let has_direction = directions.as_ref().map(|all| all[axis].is_some());
                let is_named_time = matches!(labels.next(), Some("time" | "t" | "frame"));
                match (kinds.next().unwrap_or("none"), lengths[axis], has_direction) {
                    ("time", ..) => Axis::Frame,
                    ("list", ..) if list_is_time => Axis::Frame,
                    (.., None | Some(false)) if is_named_time => Axis::Frame,
                    ("rgb-color" | "3-color", 3, _) | ("rgba-color" | "4-color", 4, _) => {
                        Axis::Colour
                    }
                    (_, _, Some(true)) | ("domain" | "space" | "none" | "???", _, None) => {
                        spatial.next().unwrap_or(Axis::Channel)
                    }
                    _ => Axis::Channel,
                }
            })
            .collect();
        if !meanings.contains(&Axis::X)
            || meanings.iter().filter(|&&axis| axis == Axis::Colour).count() > 1
        {
            return Err(text::invalid("kinds"));
        }
        let directions =
            spatial_only(&meanings, directions.unwrap_or_default()).flatten().collect();
        let origin = vectors(fields, "space origin", 1)?.and_then(|mut origin| origin.pop()?);
        Ok(Self { fields, meanings, lengths, directions, origin })
    }

    /// The order of the samples.
    pub fn layout(&self) -> Outcome<Layout> {
        Layout::new(self.meanings.iter().copied().zip(self.lengths.iter().copied()))
    }

    /// The grid. A space that is not anatomical is taken as LPS, as ITK takes it.
    pub fn grid(&self, size: [usize; 3], warnings: &mut Vec<Warning>) -> Outcome<Grid> {
        if self.directions.is_empty() {
            let steps = self.fields.numbers("spacings", self.lengths.len())?.unwrap_or_default();
            let mut steps = spatial_only(&self.meanings, steps);
            let units = words(self.fields.get("units").unwrap_or_default());
            let (unit, ratios) = in_first_unit(spatial_only(&self.meanings, units));
            let steps = std::array::from_fn(|axis: usize| {
                steps.next().map_or(1.0, |step: f64| step * ratios[axis])
            });
            let grid = Grid::new(size, geometry::usable_spacing(steps, size, warnings))?;
            return Ok(geometry::with_unit(grid, unit));
        }
        let signs = match self.space_name().unwrap_or_default().to_ascii_lowercase().as_str() {
            "ras" | "right-anterior-superior" => Vector3::new(1.0, 1.0, 1.0),
            "las" | "left-anterior-superior" => Vector3::new(-1.0, 1.0, 1.0),
            _ => geometry::LPS_TO_RAS,
        };
        let steps: Vec<_> = self.directions.iter().map(|step| geometry::vector(step)).collect();
        let origin = geometry::vector(self.origin.as_deref().unwrap_or_default());
        let (unit, ratios) =
            in_first_unit(words(self.fields.get("space units").unwrap_or_default()));
        let factors = signs.component_mul(&ratios);
        Ok(geometry::with_unit(geometry::oriented(size, &steps, origin, factors)?, unit))
    }

    /// The header lines that give an array of the spatial axes alone the same place.
    pub fn spatial_fields(&self) -> String {
        let sizes: Vec<_> = spatial_only(&self.meanings, &self.lengths).collect();
        let mut lines = vec![
            format!("dimension: {}", sizes.len()),
            format!("sizes: {}", text::join(&sizes, " ")),
            format!("kinds: {}", text::join(sizes.iter().map(|_| "domain"), " ")),
        ];
        if let Some(components) = self.directions.first().map(Vec::len) {
            let vector = |components: &Vec<f64>| format!("({})", text::join(components, ","));
            lines.push(match self.space_name() {
                Some(name) => format!("space: {name}"),
                None => format!("space dimension: {components}"),
            });
            lines.push(format!(
                "space directions: {}",
                text::join(self.directions.iter().map(vector), " ")
            ));
            lines.extend(
                self.origin.iter().map(|origin| format!("space origin: {}", vector(origin))),
            );
            lines.extend(self.fields.get("space units").map(|units| {
                format!("space units: {}", text::join(words(units).take(components), " "))
            }));
        } else {
            lines.extend(PER_AXIS_FIELDS.iter().filter_map(|name| {
                let values = spatial_only(&self.meanings, words(self.fields.get(name)?));
                Some(format!("{name}: {}", text::join(values, " ")))
            }));
        }
        lines.join("\n")
    }

    /// The name of the space without its time axis.
    fn space_name(&self) -> Option<&str> {
        let name = self.fields.get("space")?;
        let is_short_with_time =
            ["RAST", "LAST", "LPST"].iter().any(|short| name.eq_ignore_ascii_case(short));
        Some(if is_short_with_time { &name[..3] } else { name.trim_end_matches("-time") })
    }
}

/// The first axis's unit, and how many of it make one of each axis's own.
fn in_first_unit<'a>(units: impl Iterator<Item = &'a str>) -> (Option<&'a str>, Vector3<f64>) {
    let units: Vec<_> = units.map(unquote).collect();
    let ratio = |axis, _| units.get(axis).map_or(1.0, |own: &&str| unit::ratio(own, units[0]));
    (units.first().copied(), Vector3::from_fn(ratio))
}

/// Of one item per axis, those of x, y and z.
fn spatial_only<T>(
    meanings: &[Axis],
    items: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = T> {
    let is_spatial = |axis: &Axis| matches!(axis, Axis::X | Axis::Y | Axis::Z);
    meanings.iter().zip(items).filter(move |(axis, _)| is_spatial(axis)).map(|(_, item)| item)
}

/// A field of `count` vectors such as `(1,0,0)`, each cut to three components, or `none`.
fn vectors(fields: &Fields, name: &str, count: usize) -> Outcome<Option<Vec<Option<Vec<f64>>>>> {
    let Some(value) = fields.get(name) else { return Ok(None) };
    let parse = |word: &str| {
        let components = word.strip_prefix('(')?.strip_suffix(')')?.split(',').take(3);
        components.map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>()
    };
    let vectors = words(value).map(|word| match parse(word) {
        // Some writers spell `none` as a vector of NaN.
        Some(vector) => Ok(Some(vector).filter(|vector| !vector[0].is_nan())),
        None if word.eq_ignore_ascii_case("none") => Ok(None),
        None => Err(text::invalid(name)),
    });
    let vectors = vectors.collect::<Outcome<Vec<_>>>()?;
    if vectors.len() == count { Ok(Some(vectors)) } else { Err(text::invalid(name)) }
}

/// The words of a field. Brackets and quotes keep their contents in one word.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let end = match rest.chars().next()? {
            '(' => rest.find(')').map(|at| at + 1),
            '"' => rest[1..].find('"').map(|at| at + 2),
            _ => rest.find(char::is_whitespace),
        };
        let word;
        (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(word)
    })
}

fn unquote(word: &str) -> &str {
    word.trim_matches('"')
}
