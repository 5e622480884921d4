//! What the user knows about an object beforehand.

use crate::geometry::{Bounds, Surface};
use crate::image::{Grid, Mask};

/// The most objects in one job.
pub const MAX_OBJECTS: usize = 1_000_000;

/// The most corrections to one object.
pub const MAX_CORRECTIONS: usize = 16;

/// The radius, in voxels, that a click is taken to have until the image has been looked at.
const CLICK_RADIUS: f64 = 10.0;

/// A box is flat along an axis where it spans less than this many voxels.
pub(crate) const FLAT: f64 = 0.5;

/// Roughly where an object is. Points are voxel coordinates, x first; z is 0 in a picture.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// A point inside the object.
    Seed {
        /// The point.
        centre: [f64; 3],
        /// The radius, in the image's unit, of a ball known to lie inside the object.
        radius: Option<f64>,
    },
    /// Two opposite corners of roughly the object's bounds. If the box is flat along one axis, they
    /// are its bounds on that slice.
    Box([[f64; 3]; 2]),
    /// The outermost boundary inside a box, or inside the whole image.
    Around(Option<[[f64; 3]; 2]>),
    /// Points along an open curve, or along the middle of a tube. For any other model, two points
    /// are the object's longest diameter within a slice, and more are a seed at the middle one.
    Line {
        /// The points, in order.
        points: Vec<[f64; 3]>,
        /// Roughly the tube's radius, in the image's unit.
        radius: Option<f64>,
    },
    /// A mask. It is trusted as far as it is smooth and the image does not speak against it.
    Mask(Mask),
    /// A closed mesh or outline, which stands for the mask of its voxels.
    Surface(Surface),
    /// Where to look: it stands for the objects that are found with their middle in this mask. A job with
    /// such starts has no others.
    Within(Mask),
}

impl Hint {
    /// Whether it gives the object's whole shape.
    pub(crate) fn is_shape(&self) -> bool {
        matches!(self, Self::Mask(_) | Self::Surface(_))
    }

    /// The box around what it marks; `None` for the whole image.
    pub(crate) fn bounds(&self) -> Option<Bounds<f64>> {
        Some(match self {
            Self::Seed { centre, .. } => Bounds::around([*centre]),
            Self::Box(corners) | Self::Around(Some(corners)) => Bounds::around(*corners),
            Self::Around(None) => return None,
            Self::Line { points, .. } => Bounds::around(points.iter().copied()),
            Self::Mask(mask) | Self::Within(mask) => {
                mask.bounds().map(|corner| corner.cast()).grown(0.5)
            }
            Self::Surface(surface) => Bounds::around(surface.points.iter().copied()),
        })
    }

    /// The voxels that its object is likely to stay within.
    pub(crate) fn likely_extent(&self, grid: &Grid) -> Bounds {
        let bounds = self.bounds().unwrap_or(grid.bounds().map(|corner| corner.cast()));
        let margin = match *self {
            Self::Seed { radius, .. } | Self::Line { radius, .. } => {
                let radius = radius.filter(|&radius| radius > grid.voxel_size());
                let radius = radius.unwrap_or(CLICK_RADIUS * grid.voxel_size());
                grid.spacing().map(|step| 2.0 * radius / step).into()
            }
            // A box on one slice does not say how far its object reaches across that.
            _ => bounds
                .diagonal()
                .map(|side| if side < FLAT { 0.6 * bounds.diagonal().max() } else { 0.1 * side }),
        };
        Bounds { low: bounds.low - margin, high: bounds.high + margin }.map(|corner| corner.cast())
    }
}

/// One object to fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// Where the object is.
    pub hint: Hint,
    /// Its number in the label image. Starts without one take the lowest free numbers, in order.
    pub label: Option<u32>,
    /// Any text; it is carried to the result.
    pub name: String,
    /// Its red, green and blue; they are carried to the result.
    pub colour: Option<[u8; 3]>,
    /// The label of the object that divided into it; it is carried to the result.
    pub parent: Option<u32>,
    /// Points that the object must hold, to mend a part that is missing.
    pub inside: Vec<[f64; 3]>,
    /// Points that the object must not hold, to mend a leak.
    pub outside: Vec<[f64; 3]>,
    /// Points that its boundary must pass through.
    pub through: Vec<[f64; 3]>,
    /// Whether its mask is only a first guess, as those of a search are. The fit then always takes its place.
    pub is_guess: bool,
}

impl From<Hint> for Start {
    fn from(hint: Hint) -> Self {
        let (inside, outside, through, is_guess) = Default::default();
        Self {
            hint,
            label: None,
            name: String::new(),
            colour: None,
            parent: None,
            inside,
            outside,
            through,
            is_guess,
        }
    }
}

impl Start {
    /// A point inside the object.
    pub fn seed(centre: [f64; 3]) -> Self {
        Hint::Seed { centre, radius: None }.into()
    }

    /// A ball inside the object, with its radius in the image's unit.
    pub fn ball(centre: [f64; 3], radius: f64) -> Self {
        Hint::Seed { centre, radius: Some(radius) }.into()
    }

    /// Two opposite corners of roughly the object's bounds.
    pub fn bounds(corner: [f64; 3], opposite: [f64; 3]) -> Self {
        Hint::Box([corner, opposite]).into()
    }

    /// Points along an open curve, or along the middle of a tube.
    pub fn line(points: impl Into<Vec<[f64; 3]>>) -> Self {
        Hint::Line { points: points.into(), radius: None }.into()
    }

    /// The outermost boundary in the image.
    pub fn around() -> Self {
        Hint::Around(None).into()
    }

    /// The same start with its number in the label image, from 1.
    pub fn labelled(self, label: u32) -> Self {
        Self { label: Some(label), ..self }
    }

    /// The same start with one more point that the object must hold.
    pub fn including(mut self, point: [f64; 3]) -> Self {
        self.inside.push(point);
        self
    }

    /// The same start with one more point that the object must not hold.
    pub fn excluding(mut self, point: [f64; 3]) -> Self {
        self.outside.push(point);
        self
    }

    /// The same start with one more point on the object's boundary.
    pub fn passing_through(mut self, point: [f64; 3]) -> Self {
        self.through.push(point);
        self
    }

    /// The same start with a name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(crate) fn corrections(&self) -> usize {
        self.inside.len() + self.outside.len() + self.through.len()
    }

    /// Whether it corrects an earlier result, whose other objects then stay as they are.
    pub(crate) fn is_edit(&self) -> bool {
        self.hint.is_shape() && self.corrections() > 0
    }
}
