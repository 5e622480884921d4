//! DICOM series and enhanced files with plain pixels.

use crate::support::*;
use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};
use std::collections::BTreeMap;
use std::io::Read;

pub const BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";
const UNDEFINED_LENGTH: u32 = u32::MAX;

#[derive(Clone)]
pub enum Value {
    Text(&'static str, String),
    Short(u16),
    Words(Vec<i16>),
    Items(Vec<DataSet>),
    Fragments(Vec<Vec<u8>>),
    /// A representation, and the value as it is encoded.
    Bytes(&'static str, Vec<u8>),
    /// A sequence in the default syntax, stored as `UN`, with its length or with none.
    Unknown(Vec<DataSet>, bool),
}

/// A data set, encoded as PS3.5 section 7 says.
#[derive(Clone, Default)]
pub struct DataSet(BTreeMap<Tag, Value>);

impl DataSet {
    /// A signed 16-bit image with no position.
    pub fn image(width: u16, height: u16, pixels: impl IntoIterator<Item = i16>) -> Self {
        let image = Self::default().short(tags::COLUMNS, width).short(tags::ROWS, height);
        let image = image.short(tags::BITS_ALLOCATED, 16).short(tags::PIXEL_REPRESENTATION, 1);
        image.put(tags::PIXEL_DATA, Value::Words(pixels.into_iter().collect()))
    }

    /// An axial slice of two pixels with one value. Its columns are 0.5 apart and its rows 2.
    pub fn slice(z: f64, value: i16) -> Self {
        let slice = Self::image(2, 1, [value; 2]).decimals(tags::PIXEL_SPACING, &[2.0, 0.5]);
        let slice =
            slice.decimals(tags::IMAGE_ORIENTATION_PATIENT, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        slice.at([10.0, 20.0, z])
    }

    pub fn put(mut self, tag: Tag, value: Value) -> Self {
        self.0.insert(tag, value);
        self
    }

    pub fn at(self, position: [f64; 3]) -> Self {
        self.decimals(tags::IMAGE_POSITION_PATIENT, &position)
    }

    pub fn short(self, tag: Tag, number: u16) -> Self {
        self.put(tag, Value::Short(number))
    }

    pub fn shorts(self, tag: Tag, numbers: impl IntoIterator<Item = u16>) -> Self {
        self.put(tag, Value::Bytes("US", little(numbers)))
    }

    pub fn frames(self, count: usize) -> Self {
        self.text(tags::NUMBER_OF_FRAMES, "IS", count)
    }

    /// One row of unsigned bytes, in so many samples a pixel.
    pub fn bytes(width: u16, colours: (&str, u16), bytes: &[u8]) -> Self {
        let image = Self::image(width, 1, [])
            .short(tags::BITS_ALLOCATED, 8)
            .short(tags::PIXEL_REPRESENTATION, 0);
        let image = image
            .text(tags::PHOTOMETRIC_INTERPRETATION, "CS", colours.0)
            .short(tags::SAMPLES_PER_PIXEL, colours.1);
        image.put(tags::PIXEL_DATA, Value::Bytes("OB", bytes.to_vec()))
    }

    pub fn text(self, tag: Tag, representation: &'static str, text: impl ToString) -> Self {
        self.put(tag, Value::Text(representation, text.to_string()))
    }

    pub fn decimals(self, tag: Tag, numbers: &[f64]) -> Self {
        self.text(tag, "DS", numbers.iter().map(f64::to_string).collect::<Vec<_>>().join("\\"))
    }

    pub fn fragments(self, fragments: Vec<Vec<u8>>) -> Self {
        self.put(tags::PIXEL_DATA, Value::Fragments(fragments))
    }

    pub fn item(self, sequence: Tag, item: Self) -> Self {
        self.put(sequence, Value::Items(vec![item]))
    }

    /// The file in the explicit little-endian syntax.
    pub fn file(&self) -> Vec<u8> {
        self.file_in(uids::EXPLICIT_VR_LITTLE_ENDIAN)
    }

    pub fn file_in(&self, syntax: &str) -> Vec<u8> {
        let meta = Self::default().text(tags::TRANSFER_SYNTAX_UID, "UI", syntax);
        let mut file =
            [&[0; 128][..], b"DICM", &meta.encode(uids::EXPLICIT_VR_LITTLE_ENDIAN)].concat();
        let body = self.encode(syntax);
        if syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            flate2::read::DeflateEncoder::new(&*body, Default::default())
                .read_to_end(&mut file)
                .unwrap();
        } else {
            file.extend(body);
        }
        file
    }

    pub fn encode(&self, syntax: &str) -> Vec<u8> {
        let is_big = syntax == BIG_ENDIAN;
        let tag_bytes = |Tag(group, element)| in_order([group, element], is_big);
        let marker = |element, length: u32| {
            [tag_bytes(Tag(0xfffe, element)), in_order([length], is_big)].concat()
        };
        let items = |bodies: Vec<Vec<u8>>| {
            let items = bodies.into_iter().flat_map(|mut body| {
                body.resize(body.len().next_multiple_of(2), 0);
                [marker(0xe000, body.len() as u32), body]
            });
            items.chain([marker(0xe0dd, 0)]).flatten().collect()
        };
        let element = |(&tag, value): (&Tag, &Value)| {
            let (representation, body) = match value {
                Value::Text(kind, text) => {
                    (*kind, format!("{text:0$}", text.len().next_multiple_of(2)).into())
                }
                Value::Short(number) => ("US", in_order([*number], is_big)),
                Value::Words(words) => ("OW", in_order(words.clone(), is_big)),
                Value::Items(sets) => {
                    ("SQ", items(sets.iter().map(|set| set.encode(syntax)).collect()))
                }
                Value::Bytes(kind, bytes) => (*kind, bytes.clone()),
                Value::Unknown(sets, has_length) => {
                    let sets = sets.iter().map(|set| set.encode(uids::IMPLICIT_VR_LITTLE_ENDIAN));
                    let bytes: Vec<u8> = items(sets.collect());
                    ("UN", bytes[..bytes.len() - if *has_length { 8 } else { 0 }].to_vec())
                }
                Value::Fragments(pieces) => ("OB", items([&[vec![]], &pieces[..]].concat())),
            };
            let length = if matches!(
                value,
                Value::Items(_) | Value::Fragments(_) | Value::Unknown(_, false)
            ) {
                UNDEFINED_LENGTH
            } else {
                body.len() as u32
            };
            let header = match representation {
                _ if syntax == uids::IMPLICIT_VR_LITTLE_ENDIAN => little([length]),
                "OW" | "OB" | "SQ" | "UN" => {
                    [representation.into(), vec![0; 2], in_order([length], is_big)].concat()
                }
                _ => [representation.into(), in_order([length as u16], is_big)].concat(),
            };
            [tag_bytes(tag), header, body].concat()
        };
        self.0.iter().flat_map(element).collect()
    }
}

/// A folder of files with no ending, named in the given order.
pub fn series(slices: impl IntoIterator<Item = DataSet>) -> Folder {
    let folder = Folder::new();
    for (index, slice) in slices.into_iter().enumerate() {
        folder.write(&format!("IM{index}"), slice.file());
    }
    folder
}

/// Three slices that a gantry, tilted by 37 degrees, took 5 mm apart.
pub fn tilted() -> Folder {
    let cosines = [1.0, 0.0, 0.0, 0.0, 0.8, -0.6];
    series(
        [0.0, 5.0, 10.0]
            .map(|z| DataSet::slice(z, 0).decimals(tags::IMAGE_ORIENTATION_PATIENT, &cosines)),
    )
}

/// An enhanced file of two time points of two slices, with its frames out of order.
pub fn enhanced() -> DataSet {
    let empty = DataSet::default;
    let frame = |(z, time): (f64, u16)| {
        empty()
            .item(tags::PLANE_POSITION_SEQUENCE, empty().at([10.0, 20.0, z]))
            .item(tags::FRAME_CONTENT_SEQUENCE, empty().short(tags::TEMPORAL_POSITION_INDEX, time))
            .item(Tag(0x2005, 0x140f), empty().at([0.0; 3]))
    };
    let cosines = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let shared = empty()
        .item(tags::PIXEL_MEASURES_SEQUENCE, empty().decimals(tags::PIXEL_SPACING, &[2.0, 0.5]))
        .item(
            tags::PLANE_ORIENTATION_SEQUENCE,
            empty().decimals(tags::IMAGE_ORIENTATION_PATIENT, &cosines),
        )
        .item(
            tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE,
            empty().decimals(tags::RESCALE_SLOPE, &[10.0]),
        );
    let frames = [(3.0, 2), (3.0, 1), (0.0, 2), (0.0, 1)].map(frame);
    DataSet::image(1, 1, [1, 2, 3, 4])
        .text(tags::NUMBER_OF_FRAMES, "IS", 4)
        .item(tags::ICON_IMAGE_SEQUENCE, DataSet::image(3, 1, [9; 3]))
        .item(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, shared)
        .put(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, Value::Items(frames.into()))
}

pub const AXIAL: [[f64; 4]; 3] =
    [[-0.5, 0.0, 0.0, -10.0], [0.0, -2.0, 0.0, -20.0], [0.0, 0.0, 3.0, 0.0]];

#[test]
fn every_plain_syntax_gives_the_same_slice() {
    let image = DataSet::image(3, 2, -3..3).decimals(tags::RESCALE_INTERCEPT, &[-1000.0]);
    let syntaxes = [
        uids::IMPLICIT_VR_LITTLE_ENDIAN,
        uids::EXPLICIT_VR_LITTLE_ENDIAN,
        uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN,
        BIG_ENDIAN,
    ];
    let bare = image.encode(uids::IMPLICIT_VR_LITTLE_ENDIAN);
    for bytes in syntaxes.map(|syntax| image.file_in(syntax)).into_iter().chain([bare]) {
        let file = read("a.DCM", bytes);
        assert_eq!((file.image.grid().size(), file.stored_type), ([3, 2, 1], "int16"));
        assert_eq!(values(&file.image), floats(-1003..-997));
    }
}

#[test]
fn slices_are_ordered_by_position_and_spaced_by_it() {
    let slice = |(z, value)| {
        DataSet::slice(z, value)
            .text(tags::INSTANCE_NUMBER, "IS", -value)
            .decimals(tags::SLICE_THICKNESS, &[5.0])
    };
    let file = open(series([(6.0, 2), (0.0, 0), (9.0, 3), (3.0, 1)].map(slice)).path());
    assert_eq!(values(&file.image), floats([0, 0, 1, 1, 2, 2, 3, 3]));
    assert_placed(file.image.grid(), AXIAL);
    assert_eq!(
        (file.image.grid().unit(), file.files.len(), file.warnings),
        (Some("mm"), 4, vec![])
    );
}

#[test]
fn a_tilted_gantry_is_a_shear() {
    let rows = [[-0.5, 0.0, 0.0, -10.0], [0.0, -1.6, 0.0, -20.0], [0.0, -1.2, 5.0, 0.0]];
    assert_placed(open(tilted().path()).image.grid(), rows);
}

#[test]
fn the_frames_of_an_enhanced_file_are_sorted_by_place_and_time() {
    let folder = Folder::new();
    let path = folder.write("a.dcm", enhanced().file());
    assert_refused(&path, "2 frames");
    assert_eq!(chosen(&path, None, Some(0)), [40.0, 20.0]);
    let second = pellicle_image::io::Selection { channel: None, frame: Some(1) };
    let image = pellicle_image::io::ImageFile::open(&path, second).unwrap().image;
    assert_eq!(values(&image), [30.0, 10.0]);
    assert_placed(image.grid(), AXIAL);
}

#[test]
fn frames_with_no_positions_follow_offsets_or_time() {
    let folder = Folder::new();
    let frames =
        DataSet::slice(0.0, 0).short(tags::COLUMNS, 1).text(tags::NUMBER_OF_FRAMES, "IS", 2);
    let dose = frames.clone().decimals(tags::GRID_FRAME_OFFSET_VECTOR, &[0.0, 3.0]);
    assert_placed(open(folder.write("a.dcm", dose.file())).image.grid(), AXIAL);
    assert_refused(
        folder.write("a.dcm", frames.decimals(tags::FRAME_TIME, &[33.0]).file()),
        "2 frames",
    );
}

#[test]
fn slices_with_no_positions_follow_their_numbers() {
    let slice = |number| DataSet::image(1, 1, [number]).text(tags::INSTANCE_NUMBER, "IS", number);
    let file = open(series([10, 2, 1].map(slice)).path());
    assert_eq!((values(&file.image), file.image.grid().is_oriented()), (floats([1, 2, 10]), false));
    assert_warns(&file.warnings, "--spacing");
}

#[test]
fn repeated_positions_are_time_points() {
    let slice = |number: i16| {
        DataSet::slice(f64::from(number / 3), number).text(tags::INSTANCE_NUMBER, "IS", number)
    };
    assert_eq!(chosen(series((0..6).rev().map(slice)).path(), None, Some(1)), floats([1, 1, 4, 4]));
    assert_refused(series((0..5).map(slice)).path(), "has 2 images");
}

#[test]
fn each_slice_may_have_its_own_scale() {
    let slice = |slope| DataSet::slice(slope, 4).decimals(tags::RESCALE_SLOPE, &[slope]);
    assert_eq!(values(&open(series([0.5, 2.0].map(slice)).path()).image), [2.0, 2.0, 8.0, 8.0]);
}

#[test]
fn only_the_stored_bits_count() {
    let image = DataSet::image(2, 1, [0x0fff, 0x7001]).short(tags::BITS_STORED, 12);
    assert_eq!(values(&read("a.dcm", image.file()).image), [-1.0, 1.0]);
    assert_eq!(
        values(&read("a.dcm", image.short(tags::PIXEL_REPRESENTATION, 0).file()).image),
        [4095.0, 1.0]
    );
}

#[test]
fn colour_becomes_grey() {
    let grey = |colours, planar, bytes: [u8; 6]| {
        let words = bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair));
        let image = DataSet::image(2, 1, words)
            .short(tags::BITS_ALLOCATED, 8)
            .short(tags::PIXEL_REPRESENTATION, 0);
        let image =
            image.short(tags::SAMPLES_PER_PIXEL, 3).short(tags::PLANAR_CONFIGURATION, planar);
        values(
            &read("a.dcm", image.text(tags::PHOTOMETRIC_INTERPRETATION, "CS", colours).file())
                .image,
        )
    };
    assert_eq!(grey("RGB", 0, [255, 0, 0, 0, 200, 0]), [76.0, 117.0]);
    assert_eq!(grey("RGB", 1, [255, 0, 0, 200, 0, 0]), [76.0, 117.0]);
    assert_eq!(grey("YBR_FULL", 0, [76, 85, 255, 117, 62, 44]), [76.0, 117.0]);
}

