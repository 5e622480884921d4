//! Zeiss's LSM, whose axes and voxel size are in one binary tag.

use crate::io::array::Axis;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::page::{Form, LSM_INFO};
use crate::io::format::tiff::stack::{self, Stack, VoxelSize};

/// Where the tag keeps its own size, the numbers of slices, channels and frames, the voxel size in
/// metres, the type of scan, and the numbers of positions and of tiles.
const SIZE: usize = 4;
const LENGTHS: usize = 16;
const VOXEL_SIZE: usize = 40;
const SCAN_TYPE: usize = 88;
const POSITIONS: usize = 264;

pub fn stack(first: &Directory, form: Form, pages: &[usize]) -> Outcome<Stack> {
    let (info, endian) = (first.bytes(LSM_INFO)?, first.tiff.endian);
    let field = |at: usize, size| info.get(at..at + size).map_or(0, |bytes| endian.unsigned(bytes));
    let count =
        |at: usize| if at < field(SIZE, 4) as usize { field(at, 4).max(1) as usize } else { 1 };
    let unsupported = |what| {
        Err(ErrorKind::unsupported(format!("LSM files {what} are not read; export it as OME-TIFF")))
    };
    // A stack, a time series of a plane, and one of a stack.
    if !matches!(field(SCAN_TYPE, 2), 0 | 3 | 6) {
        return unsupported("of scans along lines or at points");
    } else if first.tiff.length > u32::MAX.into() {
        return unsupported("beyond 4 GB, whose offsets overflow,");
    }
    if let positions @ 2.. = count(POSITIONS) * count(POSITIONS + 4) {
        return Err(stack::several(format_args!("{positions} positions or tiles of an LSM scan")));
    }
    let [slices, channels, frames] = [0, 4, 8].map(|at| count(LENGTHS + at));
    let channels = (Axis::Channel, channels.div_ceil(form.samples.1));
    let [x, y, z] = [0, 8, 16].map(|at| 1e6 * f64::from_bits(field(VOXEL_SIZE + at, 8)));
    let stack = Stack {
        // The page calls its channels colours.
        samples: Some(Axis::Channel),
        voxel_size: VoxelSize::in_micrometres(Some([x, y]), Some(z)),
        ..Stack::new("LSM", vec![channels, (Axis::Z, slices), (Axis::Frame, frames)], pages)
    };
    if stack.plane_count() == pages.len() { Ok(stack) } else { Err(stack::unordered("LSM")) }
}
