//! The images that workloads share.

use crate::image::{Grid, Image, Voxel};
use crate::job::{Preset, Settings, Start};
use crate::phantom::{Figure, Nuclei, Phantom};
use crate::start::PlacedStart;
use crate::{Result, with_voxels};
use ndarray::Array3;
use rayon::prelude::*;

/// As a share of the contrast.
pub const NOISE: f64 = 0.2;

/// Each workload has two sizes.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    Full,
    /// For a software adapter, and for tests.
    Small,
}

impl Size {
    pub fn choose<T>(self, full: T, small: T) -> T {
        match self {
            Self::Full => full,
            Self::Small => small,
        }
    }
}

pub fn ellipsoid(size: [usize; 3]) -> Result<Phantom> {
    Ok(Phantom::on(Figure::Ellipsoid, Grid::new(size, [1.0; 3])?).with_noise(NOISE, 1))
}

/// Nuclei in 16-bit voxels, as a microscope gives them.
pub struct NucleiImage {
    pub image: Image<'static>,
    pub balls: Vec<([f64; 3], f64)>,
    pub radius: f64,
}

impl NucleiImage {
    /// So many nuclei along each axis, up to this radius.
    pub fn new(size: [usize; 3], counts: [usize; 3], radius: f64) -> Result<Self> {
        let nuclei =
            Nuclei::in_rows(Grid::new(size, [1.0; 3])?, counts, radius).with_noise(NOISE, 1);
        Ok(Self { image: in_16_bits(&nuclei.image())?, balls: nuclei.balls().to_vec(), radius })
    }

    /// The nuclei on which single kernels are timed.
    pub fn for_kernels(size: Size) -> Result<Self> {
        let counts = size.choose([16, 8, 8], [2, 2, 2]);
        Self::new(counts.map(|count| 24 * count), counts, 9.0)
    }

    /// A ball just inside each nucleus, as a fit has it near its end.
    pub fn targets(&self) -> Result<Vec<PlacedStart>> {
        let ball = |&(centre, radius): &([f64; 3], f64)| Start::ball(centre, 0.9 * radius);
        let target = |start| PlacedStart::alone(&start, self.image.grid(), &Self::settings());
        self.balls.iter().map(ball).map(target).collect()
    }

    pub fn settings() -> Settings {
        Settings { preset: Some(Preset::Nuclei), ..Settings::default() }
    }
}

pub fn in_16_bits(image: &Image<'_>) -> Result<Image<'static>> {
    let mut stored = Array3::<u16>::zeros(image.grid().shape());
    with_voxels!(image.voxels(), array => {
        let pairs = stored.as_slice_mut().unwrap_or_default().par_iter_mut();
        let pairs = pairs.zip(array.as_slice().unwrap_or_default());
        pairs.for_each(|(stored, value)| *stored = (100.0 * value.to_f32()) as u16);
    });
    Ok(Image::new(stored, image.grid().clone())?)
}

/// The bytes of an image's voxels.
pub fn bytes_of(image: &Image<'_>) -> usize {
    with_voxels!(image.voxels(), array => size_of_val(array.as_slice().unwrap_or_default()))
}
