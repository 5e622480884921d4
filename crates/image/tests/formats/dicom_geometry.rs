//! Where the frames of each kind of DICOM image lie, and how large their pixels are.

use crate::dicom::{AXIAL, DataSet, Value, series};
use crate::support::*;
use dicom_dictionary_std::tags;

const COSINES: [f64; 6] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

#[test]
fn spect_lies_where_its_detector_says_and_its_gates_are_frames() {
    let detector = DataSet::default()
        .at([10.0, 20.0, 3.0])
        .decimals(tags::IMAGE_ORIENTATION_PATIENT, &COSINES);
    let spect = DataSet::image(1, 1, 0..4)
        .frames(4)
        .decimals(tags::PIXEL_SPACING, &[2.0, 0.5])
        .decimals(tags::SPACING_BETWEEN_SLICES, &[-3.0])
        .item(tags::DETECTOR_INFORMATION_SEQUENCE, detector)
        .shorts(tags::TIME_SLOT_VECTOR, [1, 1, 2, 2]);
    let folder = Folder::new();
    let path = folder.write("a.dcm", spect.clone().shorts(tags::SLICE_VECTOR, [1, 2, 1, 2]).file());
    let second = pellicle_image::io::Selection { channel: None, frame: Some(1) };
    let image = pellicle_image::io::ImageFile::open(&path, second).unwrap().image;
    assert_eq!(values(&image), [3.0, 2.0]);
    assert_placed(image.grid(), AXIAL);
    let projections = spect.shorts(tags::ANGULAR_VIEW_VECTOR, [1, 2, 1, 2]);
    assert_refused(folder.write("a.dcm", projections.file()), "4 frames");
}

#[test]
fn the_frames_at_one_place_follow_their_dimension_indices() {
    let empty = DataSet::default;
    let frame = |(z, phase): (u32, u32)| {
        let content =
            empty().put(tags::DIMENSION_INDEX_VALUES, Value::Bytes("UL", little([z, phase])));
        let position = empty().at([0.0, 0.0, z.into()]);
        empty()
            .item(tags::PLANE_POSITION_SEQUENCE, position)
            .item(tags::FRAME_CONTENT_SEQUENCE, content)
    };
    let frames = Value::Items([(1, 1), (1, 2), (2, 2), (2, 1)].map(frame).into());
    let image = DataSet::image(1, 1, [11, 12, 22, 21])
        .frames(4)
        .decimals(tags::IMAGE_ORIENTATION_PATIENT, &COSINES);
    let file = image.put(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, frames).file();
    assert_eq!(chosen(Folder::new().write("a.dcm", file), None, Some(1)), [12.0, 22.0]);
}

#[test]
fn every_attribute_that_gives_a_pixel_size_counts() {
    let grid = |image: DataSet| read("a.dcm", image.file()).image.grid().clone();
    let image = || DataSet::image(2, 2, 0..4).decimals(tags::PIXEL_SPACING, &[0.0, 0.0]);
    for tag in [
        tags::IMAGER_PIXEL_SPACING,
        tags::NOMINAL_SCANNED_PIXEL_SPACING,
        tags::IMAGE_PLANE_PIXEL_SPACING,
    ] {
        assert_spacing(&grid(image().decimals(tag, &[0.4, 0.2])), [0.2, 0.4, 1.0], Some("mm"));
    }
    assert_spacing(
        &grid(image().text(tags::PIXEL_ASPECT_RATIO, "IS", r"4\2")),
        [1.0, 2.0, 1.0],
        None,
    );
    let region = |format, step: f64| {
        let region = DataSet::default().short(tags::REGION_SPATIAL_FORMAT, format);
        let region = region
            .short(tags::PHYSICAL_UNITS_X_DIRECTION, 3)
            .short(tags::PHYSICAL_UNITS_Y_DIRECTION, 3);
        let delta = |step| Value::Bytes("FD", little([step]));
        region
            .put(tags::PHYSICAL_DELTA_X, delta(step))
            .put(tags::PHYSICAL_DELTA_Y, delta(2.0 * step))
    };
    let regions = |all| image().put(tags::SEQUENCE_OF_ULTRASOUND_REGIONS, Value::Items(all));
    assert_spacing(
        &grid(regions(vec![region(3, 9.0), region(1, 0.02)])),
        [0.2, 0.4, 1.0],
        Some("mm"),
    );
    assert_warns(
        &read("a.dcm", regions(vec![region(1, 9.0), region(1, 0.02)]).file()).warnings,
        "several sizes",
    );
}

