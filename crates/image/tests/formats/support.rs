//! A folder to write files into, and questions to ask of what is read from them.

use nalgebra::Matrix3x4;
use pellicle_image::io::{ImageFile, Selection};
use pellicle_image::{Grid, Image};
use proptest::test_runner::{Config, RngSeed};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

pub fn open(path: impl AsRef<Path>) -> ImageFile {
    ImageFile::open(path, Selection::default()).unwrap()
}

/// Writes a file and reads it.
pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> ImageFile {
    open(Folder::new().write(name, bytes))
}

/// The values of one channel and frame.
pub fn chosen(path: impl AsRef<Path>, channel: Option<usize>, frame: Option<usize>) -> Vec<f64> {
    values(&ImageFile::open(path, Selection { channel, frame }).unwrap().image)
}

/// Asserts that a path is refused, by its name and with these words.
#[track_caller]
pub fn assert_refused(path: impl AsRef<Path>, words: &str) {
    let message = ImageFile::open(&path, Selection::default()).unwrap_err().to_string();
    assert!(message.starts_with(&path.as_ref().display().to_string()), "{message}");
    assert!(message.contains(words), "{message}");
}

/// The words of the refusal of a file that is shorter than its header says.
pub const TRUNCATED: &str = "less than its header promises";

#[track_caller]
pub fn assert_warns(warnings: &[String], words: &str) {
    assert!(warnings.iter().any(|warning| warning.contains(words)), "{warnings:?}");
}

/// Asserts that a grid is oriented, and has these rows of its map to RAS.
#[track_caller]
pub fn assert_placed(grid: &Grid, rows: [[f64; 4]; 3]) {
    let found = grid.voxel_to_world().matrix().fixed_rows::<3>(0);
    assert!(grid.is_oriented());
    assert!((found - Matrix3x4::from_row_slice(rows.as_flattened())).amax() < 1e-5, "{found}");
}

#[track_caller]
pub fn assert_spacing(grid: &Grid, spacing: [f64; 3], unit: Option<&str>) {
    let is_close = (0..3).all(|axis| (grid.spacing()[axis] / spacing[axis] - 1.0).abs() < 1e-6);
    assert!(is_close, "{:?}", grid.spacing());
    assert_eq!(grid.unit(), unit);
}

/// The real values, x fastest.
pub fn values(image: &Image) -> Vec<f64> {
    let indices = ndarray::indices(image.grid().shape()).into_iter();
    indices.map(|(z, y, x)| image.value([x, y, z]).unwrap()).collect()
}

pub fn floats(numbers: impl IntoIterator<Item = i32>) -> Vec<f64> {
    numbers.into_iter().map(f64::from).collect()
}

/// 0, 1, 2, ... as bytes.
pub fn ramp(count: u8) -> Vec<u8> {
    (0..count).collect()
}

/// Numbers as little-endian bytes.
pub fn little<T: bytemuck::Pod>(numbers: impl IntoIterator<Item = T>) -> Vec<u8> {
    in_order(numbers, false)
}

/// Numbers as bytes of either order.
pub fn in_order<T: bytemuck::Pod>(numbers: impl IntoIterator<Item = T>, is_big: bool) -> Vec<u8> {
    let mut bytes = bytemuck::cast_slice(&numbers.into_iter().collect::<Vec<T>>()).to_vec();
    if is_big != cfg!(target_endian = "big") {
        bytes.chunks_mut(size_of::<T>()).for_each(<[u8]>::reverse);
    }
    bytes
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
