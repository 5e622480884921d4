//! Ellipsoids at any angle, and in a picture ellipses.

use super::{Bounds, Vec3};
use nalgebra::{Matrix3, Vector3};
use std::f32::consts::PI;

/// Two ellipsoids have much the same middle within this share of the inner one's radii.
pub const CONCENTRIC: f32 = 0.4;
/// How far a nested object may stick out, in voxels.
pub const NESTING_SLACK: f32 = 0.5;

/// The image of the unit ball under an affine map. A flat one has no extent along z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    /// Its middle.
    pub centre: Vec3,
    /// Half the sides of its bounds: its semi-axes, if it lies along the axes.
    pub radii: Vec3,
    /// The radius of a ball of the same volume.
    pub radius: f32,
    axes: Matrix3<f32>,
    inverse: Matrix3<f32>,
}

/// The radius of a ball of some volume, or of a disc of some area.
#[inline(always)]
pub fn ball_radius(content: f32, is_flat: bool) -> f32 {
    if is_flat { (content / PI).sqrt() } else { (0.75 * content / PI).cbrt() }
}

/// The radius of a ball or a disc with a shape's content per boundary: less than its own for thin parts or many pieces.
pub fn depth_of(content: f32, boundary: f32, dimensions: u32) -> f32 {
    dimensions as f32 * content / boundary
}

/// The shift and the strain of the unit ball that best follow some pulls along even directions, given the
/// mean of pull · direction and of pull · direction · directionᵀ.
#[inline(always)]
pub fn harmonics(first: Vec3, second: Matrix3<f32>, is_flat: bool) -> (Vec3, Matrix3<f32>) {
    let dimensions = if is_flat { 2.0 } else { 3.0 };
    let identity = Matrix3::from_diagonal(&Vec3::new(1.0, 1.0, dimensions - 2.0));
    (
        first * dimensions,
        (second * (dimensions + 2.0) - identity * second.trace()) * (dimensions / 2.0),
    )
}

impl Ellipsoid {
    /// A ball, or a disc.
    pub fn ball(centre: Vec3, radius: f32, is_flat: bool) -> Self {
        let radii = Vec3::new(radius, radius, if is_flat { 0.0 } else { radius });
        Self { radius, ..Self::along_axes(centre, radii) }
    }

    /// One whose semi-axes lie along x, y and z.
    pub fn along_axes(centre: Vec3, radii: Vec3) -> Self {
        let inverse = radii.map(|radius| if radius > 0.0 { radius.recip() } else { 0.0 });
        let [axes, inverse] = [radii, inverse].map(|diagonal| Matrix3::from_diagonal(&diagonal));
        let radius =
            if radii.z == 0.0 { radii.xy().product().sqrt() } else { radii.product().cbrt() };
        Self { centre, radii, radius, axes, inverse }
    }

    /// The one that touches each face of a box.
    pub fn inscribed(bounds: Bounds) -> Self {
        Self::along_axes(bounds.centre(), bounds.diagonal() / 2.0)
    }

    /// The points x with (x - centre)ᵀ form (x - centre) ≤ 1; a unit ball if those are unbounded.
    pub fn of_form(centre: Vec3, form: Matrix3<f32>) -> Self {
        let axes = form.cholesky().and_then(|factors| factors.l().transpose().try_inverse());
        let general = axes.and_then(|axes| Self::with_axes(centre, axes, false));
        general.unwrap_or_else(|| Self::ball(centre, 1.0, false))
    }

    /// The one with the same centroid and second moments as a solid.
    pub fn of_moments(centre: Vector3<f64>, mut covariance: Matrix3<f64>, is_flat: bool) -> Self {
        covariance.m33 += f64::from(is_flat);
        let form = (covariance * if is_flat { 4.0 } else { 5.0 }).try_inverse();
        Self::of_form(centre.cast(), form.unwrap_or_default().cast())
    }

    /// `None` if the axes turn it inside out. Those of a flat one have 1 for z.
    pub fn with_axes(centre: Vec3, mut axes: Matrix3<f32>, is_flat: bool) -> Option<Self> {
        let volume = Some(axes.determinant()).filter(|&volume| volume > 0.0)?;
        let mut inverse = axes.try_inverse()?;
        if is_flat {
            (axes.m33, inverse.m33) = (0.0, 0.0);
        }
        let radii = Vec3::from_fn(|axis, _| axes.row(axis).norm());
        let radius = if is_flat { volume.sqrt() } else { volume.cbrt() };
        Some(Self { centre, radii, radius, axes, inverse })
    }

