//! The attributes that matter here, and their values.

use crate::io::array::Endian;
use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags::*;
use std::collections::HashMap;

/// How many slices a Siemens mosaic holds. It outlives an image type that has been cleared.
pub const IMAGES_IN_MOSAIC: Tag = Tag(0x0019, 0x100a);
pub const SIEMENS_CREATOR: Tag = Tag(0x0019, 0x0010);

/// Each frame's index along what a nuclear medicine image runs over beside its slices, slowest
/// first (PS3.3 C.8.4.8).
pub const NUCLEAR_VECTORS: [Tag; 8] = [
    ENERGY_WINDOW_VECTOR,
    DETECTOR_VECTOR,
    ROTATION_VECTOR,
    PHASE_VECTOR,
    RR_INTERVAL_VECTOR,
    TIME_SLOT_VECTOR,
    TIME_SLICE_VECTOR,
    ANGULAR_VIEW_VECTOR,
];

/// The representation of an attribute that is kept, for files that give none or `UN`.
#[rustfmt::skip]
pub fn representation(tag: Tag) -> Option<VR> {
    Some(match tag {
        MEDIA_STORAGE_SOP_CLASS_UID | TRANSFER_SYNTAX_UID | SOP_CLASS_UID | SOP_INSTANCE_UID
        | SERIES_INSTANCE_UID | IMAGE_TYPE | MODALITY | SERIES_DESCRIPTION | SIEMENS_CREATOR
        | PHOTOMETRIC_INTERPRETATION => VR::LO,
        SERIES_NUMBER | INSTANCE_NUMBER | NUMBER_OF_FRAMES | ECHO_NUMBERS | ECHO_TIME | TRIGGER_TIME
        | TEMPORAL_POSITION_IDENTIFIER | FRAME_REFERENCE_TIME | FRAME_TIME | FRAME_TIME_VECTOR
        | CINE_RATE | IMAGE_POSITION_PATIENT | IMAGE_ORIENTATION_PATIENT | SLICE_THICKNESS
        | SPACING_BETWEEN_SLICES | SLICE_LOCATION_VECTOR | GRID_FRAME_OFFSET_VECTOR | PIXEL_SPACING
        | IMAGER_PIXEL_SPACING | NOMINAL_SCANNED_PIXEL_SPACING | IMAGE_PLANE_PIXEL_SPACING
        | ACQUISITION_NUMBER | ACQUISITION_DATE | ACQUISITION_TIME | SLICE_LOCATION
        | PIXEL_ASPECT_RATIO | RESCALE_SLOPE | RESCALE_INTERCEPT | DOSE_GRID_SCALING => VR::DS,
        SAMPLES_PER_PIXEL | PLANAR_CONFIGURATION | ROWS | COLUMNS | BITS_ALLOCATED | BITS_STORED
        | HIGH_BIT | PIXEL_REPRESENTATION | PIXEL_PADDING_VALUE | PIXEL_PADDING_RANGE_LIMIT
        | SLICE_VECTOR | REGION_SPATIAL_FORMAT | PHYSICAL_UNITS_X_DIRECTION
        | PHYSICAL_UNITS_Y_DIRECTION | IMAGES_IN_MOSAIC | LUT_DESCRIPTOR | LUT_DATA
        | RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR | RED_PALETTE_COLOR_LOOKUP_TABLE_DATA
        | GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA | BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA => VR::US,
        _ if NUCLEAR_VECTORS.contains(&tag) => VR::US,
        TEMPORAL_POSITION_INDEX | IN_STACK_POSITION_NUMBER | DIMENSION_INDEX_VALUES
        | TOTAL_PIXEL_MATRIX_COLUMNS => VR::UL,
        OBJECT_PIXEL_SPACING_IN_CENTER_OF_BEAM | FLOAT_PIXEL_PADDING_VALUE
        | FLOAT_PIXEL_PADDING_RANGE_LIMIT => VR::FL,
        PHYSICAL_DELTA_X | PHYSICAL_DELTA_Y | IMAGE_POSITION_VOLUME | IMAGE_ORIENTATION_VOLUME
        | EFFECTIVE_ECHO_TIME | NOMINAL_CARDIAC_TRIGGER_DELAY_TIME => VR::FD,
        SHARED_FUNCTIONAL_GROUPS_SEQUENCE | PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE
        | DETECTOR_INFORMATION_SEQUENCE | SEQUENCE_OF_ULTRASOUND_REGIONS
        | MODALITY_LUT_SEQUENCE => VR::SQ,
        _ => return None,
    })
}

pub enum Value {
    Text(String),
    Numbers(Vec<f64>),
    Items(Vec<DataSet>),
}

impl Value {
    /// Decimal strings that are no numbers stay text.
    pub fn parse(representation: VR, bytes: &[u8], endian: Endian) -> Self {
        let binary = |size: usize, number: fn(u64) -> f64| {
            Self::Numbers(
                bytes.chunks_exact(size).map(|one| number(endian.unsigned(one))).collect(),
            )
        };
        let text = || String::from_utf8_lossy(bytes).trim_matches([' ', '\0']).to_owned();
        match representation {
            VR::US | VR::OW => binary(2, |bits| bits as f64),
            VR::SS => binary(2, |bits| (bits as i16).into()),
            VR::UL => binary(4, |bits| bits as f64),
            VR::SL => binary(4, |bits| (bits as i32).into()),
            VR::FL => binary(4, |bits| f32::from_bits(bits as u32).into()),
            VR::FD => binary(8, f64::from_bits),
            VR::DS | VR::IS | VR::DA | VR::TM => {
                // Some writers use their language's decimal comma.
                let number = |word: &str| word.trim().replace(',', ".").parse().ok();
                let text = text();
                let words = text.split('\\').filter(|word| !word.trim().is_empty());
                words.map(number).collect::<Option<_>>().map_or(Self::Text(text), Self::Numbers)
            }
            _ => Self::Text(text()),
        }
    }
}

/// The attributes of a file, or of one item of a sequence.
#[derive(Default)]
pub struct DataSet(pub HashMap<Tag, Value>);

impl DataSet {
    /// An attribute's numbers; none if it is absent, or if any is not finite.
    pub fn numbers(&self, tag: Tag) -> &[f64] {
        match self.0.get(&tag) {
            Some(Value::Numbers(numbers)) if numbers.iter().take(8).all(|one| one.is_finite()) => {
                numbers
            }
            _ => &[],
        }
    }

    pub fn number(&self, tag: Tag) -> Option<f64> {
        self.numbers(tag).first().copied()
    }

    /// An attribute's text; empty if it is absent.
    pub fn text(&self, tag: Tag) -> &str {
        if let Some(Value::Text(text)) = self.0.get(&tag) { text } else { "" }
    }

    pub fn items(&self, tag: Tag) -> &[Self] {
        if let Some(Value::Items(items)) = self.0.get(&tag) { items } else { &[] }
    }
}
