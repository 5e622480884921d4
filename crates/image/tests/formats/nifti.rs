//! NIfTI-1, NIfTI-2 and Analyze. Offsets are those of `nifti1.h` and `nifti2.h`.

use crate::support::*;
use nalgebra::{Matrix4, UnitQuaternion, Vector3};
use pellicle_image::io::{ImageFile, Selection, is_image};
use proptest::prelude::*;

pub const UINT8: i16 = 2;
pub const INT16: i16 = 4;
pub const FLOAT32: i16 = 16;
pub const INT64: i16 = 1024;
const RGB24: i16 = 128;

/// Mirrored and oblique, with voxels of 1 x 2 x 3.
pub const OBLIQUE: [[f64; 4]; 3] =
    [[-0.6, 1.6, 0.0, 10.0], [0.8, 1.2, 0.0, -20.0], [0.0, 0.0, 3.0, 30.0]];

/// A NIfTI-1 header.
#[derive(Clone)]
pub struct Nifti {
    bytes: Vec<u8>,
    is_big: bool,
}

impl Nifti {
    pub fn new(shape: &[i16], datatype: i16) -> Self {
        Self::in_order(shape, datatype, false)
    }

    fn in_order(shape: &[i16], datatype: i16, is_big: bool) -> Self {
        let header = Self { bytes: vec![0; 352], is_big }.put(0, &[348_i32]).put(344, b"n+1\0");
        let header = header.put(40, &[shape.len() as i16]).put(42, shape).put(70, &[datatype]);
        header.pixdim([1.0; 4]).put(108, &[352_f32])
    }

    pub fn put<T: bytemuck::Pod>(mut self, offset: usize, numbers: &[T]) -> Self {
        let bytes = in_order(numbers.iter().copied(), self.is_big);
        self.bytes[offset..][..bytes.len()].copy_from_slice(&bytes);
        self
    }

    pub fn pixdim(self, sign_and_spacing: [f32; 4]) -> Self {
        self.put(76, &sign_and_spacing)
    }

    pub fn scaling(self, slope: f32, intercept: f32) -> Self {
        self.put(112, &[slope, intercept])
    }

    pub fn qform(self, code: i16, quaternion_and_offset: [f32; 6]) -> Self {
        self.put(252, &[code]).put(256, &quaternion_and_offset)
    }

    pub fn sform(self, code: i16, rows: [[f64; 4]; 3]) -> Self {
        self.put(254, &[code])
            .put(280, rows.map(|row| row.map(|entry| entry as f32)).as_flattened())
    }

    pub fn with(&self, data: &[u8]) -> Vec<u8> {
        [&self.bytes, data].concat()
    }
}

/// A NIfTI-2 file of 2 x 3 x 4 bytes.
pub fn version_two() -> Vec<u8> {
    let header = Nifti { bytes: vec![0; 544], is_big: false }.put(0, &[540_i32]);
    let header = header.put(4, b"n+2\0\r\n\x1a\n").put(12, &[UINT8, 8]).put(16, &[3_i64, 2, 3, 4]);
    let header = header.put(104, &[1.0_f64, 1.0, 2.0, 3.0]).put(168, &[544_i64]);
    header.put(348, &[1_i32]).put(400, OBLIQUE.as_flattened()).put(500, &[2_i32]).with(&ramp(24))
}

fn shifted(by: f64) -> [[f64; 4]; 3] {
    [[1.0, 0.0, 0.0, by], [0.0, 1.0, 0.0, by], [0.0, 0.0, 1.0, by]]
}

fn cube() -> Nifti {
    Nifti::new(&[2, 2, 2], UINT8)
}

#[test]
fn either_byte_order_plain_or_gzipped_under_any_letter_case() {
    for is_big in [false, true] {
        let header = Nifti::in_order(&[2, 3, 4], INT16, is_big).sform(1, OBLIQUE);
        let plain = header.with(&in_order(-12..12_i16, is_big));
        let zipped = gzip(&plain);
        let members = [gzip(&plain[..370]), gzip(&plain[370..]), vec![0; 20]].concat();
        for (name, bytes) in
            [("a.NII", &plain), ("a.Nii.GZ", &zipped), ("a.nii", &zipped), ("a.nii.gz", &members)]
        {
            let file = read(name, bytes);
            assert_eq!(values(&file.image), floats(-12..12));
            assert_eq!((file.format, file.image.voxels().type_name()), ("NIfTI-1", "int16"));
            assert_placed(file.image.grid(), OBLIQUE);
        }
    }
}

