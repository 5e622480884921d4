//! NRRD, attached and detached.

use crate::nifti::OBLIQUE;
use crate::support::*;
use std::io::Read;

/// The placement [`OBLIQUE`] in LPS.
pub const OBLIQUE_FIELDS: &str = "space: left-posterior-superior\n\
    space directions: (0.6,-0.8,0) (-1.6, -1.2, 0) (0,0,3)\nspace origin: (-10,20,30)";

/// A file of bytes, unless the fields say otherwise.
pub fn nrrd(sizes: &str, fields: &str, data: &[u8]) -> Vec<u8> {
    let rank = sizes.split(' ').count();
    let header = format!(
        "NRRD0005\n# A comment: not a field\ntype: uchar\nencoding: raw\n\
         dimension: {rank}\nsizes: {sizes}\n{fields}\n\n"
    );
    [header.as_bytes(), data].concat()
}

#[test]
fn every_encoding_gives_the_same_voxels() {
    let raw = in_order(-3..3_i16, true);
    let mut bzipped = Vec::new();
    bzip2::read::BzEncoder::new(raw.as_slice(), Default::default())
        .read_to_end(&mut bzipped)
        .unwrap();
    for (encoding, data) in [
        ("raw", raw.clone()),
        ("GZ", gzip(&raw)),
        ("bzip2", bzipped),
        ("ASCII", b"-3 -2,-1\n0\t1 2\n".into()),
        ("hex", b"fffdFFFEffff\n000000010002\n".into()),
    ] {
        let fields = format!("type: signed short int\nendian: big\nencoding: {encoding}");
        assert_eq!(
            values(&read("a.nrrd", nrrd("3 2", &fields, &data)).image),
            floats(-3..3),
            "{encoding}"
        );
    }
}

#[test]
fn each_space_is_brought_to_ras() {
    let grid = |fields: &str| read("a.nrrd", nrrd("2 3 4", fields, &ramp(24))).image.grid().clone();
    assert_placed(&grid(OBLIQUE_FIELDS), OBLIQUE);
    for (space, [x, y]) in [
        ("RAS", [1.0, 1.0]),
        ("left-anterior-superior", [-1.0, 1.0]),
        ("scanner-xyz", [-1.0, -1.0]),
    ] {
        let fields = format!("space: {space}\nspace directions: (1,0,0) (0,1,0) (0,0,1)");
        assert_placed(
            &grid(&fields),
            [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]],
        );
    }
    let plain = grid("spacings: 0.5 0.25 nan\nunits: \"microns\" \"microns\" \"\"");
    assert_spacing(&plain, [0.5, 0.25, 1.0], Some("um"));
    assert!(!plain.is_oriented());
}

#[test]
fn a_slice_in_space_gets_its_normal() {
    let fields = "space: RAS\nspace directions: (0,2,0) (0,0,3)\nspace origin: (7,0,0)";
    let file = read("a.nrrd", nrrd("2 2", fields, &ramp(4)));
    assert_placed(
        file.image.grid(),
        [[0.0, 0.0, 1.0, 7.0], [2.0, 0.0, 0.0, 0.0], [0.0, 3.0, 0.0, 0.0]],
    );
}

#[test]
fn axes_are_told_apart_by_kind_and_direction() {
    let folder = Folder::new();
    let path = folder.write(
        "a.nrrd",
        nrrd("2 3 2", "space dimension: 2\nspace directions: none (1,0) (0,1)", &ramp(12)),
    );
    assert_refused(&path, "2 channels");
    assert_eq!(chosen(&path, Some(1), None), floats((1..12).step_by(2)));
    let path = folder.write("a.nrrd", nrrd("3 2 2", "kinds: space space time", &ramp(12)));
    assert_eq!(chosen(&path, None, Some(1)), floats(6..12));
    let path =
        folder.write("a.nrrd", nrrd("3 1 1", "kinds: RGB-color domain domain", &[0, 200, 0]));
    assert_eq!(chosen(&path, None, None), [117.0]);
}

