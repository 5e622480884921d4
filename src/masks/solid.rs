//! A mask as one solid.

use crate::geometry::{Bitmap, Pieces};
use crate::image::Mask;

/// Its voxels without specks, and with its cavities filled.
pub fn solid(mask: &Mask) -> Bitmap {
    let (inside, (depth, height, width)) = (mask.inside.as_standard_layout(), mask.inside.dim());
    let (inside, size) = (inside.as_slice().unwrap_or_default(), [width, height, depth]);
    let pieces = Pieces::of(size, |voxel| inside[voxel]);
    let is_substantial = pieces.are_substantial();
    let gaps = Pieces::of(size, |voxel| !is_substantial[pieces.numbers[voxel] as usize]);
    let mut is_open = vec![false; gaps.sizes.len()];
    for (row, numbers) in gaps.numbers.chunks(width.max(1)).enumerate() {
        let is_outermost =
            [0, height - 1].contains(&(row % height)) || [0, depth - 1].contains(&(row / height));
        let outermost = numbers.iter().step_by(if is_outermost { 1 } else { width.max(2) - 1 });
        outermost.for_each(|&gap| is_open[gap as usize] = gap != 0);
    }
    let is_inside = |(z, y, x)| !is_open[gaps.numbers[(z * height + y) * width + x] as usize];
    Bitmap::of_mask(&Mask {
        corner: mask.corner,
        inside: ndarray::Array3::from_shape_fn((depth, height, width), is_inside),
    })
}
