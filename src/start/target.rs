//! A start, checked and placed in a space of its own.

use super::mask::{RoughMesh, bounds, mask_of_surface, mesh_of_mask};
use super::{Background, Ellipsoid};
use crate::image::{Grid, Mask};
use crate::job::{Hint, Preset, Start};
use crate::kernel::constants::MAX_PINS;
use crate::kernel::{Frame, Index3, Pin, Vec3};
use crate::{Error, Result};
use nalgebra::{Point3, Vector3};

/// The smallest radius of a first shape, in voxels.
pub const LEAST_RADIUS: f32 = 1.0;

/// What a start says about its object, in object space.
#[derive(Clone, Debug)]
pub enum Guess {
    /// The target's ellipsoid lies inside it.
    Ball,
    /// The bounds of the target's ellipsoid are roughly its bounds.
    Box {
        /// Balls that are likely to lie inside it, once surveyed.
        cores: Vec<Ellipsoid>,
    },
    /// It is all that stands out from the background, within the bounds of the target's ellipsoid.
    Around(Background),
    /// A rough mesh of it.
    Mesh(Box<RoughMesh>),
}

/// One object to fit.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its space, and the voxels that it may read.
    pub frame: Frame,
    /// The ball, or the ellipsoid in the bounds, that the start gives.
    pub ellipsoid: Ellipsoid,
    /// What the start says.
    pub guess: Guess,
    /// The points of a line, whose middle one is the ball's centre.
    pub line: Vec<Vec3>,
    /// The kind of object, if it is known.
    pub preset: Option<Preset>,
    /// The user's corrections.
    pub pins: Vec<Pin>,
    /// The median difference between points three voxels apart near it, once surveyed.
    pub grain: f32,
}

impl Target {
    /// Checks a start and places it.
    pub fn new(start: &Start, label: u32, grid: &Grid) -> Result<Self> {
        Self::for_preset(start, label, grid, None)
    }

    /// The same for a known kind of object, which needs less preparation.
    pub fn for_preset(
        start: &Start,
        label: u32,
        grid: &Grid,
        preset: Option<Preset>,
    ) -> Result<Self> {
        let placer = Placer { label, grid, preset };
        let mut target = Self::of_hint(&start.hint, &placer)?;
        let count = start.outside.len() + start.through.len();
        if count > MAX_PINS {
            return Err(Error::TooLarge {
                what: "corrections to one object",
                count: count as u64,
                limit: MAX_PINS as u64,
                cure: "keep the most important, or start from a mask",
            });
        }
        for (points, what, reach) in
            [(&start.outside, "outside point", 1.0), (&start.through, "boundary point", 0.0)]
        {
            for &point in points {
                if !grid.contains(point.into()) {
                    return Err(placer.outside(what, point));
                }
                target.pins.push(Pin { point: target.frame.to_object(point.into()), reach });
            }
        }
        Ok(if matches!(target.guess, Guess::Ball) { target } else { target.cropped() })
    }

    /// Whether its start's bounds hold another's, or are larger and have much the same middle. A
    /// wall that is open at its ends may be shorter than its cavity.
    pub fn holds(&self, other: &Self) -> bool {
        let (outer, inner) = (&self.ellipsoid, &other.ellipsoid);
        let apart = (inner.centre + other.frame.offset_to(&self.frame) - outer.centre).abs();
        let is_concentric = apart.component_mul(&inner.inverse_radii()).norm() < 0.4;
        (apart + inner.radii - outer.radii).max() <= 0.5
            || (is_concentric && outer.mean_radius() > inner.mean_radius())
    }

    /// Whether it is a seed whose radius is not known yet.
    pub fn is_click(&self) -> bool {
        matches!(self.guess, Guess::Ball) && self.ellipsoid.radii.x <= LEAST_RADIUS
    }

    /// The bounds of an ellipsoid, widened to hold the points on the boundary.
    pub fn bounds_with_pins(&self, ellipsoid: Ellipsoid) -> [Vec3; 2] {
        let through = self.pins.iter().filter(|pin| pin.reach == 0.0).map(|pin| pin.point);
        bounds(ellipsoid.corners().into_iter().chain(through))
    }

    fn of_hint(hint: &Hint, placer: &Placer<'_>) -> Result<Self> {
        let grid = placer.grid;
        match hint {
            &Hint::Seed { centre, radius } => placer.seed(centre, radius),
            Hint::Line { points, radius } => placer.line(points, *radius),
            &Hint::Box(corners) => placer.boxed(corners, Guess::Box { cores: Vec::new() }),
            Hint::Around(corners) => {
                let whole = [[-0.5; 3], grid.size().map(|side| side as f64 - 0.5)];
                placer.boxed(corners.unwrap_or(whole), Guess::Around(Background::default()))
            }
            Hint::Mask(mask) => placer.mask(mask),
            Hint::Surface(surface) if surface.is_valid() => {
                placer.mask(&mask_of_surface(surface, grid.size()))
            }
            Hint::Surface(_) => {
                Err(placer.bad("its mesh lacks a point, or has one that is not a number"))
            }
        }
    }

    /// Narrows the frame to what a fit that stays near the ellipsoid can read.
    fn cropped(mut self) -> Self {
        let margin = 8.0 + self.ellipsoid.mean_radius();
        let [low, high] = self.bounds_with_pins(self.ellipsoid);
        let scale = self.frame.voxels_per_unit;
        self.frame.first =
            self.frame.first.sup(&low.add_scalar(-margin).component_mul(&scale).map(f32::floor));
        self.frame.last =
            self.frame.last.inf(&high.add_scalar(margin).component_mul(&scale).map(f32::ceil));
        self
    }
}

