//! What a compressed picture must decode to.

use crate::io::error::ErrorKind;

/// The size of a picture whose pixels each have their colours together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub colours: usize,
    /// Bytes per sample.
    pub sample_size: usize,
}

impl Shape {
    pub fn pixel_count(self) -> usize {
        self.width * self.height
    }

    pub fn sample_count(self) -> usize {
        self.pixel_count() * self.colours
    }

    pub fn byte_count(self) -> usize {
        self.sample_count() * self.sample_size
    }

    /// Fills a picture of this shape with whole numbers, from `first` on and `step` samples apart.
    pub(super) fn fill(
        self,
        picture: &mut [u8],
        [first, step]: [usize; 2],
        values: impl Iterator<Item = i32>,
    ) {
        let places = picture[first * self.sample_size..].chunks_mut(step * self.sample_size);
        for (place, value) in places.zip(values) {
            match self.sample_size {
                1 => place[0] = value as u8,
                2 => place[..2].copy_from_slice(&(value as u16).to_ne_bytes()),
                _ => place[..4].copy_from_slice(&value.to_ne_bytes()),
            }
        }
    }

    pub fn mismatch() -> ErrorKind {
        ErrorKind::damaged("a compressed frame does not decode to the size and depth that it gives")
    }
}
