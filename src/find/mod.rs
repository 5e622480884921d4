//! Finds objects in an image, so that a fit needs no start from the user.
//!
//! Nothing here depends on the unit of length, the range of intensities or the number of threads.
//! Voxels that are not finite are missing data, and a blank image holds no objects.
//!
//! ```
//! use pellicle::{Grid, Settings, find, phantom::Nuclei};
//!
//! let field = Nuclei::on(Grid::new([96, 96, 1], [1.0; 3])?, 8.0).with_noise(0.2, 1);
//! assert_eq!(find::objects(&field.image(), &Settings::default())?.len(), field.balls().len());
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

use crate::image::{Grid, Image, Mask};
use crate::job::{Hint, Polarity, Settings, Start};
use crate::kernel::{Allowance, Purpose, Window};
use crate::policy::{FindMethod, FindPolicy, Policy};
use crate::{Error, Result};
use membranes::Membranes;
use rayon::prelude::*;
use slab::Slab;
use std::borrow::Cow;
use std::sync::Arc;
use typical::ScaleSpace;
use zone::Zone;

/// The starts that a fit with no start begins from. The settings' preset says what is sought:
///
/// - With none, a mask per compact object: the bright or the dark ones, whichever have the better
///   edges. They may touch, be textured, be unevenly lit and be cut by the border. They should be
///   roughly elliptical, and none under a third of the typical radius.
/// - For nuclei, the same of bright objects.
/// - For membranes, a mask per dark cell.
/// - For a brain, a ball in its middle, with about half its radius.
///
/// [`Settings::object`] overrides whether objects are bright or dark.
pub fn objects(image: &Image<'_>, settings: &Settings) -> Result<Vec<Start>> {
    improved(image, &[], settings)
}

/// The starts that a fit from some given ones begins from, with their order, labels and names.
///
/// Between membranes each becomes a mask of its cell, unless it is invalid or wins no voxel. A click
/// in a brain becomes a ball in its middle.
pub fn improved(image: &Image<'_>, starts: &[Start], settings: &Settings) -> Result<Vec<Start>> {
    Ok(completed(Some(image), image.grid(), starts, settings, &mut Allowance::default())?.into())
}

/// The same for an image that may be on the GPU alone.
pub(crate) fn completed<'a>(
    on_host: Option<&Image<'_>>,
    grid: &Grid,
    starts: &'a [Start],
    settings: &Settings,
    allowance: &mut Allowance,
) -> Result<Cow<'a, [Start]>> {
    let whole = Policy::of(settings, grid)?;
    let (policy, polarity) = (&whole.find, settings.object.or(whole.find.polarity));
    let mut image = || {
        let image = on_host.ok_or(Error::Conflict(
            "only an image on the host can be searched for objects, membranes or a brain; give balls, boxes or masks",
        ))?;
        allowance.claim(Purpose::Voxels, bytes(grid, policy.method, polarity)).map(|()| image)
    };
    Ok(match (starts, policy.method) {
        _ if settings.keep || starts.iter().any(Start::is_edit) => starts.into(),
        // A prior finds its own object.
        ([], _) if !settings.fourier.priors.is_empty() => vec![Start::around()].into(),
        ([], FindMethod::Around) => vec![Start::around()].into(),
        ([], FindMethod::Compact) => of_masks(compact(image()?, polarity, policy)?).into(),
        (_, FindMethod::Cells) => cells(image()?, starts, polarity, &whole)?.into(),
        ([], FindMethod::Head) => Vec::from_iter(brain(image()?, policy)?.map(Start::from)).into(),
        // What stands out of a head's background is its skin.
        ([around @ Start { hint: Hint::Around(corners), .. }], FindMethod::Head) => {
            let hint = match corners {
                Some(corners) => Some(Hint::Box(*corners)),
                None => brain(image()?, policy)?,
            };
            Vec::from_iter(hint.map(|hint| Start { hint, ..around.clone() })).into()
        }
        // A click or a small ball sees one tissue, and a brain has three.
        ([seed @ Start { hint: Hint::Seed { centre, radius: given }, .. }], FindMethod::Head)
            if grid.contains((*centre).into()) && (given.is_none() || on_host.is_some()) =>
        {
            let least = given.unwrap_or(0.0);
            let hint = brain(image()?, policy)?.filter(|ball| {
                matches!(*ball, Hint::Seed { radius: Some(radius), .. } if policy.head.seed_share * radius > least)
            });
            vec![Start { hint: hint.unwrap_or_else(|| seed.hint.clone()), ..seed.clone() }].into()
        }
        _ => starts.into(),
    })
}

