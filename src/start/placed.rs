//! A start, checked and placed in a space of its own.

use super::Given;
use super::mask::{RoughMesh, mask_of, mesh_of_mask};
use crate::geometry::{Bounds, Ellipsoid, Vec3};
use crate::image::{Grid, Mask};
use crate::job::{FLAT, Hint, MAX_CORRECTIONS, Start};
use crate::kernel::{ObjectSpace, Pin};
use crate::policy::Policy;
use crate::{Error, Result};
use nalgebra::Vector3;
use std::sync::Arc;

/// The smallest radius of a first shape, in voxels.
pub const LEAST_RADIUS: f32 = 1.0;

/// What a start says about its object, in object space.
#[derive(Clone, Debug)]
pub enum Kind {
    /// The target's ellipsoid lies inside it.
    Ball(Drawn),
    /// The bounds of the target's ellipsoid are roughly its bounds.
    Box,
    /// It is all that stands out from the background, within the bounds of the target's ellipsoid.
    Around(Background),
    /// A rough mesh of it.
    Mesh(Box<RoughMesh>),
}

/// What the user has drawn in an object whose bounds are not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drawn {
    Click,
    /// A ball of this radius.
    Ball(f32),
    /// The ends of its longest diameter within a slice.
    Diameter([Vec3; 2]),
    /// Its bounds on one slice.
    Section(Bounds),
}

/// The intensities that surround an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Background {
    /// Their median.
    pub level: f32,
    /// How far from it an intensity must be to belong to the object.
    pub margin: f32,
    /// The ellipsoid in a box around all that departs from them, if anything clearly does. A
    /// surface that shrinks from further out could pass a small object between its rays.
    pub around: Option<Ellipsoid>,
}

/// One object to fit.
#[derive(Clone, Debug)]
pub struct PlacedStart {
    /// Its space, and the voxels that it may read.
    pub space: ObjectSpace,
    /// The ball, or the ellipsoid in the bounds, that the start gives.
    pub ellipsoid: Ellipsoid,
    /// What the start says.
    pub kind: Kind,
    /// The points of a line that a tube or an open curve follows. The middle one is the ball's centre.
    pub line: Vec<Vec3>,
    /// The levels, weights and thresholds of its fit.
    pub policy: Arc<Policy>,
    /// The user's corrections.
    pub pins: Vec<Pin>,
    /// The voxels that the user has given it, if any.
    pub given: Option<Given>,
    /// The median difference between points three voxels apart near it, once surveyed.
    pub grain: f32,
}

impl PlacedStart {
    /// Checks a start and places it. For an open curve, a sheet or the like, a flat box is just flat.
    pub fn new(
        start: &Start,
        label: u32,
        grid: &Grid,
        policy: &Arc<Policy>,
        is_open: bool,
    ) -> Result<Self> {
        let count = start.corrections();
        let placer = Placer { label, grid, policy, is_open };
        let mut target = Self::of_hint(&start.hint, &placer)?;
        if count > MAX_CORRECTIONS {
            return Err(Error::TooLarge {
                what: "corrections to one object",
                count: count as u64,
                limit: MAX_CORRECTIONS as u64,
                cure: "keep the most important, or start from a mask",
            });
        }
        for (points, what, side) in [
            (&start.inside, "inside point", 1.0),
            (&start.outside, "outside point", -1.0),
            (&start.through, "boundary point", 0.0),
        ] {
            for &point in points {
                if !grid.contains(point.into()) {
                    return Err(placer.outside(what, point));
                }
                // A point inside or outside speaks of the voxel that it lies in.
                let point = if side == 0.0 { point } else { point.map(f64::round) };
                target.pins.push(Pin { point: target.space.to_object(point.into()), side });
            }
        }
        Ok(if matches!(target.kind, Kind::Ball(_)) { target } else { target.cropped() })
    }

    /// A job's only start.
    #[cfg(any(feature = "bench", feature = "internals"))]
    pub fn alone(start: &Start, grid: &Grid, settings: &crate::job::Settings) -> Result<Self> {
        Self::new(start, 1, grid, &Policy::of(settings, grid)?, false)
    }

    /// Whether another start is nested in this one.
    pub fn encloses(&self, other: &Self) -> bool {
        self.ellipsoid.encloses(&other.ellipsoid, other.space.offset_to(&self.space))
    }

