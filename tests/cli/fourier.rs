//! Fourier models, priors and descriptors on the command line.

use crate::support::*;
use image::{GrayImage, Luma};
use serde_json::Value;

/// An egg on its side, whose blunt end varies with the seed.
fn egg(seed: u32, [ground, object]: [u8; 2]) -> GrayImage {
    GrayImage::from_fn(96, 80, |x, y| {
        let (x, y) = (f64::from(x) - 44.0 - f64::from(seed), f64::from(y) - 40.0);
        Luma([if (x / 26.0).hypot(y / (16.0 + x * f64::from(3 + seed) / 30.0)) < 1.0 {
            object
        } else {
            ground
        }])
    })
}

fn desk_with_prior() -> Desk {
    let desk = Desk::new();
    desk.write("masks/notes.md", "not a shape");
    (0..5).for_each(|seed| {
        egg(seed, [0, 255]).save(desk.path(&format!("masks/{seed}.png"))).unwrap()
    });
    egg(2, [90, 140]).save(desk.path("image.png")).unwrap();
    desk.run("train masks -o egg.json").succeeded();
    desk
}

fn first_object(json: &[u8]) -> Value {
    serde_json::from_slice::<Value>(json).unwrap()["objects"][0].take()
}

#[test]
fn a_trained_prior_finds_and_names_its_object_and_the_record_repeats_the_run() {
    let desk = desk_with_prior();
    assert!(image::open(desk.path("egg.modes.png")).unwrap().width() > 500);
    let outcome = desk.segment_file("image.png", "--prior egg.json");
    assert_eq!(outcome.column("name"), ["egg"]);
    outcome.has("area", egg(2, [0, 1]).iter().map(|&inside| f64::from(inside)).sum(), 0.02);
    let fitted = first_object(&outcome.file("coefficients.json"));
    assert_eq!(
        (fitted["prior"].as_str(), fitted["raw"].as_array().unwrap().len()),
        (Some("egg"), 14)
    );
    assert!(
        rows(&outcome.file("surfaces.csv")).iter().all(|row| row["curvature"]
            .parse::<f64>()
            .unwrap()
            .abs()
            < 0.3)
    );

    std::fs::remove_file(desk.path("egg.json")).unwrap();
    assert_eq!(desk.segment_file("image.png", "--settings 1/run.json").labels(), outcome.labels());
    desk.run("segment image.png -o 1 --from 2/surfaces.csv --overwrite").succeeded();
    assert!(!desk.path("1/coefficients.json").exists());
}

