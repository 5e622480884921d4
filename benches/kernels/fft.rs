//! The Fourier transform of a cube whose side is a power of two.

use std::f64::consts::TAU;

/// Complex values, x fastest, with the real and the imaginary parts apart so that loops vectorise.
#[derive(Clone)]
pub struct Cube {
    side: usize,
    pub parts: [Vec<f32>; 2],
}

impl Cube {
    pub fn from_fn(side: usize, value: impl Fn([usize; 3]) -> [f32; 2]) -> Self {
        let rows = (0..side).flat_map(|z| (0..side).map(move |y| (y, z)));
        let values = rows.flat_map(|(y, z)| (0..side).map(move |x| [x, y, z])).map(value);
        Self { side, parts: values.map(<(f32, f32)>::from).unzip().into() }
    }

    /// The spectrum is left with x and y exchanged, and each axis in bit-reversed order. Neither
    /// matters to a convolution.
    pub fn transformed(mut self) -> Self {
        self.along_z::<true>();
        self.within_slices::<true>();
        self
    }

    /// The cyclic convolution of the two cubes whose spectra these are.
    pub fn convolved(&self, other: &Self) -> Self {
        let (mut product, scale) = (self.clone(), (self.side as f32).powi(-3));
        let ([real, imaginary], [by_real, by_imaginary]) = (&mut product.parts, &other.parts);
        for ((a, b), (c, d)) in real.iter_mut().zip(imaginary).zip(by_real.iter().zip(by_imaginary))
        {
            (*a, *b) = (scale * (*a * c - *b * d), scale * (*a * d + *b * c));
        }
        product.within_slices::<false>();
        product.along_z::<false>();
        product
    }

    fn along_z<const FORWARD: bool>(&mut self) {
        let [real, imaginary] = &mut self.parts;
        butterflies::<FORWARD>(real, imaginary, self.side);
    }

    fn within_slices<const FORWARD: bool>(&mut self) {
        let (side, [real, imaginary]) = (self.side, &mut self.parts);
        for (real, imaginary) in real.chunks_mut(side * side).zip(imaginary.chunks_mut(side * side))
        {
            butterflies::<FORWARD>(real, imaginary, side);
            for part in [&mut *real, &mut *imaginary] {
                (0..side).for_each(|y| (0..y).for_each(|x| part.swap(y * side + x, x * side + y)));
            }
            butterflies::<FORWARD>(real, imaginary, side);
        }
    }
}

/// Transforms along the slowest axis, which has `side` rows: forward by decimation in frequency,
/// and back by decimation in time.
fn butterflies<const FORWARD: bool>(real: &mut [f32], imaginary: &mut [f32], side: usize) {
    let (width, stages) = (real.len() / side, side.ilog2());
    for stage in 0..stages {
        let half = 1 << if FORWARD { stages - 1 - stage } else { stage };
        for row in (0..side).filter(|row| row & half == 0) {
            let (sin, cos) = (TAU * (row % half) as f64 / (2 * half) as f64).sin_cos();
            let (sin, cos) = (sin as f32, cos as f32);
            let [(a, c), (b, d)] = [&mut *real, &mut *imaginary]
                .map(|part| part[row * width..][..(half + 1) * width].split_at_mut(half * width));
            for ((a, b), (c, d)) in a.iter_mut().zip(b).zip(c.iter_mut().zip(d)) {
                (*a, *b, *c, *d) = if FORWARD {
                    let (x, y) = (*a - *c, *b - *d);
                    (*a + *c, *b + *d, x * cos + y * sin, y * cos - x * sin)
                } else {
                    let (x, y) = (*c * cos - *d * sin, *d * cos + *c * sin);
                    (*a + x, *b + y, *a - x, *b - y)
                };
            }
        }
    }
}
