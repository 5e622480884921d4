//! Finds objects in an image, so that a fit needs no start from the user.
//!
//! Nothing here depends on the unit of length, the range of intensities or the number of threads.
//! Voxels that are not finite are missing data, and a blank image holds no objects.
//!
//! ```
//! use pellicle::{Grid, find, phantom::Nuclei};
//!
//! let field = Nuclei::on(Grid::new([96, 96, 1], [1.0; 3])?, 8.0).with_noise(0.2, 1);
//! assert_eq!(find::nuclei(&field.image(), None)?.len(), field.balls().len());
//! # Ok::<(), pellicle::Error>(())
//! ```

mod basins;
mod brain;
mod carve;
mod flood;
mod membranes;
mod nuclei;
mod packing;
mod pyramid;
mod raster;
mod slab;
mod snap;
mod territories;
mod tiles;
mod typical;
mod waist;
mod zone;

use crate::Result;
use crate::image::{Grid, Image, Mask};
use crate::job::{Hint, Polarity, Preset, Start};
use crate::kernel::Window;
use membranes::Membranes;
use rayon::prelude::*;
use slab::Slab;
use typical::ScaleSpace;
use zone::Zone;

/// One mask per nucleus. Nuclei are bright unless `polarity` says otherwise.
///
/// They may touch, be textured, be unevenly lit and be cut by the border. They should be roughly
/// elliptical, and none under a third of the typical radius.
pub fn nuclei(image: &Image<'_>, polarity: Option<Polarity>) -> Result<Vec<Start>> {
    compact(image, polarity.or(Some(Polarity::Bright)))
}

/// One mask per compact object that stands out from its background.
///
/// Without a `polarity`, these are the bright or the dark ones, whichever have the better edges.
pub fn compact(image: &Image<'_>, polarity: Option<Polarity>) -> Result<Vec<Start>> {
    if let Some(slab) = Slab::of(image)?
        && let Some(scales) = scales(&slab.picture, polarity)?
        && slab.thickness < 0.5 * scales.typical.radius
    {
        return Ok(starts(nuclei::masks(&scales).into_iter().map(|mask| slab.extruded(mask))));
    }
    if image.grid().voxel_count() > tiles::MOST_VOXELS {
        return Ok(starts(tiles::masks(image, tiles::MOST_VOXELS, |tile| scales(tile, polarity))?));
    }
    Ok(scales(image, polarity)?.map_or_else(Vec::new, |scales| starts(nuclei::masks(&scales))))
}

/// One mask per cell between membranes. Cells are dark unless `polarity` says otherwise.
pub fn cells(image: &Image<'_>, polarity: Option<Polarity>) -> Result<Vec<Start>> {
    let Some(window) = membrane_window(image, polarity) else { return Ok(Vec::new()) };
    Ok(starts(Membranes::of(image, window)?.cells()))
}

/// Turns each start into a mask of its cell, and keeps their order, labels and names.
///
/// Cells are dark unless `polarity` says otherwise. Those without a start keep their ground.
/// A start that is invalid, or that wins no voxel, is returned as it came.
pub fn territories(
    image: &Image<'_>,
    starts: &[Start],
    polarity: Option<Polarity>,
) -> Result<Vec<Start>> {
    let Some(window) = membrane_window(image, polarity) else { return Ok(starts.to_vec()) };
    let zones: Vec<_> =
        starts.par_iter().map(|start| Zone::of(&start.hint, image.grid())).collect();
    let masks = territories::territories(Membranes::of(image, window)?, &zones);
    let improved = starts.iter().zip(masks).map(|(start, mask)| Start {
        hint: mask.map_or_else(|| start.hint.clone(), Hint::Mask),
        ..start.clone()
    });
    Ok(improved.collect())
}

/// One ball in the middle of the brain in an MRI of a head, with about half the brain's radius.
pub fn brain(image: &Image<'_>) -> Result<Vec<Start>> {
    let Some(window) = window(image, Polarity::Bright) else { return Ok(Vec::new()) };
    Ok(Vec::from_iter(brain::ball(image, window)?))
}

/// The most memory that the search which a preset names takes, as measured on real images.
pub(crate) fn bytes(grid: &Grid, preset: Option<Preset>) -> usize {
    let voxels = grid.voxel_count();
    match preset {
        Some(Preset::Brain) => 6 * voxels,
        Some(Preset::Membranes) => 30 * voxels,
        Some(_) => 22 * voxels.min(2 * tiles::MOST_VOXELS),
        None => 32 * voxels.min(2 * tiles::MOST_VOXELS),
    }
}

fn scales(image: &Image<'_>, polarity: Option<Polarity>) -> Result<Option<ScaleSpace>> {
    let of = |side| window(image, side).map_or(Ok(None), |window| ScaleSpace::of(image, window));
    if let Some(side) = polarity {
        return of(side);
    }
    Ok(match (of(Polarity::Bright)?, of(Polarity::Dark)?) {
        (Some(bright), Some(dark)) => bright.or_stronger(dark),
        (bright, dark) => bright.or(dark),
    })
}

/// The window in which things of this polarity are bright; `None` for a blank image.
fn window(image: &Image<'_>, polarity: Polarity) -> Option<Window> {
    let Window { offset, scale } = Window::of(image).ok()?;
    Some(match polarity {
        Polarity::Bright => Window { offset, scale },
        Polarity::Dark => Window { offset: offset + scale.recip(), scale: -scale },
    })
}

fn membrane_window(image: &Image<'_>, cells: Option<Polarity>) -> Option<Window> {
    window(image, if cells == Some(Polarity::Bright) { Polarity::Dark } else { Polarity::Bright })
}

fn starts(masks: impl IntoIterator<Item = Mask>) -> Vec<Start> {
    masks.into_iter().map(|mask| Hint::Mask(mask).into()).collect()
}
