//! Running a batch again, after its images or its results have changed.

use crate::batch::{batch, desk_with, read};
use crate::nifti::BALL;
use crate::support::{Desk, contents, names_in, rows};
use std::fs;

#[test]
fn no_result_replaces_what_another_item_reads() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    batch(&desk, "a.nii").succeeded();
    let before = contents(&desk.path("out/a"));
    let header =
        "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 44 40 36\nencoding: gzip\nbyte skip: -1\n";
    desk.write("start.nhdr", format!("{header}data file: out/a/labels.nii.gz\n"));
    desk.write("slices/.keep", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink(desk.path("out/a/preview.png"), desk.path("slices/0.png")).unwrap();
    for row in [
        #[cfg(unix)]
        "b.nii,slices",
        "b.nii,out/a/labels.nii.gz",
        "b.nii,out/a/objects.csv",
        "b.nii,start.nhdr",
        "out/a/labels.nii.gz,",
    ] {
        desk.write("study.csv", format!("image,start\na.nii,\n{row}\n"));
        let outcome = batch(&desk, "--manifest study.csv --smoothness 2 --overwrite");
        assert!(outcome.messages.contains("this input would be overwritten"), "{outcome:?}");
        assert!(contents(&desk.path("out/a")) == before, "{row}");
    }
}

#[test]
fn a_result_with_a_damaged_file_is_not_finished() {
    let desk = desk_with(&["a.nii"]);
    batch(&desk, "a.nii").succeeded();
    for (name, whole) in
        contents(&desk.path("out/a")).into_iter().filter(|file| file.0 != "run.json")
    {
        let half = &whole[..whole.len() / 2];
        for damaged in [&[], half, &[half, &vec![0; whole.len() - half.len()]].concat()] {
            desk.write(&format!("out/a/{name}"), damaged);
            batch(&desk, "a.nii").fails("no longer whole");
        }
        batch(&desk, "a.nii --overwrite").succeeded();
        assert!(fs::read(desk.path(&format!("out/a/{name}"))).unwrap() == whole);
    }
}

#[test]
fn corrected_labels_and_results_with_no_checksums_are_finished() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    batch(&desk, "a.nii b.nii").succeeded();
    fs::copy(desk.path("out/b/labels.nii.gz"), desk.path("out/a/labels.nii.gz")).unwrap();
    let mut record: serde_json::Value =
        serde_json::from_str(&read(&desk, "out/b/run.json")).unwrap();
    record.as_object_mut().unwrap().remove("checksums").unwrap();
    desk.write("out/b/run.json", record.to_string());
    let again = batch(&desk, "a.nii b.nii --overwrite");
    assert!(
        again.messages.contains("has been edited") && again.messages.contains("skipping 2 of 2")
    );
    desk.write("out/b/labels.nii.gz", "");
    assert!(batch(&desk, "a.nii b.nii").messages.contains("no longer whole"));
}

#[test]
fn results_keep_their_rows_while_their_images_are_away() {
    let desk = desk_with(&["disk/a.nii", "disk/b.nii"]);
    let table = batch(&desk, "disk/a.nii disk/b.nii").file("objects.csv");
    fs::rename(desk.path("disk"), desk.path("elsewhere")).unwrap();
    let again = batch(&desk, "disk/a.nii disk/b.nii");
    assert!(again.file("objects.csv") == table && again.messages.contains("are away"));
    batch(&desk, "disk/a.nii disk/b.nii --seed 3,3,3").fails("from another image or start");
}

#[test]
fn a_file_that_is_away_does_not_excuse_those_that_are_here() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    desk.write("start.csv", "x,y,z\n21,20,18");
    let run = |options: &str| desk.run(&format!("batch a.nii -o out --device cpu {options}"));
    run("--from start.csv").succeeded();
    run("--from strat.csv").fails("from another image or start");
    fs::remove_file(desk.path("start.csv")).unwrap();
    run("--from start.csv").succeeded();
    fs::copy(desk.path("b.nii"), desk.path("a.nii")).unwrap();
    run("--from start.csv").fails("from another image or start");
}

#[test]
fn a_tracked_movie_that_is_away_keeps_its_frames() {
    let desk = Desk::new();
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 40 40 3\nkinds: space space time\nencoding: raw\n\n";
    let disc = (0..1600)
        .map(|at: i32| if (at % 40 - 20).pow(2) + (at / 40 - 20).pow(2) < 99 { 200 } else { 9 });
    desk.write("m.nrrd", [header.as_bytes(), &Vec::from_iter(disc).repeat(3)].concat());
    let run = || desk.run("batch m.nrrd --track --seed 20,20 -o out --device cpu --overwrite");
    let table = run().file("objects.csv");
    fs::remove_file(desk.path("m.nrrd")).unwrap();
    assert!(run().file("objects.csv") == table && rows(&table).len() == 3);
}

#[test]
fn corrected_labels_outlive_the_result_that_replaces_them() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    batch(&desk, "a.nii b.nii").succeeded();
    let corrected = fs::read(desk.path("out/b/labels.nii.gz")).unwrap();
    desk.write("out/a/labels.nii.gz", &corrected);
    batch(&desk, "a.nii b.nii --smoothness 2 --overwrite").succeeded();
    assert_eq!(names_in(&desk.path("out/.outdated")), ["a"]);
    assert!(contents(&desk.path("out/.outdated/a"))["labels.nii.gz"] == corrected);
}

#[test]
fn a_study_that_has_grown_and_then_moved_resumes() {
    let desk = desk_with(&["here/x/a.nii", "here/y/a.nii"]);
    desk.write("here/z/a.nii", fs::read(desk.path("here/x/a.nii")).unwrap());
    batch(&desk, "here/x/a.nii").succeeded();
    batch(&desk, "here/x/a.nii here/y/a.nii here/z/a.nii").succeeded();
    fs::rename(desk.path("here"), desk.path("there")).unwrap();
    let moved = batch(&desk, "there/z/a.nii there/y/a.nii there/x/a.nii");
    assert_eq!(moved.column("folder"), ["z_a", "y_a", "a"]);
    assert!(moved.messages.contains("skipping 3 of 3"));
}

#[test]
fn the_old_result_of_an_image_that_now_fails_is_set_aside() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    batch(&desk, "a.nii b.nii").succeeded();
    let old = contents(&desk.path("out/a"));
    desk.write("a.nii", &BALL.image().bytes()[..5000]);
    assert_eq!(batch(&desk, "a.nii b.nii --overwrite").code, Some(1));
    assert_eq!(
        names_in(&desk.path("out")),
        [".outdated", "b", "batch.json", "index.html", "objects.csv", "per_image.csv"]
    );
    assert_eq!(rows(read(&desk, "out/objects.csv").as_bytes()).len(), 1);
    assert!(contents(&desk.path("out/.outdated/a")) == old);
}
