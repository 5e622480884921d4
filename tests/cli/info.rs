//! `pellicle info`.

use crate::nifti::Nifti;
use crate::support::Desk;
use nalgebra::Matrix4;
use serde_json::{Value, json};

fn info(bytes: impl AsRef<[u8]>, name: &str, options: &str) -> crate::support::Outcome {
    let desk = Desk::new();
    desk.write(name, bytes);
    desk.run(&format!("info {name} {options}"))
}

fn parsed(bytes: impl AsRef<[u8]>, name: &str, options: &str) -> Value {
    serde_json::from_str(&info(bytes, name, &format!("--json {options}")).succeeded().printed)
        .unwrap()
}

#[test]
fn json_has_the_geometry_and_the_finite_scaled_values() {
    let rows =
        [[0.0, 2.0, 0.0, 5.0], [-1.0, 0.0, 0.0, 6.0], [0.0, 0.0, 3.0, 7.0], [0.0, 0.0, 0.0, 1.0]];
    let voxels = vec![1.0, f32::NAN, 3.0, f32::INFINITY];
    let mut bytes =
        Nifti { size: [2, 1, 2], affine: Matrix4::from(rows).transpose(), voxels }.bytes();
    bytes[112..120].copy_from_slice(bytemuck::cast_slice(&[-2.0_f32, 1.0]));
    let expected = json!({
        "format": "NIfTI-1", "size": [2, 1, 2], "spacing": [1.0, 2.0, 3.0], "unit": "mm",
        "voxel_to_ras": rows, "type": "float32", "channels": 1, "channel_names": [], "frames": 1,
        "min": -5.0, "max": -1.0, "mean": -3.0, "missing": 2,
    });
    assert_eq!(parsed(bytes, "a.nii", ""), expected);
}

#[test]
fn channels_and_frames_are_counted_without_a_choice() {
    let file = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 1 1 3 2\nkinds: space space time list\n\
                encoding: text\n\n0 1 2 3 4 5";
    let first = info(file, "a.nrrd", "");
    assert!(
        first.printed.contains("channels      2\nframes        3\nmin           0\n"),
        "{first:?}"
    );
    assert!(
        first.messages.contains("--channel") && first.messages.contains("--frame"),
        "{first:?}"
    );
    assert_eq!(parsed(file, "a.nrrd", "--channel 1 --frame 2")["mean"], 5.0);
}

#[test]
fn a_blank_image_is_described_and_a_broken_one_fails() {
    let bytes = Nifti { size: [1; 3], affine: Matrix4::identity(), voxels: vec![f32::NAN] }.bytes();
    assert_eq!(parsed(&bytes, "a.nii", "")["mean"], Value::Null);
    assert_eq!(info(&bytes[..bytes.len() - 4], "a.nii", "").code, Some(1));
}
