//! Boxes along the axes.

use nalgebra::{ClosedAddAssign, ClosedSubAssign, RealField, Scalar, SimdPartialOrd, Vector3};
use std::ops::Range;

/// A number that a [`Bounds`] is made of.
pub trait Coordinate:
    Scalar + Copy + PartialOrd + SimdPartialOrd + ClosedAddAssign + ClosedSubAssign
{
    /// The lowest and the highest.
    const LIMITS: [Self; 2];
}

macro_rules! coordinates {
    ($($type:ty),*) => {$(impl Coordinate for $type {
        const LIMITS: [Self; 2] = [Self::MIN, Self::MAX];
    })*};
}
coordinates!(f32, f64, usize);

/// A box along the axes, x first, which holds both its corners. `Bounds<usize>` is one of voxels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds<T: Coordinate = f32> {
    /// The lowest corner.
    pub low: Vector3<T>,
    /// The highest corner.
    pub high: Vector3<T>,
}

impl<T: Coordinate> Bounds<T> {
    /// The box that holds nothing, and adds nothing to another.
    #[inline]
    pub fn empty() -> Self {
        Self { low: Vector3::repeat(T::LIMITS[1]), high: Vector3::repeat(T::LIMITS[0]) }
    }

    /// The smallest box that holds some points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item: Into<[T; 3]>>) -> Self {
        let points = points.into_iter().map(|point| Vector3::from(point.into()));
        points.fold(Self::empty(), |all, point| all.union(Self { low: point, high: point }))
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high) }
    }

    /// What both hold.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.sup(&other.low), high: self.high.inf(&other.high) }
    }

    /// Whether it holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        !self.meets(self)
    }

    /// Whether the two overlap or touch.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        let along = |i: usize| (self.low[i] <= other.high[i]) & (other.low[i] <= self.high[i]);
        along(0) & along(1) & along(2)
    }

    /// Whether it holds all of the other.
    #[inline]
    pub fn holds(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// Whether it holds a point.
    #[inline]
    pub fn contains(self, point: Vector3<T>) -> bool {
        self.meets(Self { low: point, high: point })
    }

    /// The lowest and the highest corner.
    #[inline]
    pub fn corners(self) -> [Vector3<T>; 2] {
        [self.low, self.high]
    }

    /// The box between what a map makes of its corners.
    #[inline]
    pub fn map<U: Coordinate>(self, map: impl Fn(Vector3<T>) -> Vector3<U>) -> Bounds<U> {
        Bounds { low: map(self.low), high: map(self.high) }
    }

    /// From the lowest corner to the highest.
    #[inline]
    pub fn diagonal(self) -> Vector3<T> {
        self.high - self.low
    }
}

impl<T: Coordinate + RealField> Bounds<T> {
    /// The box that reaches so far from a centre along each axis.
    pub fn centred(centre: Vector3<T>, reach: Vector3<T>) -> Self {
        Self { low: centre - reach, high: centre + reach }
    }

    /// Its middle.
    pub fn centre(self) -> Vector3<T> {
        (self.low + self.high) / (T::one() + T::one())
    }

    /// The box with a margin on every side.
    pub fn grown(self, margin: T) -> Self {
        Self { low: self.low.add_scalar(-margin), high: self.high.add_scalar(margin) }
    }
}

impl Bounds<f32> {
    /// The overlap of two boxes, or of two rectangles.
    pub fn dice(self, other: Self) -> f32 {
        let axes = if self.diagonal().z > 0.0 { 3 } else { 2 };
        let content = |bounds: Self| {
            bounds.diagonal().iter().take(axes).map(|side| side.max(0.0)).product::<f32>()
        };
        2.0 * content(self.intersection(other)) / (content(self) + content(other))
    }
}

impl Bounds<usize> {
    /// So many voxels along each axis, from a corner.
    pub fn sized(corner: [usize; 3], size: [usize; 3]) -> Self {
        let (low, size) = (Vector3::from(corner), Vector3::from(size));
        if size.min() == 0 {
            Self::empty()
        } else {
            Self { low, high: (low + size).map(|end| end - 1) }
        }
    }

    /// Its voxels along each axis.
    pub fn ranges(self) -> [Range<usize>; 3] {
        [0, 1, 2].map(|axis| self.low[axis]..self.high[axis] + 1)
    }

    /// The shape of an array of its voxels, z first.
    pub fn shape(self) -> [usize; 3] {
        let [x, y, z] = self.ranges().map(|range| range.len());
        [z, y, x]
    }

    /// The number of its voxels.
    pub fn count(self) -> usize {
        self.shape().iter().product()
    }

    /// Each voxel, x fastest.
    #[inline]
    pub fn voxels(self) -> impl Iterator<Item = [usize; 3]> {
        let range = move |axis: usize| self.low[axis]..self.high[axis] + 1;
        let rows = range(2).flat_map(move |z| range(1).map(move |y| (y, z)));
        rows.flat_map(move |(y, z)| range(0).map(move |x| [x, y, z]))
    }

    /// The box with a margin along each axis, as far as that lies within another.
    pub fn grown_within(self, margin: [usize; 3], limits: Self) -> Self {
        let low = self.low.zip_map(&margin.into(), usize::saturating_sub);
        Self { low, high: self.high + Vector3::from(margin) }.intersection(limits)
    }
}
