//! `--track`: objects that move and grow from frame to frame.

use crate::nifti::{BALL, Ball, HEADER, Nifti, patch};
use crate::support::{Desk, Row, names_in, rows};
use pellicle::io::{ImageFile, Selection};
use std::fs;

const FRAMES: usize = 7;
const STARTS: &str = "label,name,x,y,z\n9,mover,12,13,14\n4,grower,52,28,14\n";

/// One leaves its first seed far behind, and the other grows.
fn balls(frame: usize) -> [Ball; 2] {
    let (size, time) = ([68, 42, 28], frame as f64);
    [
        Ball { size, centre: [12.0 + 3.0 * time, 13.0, 14.0], radius: 8.0, ..BALL },
        Ball { size, centre: [52.0, 28.0, 14.0], radius: 7.0 + 0.6 * time, ..BALL },
    ]
}

fn frame(frame: usize) -> Nifti {
    let [mover, grower] = balls(frame);
    grower.image().with(&mover.mask(100.0), |one, other| one + other)
}

fn desk_with_frames() -> (Desk, String) {
    let desk = Desk::new();
    desk.write("starts.csv", STARTS);
    let names: Vec<_> = (0..FRAMES).map(|index| format!("t{index}.nii")).collect();
    names.iter().enumerate().for_each(|(index, name)| desk.write(name, frame(index).bytes()));
    (desk, format!("batch {} --track --from starts.csv -o out --device cpu", names.join(" ")))
}

#[track_caller]
fn assert_followed(row: &Row) {
    let number = |column: &str| row[column].parse::<f64>().unwrap();
    let [mover, grower] = balls(number("frame") as usize);
    let (ball, name) = if row["label"] == "9" { (mover, "mover") } else { (grower, "grower") };
    assert_eq!([&row["name"], &row["status"]], [name, "converged"], "{row:?}");
    assert!((number("centroid_i") - ball.centre[0]).abs() < 0.3, "{row:?}");
    assert!((number("volume") / ball.volume() - 1.0).abs() < 0.08, "{row:?}");
}

#[test]
fn the_frames_of_a_file_keep_their_labels() {
    let desk = Desk::new();
    let mut movie = frame(0).bytes();
    (1..FRAMES).for_each(|index| movie.extend(&frame(index).bytes()[HEADER..]));
    patch(&mut movie, 40, &[4_i16]);
    patch(&mut movie, 48, &[FRAMES as i16]);
    desk.write("movie.nii", movie);
    desk.write("starts.csv", STARTS);
    let outcome = desk.segment_file("movie.nii", "--track --from starts.csv");
    assert_eq!(outcome.column("label"), ["4", "9"].repeat(FRAMES));
    outcome.objects().iter().for_each(assert_followed);
    assert_eq!(names_in(&outcome.folder)[1..3], ["frame_000", "frame_001"]);

    let late = desk.segment_file("movie.nii", "--track --frame 5 --seed 52,28,14");
    assert_eq!(late.column("frame"), ["5", "6"]);
    desk.segment_file("movie.nii", "--track --frame 7 --seed 52,28,14 --quiet");
    assert!(fs::read_to_string(desk.path("3/batch.json")).unwrap().contains("has no frame 7"));
}

#[test]
fn a_list_of_images_is_a_series_that_resumes_where_it_stopped() {
    let (desk, command) = desk_with_frames();
    let whole = desk.run(&command);
    let table = whole.file("objects.csv");
    assert_eq!(whole.objects().len(), 2 * FRAMES);
    whole.objects().iter().for_each(assert_followed);
    (4..FRAMES).for_each(|index| fs::remove_dir_all(desk.path(&format!("out/t{index}"))).unwrap());
    let resumed = desk.run(&command);
    assert!(resumed.messages.contains("skipping 4 of 7 frames"));
    assert_eq!(resumed.file("objects.csv"), table);

    desk.write("t2.nii", frame(1).bytes());
    desk.run(&command).fails("and so are 4 others");
}

#[test]
fn a_series_goes_on_past_a_bad_frame_and_a_lost_object() {
    let (desk, command) = desk_with_frames();
    desk.write("t2.nii", "no image");
    desk.write("t4.nii", balls(4)[0].mask(100.0).bytes());
    assert_eq!(desk.run(&command).code, Some(1));
    let rows = rows(&fs::read(desk.path("out/objects.csv")).unwrap());
    let (lost, found): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["voxels"] == "0");
    assert_eq!(
        lost.iter().map(|row| [&row["frame"], &row["label"]]).collect::<Vec<_>>(),
        [["4", "4"]]
    );
    assert_eq!(found.len(), 2 * (FRAMES - 1) - 1);
    found.into_iter().filter(|row| row["frame"] != "4").for_each(assert_followed);
}

#[test]
fn one_frame_is_no_series() {
    Desk::with(&BALL.image()).segment("--track").refuses("nothing to track");
    Desk::new().segment("--track").refuses("check the path");
}

#[test]
fn objects_that_stay_as_they_are_do_not_creep() {
    let desk = Desk::new();
    desk.write("starts.csv", STARTS);
    let names = ["a.nii", "b.nii", "c.nii", "d.nii"];
    names.iter().for_each(|name| desk.write(name, frame(0).bytes()));
    desk.run(&format!("batch {} --track --from starts.csv -o out", names.join(" "))).succeeded();
    let table = rows(&fs::read(desk.path("out/objects.csv")).unwrap());
    assert_eq!(table.len(), 8);
    assert!(table.iter().zip(&table[2..]).all(|(before, now)| before["voxels"] == now["voxels"]));
}

#[test]
fn a_plain_stack_gives_one_stack_of_labels_and_its_lineage() {
    let disc = |x, y, radius| Ball { size: [110, 90, 1], centre: [x, y, 0.0], radius, ..BALL };
    let (resting, arriving) = (disc(20.0, 70.0, 10.0), disc(90.0, 70.0, 10.0));
    let frames = [
        vec![resting, disc(50.0, 25.0, 11.0)],
        vec![resting, disc(38.0, 25.0, 8.0), disc(62.0, 27.0, 8.0)],
        vec![disc(35.0, 25.0, 8.0), disc(65.0, 27.0, 8.0), arriving],
        vec![resting, disc(33.0, 25.0, 8.0), disc(67.0, 27.0, 8.0), arriving],
    ];
    let picture = |discs: &Vec<Ball>| {
        discs[1..].iter().fold(discs[0].image(), |all, disc| {
            all.with(&disc.mask(100.0), |one, other| one + other)
        })
    };
    let voxels = frames.iter().flat_map(|discs| picture(discs).voxels).collect();
    let desk = Desk::with(&Nifti { size: [110, 90, 4], voxels, ..resting.image() });
    let outcome = desk.segment("--stack time --track --preset nuclei");
    assert_eq!(outcome.column("label").concat(), ["12", "234", "345", "2345"].concat());
    assert_eq!(outcome.column("parent").concat(), "111111");
    // The challenge's tracks have no gaps, so the second goes on as the sixth.
    assert_eq!(
        outcome.file("res_track.txt"),
        b"1 0 0 0\n2 0 1 0\n3 1 3 1\n4 1 3 1\n5 2 3 0\n6 3 3 2\n"
    );
    let last = ImageFile::open(
        outcome.folder.join("labels.tif"),
        Selection { channel: None, frame: Some(3) },
    )
    .unwrap();
    assert_eq!(
        [[20, 70, 0], [33, 25, 0], [0; 3]].map(|voxel| last.image.value(voxel)),
        [6.0, 3.0, 0.0].map(Some)
    );
}
