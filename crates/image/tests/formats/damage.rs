//! Damaged files of every format.

use crate::nifti::{Nifti, UINT8};
use crate::support::*;
use crate::tiff::{COMPRESSION, Page, tiff};
use crate::{dicom, dicom_codecs, writing};
use pellicle_image::io::{ImageFile, Selection};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const FIRST: Selection = Selection { channel: Some(0), frame: Some(0) };

fn examples() -> Vec<(&'static str, Vec<u8>)> {
    let plain = writing::examples().into_iter().map(|(name, bytes, _)| (name, bytes));
    let compressed = dicom_codecs::examples().map(|(bytes, _)| ("a.dcm", bytes));
    plain.chain(compressed).chain([("a.dcm", dicom::enhanced().file())]).collect()
}

#[test]
fn a_file_cut_anywhere_is_refused_or_has_lost_no_voxel() {
    let folder = Folder::new();
    for (name, bytes) in examples() {
        let read = |length| ImageFile::open(folder.write(name, &bytes[..length]), FIRST).ok();
        let whole = values(&read(bytes.len()).unwrap().image);
        for length in 0..bytes.len() {
            assert!(
                read(length).is_none_or(|file| values(&file.image) == whole),
                "{name} cut at {length}"
            );
        }
    }
}

/// Files of two frames, each in one compressed stream at the file's end.
fn films() -> Vec<(&'static str, Vec<u8>)> {
    let voxels: Vec<u8> = (0..600_u32).map(|at| ((at * at * 7919) >> 5) as u8).collect();
    let nifti = Nifti::new(&[10, 10, 3, 2], UINT8).with(&voxels);
    let nrrd = |encoding| {
        format!("NRRD0004\ntype: uchar\ndimension: 4\nsizes: 10 10 3 2\nencoding: {encoding}\n\n")
    };
    let meta = "NDims = 4\nDimSize = 10 10 3 2\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = LOCAL\n";
    let mut bzip2 = Vec::new();
    std::io::copy(&mut bzip2::read::BzEncoder::new(&*voxels, Default::default()), &mut bzip2)
        .unwrap();
    vec![
        ("a.nii.gz", gzip(&nifti)),
        ("members.nii.gz", nifti.chunks(700).flat_map(gzip).collect()),
        ("gzip.nrrd", [nrrd("gzip").as_bytes(), &gzip(&voxels)].concat()),
        ("bzip2.nrrd", [nrrd("bzip2").as_bytes(), &bzip2].concat()),
        ("a.mha", [meta.as_bytes(), &zlib(&voxels)].concat()),
    ]
}

#[test]
fn a_zeroed_tail_is_refused_even_by_a_frame_before_it() {
    let folder = Folder::new();
    let pictures =
        [("a.png", crate::pictures::noisy_png()), ("a.jpg", crate::pictures::noisy_jpeg())];
    let dicom = dicom_codecs::examples().map(|(bytes, _)| ("a.dcm", bytes));
    for (name, sound) in films().into_iter().chain(pictures).chain(dicom) {
        ImageFile::open(folder.write(name, &sound), FIRST).unwrap();
        for kept in 0..sound.len() {
            let mut bytes = sound.clone();
            bytes[kept..].fill(0);
            let is_read = ImageFile::open(folder.write(name, &bytes), FIRST).is_ok();
            assert_eq!(is_read, bytes == sound, "{name} zeroed from {kept}");
        }
    }
}

#[test]
fn a_wrong_checksum_is_refused() {
    let folder = Folder::new();
    for (name, mut bytes) in films() {
        // The checksum of every one of these streams covers this byte.
        let at = bytes.len() - if name.contains("gz") { 6 } else { 3 };
        bytes[at] ^= 1;
        assert!(ImageFile::open(folder.write(name, bytes), FIRST).is_err(), "{name}");
    }
    let mut strip = zlib(&[1, 2]);
    *strip.last_mut().unwrap() ^= 1;
    let page = Page::new(&[0; 2]).with_strips(vec![strip]).tag(COMPRESSION, 8);
    assert_refused(folder.write("a.tif", tiff("", [1, 1], &[page])), "damaged");
}

#[test]
fn a_stack_with_a_zeroed_directory_does_not_lose_its_last_pages() {
    let mut bytes = tiff("", [1, 1], &crate::tiff::numbered(4));
    let half = bytes.len() / 2 + 4;
    bytes[half..].fill(0);
    assert_refused(Folder::new().write("a.tif", bytes), "directory of a page is blank");
}

#[test]
fn a_zeroed_sector_is_refused_in_streams_with_no_checksum() {
    let noise =
        |count: u32| (0..count).map(|at| (at.wrapping_mul(at).wrapping_mul(7919) >> 9) as u8);
    let mut jpeg = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut jpeg);
    encoder.encode(&Vec::from_iter(noise(96 * 96)), 96, 96, image::ExtendedColorType::L8).unwrap();
    let deflated = dicom::DataSet::image(96, 96, noise(96 * 96).map(i16::from))
        .file_in(dicom_dictionary_std::uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN);
    let mut fax = fax::encoder::Encoder::new(fax::VecWriter::new());
    for row in Vec::from_iter(noise(96 * 96)).chunks(96) {
        let colours =
            row.iter().map(|&grey| [fax::Color::White, fax::Color::Black][usize::from(grey > 127)]);
        fax.encode_line(colours, 96).unwrap();
    }
    let fax = fax.finish().unwrap().finish();
    let in_tiff = |strip| {
        let page = Page::of_width(96, &[0; 96 * 96]).tag(COMPRESSION, 4).tag(crate::tiff::BITS, 1);
        tiff("", [1, 1], &[page.with_strips(vec![strip])])
    };
    let (folder, alone) = (Folder::new(), std::convert::identity::<Vec<u8>>);
    let cases: [(_, _, &dyn Fn(_) -> _); 3] =
        [("a.jpg", jpeg, &alone), ("a.dcm", deflated, &alone), ("a.tif", fax, &in_tiff)];
    for (name, sound, file) in cases {
        open(folder.write(name, file(sound.clone())));
        for at in (512..sound.len() - 600).step_by(512) {
            let mut bytes = sound.clone();
            bytes[at..at + 512].fill(0);
            assert!(
                ImageFile::open(folder.write(name, file(bytes)), FIRST).is_err(),
                "{name} at {at}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn changed_bytes_give_an_image_or_one_line_that_names_the_file(
        (name, mut bytes) in select(examples()),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Err(error) = ImageFile::open(Folder::new().write(name, bytes), FIRST) {
            let message = error.to_string();
            prop_assert!(message.contains(name) && !message.contains('\n'), "{message}");
        }
    }
}