    /// The images of the unit vectors; that of z is zero for a flat one.
    pub fn axes(&self) -> Matrix3<f32> {
        self.axes
    }

    /// Moves and strains it after the pulls, in reaches, along some directions that are spread evenly.
    pub fn pulled(&self, pulls: impl ExactSizeIterator<Item = (Vec3, f32)>) -> Option<Self> {
        let (count, mut shift, mut moments) = (pulls.len() as f32, Vec3::zeros(), Matrix3::zeros());
        for (direction, pull) in pulls {
            shift += direction * (pull / count);
            moments += direction * direction.transpose() * (pull / count);
        }
        let (shift, strain) = harmonics(shift, moments, self.is_flat());
        let mut axes = self.axes + self.axes * strain;
        axes.m33 += f32::from(self.is_flat());
        Self::with_axes(self.point(shift), axes, self.is_flat())
    }

    /// The two that fill it side by side, across each of its principal axes in turn.
    pub fn halves(&self) -> impl Iterator<Item = Self> {
        let (own, principal) = (*self, (self.axes.transpose() * self.axes).symmetric_eigen());
        let directions = (0..3).map(move |axis| principal.eigenvectors.column(axis).into_owned());
        let directions = directions.filter(move |along| !own.is_flat() || along.z.abs() < 0.5);
        directions.flat_map(move |along| {
            let mut axes = own.axes * (Matrix3::identity() * 0.9 - along * along.transpose() * 0.4);
            axes.m33 += f32::from(own.is_flat());
            [-0.5, 0.5].into_iter().filter_map(move |side| {
                Self::with_axes(own.point(side * along), axes, own.is_flat())
            })
        })
    }

    /// The same one somewhere else.
    pub fn shifted(&self, shift: Vec3) -> Self {
        Self { centre: self.centre + shift, ..*self }
    }

    /// The one along the axes whose bounds are this many times as large.
    pub fn scaled(&self, factor: f32) -> Self {
        Self::along_axes(self.centre, self.radii * factor)
    }

    /// Whether it is an ellipse.
    pub fn is_flat(&self) -> bool {
        self.radii.z == 0.0
    }

    /// The box around all points within a reach.
    pub fn bounds(&self, reach: f32) -> Bounds {
        Bounds::centred(self.centre, self.radii * reach)
    }

    /// For one along the axes, the reciprocals of its semi-axes: zero across a flat one.
    pub fn inverse_radii(&self) -> Vec3 {
        self.inverse.diagonal()
    }

    /// For one along the axes, its shortest semi-axis but for that across a flat one.
    pub fn shortest_radius(&self) -> f32 {
        self.inverse_radii().max().recip()
    }

    /// About the longest radius over the shortest.
    pub fn elongation(&self) -> f32 {
        let axes = if self.is_flat() { 2 } else { 3 };
        self.axes.columns(0, axes).norm() * self.inverse.columns(0, axes).norm() - (axes - 1) as f32
    }

    /// Where a point of the unit ball lies.
    #[inline]
    pub fn point(&self, own: Vec3) -> Vec3 {
        self.centre + self.axes * own
    }

    /// The numbers of steps from a point between which a line is inside.
    #[inline]
    pub fn chord(&self, point: Vec3, step: Vec3) -> Option<[f32; 2]> {
        let (point, step) = (self.inverse * (point - self.centre), self.inverse * step);
        let middle = -point.dot(&step) / step.norm_squared();
        let square = (1.0 - (point + middle * step).norm_squared()) / step.norm_squared();
        (square > 0.0).then(|| [middle - square.sqrt(), middle + square.sqrt()])
    }

    /// 0 at the centre and 1 on the boundary.
    #[inline]
    pub fn reach(&self, point: Vec3) -> f32 {
        (self.inverse * (point - self.centre)).norm()
    }

    /// The rule for nesting, on the ellipsoids in two objects' bounds, with `inner` moved by an
    /// offset. The outer bounds hold the inner ones, or are larger and have much the same middle:
    /// a wall that is open at its ends may be shorter than its cavity.
    pub fn encloses(&self, inner: &Self, offset: Vec3) -> bool {
        let apart = (inner.centre + offset - self.centre).abs();
        let is_concentric = apart.component_mul(&inner.inverse_radii()).norm() < CONCENTRIC;
        (apart + inner.radii - self.radii).max() <= NESTING_SLACK
            || (is_concentric && self.radius > inner.radius)
    }
}