#[test]
fn rounding_neither_splits_a_place_nor_makes_thin_slices_uneven() {
    let phases = [0.0, 3.0, 0.1, 3.01].into_iter().zip(0..).map(|(z, number)| {
        DataSet::slice(z, number).text(tags::TEMPORAL_POSITION_IDENTIFIER, "IS", number / 2)
    });
    assert_eq!(chosen(series(phases).path(), None, Some(1)), floats([2, 2, 3, 3]));
    let folder = series([0.0, 0.5, 0.9, 1.4, 1.8].map(|z| DataSet::slice(z, 0)));
    assert_spacing(open(folder.path()).image.grid(), [0.5, 2.0, 0.45], Some("mm"));
    let fine =
        [0.0, 0.02, 0.04].map(|z| DataSet::slice(z, 0).decimals(tags::PIXEL_SPACING, &[0.02; 2]));
    assert_eq!(open(series(fine).path()).image.grid().size(), [2, 1, 3]);
}

#[test]
fn tiles_and_films_are_not_taken_for_slices_or_frames() {
    let folder = Folder::new();
    let refused =
        |image: DataSet, words| assert_refused(folder.write("a.dcm", image.file()), words);
    let two = || DataSet::image(1, 1, 0..2).frames(2);
    refused(two().text(tags::IMAGE_TYPE, "CS", r"ORIGINAL\PRIMARY\M\VFRAME"), "mosaic");
    refused(two().short(tags::TOTAL_PIXEL_MATRIX_COLUMNS, 2), "whole slide");
    refused(two().text(tags::MODALITY, "CS", "XA"), "2 frames");
    assert_refused(
        series([0.0, 50.0].map(|x| DataSet::slice(0.0, 0).at([x, 0.0, 0.0]))).path(),
        "lies beside",
    );
}

#[test]
fn one_image_a_heartbeat_is_ordered_by_acquisition_and_not_by_its_trigger() {
    let beats = [172.5, 170.0, 175.0].into_iter().zip(0..).map(|(trigger, number)| {
        let time = DataSet::slice(0.0, number).text(
            tags::ACQUISITION_TIME,
            "TM",
            format!("12000{number}"),
        );
        time.decimals(tags::TRIGGER_TIME, &[trigger])
    });
    let folder = series(beats);
    assert_eq!([0, 1, 2].map(|frame| chosen(folder.path(), None, Some(frame))[0]), [0.0, 1.0, 2.0]);
}

#[test]
fn slices_with_no_orientation_are_spaced_by_what_they_have() {
    let stack = |numbers: &[u8], place: fn(DataSet, f64) -> DataSet| {
        series(numbers.iter().map(|&number| {
            let slice = DataSet::image(1, 1, [0]).text(tags::INSTANCE_NUMBER, "IS", number);
            place(slice.decimals(tags::SLICE_THICKNESS, &[5.0]), -2.0 * f64::from(number))
        }))
    };
    for place in [
        |slice: DataSet, z| slice.at([z, 0.0, 0.0]),
        |slice: DataSet, z| slice.decimals(tags::SLICE_LOCATION, &[z]),
    ] {
        assert_eq!(open(stack(&[1, 2, 3], place).path()).image.grid().spacing()[2], 2.0);
        assert_refused(stack(&[1, 2, 4], place).path(), "not evenly spaced");
    }
    assert_warns(&open(stack(&[1, 2, 4], |slice, _| slice).path()).warnings, "numbering skips");
    let unplaced = DataSet::slice(0.0, 0).decimals(tags::IMAGE_POSITION_PATIENT, &[]);
    assert_refused(series([DataSet::slice(0.0, 0), unplaced]).path(), "has no position");
}
