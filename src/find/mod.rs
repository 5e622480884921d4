//! Finds objects in an image, so that a fit needs no start from the user.
//!
//! Nothing here depends on the unit of length, the range of intensities or the number of threads.
//! Voxels that are not finite are missing data, and a blank image holds no objects. These functions run on the
//! CPU; an [`Engine`](crate::Engine) that is given no start searches on its own device.
//!
//! ```
//! use pellicle::{Grid, Settings, find, phantom::Nuclei};
//!
//! let field = Nuclei::on(Grid::new([96, 96, 1], [1.0; 3])?, 8.0).with_noise(0.2, 1);
//! assert_eq!(find::objects(&field.image(), &Settings::default())?.len(), field.balls().len());
//! # Ok::<(), pellicle::Error>(())
//! ```

mod brain;
mod cells;
mod compact;
mod ground;
mod loader;
mod raster;
mod walls;

pub use compact::Typical;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub use compact::candidates;
pub(crate) use loader::Loader;

use crate::cpu::Cpu;
use crate::image::{Grid, Image, Mask};
use crate::job::{Hint, Polarity, Settings, Start};
use crate::kernel::{Backend, Field, Window};
use crate::policy::{FindMethod, Policy};
use crate::{Error, Result};
use compact::Search;
use raster::CellGrid;
use std::borrow::Cow;

/// The most memory that a flood takes for each voxel, as measured on real images.
const FLOOD_BYTES: usize = 40;

/// The starts that a fit with no start begins from. The settings' preset says what is sought:
///
/// - With none, a mask per compact object: the bright or the dark ones, whichever are the likelier.
///   They may touch, be textured, be unevenly lit and be cut by the border. They should be
///   roughly elliptical, and none under a third of the typical radius.
/// - For nuclei, the same of bright objects.
/// - For membranes, a mask per dark cell.
/// - For a brain, a box around it.
///
/// [`Settings::object`] overrides whether objects are bright or dark, and [`Settings::size`] how large.
pub fn objects(image: &Image<'_>, settings: &Settings) -> Result<Vec<Start>> {
    improved(image, &[], settings)
}

/// The starts that a fit from some given ones begins from, with their order, labels and names.
///
/// Between membranes each becomes a mask of its cell, unless it is invalid or wins no voxel, and so does each
/// nucleus with the preset for cells. A click in a brain becomes a box around it. [`Hint::Within`]
/// becomes the objects that are found there.
pub fn improved(image: &Image<'_>, starts: &[Start], settings: &Settings) -> Result<Vec<Start>> {
    if let Some(starts) = unsearched(starts, settings, image.grid())? {
        return Ok(starts.into());
    }
    let found = on_cpu(image, settings, async |image| search(image, starts, settings).await)?;
    Ok(found.unwrap_or_else(|| if is_search(starts) { Vec::new() } else { starts.into() }))
}

/// What an image's compact objects are usually like. `None` if it holds none, or the preset seeks others.
pub fn typical(image: &Image<'_>, settings: &Settings) -> Result<Option<Typical>> {
    let policy = Policy::of(settings, image.grid())?;
    if policy.find.method != FindMethod::Compact {
        return Ok(None);
    }
    let mut search = Search::new(image.grid(), &[], settings, &policy.find);
    Ok(on_cpu(image, settings, async |image| search.typical(image).await)?.flatten())
}

/// The compact objects that are like a typical one, though the image may hold few or none.
pub fn objects_like(
    image: &Image<'_>,
    typical: Typical,
    settings: &Settings,
) -> Result<Vec<Start>> {
    let policy = Policy::of(settings, image.grid())?;
    let mut search = Search::new(image.grid(), &[], settings, &policy.find);
    let masks = on_cpu(image, settings, async |image| search.masks(image, Some(typical)).await)?;
    Ok(masks.into_iter().flatten().map(guess).collect())
}

/// `None` for a blank image.
fn on_cpu<T>(
    image: &Image<'_>,
    settings: &Settings,
    job: impl AsyncFnOnce(&mut Loader<'_, '_, Cpu>) -> Result<T>,
) -> Result<Option<T>> {
    let image = &image.view().unpadded()?;
    let Ok(window) = Window::of(image) else { return Ok(None) };
    let (mut cpu, whole) = (Cpu::default(), Field::whole(image, window, settings.blur));
    pollster::block_on(job(&mut Loader::new(&mut cpu, &whole))).map(Some)
}

