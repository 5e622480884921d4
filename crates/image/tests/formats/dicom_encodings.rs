//! DICOM data sets that are not encoded as their header says, or that have none.

use crate::dicom::{AXIAL, BIG_ENDIAN, DataSet, Value};
use crate::support::*;
use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};

#[test]
fn attributes_and_sequences_may_be_stored_as_unknown() {
    let unknown = |bytes: &[u8]| Value::Bytes("UN", bytes.to_vec());
    let measures = DataSet::default().decimals(tags::PIXEL_SPACING, &[0.25, 0.75]);
    let shared = DataSet::default().item(tags::PIXEL_MEASURES_SEQUENCE, measures);
    for has_length in [false, true] {
        let sequence = || Value::Unknown(vec![shared.clone()], has_length);
        let image = DataSet::image(2, 1, [1064; 2])
            .put(Tag(0x0009, 0x1001), sequence())
            .put(tags::COLUMNS, unknown(&[2, 0]))
            .put(tags::RESCALE_INTERCEPT, unknown(b"-1024 "))
            .put(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, sequence());
        let image = read("a.dcm", image.file()).image;
        assert_eq!(values(&image), [40.0; 2]);
        assert_spacing(image.grid(), [0.75, 0.25, 1.0], Some("mm"));
    }
}

#[test]
fn bare_data_sets_need_no_ending_in_any_syntax() {
    for syntax in [uids::IMPLICIT_VR_LITTLE_ENDIAN, uids::EXPLICIT_VR_LITTLE_ENDIAN, BIG_ENDIAN] {
        let folder = Folder::new();
        for (name, z) in [("IM1", 0.0), ("IM2", 3.0)] {
            folder
                .write(name, DataSet::slice(z, -2).text(tags::MODALITY, "CS", "CT").encode(syntax));
        }
        let image = open(folder.path()).image;
        assert_placed(image.grid(), AXIAL);
        assert_eq!(values(&image), [-2.0; 4]);
    }
}

#[test]
fn the_elements_are_believed_over_the_header() {
    let body = DataSet::image(2, 1, [1, 2]).encode(uids::IMPLICIT_VR_LITTLE_ENDIAN);
    assert_eq!(values(&read("a", [DataSet::default().file(), body].concat()).image), [1.0, 2.0]);
}

#[test]
fn pixels_have_their_own_byte_order() {
    let in_words = DataSet::bytes(4, ("MONOCHROME2", 1), &[])
        .put(tags::PIXEL_DATA, Value::Words(vec![0x0201, 0x0403]));
    assert_eq!(values(&read("a.dcm", in_words.file_in(BIG_ENDIAN)).image), floats(1..5));
    let header = DataSet::default().file_in("1.2.840.113619.5.2");
    let body = DataSet::image(1, 1, [0x0100]).encode(uids::IMPLICIT_VR_LITTLE_ENDIAN);
    assert_eq!(values(&read("a.dcm", [header, body].concat()).image), [1.0]);
}

#[test]
fn a_decimal_comma_is_read_and_a_measure_that_is_no_number_is_refused() {
    let sloped = |text| DataSet::image(1, 1, [4]).text(tags::RESCALE_SLOPE, "DS", text).file();
    assert_eq!(values(&read("a.dcm", sloped("0,5")).image), [2.0]);
    assert_refused(Folder::new().write("a.dcm", sloped("1.0.5")), "not a number");
}
