//! `pellicle batch`: many images, bad files, and running again.

use crate::nifti::{BALL, Ball, DISC};
use crate::support::{Desk, Outcome, PROGRAM, SEED, contents, names_in, rows};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// Each image holds a ball of another size.
pub fn desk_with(names: &[&str]) -> Desk {
    let desk = Desk::new();
    for (index, name) in names.iter().enumerate() {
        desk.write(name, ball(index).image().bytes());
    }
    desk
}

fn ball(index: usize) -> Ball {
    Ball { radius: 9.0 + (index % 5) as f64, ..BALL }
}

pub fn batch(desk: &Desk, arguments: &str) -> Outcome {
    desk.run(&format!("batch -o out --device cpu {SEED} {arguments}"))
}

pub fn read(desk: &Desk, name: &str) -> String {
    fs::read_to_string(desk.path(name)).unwrap()
}

#[test]
fn each_image_gets_what_segment_would_write() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    let outcome = batch(&desk, "a.nii b.nii");
    assert_eq!(outcome.column("image"), ["a.nii", "b.nii"]);
    assert_eq!(
        names_in(&outcome.folder),
        ["a", "b", "batch.json", "index.html", "objects.csv", "per_image.csv"]
    );
    let alone = desk.segment_file("b.nii", SEED);
    for name in ["labels.nii.gz", "surfaces.vtp", "objects.csv", "preview.png"] {
        assert!(outcome.file(&format!("b/{name}")) == alone.file(name), "{name}");
    }
    let mut row = outcome.objects().remove(1);
    assert_eq!([row.remove("image").unwrap(), row.remove("folder").unwrap()], ["b.nii", "b"]);
    assert_eq!([row], *alone.objects());
    let again = desk.segment_file("b.nii", "--settings out/b/run.json");
    assert_eq!(again.objects(), alone.objects());
}

#[test]
fn the_results_depend_on_neither_threads_nor_memory() {
    let desk = desk_with(&["a.nii", "b.nii", "c.nii", "d.nii"]);
    let table = |options: &str| {
        let table = batch(&desk, &format!("a.nii b.nii c.nii d.nii {options}")).file("objects.csv");
        fs::remove_dir_all(desk.path("out")).unwrap();
        table
    };
    assert_eq!(table("--threads 1"), table("--threads 3"));
    assert_eq!(table("--memory 0.000001"), table(""));
}

#[test]
fn images_of_one_name_do_not_collide() {
    let names = ["s1/anat/t.nii", "s2/anat/t.nii", "s1_anat_T.nii", "index.html.nii", "...nii"];
    let desk = desk_with(&names);
    let outcome = batch(&desk, &format!("{} ./s2/../s1/anat/t.nii", names.join(" ")));
    assert!(outcome.messages.contains("listed more than once"));
    let folders = ["s1_anat_t", "s2_anat_t", "s1_anat_T-2", "index.html-2", "image"];
    assert_eq!(outcome.column("folder"), folders);
    for (index, volume) in outcome.column("volume").iter().enumerate() {
        assert!((volume.parse::<f64>().unwrap() / ball(index).volume() - 1.0).abs() < 0.05);
    }
}

#[test]
fn a_bad_file_is_reported_and_the_rest_go_on() {
    let desk = desk_with(&["a.nii", "z.nii"]);
    desk.write("cut.nii", &BALL.image().bytes()[..5000]);
    let images = "a.nii cut.nii missing.nii z.nii";
    let outcome = batch(&desk, images);
    assert_eq!(outcome.code, Some(1));
    for words in ["cut.nii: the file holds less", "missing.nii: ", "2 of 4 images failed"] {
        assert!(outcome.messages.contains(words), "{}", outcome.messages);
    }
    assert_eq!(rows(read(&desk, "out/objects.csv").as_bytes()).len(), 2);
    assert!(read(&desk, "out/batch.json").contains("the file holds less"));

    for name in ["cut.nii", "missing.nii"] {
        desk.write(name, BALL.image().bytes());
    }
    let mended = batch(&desk, images);
    assert!(mended.messages.contains("skipping 2 of 4"));
    assert_eq!(mended.column("image").join(" "), images);
}

#[test]
fn a_killed_batch_resumes_and_neither_loses_nor_repeats_a_row() {
    let names: Vec<_> = (0..10).map(|index| format!("{index}.nii")).collect();
    let desk = desk_with(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let arguments = format!("batch -o out --device cpu --threads 1 {SEED} {}", names.join(" "));
    let mut command = Command::new(PROGRAM);
    command.args(arguments.split(' ')).current_dir(desk.path("")).stderr(Stdio::piped());
    let mut child = command.env_remove("RUST_LOG").spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("[2/10")));
    child.kill().unwrap();
    child.wait().unwrap();
    desk.write("out/.pellicle-partial-x/labels.nii.gz", "half");

    let resumed = desk.run(&arguments);
    assert!(resumed.messages.starts_with("skipping"), "{}", resumed.messages);
    let whole = desk.run(&arguments.replace("-o out", "-o whole"));
    assert_eq!(resumed.file("objects.csv"), whole.file("objects.csv"));
    assert_eq!(names_in(&resumed.folder), names_in(&whole.folder));
}