#[test]
fn detached_data_is_found_past_what_is_skipped() {
    let folder = Folder::new();
    folder.write("lead in.raw", [b"one\ntwo\nxyz".as_slice(), &ramp(6)].concat());
    folder
        .write("a.gz", [b"one\n".to_vec(), gzip(&[b"xyz".as_slice(), &ramp(6)].concat())].concat());
    folder.write("part08", [0, 1, 2]);
    folder.write("part06", [3, 4, 5]);
    for fields in [
        "data file: lead in.raw\nline skip: 2\nbyte skip: 3",
        "datafile: lead in.raw\nbyteskip: -1",
        "data file: a.gz\nencoding: gzip\nline skip: 1\nbyte skip: 3",
        "data file: part%02d 8 6 -2",
        "data file: LIST\npart08\npart06",
    ] {
        let header = String::from_utf8(nrrd("3 2", fields, &[])).unwrap().replace('\n', "\r\n");
        let file = open(folder.write("a.nhdr", header));
        assert_eq!(values(&file.image), floats(0..6), "{fields}");
        assert!(file.files.len() > 1);
    }
}

#[test]
fn faults_are_named() {
    let folder = Folder::new();
    let refused = |sizes, fields, words| {
        assert_refused(folder.write("a.nrrd", nrrd(sizes, fields, b"1 2 x 4 5")), words)
    };
    refused("2 2", "data file: absent.raw", "absent.raw");
    refused("2 2", "data file: .", "not a regular file");
    refused("2 2", "data file: %d 0 2000000000 1", "more than 65536 data files");
    refused("2 2", "type: short", "`endian`");
    refused("2 2", "type: block", "no number");
    refused("2 2", "encoding: text", "\"x\" is no uint8");
    refused("2 2", "space directions: (1,0)", "`space directions`");
    refused("2 2", "space directions: (1,0) (2,0)", "two axes coincide");
    for encoding in ["encoding: raw", "encoding: gzip", "encoding: text"] {
        refused("2000 2000 1000", encoding, TRUNCATED);
    }
    refused("4000000000 4000000000 4000000000", "content: too much to count", TRUNCATED);
}

#[test]
fn a_byte_skip_counts_in_the_inflated_data() {
    let folder = Folder::new();
    folder.write("a.gz", gzip(&ramp(9)));
    for (skip, first) in [(2, 2), (-1, 5)] {
        let header = format!(
            "NRRD0005\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: gzip\nbyte skip: {skip}\ndata file: a.gz\n"
        );
        assert_eq!(values(&open(folder.write("a.nhdr", header)).image), floats(first..first + 4));
    }
}

#[test]
fn the_list_of_a_sequence_is_time() {
    let folder = Folder::new();
    let refused = |name, lines: &str, words| {
        let header = "NRRD0005\ntype: uchar\ndimension: 3\nsizes: 3 2 1\nkinds: list domain domain\nencoding: text";
        assert_refused(folder.write(name, format!("{header}\n{lines}\n0 1 2 3 4 5")), words);
    };
    refused("a.nrrd", "", "3 channels");
    refused("a.seq.nrrd", "", "3 frames");
    refused("a.nrrd", "axis 0 index type:=numeric\n", "3 frames");
    refused("a.nrrd", "labels: \"frame\" \"\" \"\"\n", "3 frames");
}

#[test]
fn each_axis_may_have_its_own_unit() {
    for fields in [
        "spacings: 500 500 2\nunits:",
        "space dimension: 3\nspace directions: (500,0,0) (0,500,0) (0,0,2)\nspace units:",
    ] {
        let file = nrrd("2 2 2", &format!(r#"{fields} "nm" "nm" "um""#), &ramp(8));
        assert_spacing(read("a.nrrd", file).image.grid(), [500.0, 500.0, 2000.0], Some("nm"));
    }
}