#[test]
fn reports_scouts_and_copies_are_left_out() {
    let slice = |z| DataSet::slice(z, 0).text(tags::SOP_INSTANCE_UID, "UI", z);
    let scout =
        DataSet::image(1, 1, [0]).text(tags::IMAGE_TYPE, "CS", r"ORIGINAL\PRIMARY\LOCALIZER");
    let report = DataSet::default().text(tags::SERIES_INSTANCE_UID, "UI", "2.25.9");
    let file = open(series([scout, report, slice(0.0), slice(3.0), slice(3.0)]).path());
    assert_placed(file.image.grid(), AXIAL);
    assert_warns(&file.warnings, "localizer");
    assert_warns(&file.warnings, "copies");
}

#[test]
fn several_series_are_listed() {
    let slice = |(number, name): (u8, &str)| {
        let slice = DataSet::slice(0.0, 0).text(tags::SERIES_INSTANCE_UID, "UI", number);
        slice.text(tags::SERIES_NUMBER, "IS", number).text(tags::SERIES_DESCRIPTION, "LO", name)
    };
    let folder = series([(2, "T1"), (3, "FLAIR")].map(slice));
    assert_refused(folder.path(), r#"2 series: "2 T1" (1 of the files, such as IM0), "3 FLAIR""#);
}

#[test]
fn uneven_slices_are_listed_but_rounded_positions_pass() {
    let folder = series([0.0, 1.0, 2.0, 4.0].map(|z| DataSet::slice(z, 0)));
    assert_refused(folder.path(), "2 x 1.000 mm from IM0, 1 x 2.000 mm from IM2");
    let folder = series([0.0, 0.6, 1.3, 1.9, 2.5].map(|z| DataSet::slice(z, 0)));
    assert_spacing(open(folder.path()).image.grid(), [0.5, 2.0, 0.625], Some("mm"));
}

#[test]
fn faults_are_named_with_their_file() {
    let with =
        |odd: DataSet, words| assert_refused(series([DataSet::slice(0.0, 0), odd]).path(), words);
    let next = || DataSet::slice(1.0, 0);
    with(
        next().decimals(tags::IMAGE_ORIENTATION_PATIENT, &[0.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
        "IM1 differs from IM0",
    );
    with(next().short(tags::ROWS, 60_000).short(tags::COLUMNS, 60_000), "IM1: the file holds less");
    with(next().text(tags::NUMBER_OF_FRAMES, "IS", 2_000_000_000), "IM1: the file holds less");
    with(next().text(tags::IMAGE_TYPE, "CS", r"ORIGINAL\MOSAIC"), "mosaic");
    with(next().short(tags::BITS_ALLOCATED, 1), "1 bits");
}

#[test]
fn nesting_costs_no_stack() {
    let open_sequence = [little([0x0008_u16, 0x1140]), little([UNDEFINED_LENGTH])].concat();
    let open_item = [little([0xfffe_u16, 0xe000]), little([UNDEFINED_LENGTH])].concat();
    let bytes = [open_sequence, open_item].concat().repeat(100_000);
    assert_refused(Folder::new().write("a.dcm", bytes), "nest too deeply");
}