#[test]
fn version_two_is_read() {
    let file = read("a.nii", version_two());
    assert_eq!((file.format, values(&file.image)), ("NIfTI-2", floats(0..24)));
    assert_placed(file.image.grid(), OBLIQUE);
    assert_eq!(file.image.grid().unit(), Some("mm"));
}

#[test]
fn a_pair_opens_by_either_name_and_analyze_has_no_orientation() {
    let folder = Folder::new();
    // SPM keeps its origin where NIfTI has the form codes.
    let header = cube().put(344, &[0_u8; 4]).put(108, &[0_f32]).put(252, &[0_u8, 1, 0, 1, 0, 1]);
    let header = folder.write("A.HDR", &header.pixdim([0.0, -1.0, 2.0, 3.0]).with(&[])[..348]);
    assert_refused(&header, "A.img, is missing");
    let data = folder.write("A.img.gz", gzip(&ramp(8)));
    for path in [&header, &data] {
        let file = open(path);
        assert_eq!((file.format, values(&file.image)), ("Analyze 7.5", floats(0..8)));
        assert_eq!(file.files, [header.clone(), data.clone()]);
        assert!(!file.image.grid().is_oriented());
        assert_spacing(file.image.grid(), [1.0, 2.0, 3.0], None);
    }
}

#[test]
fn extensions_are_skipped() {
    let bytes = cube().put(108, &[368_f32]).with(&[&[7; 16], &*ramp(8)].concat());
    assert_eq!(values(&read("a.nii.gz", gzip(&bytes)).image), floats(0..8));
}

#[test]
fn a_slope_of_zero_or_nan_means_unscaled() {
    let first_two = |slope, intercept| {
        values(&read("a.nii", cube().scaling(slope, intercept).with(&ramp(8))).image)[..2].to_vec()
    };
    assert_eq!(first_two(2.0, -5.0), [-5.0, -3.0]);
    assert_eq!(first_two(0.0, 9.0), [0.0, 1.0]);
    assert_eq!(first_two(f32::NAN, f32::NAN), [0.0, 1.0]);
}

#[test]
fn missing_voxels_stay_missing() {
    let bytes = Nifti::new(&[3, 1], FLOAT32).with(&little([f32::NAN, f32::INFINITY, 1.5]));
    let found = values(&read("a.nii", bytes).image);
    assert!(found[0].is_nan() && found[1..] == [f64::INFINITY, 1.5], "{found:?}");
}

#[test]
fn a_fourth_axis_of_one_needs_no_choice() {
    let file = read("a.nii", Nifti::new(&[2, 3, 4, 1], UINT8).with(&ramp(24)));
    assert_eq!((file.image.grid().size(), file.frames), ([2, 3, 4], 1));
}

#[test]
fn frames_and_channels_need_a_choice() {
    let folder = Folder::new();
    let bytes = Nifti::new(&[2, 1, 2, 3, 2], UINT8).with(&ramp(24));
    for path in [folder.write("a.nii", &bytes), folder.write("a.nii.gz", gzip(&bytes))] {
        assert_refused(&path, "3 frames, numbered 0 to 2; choose one with --frame");
        assert_eq!(chosen(&path, Some(1), Some(1)), floats(16..20));
        let refusal = |channel, frame| {
            ImageFile::open(&path, Selection { channel, frame }).unwrap_err().to_string()
        };
        assert!(refusal(None, Some(0)).contains("--channel"));
        assert!(refusal(Some(0), Some(3)).contains("no frame 3"));
    }
}

#[test]
fn colour_becomes_grey() {
    let bytes = Nifti::new(&[2, 1], RGB24).with(&[255, 0, 0, 9, 9, 9]);
    assert_eq!(values(&read("a.nii", bytes).image), [76.0, 9.0]);
}