    /// Whether it is a seed whose radius is not known yet.
    pub fn is_click(&self) -> bool {
        matches!(self.kind, Kind::Ball(_)) && self.ellipsoid.radii.x <= LEAST_RADIUS
    }

    /// The corrections on one [side](Pin::side) of its boundary.
    pub fn points_on(&self, side: f32) -> impl Iterator<Item = Vec3> {
        self.pins.iter().filter(move |pin| pin.side == side).map(|pin| pin.point)
    }

    /// The middle of its seed's voxel, if it has a seed.
    pub fn seed(&self) -> Option<Vec3> {
        matches!(self.kind, Kind::Ball(Drawn::Click | Drawn::Ball(_))).then(Vec3::zeros)
    }

    /// The points that its object must hold.
    pub fn held_points(&self) -> impl Iterator<Item = Vec3> {
        self.seed().into_iter().chain(self.points_on(1.0))
    }

    /// The bounds of an ellipsoid, widened to hold the points on the boundary and, with room, those inside.
    pub fn bounds_with_pins(&self, ellipsoid: Ellipsoid) -> Bounds {
        let room =
            self.points_on(1.0).map(|point| Bounds::around([point]).grown(ellipsoid.radius / 2.0));
        room.fold(ellipsoid.bounds(1.0).union(Bounds::around(self.points_on(0.0))), Bounds::union)
    }

    fn of_hint(hint: &Hint, placer: &Placer<'_>) -> Result<Self> {
        let grid = placer.grid;
        match hint {
            &Hint::Seed { centre, radius } => placer.seed(centre, radius),
            Hint::Line { points, radius } => placer.line(points, *radius),
            &Hint::Box(corners) => placer.box_or_section(corners),
            Hint::Around(corners) => {
                let whole = placer.whole().corners().map(Into::into);
                placer.boxed(corners.unwrap_or(whole), Kind::Around(Background::default()))
            }
            Hint::Mask(_) | Hint::Surface(_) | Hint::Within(_) => {
                Ok(placer.mask(&*mask_of(hint, placer.label, grid)?))
            }
        }
    }

    /// Narrows its voxels to what a fit that stays near the ellipsoid can read.
    fn cropped(mut self) -> Self {
        let bounds = self.bounds_with_pins(self.ellipsoid);
        let Bounds { low, high } =
            bounds.grown(8.0 + self.ellipsoid.radius.max(bounds.diagonal().max() / 4.0));
        let ObjectSpace { first, last, voxels_per_unit: scale, .. } = &mut self.space;
        *first = first.sup(&low.component_mul(scale).map(f32::floor));
        *last = last.inf(&high.component_mul(scale).map(f32::ceil));
        self
    }
}

struct Placer<'a> {
    label: u32,
    grid: &'a Grid,
    policy: &'a Arc<Policy>,
    is_open: bool,
}