/// Whether some starts leave it to a search what the objects are.
pub(crate) fn is_search(starts: &[Start]) -> bool {
    starts.iter().all(|start| matches!(start.hint, Hint::Within(_)))
}

/// The starts that a fit begins from, unless it takes a [`search`] to tell.
pub(crate) fn unsearched<'a>(
    starts: &'a [Start],
    settings: &Settings,
    grid: &Grid,
) -> Result<Option<Cow<'a, [Start]>>> {
    let policy = Policy::of(settings, grid)?;
    let (method, has_prior) = (policy.find.method, !settings.fourier.priors.is_empty());
    if starts.iter().any(|start| matches!(start.hint, Hint::Within(_)))
        && !(is_search(starts) && policy.finds_many(settings))
    {
        return Err(Error::Conflict(
            "a mask to look within is for finding nuclei, cells between membranes or compact objects; give no other start, and no prior or other preset",
        ));
    }
    Ok(match (starts, method) {
        _ if settings.keep || starts.iter().any(Start::is_edit) => Some(starts.into()),
        // A prior finds its own object.
        ([], _) if has_prior || method == FindMethod::Around => Some(vec![Start::around()].into()),
        ([], FindMethod::Cells) => {
            return Err(Error::Conflict(
                "cells are grown from their nuclei; find those first, and give their labels as starts",
            ));
        }
        // What stands out of a head's background is its skin.
        ([around @ Start { hint: Hint::Around(Some(corners)), .. }], FindMethod::Head) => {
            Some(vec![Start { hint: Hint::Box(*corners), ..around.clone() }].into())
        }
        // A click or a small ball sees one tissue, and a brain has three.
        ([Start { hint: Hint::Seed { centre, .. }, .. }], FindMethod::Head)
            if grid.contains((*centre).into()) =>
        {
            None
        }
        ([Start { hint: Hint::Around(None), .. }], FindMethod::Head) => None,
        (_, FindMethod::Basins | FindMethod::Cells) => None,
        _ => (!is_search(starts)).then_some(starts.into()),
    })
}

/// The starts that a fit begins from, where [`unsearched`] cannot tell.
pub(crate) async fn search(
    image: &mut Loader<'_, '_, impl Backend>,
    starts: &[Start],
    settings: &Settings,
) -> Result<Vec<Start>> {
    let (grid, policy) = (image.whole.grid, Policy::of(settings, image.whole.grid)?);
    let region = |start| {
        if let &Start { hint: Hint::Within(ref mask), .. } = start { Some(mask) } else { None }
    };
    let region: Vec<&Mask> = starts.iter().filter_map(region).collect();
    let given = if region.is_empty() { starts } else { &[] };
    let is_dark = settings.object.or(policy.find.polarity) == Some(Polarity::Dark);
    let masks = match policy.find.method {
        FindMethod::Compact | FindMethod::Around => {
            let masks =
                Search::new(grid, &region, settings, &policy.find).masks(image, None).await?;
            return Ok(masks.into_iter().map(guess).collect());
        }
        FindMethod::Head => return Ok(vec![brain::start(image, starts.first(), &policy).await?]),
        FindMethod::Basins => {
            let relief = image.read(CellGrid::of(grid), FLOOD_BYTES).await?.inverted_if(!is_dark);
            walls::cells(relief, grid, given, &policy)?
        }
        FindMethod::Cells => {
            let stain = image.read(CellGrid::of(grid), FLOOD_BYTES).await?.inverted_if(is_dark);
            cells::grown(&stain, grid, given, &policy.find.cells)?
        }
    };
    if given.is_empty() {
        let is_within = |mask: &Mask| {
            2 * mask.voxels().filter(|&voxel| region.iter().any(|part| part.holds(voxel))).count()
                > mask.count()
        };
        return Ok(masks
            .into_iter()
            .flatten()
            .filter(|mask| region.is_empty() || is_within(mask))
            .map(guess)
            .collect());
    }
    let improved = given.iter().zip(masks).map(|(start, mask)| Start {
        hint: mask.map_or_else(|| start.hint.clone(), Hint::Mask),
        ..start.clone()
    });
    Ok(improved.collect())
}

fn guess(mask: Mask) -> Start {
    Start { is_guess: true, ..Hint::Mask(mask).into() }
}