fn compact(
    image: &Image<'_>,
    polarity: Option<Polarity>,
    policy: &FindPolicy,
) -> Result<Vec<Mask>> {
    let scales = |image: &Image<'_>| {
        let of = |side| {
            window(image, side).map_or(Ok(None), |window| ScaleSpace::of(image, window, policy))
        };
        if let Some(side) = polarity {
            return of(side);
        }
        Ok(match (of(Polarity::Bright)?, of(Polarity::Dark)?) {
            (Some(bright), Some(dark)) => bright.or_stronger(dark),
            (bright, dark) => bright.or(dark),
        })
    };
    if let Some(slab) = Slab::of(image)?
        && let Some(scales) = scales(&slab.picture)?
        && slab.thickness < policy.typical.slab * scales.typical.radius
    {
        return Ok(nuclei::masks(&scales).into_iter().map(|mask| slab.extruded(mask)).collect());
    }
    if image.grid().voxel_count() > tiles::MOST_VOXELS {
        return tiles::masks(image, tiles::MOST_VOXELS, scales);
    }
    Ok(scales(image)?.map_or_else(Vec::new, |scales| nuclei::masks(&scales)))
}

/// The cell of each start, or all cells if there is none.
fn cells(
    image: &Image<'_>,
    starts: &[Start],
    polarity: Option<Polarity>,
    whole: &Arc<Policy>,
) -> Result<Vec<Start>> {
    let walls = if polarity == Some(Polarity::Bright) { Polarity::Dark } else { Polarity::Bright };
    let Some(window) = window(image, walls) else { return Ok(starts.to_vec()) };
    let policy = &whole.find.cells;
    let zones: Vec<_> =
        starts.par_iter().map(|start| Zone::of(&start.hint, image.grid(), whole)).collect();
    let membranes = Membranes::of(image, window, policy)?;
    if starts.is_empty() {
        return Ok(of_masks(membranes.cells(policy)));
    }
    let masks = territories::territories(membranes, &zones, policy);
    let improved = starts.iter().zip(masks).map(|(start, mask)| Start {
        hint: mask.map_or_else(|| start.hint.clone(), Hint::Mask),
        ..start.clone()
    });
    Ok(improved.collect())
}

fn brain(image: &Image<'_>, policy: &FindPolicy) -> Result<Option<Hint>> {
    let Some(window) = window(image, Polarity::Bright) else { return Ok(None) };
    Ok(brain::ball(image, window, &policy.head)?.map(|ball| ball.hint))
}

/// The most memory that a search takes, as measured on real images.
fn bytes(grid: &Grid, method: FindMethod, polarity: Option<Polarity>) -> usize {
    let voxels = grid.voxel_count();
    match (method, polarity) {
        (FindMethod::Head, _) => 6 * voxels,
        (FindMethod::Cells, _) => 30 * voxels,
        (_, Some(_)) => 22 * voxels.min(2 * tiles::MOST_VOXELS),
        (_, None) => 32 * voxels.min(2 * tiles::MOST_VOXELS),
    }
}

/// The window in which things of this polarity are bright; `None` for a blank image.
fn window(image: &Image<'_>, polarity: Polarity) -> Option<Window> {
    let Window { offset, scale } = Window::of(image).ok()?;
    Some(match polarity {
        Polarity::Bright => Window { offset, scale },
        Polarity::Dark => Window { offset: offset + scale.recip(), scale: -scale },
    })
}

fn of_masks(masks: Vec<Mask>) -> Vec<Start> {
    masks.into_iter().map(|mask| Hint::Mask(mask).into()).collect()
}
