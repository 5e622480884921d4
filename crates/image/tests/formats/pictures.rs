//! PNG, JPEG, and folders of them.

use crate::support::*;
use image::ExtendedColorType;
use png::{BitDepth, ColorType};

pub const PALETTE: [u8; 9] = [0, 0, 0, 255, 0, 0, 0, 200, 0];

pub fn png([width, height]: [u32; 2], colours: ColorType, depth: BitDepth, rows: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if colours == ColorType::Indexed {
        encoder.set_palette(PALETTE.as_slice());
    }
    encoder.write_header().unwrap().write_image_data(rows).unwrap();
    bytes
}

pub fn grey_png(row: &[u8]) -> Vec<u8> {
    png([row.len() as u32, 1], ColorType::Grayscale, BitDepth::Eight, row)
}

/// Sixteen rows that are black in their first 11 pixels, and 200 in the other 21.
pub fn jpeg() -> Vec<u8> {
    let pixels: Vec<u8> = (0..32 * 16).map(|at| if at % 32 < 11 { 0 } else { 200 }).collect();
    let mut bytes = Vec::new();
    image::codecs::jpeg::JpegEncoder::new(&mut bytes)
        .encode(&pixels, 32, 16, ExtendedColorType::L8)
        .unwrap();
    bytes
}

#[test]
fn grey_of_any_depth_keeps_its_values() {
    let grey = |size, depth, rows: &[u8]| {
        values(&read("a.png", png(size, ColorType::Grayscale, depth, rows)).image)
    };
    assert_eq!(grey([2, 1], BitDepth::Sixteen, &[1, 2, 255, 0]), [258.0, 65280.0]);
    assert_eq!(
        grey([3, 2], BitDepth::One, &[0b1010_0000, 0b0110_0000]),
        floats([1, 0, 1, 0, 1, 1])
    );
    assert_eq!(grey([3, 1], BitDepth::Four, &[0x1f, 0x70]), floats([1, 15, 7]));
}

#[test]
fn colour_becomes_grey_unless_a_channel_is_chosen() {
    let folder = Folder::new();
    for (colours, row) in [
        (ColorType::Rgb, vec![255, 0, 0, 0, 200, 0]),
        (ColorType::Rgba, vec![255, 0, 0, 9, 0, 200, 0, 255]),
        (ColorType::Indexed, vec![1, 2]),
    ] {
        let path = folder.write("a.PNG", png([2, 1], colours, BitDepth::Eight, &row));
        assert_eq!((chosen(&path, None, None), open(&path).channels), (vec![76.0, 117.0], 3));
        assert_eq!(chosen(&path, Some(1), None), [0.0, 200.0]);
    }
    let with_alpha = png([2, 1], ColorType::GrayscaleAlpha, BitDepth::Eight, &[5, 255, 6, 0]);
    assert_eq!(values(&read("a.png", with_alpha).image), [5.0, 6.0]);
}

#[test]
fn a_jpeg_is_read_whatever_it_is_called() {
    for name in ["a.jpg", "a.png", "a"] {
        let file = read(name, jpeg());
        assert_eq!((file.format, file.image.grid().size()), ("JPEG", [32, 16, 1]));
        assert!((file.image.value([25, 8, 0]).unwrap() - 200.0).abs() < 3.0);
    }
}

#[test]
fn pictures_that_promise_gigapixels_are_refused() {
    let (folder, mut png, mut jpeg) = (Folder::new(), grey_png(&[0]), jpeg());
    png[16..24].copy_from_slice(&in_order([60_000_u32; 2], true));
    let mut checksum = flate2::Crc::new();
    checksum.update(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
    assert_refused(folder.write("a.png", png), TRUNCATED);
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame_header + 5..][..4].fill(0xee);
    assert_refused(folder.write("a.jpg", jpeg), TRUNCATED);
}

#[test]
fn a_jpeg_that_is_cut_short_is_not_filled_in() {
    let whole = jpeg();
    assert_refused(Folder::new().write("a.jpg", &whole[..whole.len() - 20]), TRUNCATED);
}

#[test]
fn a_folder_is_stacked_by_number_not_by_spelling() {
    let folder = Folder::new();
    for z in [8, 9, 10, 11] {
        folder.write(&format!("day2_z{z}.png"), grey_png(&[z, 0]));
    }
    folder.write("notes.txt", "not a slice");
    folder.write("._day2_z8.png", "what macOS leaves behind");
    let file = open(folder.path());
    assert_eq!(values(&file.image), floats([8, 0, 9, 0, 10, 0, 11, 0]));
    assert_eq!((file.image.grid().size(), file.files.len()), ([2, 1, 4], 4));
    assert_warns(&file.warnings, "--spacing");

    folder.write("day2_z13.png", grey_png(&[13, 0]));
    assert_warns(&open(folder.path()).warnings, "day2_z11.png and day2_z13.png");
}

#[test]
fn a_folder_that_is_not_one_stack_is_refused() {
    let refused = |files: &[(&str, &[u8])], words| {
        let folder = Folder::new();
        files.iter().for_each(|(name, row)| drop(folder.write(name, grey_png(row))));
        assert_refused(folder.path(), words);
    };
    refused(&[], "holds no DICOM files and no");
    refused(&[("cat1.png", &[0]), ("dog2.png", &[0])], "cat1.png and dog2.png");
    refused(&[("z1_c1.png", &[0]), ("z1_c2.png", &[0]), ("z2_c1.png", &[0])], "one numbered stack");
    refused(&[("1.png", &[0]), ("2.png", &[0, 0])], "2.png differs from 1.png");
}

fn noise() -> Vec<u8> {
    (0..256_u32).map(|at| ((at * at * 7919) >> 5) as u8).collect()
}

pub fn noisy_png() -> Vec<u8> {
    let mut bytes = Vec::new();
    png::Encoder::new(&mut bytes, 16, 16)
        .write_header()
        .unwrap()
        .write_image_data(&noise())
        .unwrap();
    bytes
}

pub fn noisy_jpeg() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    encoder.encode(&noise(), 16, 16, ExtendedColorType::L8).unwrap();
    bytes
}
