//! Label images and masks, however they were saved.

use crate::nifti::{FLOAT32, INT16, INT64, Nifti, UINT8};
use crate::nrrd::nrrd;
use crate::pictures::{jpeg, png};
use crate::support::*;
use pellicle_image::Labels;
use pellicle_image::io::{self, LabelImage};
use png::{BitDepth, ColorType};

fn open_labels(name: &str, bytes: Vec<u8>) -> io::Result<LabelImage> {
    LabelImage::open(Folder::new().write(name, bytes), None)
}

fn numbers(layer: &Labels) -> Vec<u32> {
    layer.to_u32().into_iter().collect()
}

fn labels(name: &str, bytes: Vec<u8>) -> Vec<u32> {
    numbers(&open_labels(name, bytes).unwrap().layers[0])
}

fn float_row(row: [f32; 3]) -> Vec<u8> {
    Nifti::new(&[3, 1], FLOAT32).with(&little(row))
}

#[test]
fn whole_numbers_of_any_type_are_exact() {
    let wide = Nifti::new(&[3, 1], INT64).with(&little([0_i64, 16_777_217, 4_294_967_295]));
    assert_eq!(labels("a.nii", wide), [0, 16_777_217, u32::MAX]);
    assert_eq!(labels("a.nii", float_row([f32::NAN, 2.9999, 70_000.0])), [0, 3, 70_000]);
    // This is how nibabel squeezes the floats 0, 1 and 2 into 16 bits.
    let squeezed = Nifti::new(&[3, 1], INT16).scaling(2.0 / 65535.0, 1.000_015_3);
    assert_eq!(labels("a.nii", squeezed.with(&little([i16::MIN, 0, i16::MAX]))), [0, 1, 2]);
}

#[test]
fn labels_come_in_the_narrowest_type() {
    let layer =
        |largest| open_labels("a.nii", float_row([0.0, 1.0, largest])).unwrap().layers.remove(0);
    assert!(matches!(
        [255.0, 256.0, 65536.0].map(layer),
        [Labels::U8(_), Labels::U16(_), Labels::U32(_)]
    ));
}

#[test]
fn probabilities_are_cut_at_one_half_and_intensities_are_refused() {
    let soft = open_labels("a.nii", float_row([0.49, 0.5, 1.0])).unwrap();
    assert_eq!(numbers(&soft.layers[0]), [0, 1, 1]);
    assert_warns(&soft.warnings, "fractions");
    for stray in [2.5, -1.0, 5e9, f32::INFINITY] {
        let message = open_labels("a.nii", float_row([0.0, 1.0, stray])).unwrap_err().to_string();
        assert!(message.contains(&format!("the value {stray}")), "{message}");
    }
}

#[test]
fn palette_indices_and_grey_levels_are_the_labels() {
    assert_eq!(
        labels("a.png", png([3, 1], ColorType::Indexed, BitDepth::Two, &[0b1000_0100])),
        [2, 0, 1]
    );
    assert_eq!(
        labels("a.png", png([2, 1], ColorType::Rgb, BitDepth::Eight, &[7, 7, 7, 0, 0, 0])),
        [7, 0]
    );
}

#[test]
fn each_colour_is_an_object() {
    let row =
        |colours, pixels: &[u8]| labels("a.png", png([3, 1], colours, BitDepth::Eight, pixels));
    // These two colours have the same grey.
    assert_eq!(row(ColorType::Rgb, &[255, 0, 0, 0, 0, 0, 0, 130, 0]), [2, 0, 1]);
    assert_eq!(row(ColorType::Rgb, &[68, 1, 84, 253, 231, 37, 68, 1, 84]), [0, 1, 0]);
    assert_eq!(row(ColorType::Rgba, &[9, 0, 0, 0, 9, 0, 0, 128, 0, 0, 0, 255]), [0, 1, 0]);
    assert_eq!(row(ColorType::GrayscaleAlpha, &[0, 0, 0, 255, 0, 0]), [0, 1, 0]);
}

#[test]
fn the_ringing_of_a_jpeg_mask_makes_no_objects() {
    let expected: Vec<_> = (0..32 * 16).map(|at| u32::from(at % 32 >= 11)).collect();
    assert_eq!(labels("a.jpg", jpeg()), expected);
}

#[test]
fn overlapping_slicer_segments_keep_their_names_and_get_their_own_numbers() {
    let fields = "kinds: list domain domain\n\
        Segment0_Name:=liver\nSegment0_Layer:=0\nSegment0_LabelValue:=1\n\
        Segment1_Name:=spleen\nSegment1_Layer:=0\nSegment1_LabelValue:=2\n\
        Segment2_Name:=tumour: 1\nSegment2_Layer:=1\nSegment2_LabelValue:=1\nSegment2_Color:=0 0.5 1";
    let image = open_labels("a.seg.nrrd", nrrd("2 3 1", fields, &[1, 1, 1, 0, 2, 0])).unwrap();
    assert_eq!(image.layers.iter().map(numbers).collect::<Vec<_>>(), [[1, 1, 2], [3, 0, 0]]);
    let names =
        [(1, "liver"), (2, "spleen"), (3, "tumour: 1")].map(|(label, name)| (label, name.into()));
    assert_eq!(image.names, names.into());
    assert_eq!(image.colours, [(3, [0, 128, 255])].into());
}

#[test]
fn a_nifti_label_table_gives_names_and_colours_unless_it_is_damaged() {
    let table = r#"<?xml version="1.0"?><CaretExtension><VolumeInformation Index="0"><LabelTable>
        <Label Key="1" Red="1.0" Green="0.2" Blue="0.0" Alpha="1"><![CDATA[rib <5>]]></Label>
        </LabelTable></VolumeInformation></CaretExtension>"#;
    let with_extension = |text: &str| {
        let plain = Nifti::new(&[2, 1, 1], UINT8).with(&[0, 1]);
        let length = (text.len() + 8).next_multiple_of(16);
        let mut bytes =
            [&plain[..352], &(length as u32).to_le_bytes(), &[0; 4], text.as_bytes()].concat();
        bytes.resize(352 + length, 0);
        bytes[348] = 1;
        bytes[108..112].copy_from_slice(&(352.0 + length as f32).to_le_bytes());
        open_labels("a.nii", [&bytes, &plain[352..]].concat()).unwrap()
    };
    let image = with_extension(table);
    assert_eq!(image.names, [(1, "rib <5>".into())].into());
    assert_eq!(image.colours, [(1, [255, 51, 0])].into());
    let damaged = with_extension(&table[..150]);
    assert!(damaged.names.is_empty() && damaged.layers == image.layers);
}

#[test]
fn a_frame_counts_only_where_there_are_several() {
    let folder = Folder::new();
    for (frames, expected) in [(1, [0, 1]), (3, [4, 5])] {
        let path = folder.write("a.nii", Nifti::new(&[2, 1, 1, frames], UINT8).with(&ramp(6)));
        assert_eq!(numbers(&LabelImage::open(path, Some(2)).unwrap().layers[0]), expected);
    }
}
