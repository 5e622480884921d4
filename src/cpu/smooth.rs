//! Normalises and smooths an image with a separable Gaussian, in one pass over memory.

use super::lanes::load;
use super::sample::ScalarField;
use crate::kernel::Field;
use crate::kernel::constants::{LANES, LEAST_COVER, MISSING, PRESENT};

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

/// Values that fit well within a core's own cache.
const CACHED: usize = 1 << 17;
/// Values that are summed side by side, which hides the latency of each sum.
const BLOCK: usize = 4 * LANES;

/// The field's voxels, x fastest.
pub fn smoothed(field: &Field<'_>) -> Vec<f32> {
    let mut volume = ScalarField::default();
    smooth(field, &mut volume);
    volume.into_voxels()
}

pub fn smooth(field: &Field<'_>, volume: &mut ScalarField) {
    let taps = [0, 1, 2].map(|axis| field.taps(axis));
    filter(Source::Stored(field), field.size, &taps, volume.reshaped(field.corner, field.size));
}

/// Smooths what has been smoothed before.
pub fn blur(source: &ScalarField, taps: &[Vec<f32>; 3], volume: &mut ScalarField) {
    filter(Source::Smoothed(source), source.size(), taps, volume.reshaped([0; 3], source.size()));
}

#[derive(Clone, Copy)]
enum Source<'a, 'f> {
    Stored(&'a Field<'f>),
    Smoothed(&'a ScalarField),
}

impl Source<'_, '_> {
    #[inline(always)]
    fn read_row(self, y: usize, z: usize, out: &mut [f32]) {
        match self {
            Self::Stored(field) => field.normalise_row(y, z, out),
            Self::Smoothed(volume) => out.copy_from_slice(volume.row(y, z)),
        }
    }
}

fn filter(source: Source<'_, '_>, size: [usize; 3], taps: &[Vec<f32>; 3], out: &mut [f32]) {
    let ([width, height, depth], level) = (size, Level::new());
    // Each slab filters its neighbours' outer slices again, so there are few of them.
    let slab = depth.div_ceil(rayon::current_num_threads()).max(taps[2].len());
    out.par_chunks_mut(slab * width * height).enumerate().for_each(|(i, out)| {
        dispatch!(level, simd => smooth_slab(simd, source, size, taps, i * slab, out));
    });
}

/// Keeps the last few rows filtered along x, and the last few slices filtered along x and y.
#[simd]
fn smooth_slab<S: Simd>(
    simd: S,
    source: Source<'_, '_>,
    size: [usize; 3],
    taps: &[Vec<f32>; 3],
    first_slice: usize,
    out: &mut [f32],
) {
    let [width, height, depth] = size;
    if taps.iter().all(|taps| taps.len() == 1) {
        for (row, out) in (first_slice * height..).zip(out.chunks_exact_mut(width)) {
            source.read_row(row % height, row / height, out);
        }
        return;
    }
    let margin = taps[0].len() / 2;
    let mut padded = vec![0.0; width + 2 * margin];
    let shifts: Vec<usize> = (0..taps[0].len()).collect();
    // A strip's slices stay in the cache, where whole ones would not.
    let strip = (CACHED / (taps[2].len() * width)).max(3 * taps[1].len()).min(height);
    let mut rows = Recent::new(taps[1].len(), width, height);
    let mut slices = Recent::new(taps[2].len(), width * strip, depth);
    for top in (0..height).step_by(strip) {
        let part = top * width..(top + strip).min(height) * width;
        slices.next = 0;
        for (z, out) in (first_slice..).zip(out.chunks_exact_mut(width * height)) {
            while let Some((z, slice)) = slices.next_needed_for(z) {
                rows.next = 0;
                for (y, out) in (top..height).zip(slice.chunks_exact_mut(width)) {
                    while let Some((y, row)) = rows.next_needed_for(y) {
                        source.read_row(y, z, &mut padded[margin..margin + width]);
                        let (first, last) = (padded[margin], padded[margin + width - 1]);
                        padded[..margin].fill(first);
                        padded[margin + width..].fill(last);
                        blend(simd, &taps[0], &padded, &shifts, row);
                    }
                    rows.blend(simd, &taps[1], y, out);
                }
            }
            slices.blend(simd, &taps[2], z, &mut out[part.clone()]);
        }
    }
}

/// A sliding window over the rows of a slice, or the slices of a volume.
struct Recent {
    values: Vec<f32>,
    /// Where each line lies in `values`.
    places: Vec<usize>,
    /// The same for each tap of the present window.
    starts: Vec<usize>,
    length: usize,
    count: usize,
    next: usize,
}

impl Recent {
    fn new(taps: usize, length: usize, count: usize) -> Self {
        // Lines begin on cache lines, an odd number apart, so that they do not compete for one set.
        let stride = (length.div_ceil(LANES) | 1) * LANES;
        let values = vec![0.0_f32; taps.min(count) * stride + LANES];
        let first = values.as_ptr().align_offset(4 * LANES) % LANES;
        let places = (0..taps).map(|line| first + line * stride).collect();
        Self { values, places, starts: vec![0; taps], length, count, next: 0 }
    }

