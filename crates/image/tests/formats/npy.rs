//! NumPy arrays.

use crate::support::*;

pub fn npy(descriptor: &str, shape: &str, is_fortran: bool, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': {descriptor}, 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &*little([header.len() as u16]), header.as_bytes(), data].concat()
}

#[test]
fn the_last_index_is_x_in_either_order() {
    let c = read("a.npy", npy("'>i2'", "2, 3, 5", false, &in_order(0..30_i16, true)));
    let in_fortran =
        ndarray::indices([5, 3, 2]).into_iter().map(|(x, y, z)| (z * 15 + y * 5 + x) as u8);
    let fortran = read("a.npy", npy("'|u1'", "2, 3, 5", true, &little(in_fortran)));
    for file in [c, fortran] {
        assert_eq!((file.image.grid().size(), values(&file.image)), ([5, 3, 2], floats(0..30)));
    }
}

#[test]
fn types_that_images_lack_are_widened() {
    for (descriptor, data, types) in [
        ("'<i8'", little([0_i64, 1]), ("int64", "float64")),
        ("'<f2'", little([0_u16, 0x3c00]), ("float16", "float32")),
        ("'|b1'", vec![0, 1], ("uint8", "uint8")),
    ] {
        let file = read("a.npy", npy(descriptor, "1, 2", false, &data));
        assert_eq!((file.stored_type, file.image.voxels().type_name()), types);
        assert_eq!(values(&file.image), [0.0, 1.0]);
    }
}

#[test]
fn a_short_last_axis_or_a_fourth_holds_channels() {
    let folder = Folder::new();
    let file = |shape| folder.write("a.npy", npy("'|u1'", shape, false, &ramp(30)));
    assert_eq!(open(file("2, 5, 3")).image.grid().size(), [5, 2, 1]);
    assert_eq!(open(file("2, 3, 5, 1")).image.grid().size(), [5, 3, 2]);
    assert_eq!(chosen(file("3, 5, 2"), Some(1), None), floats((1..30).step_by(2)));
    assert_eq!(chosen(file("2, 1, 3, 5"), Some(1), None), floats(15..30));
}

#[test]
fn what_is_no_image_is_refused() {
    let folder = Folder::new();
    let refused = |descriptor, shape, words| {
        assert_refused(folder.write("a.npy", npy(descriptor, shape, false, &[0; 64])), words)
    };
    refused("'|O'", "2, 2", "not real numbers");
    refused("[('x', '<f4')]", "2, 2", "no plain array");
    refused("'|u1'", "7,", "no image");
    refused("'<f8'", "1000, 1000, 1000", TRUNCATED);
    assert_refused(folder.write("a.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{"), "no plain array");
}
