//! The voxels of a job, wherever they lie.

use crate::Result;
use crate::geometry::Index3;
use crate::gpu::{Gpu, Volume};
use crate::image::{Grid, Image, Rescale};
use crate::kernel::{Backend, Field, RowSpan, SpanStatistics, Window};

/// What to segment: an [`Image`] or a [`Volume`], each of which converts into this.
#[derive(Clone, Debug)]
pub enum Source<'a> {
    /// Voxels on the host.
    Image(Image<'a>),
    /// Voxels on the engine's GPU.
    Volume(Volume),
}

impl<'a> From<Image<'a>> for Source<'a> {
    fn from(image: Image<'a>) -> Self {
        Self::Image(image)
    }
}

impl<'a> From<&'a Image<'_>> for Source<'a> {
    fn from(image: &'a Image<'_>) -> Self {
        Self::Image(image.view())
    }
}

impl From<Volume> for Source<'_> {
    fn from(volume: Volume) -> Self {
        Self::Volume(volume)
    }
}

impl From<&Volume> for Source<'_> {
    fn from(volume: &Volume) -> Self {
        Self::Volume(volume.clone())
    }
}

impl<'a> Source<'a> {
    /// Where the voxels lie.
    pub fn grid(&self) -> &Grid {
        match self {
            Self::Image(image) => image.grid(),
            Self::Volume(volume) => volume.grid(),
        }
    }

    /// What the stored values stand for.
    pub fn rescale(&self) -> Rescale {
        match self {
            Self::Image(image) => image.rescale(),
            Self::Volume(volume) => volume.rescale(),
        }
    }

    pub(super) fn image(&self) -> Option<&Image<'a>> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }

    pub(super) fn volume(&self) -> Option<&Volume> {
        match self {
            Self::Image(_) => None,
            Self::Volume(volume) => Some(volume),
        }
    }

    pub(super) fn view(&self) -> Source<'_> {
        match self {
            Self::Image(image) => image.into(),
            Self::Volume(volume) => volume.into(),
        }
    }

    /// The same with any padding turned into NaN, which is how kernels know missing data.
    pub(super) fn unpadded(self) -> Result<Self> {
        Ok(match self {
            Self::Image(image) => Self::Image(image.unpadded()?),
            volume => volume,
        })
    }

    pub(super) fn lend_to(&self, gpu: &mut Gpu) {
        self.volume().into_iter().for_each(|volume| gpu.borrow(volume));
    }

    /// The whole of it, in the standard range.
    pub(super) async fn field(&self, backend: &mut impl Backend, sigma: f64) -> Result<Field<'_>> {
        Ok(match self {
            Self::Image(image) => Field::whole(image, Window::of(image)?, sigma),
            Self::Volume(volume) => {
                Field::borrowed(volume.grid(), window(backend, volume).await?, sigma)
            }
        })
    }
}

/// Reads back the voxels that the host would pick. If they are all alike, the two extremes of each
/// row stand for the rest.
async fn window(backend: &mut impl Backend, volume: &Volume) -> Result<Window> {
    let ([width, height, depth], rescale) = (volume.grid().size(), volume.rescale());
    let run = |index: usize, length: usize| {
        let voxel = [index % width, index / width % height, index / (width * height)];
        RowSpan { first: Index3::from(voxel.map(|at| at as i32)), length: length as u32 }
    };
    let known =
        |summaries: Vec<SpanStatistics>| summaries.into_iter().filter(|summary| summary.count > 0);

    let mut picks: Vec<RowSpan> =
        Window::picks(width * height * depth).map(|index| run(index, 1)).collect();
    picks.sort_by_key(|run| run.first.z);
    let mut picked: Vec<f64> =
        known(backend.summarise(&picks).await?).map(|pick| pick.low.into()).collect();
    picked.sort_unstable_by(f64::total_cmp);
    if let Some(window) = Window::of_picked(&picked, rescale) {
        return Ok(window);
    }
    let rows: Vec<RowSpan> = (0..height * depth).map(|row| run(row * width, width)).collect();
    let extremes: Vec<f32> =
        known(backend.summarise(&rows).await?).flat_map(|row| [row.low, row.high]).collect();
    Window::of_rare(&picked, &extremes, rescale)
}