struct Placer<'a> {
    label: u32,
    grid: &'a Grid,
    preset: Option<Preset>,
}

impl Placer<'_> {
    fn seed(&self, centre: [f64; 3], radius: Option<f64>) -> Result<Target> {
        if !self.grid.contains(centre.into()) {
            return Err(self.outside("seed", centre));
        }
        if radius.is_some_and(|radius| !(radius.is_finite() && radius > 0.0)) {
            return Err(self.bad("its radius must be a positive length"));
        }
        let frame = self.frame_at(centre.into());
        let [low, high] = frame.bounds();
        let units = radius.map_or(0.0, |radius| (radius / self.grid.voxel_size()) as f32);
        if units > (high - low).norm() {
            return Err(self.bad(
                "its radius is larger than the image; radii are in the image's unit of length",
            ));
        }
        let ellipsoid = Ellipsoid::ball(
            frame.to_object(centre.into()),
            units.max(LEAST_RADIUS),
            frame.dimensions,
        );
        Ok(Target {
            frame,
            ellipsoid,
            guess: Guess::Ball,
            line: Vec::new(),
            preset: self.preset,
            pins: Vec::new(),
            grain: 0.0,
        })
    }

    fn line(&self, points: &[[f64; 3]], radius: Option<f64>) -> Result<Target> {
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
        let line = points.iter().map(|&point| target.frame.to_object(point.into())).collect();
        Ok(Target { line, ..target })
    }

    fn boxed(&self, [a, b]: [[f64; 3]; 2], guess: Guess) -> Result<Target> {
        if [a, b].as_flattened().iter().any(|coordinate| !coordinate.is_finite()) {
            return Err(self.bad("a corner of its box is not a number"));
        }
        let (low, high) = Vector3::from(a).inf_sup(&b.into());
        let far = Vector3::from(self.grid.size().map(|side| side as f64 - 0.5));
        let (low, high) = (low.sup(&Vector3::repeat(-0.5)), high.inf(&far));
        if (0..self.grid.dimensions()).any(|axis| low[axis] > high[axis]) {
            return Err(self.outside("box", a));
        }
        let frame = self.frame_at((low + high) / 2.0);
        let mut ellipsoid =
            Ellipsoid::inscribed(frame.to_object(low.into()), frame.to_object(high.into()));
        let least = Ellipsoid::ball(ellipsoid.centre, LEAST_RADIUS, frame.dimensions);
        ellipsoid.radii = ellipsoid.radii.sup(&least.radii);
        Ok(Target {
            frame,
            ellipsoid,
            guess,
            line: Vec::new(),
            preset: self.preset,
            pins: Vec::new(),
            grain: 0.0,
        })
    }

    fn mask(&self, mask: &Mask) -> Result<Target> {
        let (corner, (depth, height, width)) =
            (Vector3::from(mask.corner.map(|i| i as f64)), mask.inside.dim());
        let far = corner + Vector3::new(width, height, depth).map(|side| side as f64 - 1.0);
        if !mask.inside.is_empty() && !self.grid.contains(far.into()) {
            return Err(self.outside("mask", far.into()));
        }
        let frame = self.frame_at((corner + far) / 2.0);
        let mesh = mesh_of_mask(mask, &frame, self.preset == Some(Preset::Nuclei))
            .ok_or(self.bad("it holds no voxel of the image"))?;
        let [low, high] = bounds(mesh.slot.vertices.iter().map(|vertex| vertex.position));
        let guess = Guess::Mesh(Box::new(mesh));
        Ok(Target {
            frame,
            ellipsoid: Ellipsoid::inscribed(low, high),
            guess,
            line: Vec::new(),
            preset: self.preset,
            pins: Vec::new(),
            grain: 0.0,
        })
    }

    /// A frame on the whole image, with its origin at the voxel nearest a point.
    fn frame_at(&self, point: Vector3<f64>) -> Frame {
        let grid = self.grid;
        let last = Index3::from(grid.size().map(|side| (side - 1) as i32));
        let origin =
            point.zip_map(&last, |coordinate, last| (coordinate.round() as i32).clamp(0, last));
        let mut voxels_per_unit =
            Vec3::from(grid.spacing().map(|step| (grid.voxel_size() / step) as f32));
        if grid.dimensions() == 2 {
            voxels_per_unit.z = 1.0;
        }
        Frame {
            origin,
            dimensions: grid.dimensions() as u32,
            voxels_per_unit,

            first: -origin.cast(),
            last: (last - origin).cast(),
            ..Frame::ZERO
        }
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

impl Frame {
    /// A point in voxel coordinates, in object space.
    pub fn to_object(&self, voxel: Point3<f64>) -> Vec3 {
        self.flattened(
            (voxel.coords - self.origin.cast()).cast().component_div(&self.voxels_per_unit),
        )
    }

    /// A point of object space, in voxel coordinates.
    pub fn to_voxel(&self, point: Vec3) -> Point3<f64> {
        (point.component_mul(&self.voxels_per_unit).cast() + self.origin.cast()).into()
    }

    /// What to add to a point of this space to have it in another's.
    pub fn offset_to(&self, other: &Self) -> Vec3 {
        (self.origin - other.origin).cast().component_div(&other.voxels_per_unit)
    }

    /// The lowest and the highest corner of the voxels that the object may read.
    pub fn bounds(&self) -> [Vec3; 2] {
        let corners = [self.first.add_scalar(-0.5), self.last.add_scalar(0.5)];
        corners.map(|corner| self.flattened(corner.component_div(&self.voxels_per_unit)))
    }

    fn flattened(&self, point: Vec3) -> Vec3 {
        if self.dimensions == 2 { point.xy().push(0.0) } else { point }
    }
}