    /// The next line that the window around `centre` lacks, and the place to put it.
    #[inline(always)]
    fn next_needed_for(&mut self, centre: usize) -> Option<(usize, &mut [f32])> {
        let radius = self.starts.len() / 2;
        let line = self.next.max(centre.saturating_sub(radius));
        if line > (centre + radius).min(self.count - 1) {
            return None;
        }
        self.next = line + 1;
        Some((line, &mut self.values[self.places[line % self.places.len()]..][..self.length]))
    }

    #[inline(always)]
    fn blend<S: Simd>(&mut self, simd: S, taps: &[f32], centre: usize, out: &mut [f32]) {
        let (radius, mut place) =
            (taps.len() / 2, centre.saturating_sub(taps.len() / 2) % taps.len());
        for (tap, start) in self.starts.iter_mut().enumerate() {
            *start = self.places[place];
            // Beyond either end, the outermost line is repeated.
            if (radius..self.count - 1 + radius).contains(&(centre + tap)) {
                place = if place + 1 == taps.len() { 0 } else { place + 1 };
            }
        }
        blend(simd, taps, &self.values, &self.starts, out);
    }
}

/// The weighted sum of the lines of `values` that begin at `starts`, leaving out missing data.
#[inline(always)]
fn blend<S: Simd>(simd: S, taps: &[f32], values: &[f32], starts: &[usize], out: &mut [f32]) {
    let lowest = match out.len() {
        0..LANES => MISSING,
        LANES..BLOCK => blend_blocks::<S, 1>(simd, taps, values, starts, out),
        _ => blend_blocks::<S, { BLOCK / LANES }>(simd, taps, values, starts, out),
    };
    if lowest > PRESENT {
        return;
    }
    let is_short = out.len() < LANES;
    for (at, out) in out.iter_mut().enumerate().filter(|(_, out)| is_short || **out <= PRESENT) {
        let terms = taps.iter().zip(starts).map(|(tap, start)| (tap, values[start + at]));
        let known = terms.filter(|&(_, value)| value > PRESENT);
        let (sum, cover, used) = known.fold((0.0, 0.0, 0), |(sum, cover, used), (tap, v)| {
            (sum + v * tap, cover + tap, used + 1)
        });
        *out = match cover {
            _ if used == taps.len() => sum,
            LEAST_COVER.. => sum / cover,
            _ => MISSING,
        };
    }
}

/// The same as if no data were missing, some vectors at a time. Returns the lowest sum.
#[inline(always)]
fn blend_blocks<S: Simd, const VECTORS: usize>(
    simd: S,
    taps: &[f32],
    values: &[f32],
    starts: &[usize],
    out: &mut [f32],
) -> f32 {
    let (mut lowest, length, middle) = (f32x16::splat(simd, 0.0), VECTORS * LANES, taps.len() / 2);
    for at in (0..out.len()).step_by(length) {
        // The last block overlaps the one before.
        let at = at.min(out.len() - length);
        let line = |tap: usize| values[starts[tap] + at..][..length].as_chunks::<LANES>().0;
        let mut sums = [lowest; VECTORS];
        for (sum, own) in sums.iter_mut().zip(line(middle)) {
            *sum = load(simd, own) * taps[middle];
        }
        // The taps are symmetric, so two lines share each product.
        for (tap, &weight) in taps[..middle].iter().enumerate() {
            for ((sum, before), after) in sums.iter_mut().zip(line(tap)).zip(line(2 * middle - tap))
            {
                *sum += (load(simd, before) + load(simd, after)) * weight;
            }
        }
        for (sum, out) in sums.into_iter().zip(out[at..][..length].chunks_exact_mut(LANES)) {
            lowest = lowest.min(sum);
            sum.store_slice(out);
        }
    }
    lowest.reduce_min()
}
