//! MetaImage, attached and detached.

use crate::nifti::OBLIQUE;
use crate::support::*;

/// The placement [`OBLIQUE`] in LPS.
pub const OBLIQUE_FIELDS: &str =
    "TransformMatrix = 0.6 -0.8 0 -0.8 -0.6 0 0 0 1\nElementSpacing = 1 2 3\nOffset = -10 20 30";

/// A file of bytes with its data attached, unless the fields say otherwise.
pub fn metaimage(sizes: &str, fields: &str, data: &[u8]) -> Vec<u8> {
    let rank = sizes.split(' ').count();
    let last = if fields.contains("ElementDataFile") { "" } else { "ElementDataFile = LOCAL\n" };
    let header =
        format!("NDims = {rank}\nDimSize = {sizes}\nElementType = MET_UCHAR\n{fields}\n{last}");
    [header.as_bytes(), data].concat()
}

#[test]
fn each_row_of_the_matrix_is_an_axis() {
    let file = read("a.MHA", metaimage("2 3 4", OBLIQUE_FIELDS, &ramp(24)));
    assert_placed(file.image.grid(), OBLIQUE);
    let fields = "Orientation = 0 1 -1 0\nElementSize = 2 3\nPosition = 5 6";
    let file = read("a.mha", metaimage("2 2", fields, &ramp(4)));
    assert_placed(
        file.image.grid(),
        [[0.0, 3.0, 0.0, -5.0], [-2.0, 0.0, 0.0, -6.0], [0.0, 0.0, 1.0, 0.0]],
    );
}

#[test]
fn every_encoding_gives_the_same_voxels() {
    for (fields, data) in [
        ("BinaryDataByteOrderMSB = False", little(-3..3_i32)),
        ("ElementByteOrderMSB = True", in_order(-3..3_i32, true)),
        ("CompressedData = True", zlib(&little(-3..3_i32))),
        ("BinaryData = False", b"-3 -2 -1 0 1 2".into()),
    ] {
        let bytes = metaimage("3 2", &format!("ElementType = MET_LONG\n{fields}"), &data);
        assert_eq!(values(&read("a.mha", bytes).image), floats(-3..3), "{fields}");
    }
}

#[test]
fn detached_data_is_found_past_its_own_header() {
    let folder = Folder::new();
    folder.write("a.raw", [9, 9, 0, 1, 2, 3, 4, 5]);
    folder.write("s1.raw", [0, 1, 2]);
    folder.write("s2.raw", [3, 4, 5]);
    for fields in [
        "HeaderSize = 2\nElementDataFile = a.raw",
        "HeaderSize = -1\nElementDataFile = a.raw",
        "ElementDataFile = s%d.raw 1 2 1",
        "ElementDataFile = LIST 2D\ns1.raw\ns2.raw",
    ] {
        let file = open(folder.write("a.mhd", metaimage("3 1 2", fields, &[])));
        assert_eq!(values(&file.image), floats(0..6), "{fields}");
    }
}

#[test]
fn channels_come_first_and_time_last() {
    let folder = Folder::new();
    let path =
        folder.write("a.mha", metaimage("2 1 2 3", "ElementNumberOfChannels = 2", &ramp(24)));
    assert_eq!(chosen(&path, Some(1), Some(2)), [17.0, 19.0, 21.0, 23.0]);
}

#[test]
fn faults_are_named() {
    let folder = Folder::new();
    assert_refused(folder.write("a.mha", "NDims = 2\n"), "`ElementDataFile`");
    assert_refused(
        folder.write("a.mha", metaimage("2 2", "ElementSpacing = 0,5 0,5", &ramp(4))),
        "`ElementSpacing`",
    );
    let promise = metaimage("2000 2000 1000", "CompressedData = True", &zlib(&[0; 1000]));
    assert_refused(folder.write("a.mha", promise), TRUNCATED);
}
