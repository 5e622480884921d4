//! From labels to meshes: keeping, editing, names and colours.

use crate::support::{Desk, names_in, rows};

const WIDTH: usize = 24;

/// Three bars side by side, of which the first two touch.
fn bars(labels: [u8; 3]) -> Vec<u8> {
    let at = |index: usize| match (index % WIDTH, index / WIDTH % 8, index / (8 * WIDTH)) {
        (x @ (2..12 | 17..22), 2..6, 1..5) => labels[usize::from(x >= 7) + usize::from(x >= 12)],
        _ => 0,
    };
    (0..WIDTH * 8 * 6).map(at).collect()
}

fn nrrd(fields: &str, voxels: &[u8]) -> Vec<u8> {
    let header = format!(
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {WIDTH} 8 6\nencoding: raw\n{fields}\n"
    );
    [header.as_bytes(), voxels].concat()
}

fn desk() -> Desk {
    let desk = Desk::new();
    let legend = "Segment0_Name:=left kidney/1\nSegment0_Layer:=0\nSegment0_LabelValue:=4\nSegment0_Color:=1 0.5 0\n";
    desk.write("image.nrrd", nrrd("", &bars([90, 120, 150])));
    desk.write("bars.seg.nrrd", nrrd(legend, &bars([4, 2, 9])));
    desk
}

#[test]
fn names_and_colours_reach_the_table_and_a_mesh_for_each_object() {
    let desk = desk();
    let outcome = desk.segment_file(
        "image.nrrd",
        "--from bars.seg.nrrd --keep --mesh-per-object --mesh-format obj",
    );
    assert_eq!(outcome.column("name"), ["", "left kidney/1", ""]);
    assert_eq!(outcome.column("colour"), ["", "#ff8000", ""]);
    assert_eq!(outcome.column("mean_intensity"), ["120", "90", "150"]);
    assert_eq!(outcome.column("voxels"), ["80"; 3]);
    let mesh = String::from_utf8(outcome.file("surface_4_left_kidney_1.obj")).unwrap();
    assert!(mesh.contains("o label_4_left_kidney_1\n") && mesh.contains(" 1.000 0.502 0.000\n"));

    desk.write("kidney.obj", mesh);
    let again = desk.segment_file("image.nrrd", "--from kidney.obj --keep");
    assert_eq!([again.column("label"), again.column("voxels")], [["4"], ["80"]]);
}

#[test]
fn a_new_result_leaves_no_mesh_of_an_object_that_has_gone() {
    let desk = desk();
    let run = "segment image.nrrd --from bars.seg.nrrd --keep --mesh-per-object -o out --overwrite";
    desk.run(run).succeeded();
    desk.run(&format!("{run} --drop 9 --merge 2,4")).succeeded();
    let meshes = names_in(&desk.path("out")).into_iter().filter(|name| name.starts_with("surface"));
    assert_eq!(Vec::from_iter(meshes), ["surface_2.vtp"]);
    desk.run("segment image.nrrd --settings out/run.json -o again").succeeded();
    assert_eq!(names_in(&desk.path("again")), names_in(&desk.path("out")));
}

#[test]
fn merges_may_chain_and_a_wrong_number_is_refused() {
    let desk = desk();
    let edit = |options| {
        desk.segment_file("image.nrrd", &format!("--from bars.seg.nrrd --keep {options}"))
    };
    let merged = edit("--merge 4,2 --merge 2,9");
    assert_eq!([merged.column("label"), merged.column("voxels")], [["4"], ["240"]]);
    edit("--drop 5").refuses("object 5 is not among");
    edit("--drop 2 --merge 2,4").refuses("both dropped and merged");
    edit("--drop 2,4,9").refuses("every object is dropped");
    edit("--track").refuses("cannot move");
    desk.segment_file("image.nrrd", "--keep --seed 4,4,3").refuses("nothing to keep");
}

#[test]
fn compare_pairs_by_overlap_and_counts_what_is_missed() {
    let desk = desk();
    desk.write("found.nrrd", nrrd("", &bars([7, 7, 0])));
    desk.write("renumbered.nrrd", nrrd("", &bars([1, 3, 0])));
    let outcome = desk.run("compare renumbered.nrrd bars.seg.nrrd --by-overlap");
    let pairs = rows(outcome.succeeded().printed.as_bytes());
    let pairs = pairs
        .iter()
        .map(|row| ["label", "reference_label", "dice"].map(|column| row[column].as_str()));
    assert_eq!(
        Vec::from_iter(pairs),
        [["3", "2", "1.0000"], ["1", "4", "1.0000"], ["", "9", "0.0000"]]
    );
    assert!(outcome.messages.contains("2 matched, 0 extra and 1 missed"));
    assert!(outcome.messages.contains("F1 0.8000"));
    let merged = desk.run("compare found.nrrd bars.seg.nrrd --by-overlap");
    assert!(merged.messages.contains("1 matched, 0 extra and 2 missed"));
}
