//! Sixteen vectors at once.

use super::lanes::{Lanes, splat};
use crate::geometry::Vec3;
use fearless_simd::prelude::*;
use std::ops::{Add, Mul, Sub};

/// The x, y and z of one vector per lane.
#[derive(Clone, Copy)]
pub struct Triple<S: Simd>(pub [Lanes<S>; 3]);

impl<S: Simd> Triple<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self([splat(simd, vector.x), splat(simd, vector.y), splat(simd, vector.z)])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes<S> {
        let (Self([a, b, c]), Self([x, y, z])) = (self, other);
        a * x + b * y + c * z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let (Self([a, b, c]), Self([x, y, z])) = (self, other);
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }
}

impl<S: Simd> Add for Triple<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<S: Simd> Sub for Triple<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<S: Simd> Mul<Lanes<S>> for Triple<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Lanes<S>) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
