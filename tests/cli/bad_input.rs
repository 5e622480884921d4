//! Bad input gets one sentence, exit 1 and no output. A wrong call gets exit 2.

use crate::nifti::{BALL, patch};
use crate::support::{Desk, SEED};
use std::io::Write;

#[test]
fn a_blank_image() {
    Desk::with(&BALL.mask(0.0)).segment(SEED).refuses("blank");
}

#[test]
fn starts_that_do_not_suit_the_image() {
    let desk = Desk::with(&BALL.image());
    desk.segment("--seed 500,20,18").refuses("500");
    desk.segment("--seed -21,-20,18 --space ras").refuses("RAS point [-21.0, -20.0, 18.0]");
    desk.segment("--seed 21,20").refuses("the image is 3D");
    desk.segment("--box 100,100,100,120,120,120").refuses("outside");
    desk.segment("--seed 21,20,18 --spacing 1,1").refuses("give 3 numbers");
}

#[test]
fn files_that_are_missing_or_of_another_kind() {
    let desk = Desk::with(&BALL.image());
    desk.write("seeds.xlsx", b"PK\x03\x04");
    desk.write("empty.csv", "label,x,y,z\n");
    desk.segment_file("absent.nii", SEED).refuses("absent.nii");
    desk.segment("--from absent.csv").refuses("absent.csv");
    desk.segment("--from seeds.xlsx").refuses(".csv");
    desk.segment("--from empty.csv").refuses("marks no object");
}

#[test]
fn a_truncated_file() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&BALL.image().bytes()).unwrap();
    let desk = Desk::new();
    desk.write("image.nii.gz", &packed.finish().unwrap()[..50_000]);
    desk.segment_file("image.nii.gz", SEED).refuses("image.nii.gz");
}

#[test]
fn a_header_that_promises_a_hundred_terabytes() {
    let (desk, mut bytes) = (Desk::new(), BALL.image().bytes());
    patch(&mut bytes, 42, &[30_000_i16; 3]);
    desk.write("image.nii", bytes);
    desk.segment(SEED).refuses("image.nii");
}

#[test]
fn a_device_that_is_not_there() {
    Desk::with(&BALL.image())
        .run(&format!("segment image.nii -o out --device abacus {SEED}"))
        .refuses("GPU");
}

#[test]
fn wrong_calls() {
    let desk = Desk::with(&BALL.image());
    let calls = [
        "--seed 1",
        "--seed 1,2,nan",
        "--box 1,2,3",
        "--radius 5",
        "--seed 1,2,3 --radius -5",
        "--seed 1,2,3 --around",
        "--around --spacing 1,0,1",
        "--around --threads 0",
        "--around --mesh-format gltf",
        "--around --smoothness 1000",
        "--around --detail 0.01",
    ];
    for call in calls {
        let outcome = desk.segment(call);
        assert_eq!(outcome.code, Some(2), "{call}: {}", outcome.messages);
        assert!(!outcome.folder.exists());
    }
}

#[test]
fn a_message_advises_only_what_would_help() {
    let desk = Desk::new();
    let header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 44 40 36\nspacings: 1 1 nan\nendian: little\nencoding: raw\n\n";
    desk.write("a.nrrd", [header.as_bytes(), bytemuck::cast_slice(&BALL.image().voxels)].concat());
    let advises = |options| {
        desk.segment_file("a.nrrd", &format!("{SEED} {options}"))
            .succeeded()
            .messages
            .contains("--spacing")
    };
    assert_eq!(["", "--spacing 1,1,1"].map(advises), [true, false]);
    let corrections = "--outside 1,1,1 ".repeat(17);
    desk.segment_file("a.nrrd", &format!("{SEED} --spacing 1,1,1 {corrections}"))
        .refuses("start from a mask");
}