#[test]
fn training_and_priors_refuse_what_they_cannot_use() {
    let desk = desk_with_prior();
    desk.run("train masks/0.png masks/1.png -o few.json").refuses("at least 3 shapes");
    desk.run("train masks -o egg.json").fails("--overwrite");
    desk.run("train masks -o masks/0.png --overwrite").fails("not an earlier prior");
    desk.run("train masks -o egg.json --overwrite --order 4").succeeded();
    desk.write("line.csv", "x,y\n0,0\n1,1\n2,2\n");
    desk.run("train masks line.csv -o bad.json")
        .refuses("line.csv: object 1: the shape is unusable: its points lie on one line");

    let prior = std::fs::read_to_string(desk.path("egg.json")).unwrap();
    desk.write("later.json", prior.replace(r#""format":2"#, r#""format":3"#));
    desk.segment_file("image.png", "--prior later.json").refuses("format 3");
    desk.segment_file("image.png", "--prior line.csv").refuses("not a prior");
    desk.segment_file("image.png", "--prior egg.json --model mesh")
        .refuses("use the Fourier model");
    desk.run("demo").succeeded();
    let volume = names_in(&desk.path("pellicle-demo"))
        .into_iter()
        .find(|name| name.starts_with("labels"))
        .unwrap();
    desk.segment_file(&format!("pellicle-demo/{volume}"), "--prior egg.json")
        .refuses("trained on 2D shapes");
}

#[test]
fn a_prior_of_the_first_format_still_opens_by_itself_and_in_settings() {
    let desk = Desk::new();
    egg(0, [90, 140]).save(desk.path("image.png")).unwrap();
    let prior = r#"{"name":"oval","basis":{"family":"closed_curve","order":1},
        "mean":[[0,0],[1.2,0],[0,0.75]],"modes":[[[0,0],[0.05,0],[0,-0.08]]],
        "poses":[{"centre":[45,41],"scale":21,"rotation":0.05}]}"#;
    desk.write("oval.json", format!(r#"{{"format":1,"prior":{prior}}}"#));
    desk.write(
        "run.json",
        format!(
            r#"{{"format":1,"settings":{{"model":"fourier","fourier":{{"priors":[{prior}]}}}}}}"#
        ),
    );
    for option in ["--prior oval.json", "--settings run.json"] {
        desk.segment_file("image.png", option).has(
            "area",
            std::f64::consts::PI * 26.0 * 16.0,
            0.04,
        );
    }
    let read = pellicle::io::read_prior(desk.path("oval.json")).unwrap();
    assert_eq!(
        (read.poses[0].centre, read.poses[0].rotation),
        ([45.0, 41.0, 0.0], [0.0, 0.0, 0.05])
    );
    assert_eq!((read.mean[1], read.modes[0][2]), ([1.2, 0.0, 0.0], [0.0, -0.08, 0.0]));
}

#[test]
fn describe_keeps_the_start_in_raw_and_drops_it_from_relative() {
    let desk = Desk::new();
    desk.write("a.csv", "x,y\n0,0\n8,0\n6,3\n1,4\n");
    desk.write(
        "b.csv",
        "X;Y\r\n12,0;16,0\r\n16,0;10,0\r\n16,0;10,0\r\n0,0;10,0\r\n2,0;18,0\r\n12,0;16,0\r\n",
    );
    let [a, b] = ["a", "b"].map(|name| {
        first_object(
            desk.run(&format!("describe {name}.csv --order 5 --json"))
                .succeeded()
                .printed
                .as_bytes(),
        )
    });
    let numbers =
        |rows: &Value| serde_json::from_value::<Vec<[f64; 4]>>(rows.clone()).unwrap().concat();
    assert!(
        numbers(&a["relative"])
            .iter()
            .zip(numbers(&b["relative"]))
            .all(|(a, b)| (a - b).abs() < 1e-9)
    );
    let [own, other] = [&a, &b].map(|object| numbers(&object["refined"]));
    assert!(
        own.len() == 20 && (other[1] / own[1] + 2.0).abs() < 1e-9,
        "twice as large, and clockwise"
    );
    assert!(desk.run("describe a.csv").succeeded().printed.contains("harmonic"));
}

#[test]
fn a_fitted_surface_carries_its_curvatures_and_is_described_alike_from_mesh_and_labels() {
    let desk = Desk::with(&crate::nifti::BALL.image());
    let outcome = desk.segment(&format!("{SEED} --model fourier --order 3 --mesh-format ply"));
    assert!(
        String::from_utf8_lossy(&outcome.file("surfaces.ply"))
            .contains("property uchar surface_type")
    );
    assert_eq!(
        first_object(&outcome.file("coefficients.json"))["terms"].as_array().unwrap().len(),
        16
    );
    for file in ["surfaces.ply", "labels.nii.gz"] {
        let described = first_object(
            desk.run(&format!("describe 1/{file} --order 4 --json")).succeeded().printed.as_bytes(),
        );
        outcome.has("volume", described["volume"].as_f64().unwrap(), 0.04);
    }
}

#[test]
fn an_open_curve_follows_a_typed_line_and_has_no_area() {
    let desk = Desk::new();
    GrayImage::from_fn(90, 40, |_, y| Luma([if y < 20 { 50 } else { 150 }]))
        .save(desk.path("image.png"))
        .unwrap();
    let outcome = desk.segment_file("image.png", "--line 10,17,45,21,80,22 --shape open");
    let points = rows(&outcome.file("surfaces.csv"));
    assert!(points.iter().all(|row| (row["y"].parse::<f64>().unwrap() - 19.5).abs() < 0.15));
    assert_eq!((outcome.number("area"), outcome.labels().sum()), (0.0, 0));
    outcome.has("perimeter", 70.0, 0.15);
}

#[test]
fn describe_passes_on_the_doubts_about_a_mask() {
    let desk = Desk::new();
    egg(0, [0, 255]).save(desk.path("mask.jpg")).unwrap();
    assert!(desk.run("describe mask.jpg").succeeded().messages.contains("JPEG blurs labels"));
}

#[test]
fn each_piece_of_a_plain_mask_is_a_shape_and_a_thin_one_is_a_line() {
    let desk = Desk::new();
    let bars = GrayImage::from_fn(90, 60, |x, y| {
        Luma([255 * u8::from((10..80).contains(&x) && y % 20 / 3 == 2)])
    });
    bars.save(desk.path("bars.png")).unwrap();
    let printed = desk.run("describe bars.png --shape open --json").succeeded().printed.clone();
    let objects = serde_json::from_str::<Value>(&printed).unwrap()["objects"].take();
    let lengths: Vec<_> = objects
        .as_array()
        .unwrap()
        .iter()
        .map(|object| object["perimeter"].as_f64().unwrap())
        .collect();
    assert!(
        lengths.len() == 3 && lengths.iter().all(|length| (length - 70.0).abs() < 7.0),
        "{lengths:?}"
    );

    desk.write("ras.csv", "vertex,r,a,s\n0,0,0,0\n1,-9,0,0\n2,0,7,0\n");
    desk.run("train bars.png ras.csv -o prior.json").refuses("patient's space");
}
