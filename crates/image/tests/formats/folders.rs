//! What the files in a folder are to each other.

use crate::dicom::{DataSet, series};
use crate::support::*;
use crate::tiff::{Page, first_pixels, tiff};
use dicom_dictionary_std::{tags, uids};
use pellicle_image::io::{ImageFile, ImageHeader, Selection};

fn pictures(name: impl Fn(u8) -> String) -> Folder {
    let folder = Folder::new();
    (0..3).for_each(|number| {
        _ = folder.write(&name(number), tiff("", [1, 1], &[Page::new(&[number; 2])]))
    });
    folder
}

#[test]
fn pictures_that_are_numbered_by_time_or_channel_are_no_slices() {
    for (before, after) in [
        ("t00", ""),
        ("time_", ""),
        ("z1t", ""),
        ("img_channel000_time00", "_z000"),
        ("img_00000000", "_GFP_000"),
    ] {
        let folder = pictures(|number| format!("{before}{number}{after}.tif"));
        assert_refused(folder.path(), "3 frames");
        assert_eq!(chosen(folder.path(), None, Some(2)), [2.0; 2]);
    }
    assert_refused(pictures(|number| format!("a_ch{number}.tif")).path(), "3 channels");
    for before in
        ["ct", "T1_", "img_", "img_000000000_GFP_", "t3_z", "T2w", "mouse_7T", "specimen_C_"]
    {
        let folder = pictures(|number| format!("{before}{number}.tif"));
        assert_eq!(first_pixels(values(&open(folder.path()).image)), floats(0..3), "{before}");
    }
}

#[test]
fn a_slice_that_is_empty_or_cut_short_is_named() {
    let slice = |z| {
        let slice = DataSet::slice(z, 7).text(tags::SOP_CLASS_UID, "UI", uids::CT_IMAGE_STORAGE);
        slice.text(tags::SERIES_INSTANCE_UID, "UI", "2.25.1")
    };
    let (folder, last) = (series([0.0, 1.0].map(slice)), slice(2.0).file());
    for length in 0..last.len() {
        folder.write("IM2", &last[..length]);
        assert_refused(folder.path(), "IM2");
    }
    folder.write("IM2", vec![0; last.len()]);
    assert_refused(folder.path(), "IM2");

    folder.write("IM2", last);
    folder.write("volume.raw", little([8_u16, 3, 5, 0].repeat(99)));
    folder.write("a91f", "");
    assert_warns(&open(folder.path()).warnings, "a91f is empty");
    folder.write("E6C", [0; 999]);
    assert_refused(folder.path(), "E6C");
}

#[test]
fn a_zarr_store_is_named_as_one() {
    let folder = Folder::new();
    folder.write(".zgroup", "{}");
    assert_refused(folder.path(), "Zarr");
}

#[test]
fn a_header_gives_the_size_and_the_frames_before_any_voxel_is_decoded() {
    let file =
        b"NRRD0004\ntype: short\ndimension: 4\nsizes: 4 3 2 5\nendian: big\nencoding: gzip\n\n?";
    let folder = Folder::new();
    let path = folder.write("a.nrrd", file);
    assert_eq!(ImageFile::count_frames(&path).unwrap(), 5);
    let header = ImageHeader::open(&path, Selection { channel: None, frame: Some(1) }).unwrap();
    assert_eq!((header.grid().size(), header.peak_bytes()), ([4, 3, 2], 48));
    assert!(header.read(None).is_err());
}
