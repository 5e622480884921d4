//! What one frame of one file says about its size, its place and its time.

use super::attributes::{DataSet, NUCLEAR_VECTORS};
use super::pixels::Frames;
use crate::io::file;
use crate::io::header::geometry;
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use nalgebra::Vector3;

/// The attributes that give the distance between rows and between columns, the most exact first.
const PIXEL_SPACINGS: [Tag; 5] = [
    tags::PIXEL_SPACING,
    tags::OBJECT_PIXEL_SPACING_IN_CENTER_OF_BEAM,
    tags::IMAGER_PIXEL_SPACING,
    tags::IMAGE_PLANE_PIXEL_SPACING,
    tags::NOMINAL_SCANNED_PIXEL_SPACING,
];

/// What tells the volumes of a series apart, whether or not its slices have positions.
const VOLUME_NUMBERS: [Tag; 3] =
    [tags::TEMPORAL_POSITION_INDEX, tags::TEMPORAL_POSITION_IDENTIFIER, tags::ECHO_NUMBERS];

/// What else orders the slices at one place. With one image a heartbeat, trigger times only jitter.
const TIMES: [Tag; 9] = [
    tags::ECHO_TIME,
    tags::EFFECTIVE_ECHO_TIME,
    tags::ACQUISITION_NUMBER,
    tags::ACQUISITION_DATE,
    tags::ACQUISITION_TIME,
    tags::TRIGGER_TIME,
    tags::NOMINAL_CARDIAC_TRIGGER_DELAY_TIME,
    tags::FRAME_REFERENCE_TIME,
    tags::INSTANCE_NUMBER,
];

#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub frames: &'a Frames,
    /// The place of its file in the series, and its own in that file.
    pub file: usize,
    pub index: usize,
}

