//! Large plain files, whose voxels stay where they are.

use crate::support::*;
use crate::tiff::{Page, tiff};
use pellicle_image::Voxels;
use pellicle_image::io::{ImageHeader, Mapping, Selection};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

/// The least that is mapped.
const BYTES: usize = 128 << 20;

/// Whether the voxels are borrowed, after checking that they are the ones that a plain read gives.
fn is_mapped(path: &Path, selection: Selection) -> bool {
    let mut mapping = Mapping::default();
    let header = || ImageHeader::open(path, selection).unwrap();
    let (mapped, read) = (header().read(Some(&mut mapping)).unwrap(), header().read(None).unwrap());
    assert_eq!(mapped.grid(), read.grid());
    match (mapped.voxels(), read.voxels()) {
        (Voxels::U8(mapped), Voxels::U8(read)) if mapped == read => mapped.is_view(),
        (Voxels::U16(mapped), Voxels::U16(read)) if mapped == read => mapped.is_view(),
        _ => panic!("the voxels differ"),
    }
}

#[test]
fn a_frame_is_mapped_unless_it_needs_decoding() {
    let folder = Folder::new();
    for (endian, skip, expected) in [("little", 6, true), ("little", 7, false), ("big", 6, false)] {
        let header = format!(
            "NRRD0004\ntype: uint16\ndimension: 4\nsizes: 512 512 256 2\n\
             kinds: domain domain domain time\nendian: {endian}\nencoding: raw\n\
             byte skip: {skip}\ndata file: a.raw\n"
        );
        let mut data = File::create(folder.path().join("a.raw")).unwrap();
        for end in [BYTES + 100, 2 * BYTES] {
            data.seek(SeekFrom::Start((skip + end - 200) as u64)).unwrap();
            data.write_all(&ramp(200)).unwrap();
        }
        let second = Selection { frame: Some(1), ..Selection::default() };
        let can_map = cfg!(target_endian = "little");
        assert_eq!(is_mapped(&folder.write("a.nhdr", header), second), expected && can_map);
    }
}

#[test]
fn labels_that_are_mostly_blank_are_written_exactly() {
    let folder = Folder::new();
    let mut array = ndarray::Array3::zeros([5, 1024, 1024]);
    array[[2, 3, 4]] = 7_u8;
    let (bytes, labels) = (array.as_slice().unwrap().to_vec(), pellicle_image::Labels::U8(array));
    let nrrd = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1024 1024 5\nencoding: raw\n\n";
    let npy = crate::npy::npy("'|u1'", "5, 1024, 1024", false, &bytes);
    for file in [read("a.nrrd", [&nrrd[..], &bytes].concat()), read("a.npy", npy)] {
        let path = folder.path().join(file.template.file_name(&labels));
        file.template.write(&labels, &path).unwrap();
        assert!(pellicle_image::io::LabelImage::open(&path, None).unwrap().layers[0] == labels);
    }
}

#[test]
fn a_tiff_is_mapped_if_its_strips_follow_each_other() {
    let folder = Folder::new();
    let pixels: Vec<u8> = ramp(251).repeat(BYTES / 251 + 1);
    let whole = Page::of_width(1 << 14, &pixels[..BYTES]);
    let path = folder.write("a.tif", tiff("", [1, 1], &[whole]));
    assert!(is_mapped(&path, Selection::default()));
    assert_eq!(open(&path).image.value([300, 0, 0]), Some(49.0));

    // Each page's directory lies between it and the next.
    let halves = [0, 1].map(|half| Page::of_width(1 << 14, &pixels[half..][..BYTES / 2]));
    assert!(!is_mapped(&folder.write("a.tif", tiff("", [1, 1], &halves)), Selection::default()));
}
