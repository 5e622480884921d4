//! A set of voxels, at a bit each.

use super::Bounds;
use crate::image::Mask;
use ndarray::Array3;
use std::ops::Range;

/// The voxels of a box, x fastest from the lowest bit. Each row begins a new word, and the bits past
/// its end are clear.
#[derive(Clone, Debug)]
pub struct Bitmap {
    /// The image's voxel at which the box begins.
    pub corner: [usize; 3],
    pub size: [usize; 3],
    words: Vec<u32>,
}

impl Bitmap {
    pub fn new(corner: [usize; 3], size: [usize; 3], words: Vec<u32>) -> Self {
        Self { corner, size: if words.is_empty() { [0; 3] } else { size }, words }
    }

    pub fn of_mask(mask: &Mask) -> Self {
        // Gathers the lowest bits of eight bytes in the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let (inside, (depth, height, width)) =
            (mask.inside.as_standard_layout(), mask.inside.dim());
        let bytes: &[u8] = bytemuck::cast_slice(inside.as_slice().unwrap_or_default());
        // It may read on into the next row.
        let word = |first: usize, count: usize| {
            let mut spare = [0; 32];
            let bytes = bytes[first..].first_chunk().unwrap_or_else(|| {
                spare[..count].copy_from_slice(&bytes[first..][..count]);
                &spare
            });
            let eights: [u64; 4] = bytemuck::cast(*bytes);
            u32::from_le_bytes(
                eights.map(|eight| (u64::from_le(eight).wrapping_mul(GATHER) >> 56) as u8),
            ) & u32::MAX >> (32 - count)
        };
        let mut words = Vec::with_capacity(depth * height * width.div_ceil(32));
        for row in 0..depth * height {
            words
                .extend((0..width).step_by(32).map(|x| word(row * width + x, (width - x).min(32))));
        }
        Self::new(mask.corner, [width, height, depth], words)
    }

    /// Its voxels within a box.
    pub fn mask_in(&self, bounds: Bounds<usize>) -> Mask {
        let mut mask =
            Mask { corner: bounds.low.into(), inside: Array3::from_elem(bounds.shape(), false) };
        let ([columns, rows, slices], [left, top, front]) = (bounds.ranges(), mask.corner);
        for z in self.slices().filter(|z| slices.contains(z)) {
            self.for_each_run(z, |y, run| {
                let run = run.start.max(left)..run.end.min(columns.end);
                if rows.contains(&y) {
                    run.for_each(|x| mask.inside[[z - front, y - top, x - left]] = true);
                }
            });
        }
        mask
    }

    pub fn bounds(&self) -> Bounds<usize> {
        Bounds::sized(self.corner, self.size)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The image's slices that it spans.
    pub fn slices(&self) -> Range<usize> {
        self.corner[2]..self.corner[2] + self.size[2]
    }

    /// The words of a row of the box; none beyond it.
    #[inline]
    pub fn row(&self, y: usize, z: usize) -> &[u32] {
        let [width, height, depth] = self.size;
        let words = width.div_ceil(32);
        if y < height && z < depth { &self.words[(z * height + y) * words..][..words] } else { &[] }
    }

    /// Whether it holds a voxel of the image.
    #[inline]
    pub fn holds(&self, voxel: [usize; 3]) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| voxel[axis].wrapping_sub(self.corner[axis]));
        self.row(y, z).get(x / 32).is_some_and(|word| word >> (x % 32) & 1 == 1)
    }

    /// Whether another has a voxel that is one of these, or shares a face with one.
    pub fn touches(&self, other: &Self) -> bool {
        let around = |[x, y, z]: [usize; 3]| {
            let (left, above, before) = (x.wrapping_sub(1), y.wrapping_sub(1), z.wrapping_sub(1));
            let starts = [
                [x, y, z],
                [left, y, z],
                [x + 1, y, z],
                [x, above, z],
                [x, y + 1, z],
                [x, y, before],
                [x, y, z + 1],
            ];
            starts.into_iter().fold(0, |any, start| any | other.word_from(start))
        };
        let near = other.bounds().grown_within([1; 3], self.bounds());
        self.words_in(near).any(|(start, word)| word != 0 && word & around(start) != 0)
    }

    /// How many of its voxels another has too.
    pub fn shared_with(&self, other: &Self) -> usize {
        let words = self.words_in(self.bounds().intersection(other.bounds()));
        words.map(|(start, word)| (word & other.word_from(start)).count_ones() as usize).sum()
    }

    /// Those of its voxels that pass a test.
    pub fn filtered(&self, passes: impl Fn([usize; 3]) -> bool) -> Self {
        let (mut kept, [left, top, front]) = (self.clone(), self.corner);
        for z in self.slices() {
            self.for_each_run(z, |y, run| {
                let row = ((z - front) * self.size[1] + y - top) * self.size[0].div_ceil(32);
                for x in run.filter(|&x| !passes([x, y, z])).map(|x| x - left) {
                    kept.words[row + x / 32] &= !(1 << (x % 32));
                }
            });
        }
        kept
    }

    /// Words that cover a box of the image, each with its first voxel.
    pub fn words_in(&self, bounds: Bounds<usize>) -> impl Iterator<Item = ([usize; 3], u32)> {
        let [columns, rows, slices] = bounds.ranges();
        let rows = slices.flat_map(move |z| rows.clone().map(move |y| (y, z)));
        let starts =
            rows.flat_map(move |(y, z)| columns.clone().step_by(32).map(move |x| [x, y, z]));
        starts.map(|start| (start, self.word_from(start)))
    }

    /// The bits of 32 of the image's voxels along x. An index of -1 has wrapped around.
    #[inline]
    pub fn word_from(&self, start: [usize; 3]) -> u32 {
        let [x, y, z] = [0, 1, 2].map(|axis| start[axis].wrapping_sub(self.corner[axis]));
        let (row, first) = (self.row(y, z), (x as isize).div_euclid(32));
        let word = |index: isize| u64::from(row.get(index as usize).copied().unwrap_or(0));
        ((word(first) | word(first + 1) << 32) >> (x % 32)) as u32
    }

    /// Calls `visit` with the row and the columns of each run of voxels in a slice of the image.
    #[inline]
    pub fn for_each_run(&self, z: usize, mut visit: impl FnMut(usize, Range<usize>)) {
        for y in 0..self.size[1] {
            let (row, mut begin, mut carry) = (self.row(y, z - self.corner[2]), None, 0);
            for (x, &word) in (self.corner[0]..).step_by(32).zip(row.iter().chain(&[0])) {
                let mut changes = word ^ (word << 1 | carry);
                carry = word >> 31;
                while changes != 0 {
                    let at = x + changes.trailing_zeros() as usize;
                    changes &= changes - 1;
                    match begin.take() {
                        Some(begin) => visit(self.corner[1] + y, begin..at),
                        None => begin = Some(at),
                    }
                }
            }
        }
    }
}