impl Slice<'_> {
    fn numbers(&self, tag: Tag) -> &[f64] {
        self.frames.file.numbers(self.index, tag)
    }

    pub fn number(&self, tag: Tag) -> Option<f64> {
        self.frames.file.number(self.index, tag)
    }

    /// Its own entry in an attribute that has one for each frame.
    fn entry(&self, vector: Tag) -> Option<f64> {
        self.numbers(vector).get(self.index).copied()
    }

    /// The same for all slices of one volume, as far as the file says.
    pub fn volume(&self) -> Vec<i64> {
        let entries = NUCLEAR_VECTORS.map(|tag| self.entry(tag));
        let numbers = VOLUME_NUMBERS.map(|tag| self.number(tag));
        entries.into_iter().chain(numbers).map(|number| number.unwrap_or(0.0) as i64).collect()
    }

    /// The order of slices at one place.
    pub fn time(&self) -> Vec<i64> {
        // Times have decimals.
        let times = TIMES.map(|tag| (1e3 * self.number(tag).unwrap_or(0.0)) as i64);
        let dimensions =
            self.numbers(tags::DIMENSION_INDEX_VALUES).iter().map(|&index| index as i64);
        self.volume()
            .into_iter()
            .chain(dimensions)
            .chain(times)
            .chain([self.index as i64])
            .collect()
    }

    /// The order of slices that have no positions.
    pub fn order(&self) -> [i64; 3] {
        let [place, instance] =
            [tags::IN_STACK_POSITION_NUMBER, tags::INSTANCE_NUMBER].map(|tag| self.number(tag));
        [place.or(self.entry(tags::SLICE_VECTOR)), instance, Some(self.index as f64)]
            .map(|at| at.unwrap_or(0.0) as i64)
    }

    /// Whether the frames of its file are all at one place.
    pub fn is_film(&self) -> bool {
        let has = |tag: &Tag| self.number(*tag).is_some();
        let is_of_films =
            matches!(self.frames.file.text(tags::MODALITY), "US" | "XA" | "RF" | "ES");
        let is_stack = [tags::SLICE_VECTOR, tags::SLICE_LOCATION_VECTOR].iter().any(has);
        let is_timed =
            [tags::FRAME_TIME, tags::FRAME_TIME_VECTOR].iter().chain(&NUCLEAR_VECTORS).any(has);
        let is_unspaced = self.frames.count > 1 && self.stated_spacing().is_none();
        !is_stack && (is_timed || is_unspaced && (is_of_films || has(&tags::CINE_RATE)))
    }

    /// How far it lies from its file's first frame, if the file lists that.
    pub fn listed_offset(&self) -> Option<f64> {
        let offset =
            |tag| Some(self.entry(tag)? - self.number(tag)?).filter(|offset| offset.is_finite());
        offset(tags::GRID_FRAME_OFFSET_VECTOR).or_else(|| offset(tags::SLICE_LOCATION_VECTOR))
    }

    /// The distance between columns and between rows, in millimetres.
    pub fn pixel_size(&self) -> Option<[f64; 2]> {
        let stated = PIXEL_SPACINGS.into_iter().find_map(|tag| match *self.numbers(tag) {
            [y, x, ..] => positive([x, y]),
            [side] => positive([side; 2]),
            [] => None,
        });
        stated.or_else(|| {
            let mut sizes = self.regions();
            sizes.next().filter(|&first| sizes.all(|size| size == first))
        })
    }

    /// The pixel size in each region of an ultrasound picture that shows tissue (PS3.3 C.8.5.5).
    pub fn regions(&self) -> impl Iterator<Item = [f64; 2]> {
        const TWO_DIMENSIONS: Option<f64> = Some(1.0);
        const CENTIMETRES: Option<f64> = Some(3.0);
        let size = |region: &DataSet| {
            let units = [tags::PHYSICAL_UNITS_X_DIRECTION, tags::PHYSICAL_UNITS_Y_DIRECTION];
            let is_tissue = region.number(tags::REGION_SPATIAL_FORMAT) == TWO_DIMENSIONS
                && units.map(|tag| region.number(tag)) == [CENTIMETRES; 2];
            let size =
                [region.number(tags::PHYSICAL_DELTA_X)?, region.number(tags::PHYSICAL_DELTA_Y)?];
            positive(size.map(|side| 10.0 * side.abs())).filter(|_| is_tissue)
        };
        self.frames
            .file
            .attributes
            .items(tags::SEQUENCE_OF_ULTRASOUND_REGIONS)
            .iter()
            .filter_map(size)
    }

    /// The directions of a row and of a column: in the patient, or else in an ultrasound volume.
    pub fn orientation(&self) -> Option<[Vector3<f64>; 2]> {
        let tags = [tags::IMAGE_ORIENTATION_PATIENT, tags::IMAGE_ORIENTATION_VOLUME];
        let cosines = tags.into_iter().find_map(|tag| self.numbers(tag).first_chunk::<6>())?;
        let [x, y] = [&cosines[..3], &cosines[3..]].map(|axis| geometry::vector(axis).normalize());
        (x.cross(&y).norm() > 0.5).then_some([x, y])
    }

    /// The centre of its first pixel in the same space, or that of its file's first frame.
    pub fn stated_position(&self) -> Option<Vector3<f64>> {
        let tags = [tags::IMAGE_POSITION_PATIENT, tags::IMAGE_POSITION_VOLUME];
        tags.into_iter()
            .find_map(|tag| self.numbers(tag).first_chunk::<3>())
            .map(|&point| point.into())
    }

    /// Whether that space is the patient's.
    pub fn is_in_patient(&self) -> bool {
        self.orientation().is_some() && self.numbers(tags::IMAGE_POSITION_PATIENT).len() >= 3
    }

    /// Whether the position is its own, as in an enhanced file.
    pub fn is_placed(&self) -> bool {
        let own = self.frames.file.groups_of(self.index);
        let tags = [tags::IMAGE_POSITION_PATIENT, tags::IMAGE_POSITION_VOLUME];
        own.is_some_and(|own| tags.iter().any(|&tag| own.number(tag).is_some()))
    }

    /// From one pixel to the next along a row and along a column.
    pub fn steps(&self) -> [Vector3<f64>; 2] {
        let aspect = match *self.numbers(tags::PIXEL_ASPECT_RATIO) {
            [height, width] => positive([1.0, height / width]),
            _ => None,
        };
        let size = self.pixel_size().or(aspect).unwrap_or([1.0; 2]);
        let directions = self.orientation().unwrap_or([Vector3::x(), Vector3::y()]);
        [0, 1].map(|axis| directions[axis] * size[axis])
    }

    pub fn normal(&self) -> Vector3<f64> {
        let [x, y] = self.steps();
        x.cross(&y).normalize()
    }

    /// The distance to the next slice that the file states; positions are believed over it. In
    /// nuclear medicine it is negative if the slices run against their normal.
    pub fn stated_spacing(&self) -> Option<f64> {
        let tags = [tags::SPACING_BETWEEN_SLICES, tags::SLICE_THICKNESS];
        tags.into_iter().filter_map(|tag| self.number(tag)).find(|spacing| spacing.is_normal())
    }

    pub fn name(&self) -> String {
        let file = file::name(&self.frames.file.path);
        if self.frames.count > 1 { format!("frame {} of {file}", self.index) } else { file.into() }
    }
}

fn positive(size: [f64; 2]) -> Option<[f64; 2]> {
    size.iter().all(|side| side.is_normal() && *side > 0.0).then_some(size)
}
