//! Finds compact objects in a large image one tile at a time, since a pyramid takes some twenty
//! bytes a voxel.

use super::nuclei;
use super::typical::ScaleSpace;
use crate::geometry::{Bounds, tiles};
use crate::image::{Grid, Image, Mask};
use crate::{Result, with_voxels};
use ndarray::s;

/// The most voxels in a tile, without its margin.
pub const MOST_VOXELS: usize = 1 << 26;
/// The typical object is that of the best among this many tiles that hold any.
const VOTING_TILES: usize = 2;
/// The margin around a tile, in typical radii.
const MARGIN: f64 = 3.0;

/// The voxels of each object. `search` chooses a tile's polarity, and so its window.
pub fn masks<'a>(
    image: &Image<'_>,
    most_voxels: usize,
    search: impl Fn(&Image<'_>) -> Result<Option<ScaleSpace<'a>>>,
) -> Result<Vec<Mask>> {
    let (grid, whole) = (image.grid(), image.grid().bounds());
    let mut cores = tiles::cores(whole, most_voxels);
    // The middle of an image is the likeliest to hold objects.
    cores.sort_by_key(|core| (core.low + core.high).zip_map(&whole.high, usize::abs_diff).sum());
    let vote = |&core| {
        Ok(search(&crop(image, core)?)?
            .map(|scales| (scales.window, scales.typical, scales.policy)))
    };
    let votes = cores.iter().filter_map(|core| vote(core).transpose()).take(VOTING_TILES);
    let votes = votes.collect::<Result<Vec<_>>>()?.into_iter();
    let Some((window, typical, policy)) =
        votes.max_by(|a, b| a.1.evidence.total_cmp(&b.1.evidence))
    else {
        return Ok(Vec::new());
    };
    let reach = MARGIN * f64::from(typical.radius) * grid.voxel_size();
    let (margin, mut masks) = (grid.spacing().map(|step| (reach / step) as usize + 4), Vec::new());
    for core in cores {
        let block = core.grown_within(margin, whole);
        let mut found =
            nuclei::masks(&ScaleSpace::known(&crop(image, block)?, window, typical, policy)?);
        found.iter_mut().for_each(|mask| mask.corner = (mask.bounds().low + block.low).into());
        let owned = tiles::owned(core, margin, &found, &masks);
        masks.extend(
            found.into_iter().zip(owned).filter_map(|(mask, is_own)| is_own.then_some(mask)),
        );
    }
    masks.sort_by_key(|mask| [2, 1, 0].map(|axis| mask.corner[axis]));
    Ok(masks)
}

fn crop(image: &Image<'_>, voxels: Bounds<usize>) -> Result<Image<'static>> {
    let [x, y, z] = voxels.ranges();
    let grid = Grid::new([x.len(), y.len(), z.len()], image.grid().spacing())?;
    Ok(
        with_voxels!(image.voxels(), array => Image::new(array.slice(s![z, y, x]).to_owned(), grid))?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Window;
    use crate::phantom::Nuclei;
    use crate::policy::Policy;

    #[test]
    fn tiles_find_each_object_once() {
        for (size, most_voxels) in [([400, 300, 1], 150 * 150), ([110, 100, 40], 60 * 60 * 40)] {
            let field = Nuclei::on(Grid::new(size, [1.0; 3]).unwrap(), 7.0).with_noise(0.2, 1);
            let (image, window) = (field.image(), Window::of(&field.image()).unwrap());
            let policy = Policy::of(&Default::default(), image.grid()).unwrap();
            let found =
                masks(&image, most_voxels, |tile| ScaleSpace::of(tile, window, &policy.find))
                    .unwrap();
            assert_eq!(found.len(), field.balls().len());
        }
    }
}
