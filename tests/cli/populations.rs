//! `describe` and `train` on many solids.

use crate::nifti::{BALL, Ball, oblique_mirror};
use crate::support::{Desk, names_in, rows};
use pellicle::io::read_shapes;

/// Two balls that overlap, the second of some radius. Its label is 3, and that of a speck beside it 8.
fn desk_with_masks() -> Desk {
    let desk = Desk::new();
    for at in 0..4 {
        let lobe = Ball { centre: [30.0, 24.0, 19.0], radius: 6.0 + f64::from(at), ..BALL };
        let other = Ball { centre: [5.0; 3], radius: 3.0, ..BALL };
        let mask = BALL.mask(3.0).with(&lobe.mask(3.0), f32::max).with(&other.mask(8.0), f32::max);
        desk.write(&format!("masks/{at}.nii"), mask.placed(oblique_mirror()).bytes());
    }
    desk
}

#[test]
fn each_shape_is_a_row_and_one_that_fails_says_why() {
    let desk = desk_with_masks();
    desk.write("=bad.nii", "no image");
    desk.write("flat.csv", "x,y\n0,0\n8,0\n6,3\n");
    let outcome = desk.run("describe masks =bad.nii flat.csv --csv --order 6");
    let table = rows(outcome.succeeded().printed.as_bytes());
    assert_eq!(table.len(), 10);
    assert!(table[..8].iter().all(|row| row["error"].is_empty() && !row["x_l6_s6"].is_empty()));
    assert_eq!((&*table[8]["source"], &*table[8]["volume"]), ("'=bad.nii", ""));
    assert!(!table[8]["error"].is_empty() && table[9]["error"].contains("2D and 3D"));
    assert_eq!(outcome.messages.lines().count(), 2, "{}", outcome.messages);
    desk.run("describe masks/0.nii --label 5").fails("no shape with that label");
}

#[test]
fn meshes_correspond_and_lie_where_their_masks_do() {
    let desk = desk_with_masks();
    desk.run("describe masks --label 3 --meshes out --mesh-format ply").succeeded();
    assert_eq!(names_in(&desk.path("out"))[..2], ["1_0_3.aligned.ply", "1_0_3.ply"]);
    let surface = |name| read_shapes(desk.path(name)).unwrap().remove(0).surface;
    let [own, mask] = ["out/1_0_3.ply", "masks/0.nii"].map(|name| surface(name).measures());
    assert!(
        (own.centroid - mask.centroid).norm() < 0.2
            && (own.content / mask.content - 1.0).abs() < 0.02
    );
    let [first, mean] = ["out/1_0_3.aligned.ply", "out/mean.aligned.ply"].map(surface);
    assert_eq!(first.cells, mean.cells);
    assert!(first.points.iter().zip(&mean.points).all(|(a, b)| (a - b).norm() < 4.0));
    desk.run("describe masks --meshes out").fails("not empty");
}

#[test]
fn a_prior_of_solids_scores_shapes_and_is_fitted_in_the_patients_space() {
    let desk = desk_with_masks();
    desk.run("train masks --label 3 --order 6 -o lobed.json").succeeded();
    assert!(image::open(desk.path("lobed.modes.png")).unwrap().width() > 500);
    let table = rows(
        desk.run("describe masks --label 3 --prior lobed.json --csv")
            .succeeded()
            .printed
            .as_bytes(),
    );
    let scores = Vec::from_iter(table.iter().map(|row| row["mode_1"].parse::<f64>().unwrap()));
    assert!(scores.is_sorted() || scores.iter().rev().is_sorted(), "{scores:?}");
    let outcome = desk.segment_file("masks/2.nii", "--prior lobed.json");
    assert_eq!(outcome.column("name"), ["lobed"]);
    outcome.has("volume", table[2]["volume"].parse().unwrap(), 0.04);
    desk.run("train masks --label 3 --shape tube -o tubes.json").refuses("closed surfaces");
}

#[test]
fn a_tube_writes_its_centre_line() {
    let desk = Desk::with(
        &Ball { spacing: [1.0, 1.0, 1e-3], radius: 5.0, ..BALL }
            .image()
            .placed(nalgebra::Matrix4::identity()),
    );
    let outcome = desk.segment("--shape tube --line 20,21,3,20,21,32");
    outcome.has("length", 29.0, 0.05);
    outcome.has("mean_diameter", 10.0, 0.03);
    let stations = rows(&outcome.file("centre_lines.csv"));
    assert!(stations.iter().all(|row| (row["x"].parse::<f64>().unwrap() - 20.0).abs() < 0.2));
    desk.run("segment image.nii -o 1 --seed 20,21,17 --overwrite").succeeded();
    assert!(!desk.path("1/centre_lines.csv").exists());
}