#[test]
fn a_study_can_grow_and_move() {
    let desk = desk_with(&["x/a.nii", "y/a.nii"]);
    batch(&desk, "x/a.nii").succeeded();
    let first = contents(&desk.path("out/a"));
    assert_eq!(batch(&desk, "y/a.nii x/a.nii").column("folder"), ["y_a", "a"]);
    assert!(contents(&desk.path("out/a")) == first);

    let desk = desk_with(&["here/a.nii"]);
    batch(&desk, "here/a.nii").succeeded();
    desk.write("there/a.nii", fs::read(desk.path("here/a.nii")).unwrap());
    assert!(batch(&desk, "there/a.nii").succeeded().messages.contains("skipping 1 of 1"));
}

#[test]
fn results_are_replaced_only_on_request_and_only_where_they_differ() {
    let desk = desk_with(&["a.nii", "b.nii"]);
    let table = batch(&desk, "a.nii b.nii").file("objects.csv");
    batch(&desk, "a.nii b.nii --smoothness 2").fails("from other settings, and so is 1 other");
    batch(&desk, "a.nii b.nii --spacing 2,2,2").fails("from another image or start");
    batch(&desk, "a.nii b.nii --seed 3,3,3").fails("from another image or start");
    batch(&desk, "a.nii").fails("an image that is not listed");
    desk.write("b.nii", ball(4).image().bytes());
    batch(&desk, "a.nii b.nii").fails("from another image or start");
    assert_eq!(read(&desk, "out/objects.csv").as_bytes(), table);

    let replaced = batch(&desk, "a.nii b.nii --overwrite");
    assert!(replaced.messages.contains("skipping 1 of 2"));
    assert_ne!(replaced.file("objects.csv"), table);
    fs::remove_file(desk.path("out/a/surfaces.vtp")).unwrap();
    batch(&desk, "a.nii b.nii").fails("no longer whole");
}

#[test]
fn a_change_to_the_voxels_beside_a_header_is_noticed() {
    let desk = Desk::new();
    let header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 44 40 36\nendian: little\n\
                  encoding: raw\ndata file: a.raw\n";
    desk.write("a.nhdr", header);
    desk.write("a.raw", bytemuck::cast_slice(&ball(0).image().voxels));
    batch(&desk, "a.nhdr").succeeded();
    assert!(batch(&desk, "a.nhdr").messages.contains("skipping"));
    desk.write("a.raw", bytemuck::cast_slice(&ball(1).image().voxels));
    batch(&desk, "a.nhdr").fails("from another image or start");
}

#[test]
fn other_files_in_the_folder_are_safe() {
    let desk = desk_with(&["a.nii"]);
    desk.write("out/index.html", "mine");
    batch(&desk, "a.nii").fails("add --overwrite");
    assert_eq!(names_in(&desk.path("out")), ["index.html"]);
    desk.write("out/objects.csv", "image\n../a.nii\n");
    batch(&desk, "--manifest out/objects.csv --overwrite").fails("this input would be overwritten");
    assert_eq!(read(&desk, "out/index.html"), "mine");
}

#[cfg(unix)]
#[test]
fn two_batches_do_not_share_a_folder() {
    use pellicle::{io::Entry, report::batch::Batch};
    let desk = desk_with(&["a.nii"]);
    let first = Batch::new(vec![Entry::new(desk.path("a.nii"))], desk.path("out"));
    let _plan = first.plan().unwrap();
    batch(&desk, "a.nii").fails("another batch is writing");
}

#[test]
fn a_cancelled_batch_writes_no_table() {
    use pellicle::{Engine, io::Entry, report::batch::Batch};
    let desk = desk_with(&["a.nii", "b.nii"]);
    let entries = ["a.nii", "b.nii"].map(|name| Entry::new(desk.path(name)));
    let batch = Batch::new(entries.into(), desk.path("out"));
    let outcome = batch.plan().unwrap().run(&Engine::cpu(), |_| std::ops::ControlFlow::Break(()));
    assert!(outcome.unwrap_err().to_string().contains("cancelled"));
    assert!(!desk.path("out/objects.csv").exists());
    assert!(batch.plan().unwrap().pending() < 2);
}

#[cfg(unix)]
#[test]
fn the_sheet_puts_doubts_first_and_names_stay_text() {
    let desk = desk_with(&["clean.nii", "=1+<b>&\"#.nii"]);
    desk.write("flat.nii", DISC.image().bytes());
    let manifest = "image,start\nclean.nii,21 20 18\n\"=1+<b>&\"\"#.nii\",21 20 18\n\
                    \"=1+<b>&\"\"#.nii\",0 0 0 7 7 7\nflat.nii,20 21\n<i>.nii,\n";
    desk.write("study.csv", manifest);
    assert_eq!(desk.run("batch --manifest study.csv -o out --device cpu").code, Some(1));

    let sheet = read(&desk, "out/index.html");
    let place = |text: &str| sheet.find(text).unwrap_or_else(|| panic!("no {text} in {sheet}"));
    assert!(place("&lt;i&gt;.nii") < place("=1+&lt;b&gt;&amp;&quot;#.nii"));
    assert!(place("_1__b____/preview.png") < place("clean/preview.png"));
    assert!(desk.path("out/_1__b____/preview.png").is_file());
    assert!(!sheet.contains("<i>") && !sheet.contains("+<b>"));

    let rows = rows(read(&desk, "out/objects.csv").as_bytes());
    assert_eq!(rows[1]["image"], "'=1+<b>&\"#.nii");
    assert!(rows[0]["perimeter"].is_empty() && !rows[0]["volume"].is_empty());
    assert!(rows[3]["volume"].is_empty() && !rows[3]["perimeter"].is_empty());
}
