//! The resolution tags, which are pixels per unit.

use super::directory::Directory;
use tiff::tags::Tag;

/// 1200 dots per inch. Coarser resolutions are settings for printing, and measure nothing.
const COARSEST_PIXEL_UM: f64 = 25_400.0 / 1200.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Resolution {
    /// Numerator and denominator along x and y.
    pub fractions: Option<[[u32; 2]; 2]>,
    pub unit: Option<u16>,
}

impl Resolution {
    pub const NO_UNIT: u16 = 1;
    pub const INCH: u16 = 2;
    pub const CENTIMETRE: u16 = 3;

    pub fn of(directory: &Directory) -> Self {
        let [x, y] = [Tag::XResolution, Tag::YResolution].map(|tag| directory.fraction(tag));
        let unit = directory.number(Tag::ResolutionUnit).ok().flatten().map(|unit| unit as u16);
        Self { fractions: x.map(|x| [x, y.unwrap_or(x)]), unit }
    }

    /// A pixel's width and height in the tags' unit.
    pub fn pixel_size(self) -> Option<[f64; 2]> {
        Some(self.fractions?.map(|[pixels, units]| f64::from(units) / f64::from(pixels)))
    }

    /// The same in micrometres, if the tags measure anything.
    pub fn micrometres(self) -> Option<[f64; 2]> {
        let unit = match self.unit.unwrap_or(Self::INCH) {
            Self::INCH => 25_400.0,
            Self::CENTIMETRE => 10_000.0,
            _ => return None,
        };
        Some(self.pixel_size()?.map(|side| side * unit)).filter(|size| size[0] < COARSEST_PIXEL_UM)
    }
}