#[test]
fn the_sform_is_used_and_itk_gets_its_own_grid_when_it_believes_the_qform() {
    let both = |code| {
        read(
            "a.nii",
            cube()
                .qform(1, [0.0, 0.0, 0.0, 10.0, 10.0, 10.0])
                .sform(code, shifted(50.0))
                .with(&ramp(8)),
        )
    };
    let (scanner, aligned) = (both(1), both(2));
    for file in [&scanner, &aligned] {
        assert_placed(file.image.grid(), shifted(50.0));
        assert_warns(&file.warnings, "the qform and the sform differ");
    }
    assert_eq!(scanner.itk_grid, None);
    assert_placed(&aligned.itk_grid.unwrap(), shifted(10.0));
}

#[test]
fn forms_that_agree_raise_no_doubt() {
    let header = cube().qform(1, [0.0, 0.0, 0.0, 5.0, 5.0, 5.0]).sform(2, shifted(5.0));
    let file = read("a.nii", header.with(&ramp(8)));
    assert_eq!((file.warnings, file.itk_grid), (vec![], None));
}

#[test]
fn microns_stay_microns_but_not_for_itk() {
    let file = read("a.nii", cube().sform(1, shifted(0.0)).put(123, &[3_u8 | 8]).with(&ramp(8)));
    assert_spacing(file.image.grid(), [1.0; 3], Some("um"));
    assert_spacing(&file.itk_grid.unwrap(), [0.001; 3], Some("mm"));
}

#[test]
fn unusable_geometry_is_replaced_with_a_warning() {
    let header = cube().pixdim([1.0, 0.5, 0.0, f32::NAN]).sform(1, [[0.0; 4]; 3]);
    let file = read("a.nii", header.with(&ramp(8)));
    assert_spacing(file.image.grid(), [0.5, 1.0, 1.0], None);
    assert_warns(&file.warnings, "sform is not invertible");
    assert_warns(&file.warnings, "--spacing");
}

#[test]
fn a_header_that_promises_terabytes_is_refused() {
    let (folder, bytes) = (Folder::new(), Nifti::new(&[30_000; 3], FLOAT32).with(&ramp(200)));
    assert_refused(folder.write("a.nii", &bytes), TRUNCATED);
    assert_refused(folder.write("a.nii.gz", gzip(&bytes)), TRUNCATED);
}

#[test]
fn a_wrong_checksum_is_noticed() {
    let mut bytes = gzip(&cube().with(&ramp(8)));
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    assert_refused(Folder::new().write("a.nii.gz", bytes), "damaged");
}

#[test]
fn other_files_are_refused_by_name() {
    let folder = Folder::new();
    assert_refused(folder.write("a.nii", Nifti::new(&[1], 32).with(&[0; 8])), "complex");
    assert_refused(folder.write("a.nii", Nifti::new(&[2, 0, 2], UINT8).with(&[])), "empty");
    assert_refused(folder.write("a.nii", "<html>Not found</html>"), "NIfTI");
    assert_refused(folder.path().join("absent.nii"), "check the path");
    let table = folder.write("seeds.csv", "x,y");
    assert_refused(&table, "no image format");
    assert!(!is_image(table) && is_image("absent.NII.gz") && is_image(folder.path()));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_qform_is_its_turn_and_spacing(
        axis in prop::array::uniform3(-1.7..1.7_f64),
        spacing in prop::array::uniform3(0.1..5.0_f32),
        sign in prop::sample::select(&[-1.0_f32, 1.0]),
    ) {
        let turn = UnitQuaternion::from_scaled_axis(Vector3::from(axis));
        let [b, c, d] = turn.imag().cast::<f32>().into();
        let header = cube().pixdim([sign, spacing[0], spacing[1], spacing[2]]);
        let header = header.qform(1, [b, c, d, 0.0, 0.0, 0.0]);
        let steps = Vector3::new(spacing[0], spacing[1], sign * spacing[2]).cast();
        let expected = turn.to_homogeneous() * Matrix4::new_nonuniform_scaling(&steps);
        let file = read("a.nii", header.with(&ramp(8)));
        prop_assert!((file.image.grid().voxel_to_world().matrix() - expected).amax() < 1e-4);
    }
}
