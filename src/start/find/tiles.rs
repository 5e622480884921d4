//! Finds compact objects in a large image one tile at a time, since a pyramid takes some twenty
//! bytes a voxel.

use super::census::{Census, Typical};
use super::nuclei;
use super::volume::cells_between;
use crate::image::{Grid, Image, Mask};
use crate::kernel::Window;
use crate::{Result, with_voxels};
use ndarray::s;
use std::ops::Range;

/// The most voxels in a tile, without its margin.
pub const MOST_VOXELS: usize = 1 << 26;
/// The typical object is that of the best among this many tiles that hold any.
const VOTING_TILES: usize = 2;
/// The margin around a tile, in typical radii.
const MARGIN: f64 = 3.0;

type Tile = [Range<usize>; 3];

/// The voxels of each object. `census` chooses a tile's polarity, and so its window.
pub fn masks(
    image: &Image<'_>,
    most_voxels: usize,
    census: impl Fn(&Image<'_>) -> Result<Option<Census>>,
) -> Result<Vec<Mask>> {
    let (grid, tiles) = (image.grid(), tiles(image.grid().size(), most_voxels));
    let Some((window, typical)) = typical_object(image, &tiles, census)? else {
        return Ok(Vec::new());
    };
    let margins = grid
        .spacing()
        .map(|step| (MARGIN * f64::from(typical.radius) * grid.voxel_size() / step) as usize + 4);
    let mut masks = Vec::new();
    for tile in tiles {
        let wider = [0, 1, 2].map(|axis| {
            tile[axis].start.saturating_sub(margins[axis])
                ..(tile[axis].end + margins[axis]).min(grid.size()[axis])
        });
        let placed = nuclei::masks(&Census::known(&crop(image, &wider)?, window, typical)?)
            .into_iter()
            .map(|mask| Mask {
                corner: [0, 1, 2].map(|axis| mask.corner[axis] + wider[axis].start),
                ..mask
            });
        // Both tiles find an object on their border, in much the same place. So each keeps those
        // near its own ground, and the second finding is dropped.
        let slack = margins.map(|margin| margin / 4);
        let earlier: Vec<&Mask> =
            masks.iter().filter(|mask| is_near(mask, &tile, margins)).collect();
        let is_new = |mask: &Mask| !earlier.iter().any(|other| is_same(mask, other));
        let found: Vec<Mask> =
            placed.filter(|mask| is_near(mask, &tile, slack) && is_new(mask)).collect();
        masks.extend(found);
    }
    masks.sort_by_key(|mask| [2, 1, 0].map(|axis| mask.corner[axis]));
    Ok(masks)
}

/// Equal boxes that fill an image, the one in its middle first.
fn tiles(size: [usize; 3], most_voxels: usize) -> Vec<Tile> {
    let mut counts = [1; 3];
    while let sides = [0, 1, 2].map(|axis| size[axis].div_ceil(counts[axis]))
        && sides.iter().product::<usize>() > most_voxels
    {
        counts[(0..3).max_by_key(|&axis| sides[axis]).unwrap_or(0)] += 1;
    }
    let mut cells: Vec<_> = cells_between([0; 3], counts.map(|count| count - 1)).collect();
    cells.sort_by_key(|cell| {
        (0..3).map(|axis| (2 * cell[axis] + 1).abs_diff(counts[axis])).sum::<usize>()
    });
    let range = |cell: usize, axis: usize| {
        cell * size[axis] / counts[axis]..(cell + 1) * size[axis] / counts[axis]
    };
    cells.into_iter().map(|cell| [0, 1, 2].map(|axis| range(cell[axis], axis))).collect()
}

fn typical_object(
    image: &Image<'_>,
    tiles: &[Tile],
    census: impl Fn(&Image<'_>) -> Result<Option<Census>>,
) -> Result<Option<(Window, Typical)>> {
    let of_tile =
        |tile| Ok(census(&crop(image, tile)?)?.map(|census| (census.window, census.typical)));
    let votes = tiles.iter().filter_map(|tile| of_tile(tile).transpose()).take(VOTING_TILES);
    Ok(votes
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .max_by(|a, b| a.1.evidence.total_cmp(&b.1.evidence)))
}

fn crop(image: &Image<'_>, [x, y, z]: &Tile) -> Result<Image<'static>> {
    let grid = Grid::new([x.len(), y.len(), z.len()], image.grid().spacing())?;
    with_voxels!(image.voxels(), array => Image::new(array.slice(s![z.clone(), y.clone(), x.clone()]).to_owned(), grid))
.map_err(Into::into)
}

fn middle(mask: &Mask) -> [usize; 3] {
    [0, 1, 2].map(|axis| mask.corner[axis] + mask.inside.shape()[2 - axis] / 2)
}

fn is_near(mask: &Mask, tile: &Tile, slack: [usize; 3]) -> bool {
    (0..3).all(|axis| {
        (tile[axis].start.saturating_sub(slack[axis])..tile[axis].end + slack[axis])
            .contains(&middle(mask)[axis])
    })
}

/// Whether the middle of either mask's bounds belongs to the other.
fn is_same(a: &Mask, b: &Mask) -> bool {
    let holds = |mask: &Mask, voxel: [usize; 3]| {
        mask.inside.get([2, 1, 0].map(|axis| voxel[axis].wrapping_sub(mask.corner[axis])))
            == Some(&true)
    };
    holds(a, middle(b)) || holds(b, middle(a))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phantom::Nuclei;

    #[test]
    fn tiles_find_each_object_once() {
        for (size, most_voxels) in [([400, 300, 1], 150 * 150), ([110, 100, 40], 60 * 60 * 40)] {
            let field = Nuclei::on(Grid::new(size, [1.0; 3]).unwrap(), 7.0).with_noise(0.2, 1);
            let (image, window) = (field.image(), Window::of(&field.image()).unwrap());
            let found = masks(&image, most_voxels, |tile| Census::of(tile, window)).unwrap();
            assert_eq!(found.len(), field.balls().len());
        }
    }
}