impl Placer<'_> {
    fn seed(&self, centre: [f64; 3], radius: Option<f64>) -> Result<PlacedStart> {
        if !self.grid.contains(centre.into()) {
            return Err(self.outside("seed", centre));
        }
        if radius.is_some_and(|radius| !(radius.is_finite() && radius > 0.0)) {
            return Err(self.bad("its radius must be a positive length"));
        }
        let space = self.space_at(centre.into());
        let units = radius.map_or(0.0, |radius| (radius / self.grid.voxel_size()) as f32);
        if units > space.bounds().diagonal().norm() {
            return Err(self.bad(
                "its radius is larger than the image; radii are in the image's unit of length",
            ));
        }
        let centre = space.to_object(centre.into());
        Ok(self.placed(
            space,
            Ellipsoid::ball(centre, units.max(LEAST_RADIUS), space.is_flat()),
            Kind::Ball(if radius.is_some() { Drawn::Ball(units) } else { Drawn::Click }),
        ))
    }

    fn line(&self, points: &[[f64; 3]], radius: Option<f64>) -> Result<PlacedStart> {
        if let Some(&point) = points.iter().find(|&&point| !self.grid.contains(point.into())) {
            return Err(self.outside("line", point));
        }
        let mut points = points.to_vec();
        points.dedup();
        let middle = match points[..] {
            [] | [_] => return Err(self.bad("its line needs two different points")),
            [from, to] => Vector3::from(from).lerp(&to.into(), 0.5).into(),
            _ => points[points.len() / 2],
        };
        let target = self.seed(middle, radius)?;
        let line: Vec<_> =
            points.iter().map(|&point| target.space.to_object(point.into())).collect();
        let kind = if let [start, end] = line[..] {
            Kind::Ball(Drawn::Diameter([start, end]))
        } else {
            target.kind
        };
        Ok(PlacedStart { line: if self.is_open { line } else { Vec::new() }, kind, ..target })
    }

    fn box_or_section(&self, corners: [[f64; 3]; 2]) -> Result<PlacedStart> {
        let boxed = self.boxed(corners, Kind::Box)?;
        let (given, axes) = (Bounds::around(corners), self.grid.dimensions());
        let wide = given.diagonal().iter().take(axes).filter(|&&side| side >= FLAT).count();
        if wide == axes || wide == 0 || self.is_open {
            return Ok(boxed);
        }
        let inside = given.intersection(self.whole());
        let mut reach = inside.diagonal() / 2.0;
        reach.zip_apply(&given.diagonal(), |reach, side| *reach *= f64::from(side >= FLAT));
        let Bounds { low, high } = Bounds::centred(inside.centre(), reach)
            .map(|corner| boxed.space.to_object(corner.into()));
        let drawn = if wide == 1 {
            Drawn::Diameter([low, high])
        } else {
            Drawn::Section(Bounds { low, high })
        };
        let ball = Ellipsoid::ball(boxed.ellipsoid.centre, LEAST_RADIUS, boxed.space.is_flat());
        Ok(self.placed(boxed.space, ball, Kind::Ball(drawn)))
    }

    fn boxed(&self, [a, b]: [[f64; 3]; 2], kind: Kind) -> Result<PlacedStart> {
        if [a, b].as_flattened().iter().any(|coordinate| !coordinate.is_finite()) {
            return Err(self.bad("a corner of its box is not a number"));
        }
        let inside = Bounds::around([a, b]).intersection(self.whole());
        if (0..self.grid.dimensions()).any(|axis| inside.low[axis] > inside.high[axis]) {
            return Err(self.outside("box", a));
        }
        let space = self.space_at(inside.centre());
        let Ellipsoid { centre, radii, .. } =
            Ellipsoid::inscribed(inside.map(|corner| space.to_object(corner.into())));
        let least = Ellipsoid::ball(centre, LEAST_RADIUS, space.is_flat());
        Ok(self.placed(space, Ellipsoid::along_axes(centre, radii.sup(&least.radii)), kind))
    }

    fn mask(&self, mask: &Mask) -> PlacedStart {
        let space = self.space_at(mask.bounds().map(|corner| corner.cast::<f64>()).centre());
        let mesh = mesh_of_mask(mask, &space, self.policy.start.coarse_masks);
        self.placed(space, Ellipsoid::inscribed(mesh.slot.bounds()), Kind::Mesh(Box::new(mesh)))
    }

    fn placed(&self, space: ObjectSpace, ellipsoid: Ellipsoid, kind: Kind) -> PlacedStart {
        let (line, pins, policy) = (Vec::new(), Vec::new(), self.policy.clone());
        PlacedStart { space, ellipsoid, kind, line, policy, pins, given: None, grain: 0.0 }
    }

    /// The image, to the far sides of its outer voxels.
    fn whole(&self) -> Bounds<f64> {
        self.grid.bounds().map(|corner| corner.cast()).grown(0.5)
    }

    /// A space with its origin at the voxel nearest a point.
    fn space_at(&self, point: Vector3<f64>) -> ObjectSpace {
        let nearest = |at: f64, last: usize| (at.round() as i32).clamp(0, last as i32);
        ObjectSpace::at(point.zip_map(&self.grid.bounds().high, nearest), self.grid)
    }

    fn bad(&self, reason: &'static str) -> Error {
        Error::BadStart { label: self.label, reason }
    }

    fn outside(&self, what: &str, point: [f64; 3]) -> Error {
        Error::OutsideImage {
            what: format!("the {what} of object {}", self.label),
            point,
            size: self.grid.size(),
        }
    }
}
