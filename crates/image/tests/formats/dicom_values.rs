//! What DICOM's stored values stand for.

use crate::dicom::{DataSet, Value, series};
use crate::support::*;
use dicom_dictionary_std::{tags, uids};

fn real(image: DataSet) -> Vec<f64> {
    values(&read("a.dcm", image.file()).image)
}

/// Red, green and blue of each pixel.
fn colours(file: Vec<u8>) -> [Vec<f64>; 3] {
    let folder = Folder::new();
    let path = folder.write("a.dcm", file);
    [0, 1, 2].map(|channel| chosen(&path, Some(channel), None))
}

#[test]
fn a_modality_table_stands_in_for_the_slope() {
    let table = |descriptor, data: &[u16]| {
        let table = DataSet::default()
            .shorts(tags::LUT_DESCRIPTOR, descriptor)
            .shorts(tags::LUT_DATA, data.to_vec());
        DataSet::image(4, 1, [-9, -1, 0, 9]).item(tags::MODALITY_LUT_SEQUENCE, table)
    };
    assert_eq!(real(table([3, u16::MAX, 16], &[10, 400, 9000])), floats([10, 10, 400, 9000]));
    assert_eq!(real(table([4, u16::MAX, 8], &[0x0201, 0x0403])), floats([1, 1, 2, 4]));
    assert_refused(Folder::new().write("a.dcm", table([9, 0, 16], &[1]).file()), "look-up table");
}

#[test]
fn the_stored_bits_end_with_the_high_bit() {
    let image =
        DataSet::image(2, 1, [0x001f, -16]).short(tags::BITS_STORED, 12).short(tags::HIGH_BIT, 15);
    assert_eq!(real(image), [1.0, -1.0]);
}

#[test]
fn padding_is_missing_data() {
    let known =
        |values: Vec<f64>| values.into_iter().map(|value| value.is_finite()).collect::<Vec<_>>();
    let image = || {
        DataSet::image(3, 1, [-2000, -1500, 0]).short(tags::PIXEL_PADDING_VALUE, -2000_i16 as u16)
    };
    assert_eq!(known(real(image())), [false, true, true]);
    let ranged = image().short(tags::PIXEL_PADDING_RANGE_LIMIT, -1400_i16 as u16);
    let unpadded = read("a.dcm", ranged.file()).image.unpadded().unwrap();
    assert_eq!(
        (unpadded.voxels().type_name(), known(values(&unpadded))),
        ("float32", vec![false, false, true])
    );

    let scaled = [1.0, 2.0].map(|z| {
        DataSet::slice(z, z as i16)
            .short(tags::PIXEL_PADDING_VALUE, 1)
            .decimals(tags::RESCALE_SLOPE, &[z])
    });
    assert_eq!(known(values(&open(series(scaled).path()).image)), [false, false, true, true]);
    let of_ge = image().short(tags::PIXEL_PADDING_VALUE, 0).text(tags::MODALITY, "CS", "MR");
    assert_eq!(known(real(of_ge)), [true; 3]);
}

#[test]
fn every_colour_space_gives_red_green_and_blue() {
    let red_and_brighter = [[254, 255], [0, 24], [0, 24]].map(floats);
    assert_eq!(
        colours(DataSet::bytes(2, ("YBR_FULL", 3), &[76, 85, 255, 100, 85, 255]).file()),
        red_and_brighter
    );
    assert_eq!(
        colours(DataSet::bytes(2, ("YBR_FULL_422", 3), &[76, 100, 85, 255]).file()),
        red_and_brighter
    );
    let palette = DataSet::bytes(2, ("PALETTE COLOR", 1), &[5, 6])
        .shorts(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, [2, 5, 16])
        .shorts(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA, [0xfe00, 0xff00])
        .shorts(tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA, [0, 0x1800])
        .shorts(tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA, [0, 0x1800]);
    assert_eq!(colours(palette.file()), red_and_brighter);
}

#[test]
fn a_jpeg_that_does_not_name_its_colours_has_those_of_its_file() {
    let mut marked = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut marked, 100);
    encoder.encode(&[254, 0, 0], 1, 1, image::ExtendedColorType::Rgb8).unwrap();
    // JFIF's segment takes 18 bytes.
    let unmarked = [&marked[..2], &marked[20..]].concat();
    for (stream, name, expected) in [
        (&marked, "RGB", [254, 0, 0]),
        (&unmarked, "YBR_FULL", [254, 0, 0]),
        (&unmarked, "RGB", [76, 85, 255]),
    ] {
        let image = DataSet::bytes(1, (name, 3), &[])
            .put(tags::PIXEL_DATA, Value::Fragments(vec![stream.clone()]));
        let found = colours(image.file_in(uids::JPEG_BASELINE8_BIT)).concat();
        assert!(found.iter().zip(floats(expected)).all(|(a, b)| (a - b).abs() <= 2.0), "{found:?}");
    }
}
