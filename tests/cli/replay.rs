//! Settings files, and repeating a run from its record.

use crate::nifti::{BALL, Ball};
use crate::support::{Desk, Outcome, SEED};
use serde_json::{Value, json};

fn record(outcome: &Outcome) -> Value {
    serde_json::from_slice(&outcome.file("run.json")).unwrap()
}

#[test]
fn a_record_repeats_its_run_under_any_name_and_on_any_number_of_threads() {
    let desk = Desk::with(&BALL.image());
    let first = desk.segment(
        "--box 9,10,6,31,32,28 --spacing 1,1.1,1.2 --smoothness 2 --mesh-format ply --threads 3",
    );
    std::fs::rename(desk.path("image.nii"), desk.path("renamed.nii")).unwrap();
    let second = desk.run("segment renamed.nii --settings 1/run.json --threads 1 -o again");
    assert!(second.messages.contains("repeating the recorded run"), "{}", second.messages);
    for name in ["labels.nii.gz", "surfaces.ply", "objects.csv"] {
        assert!(first.file(name) == second.file(name), "{name} differs");
    }
    let (first, second) = (record(&first), record(&second));
    assert_eq!(first["options"], second["options"]);
    assert_eq!(
        [&first["threads"], &first["version"]],
        [&json!(3), &json!(env!("CARGO_PKG_VERSION"))]
    );
    assert!(
        ["read", "fit", "write"]
            .iter()
            .all(|stage| first["seconds"][stage].as_f64().unwrap() > 0.0)
    );
}

#[test]
fn a_record_names_its_policy_and_repeats_its_tuning() {
    let desk = Desk::with(&BALL.image());
    let plain = desk.segment(&format!("{SEED} --preset nuclei"));
    assert_eq!(record(&plain)["policy"], "nuclei");
    let tuning = "--preset nuclei --tune status.doubtful=2.0";
    let tuned = desk.segment(&format!("{SEED} {tuning}"));
    assert_eq!(record(&tuned)["policy"], "nuclei+tuning");
    assert_ne!(tuned.column("status"), plain.column("status"));
    assert_eq!(desk.segment("--settings 2/run.json").objects(), tuned.objects());
    assert!(desk.run(&format!("policy {tuning}")).printed.contains("doubtful = 2.0"));
    desk.segment(&format!("{SEED} --tune status.least_radios=1")).refuses("least_radios");
}

#[test]
fn a_file_of_starts_must_not_have_changed() {
    let desk = Desk::with(&BALL.image());
    desk.write("seeds.csv", "label,x,y,z\n5,21,20,18\n");
    desk.segment("--from seeds.csv").succeeded();
    assert_eq!(desk.segment("--settings 1/run.json").column("label"), ["5"]);
    desk.write("seeds.csv", "label,x,y,z\n6,21,20,18\n");
    desk.segment("--settings 1/run.json").refuses("has changed");
}

#[test]
fn another_image_gets_the_settings_but_not_the_starts() {
    let desk = Desk::with(&BALL.image());
    desk.segment(&format!("{SEED} --detail 2 --spacing 2,2,2")).succeeded();
    desk.write("other.nii", Ball { radius: 9.0, ..BALL }.image().bytes());
    assert!(
        desk.segment_file("other.nii", "--settings 1/run.json").messages.contains("not its starts")
    );
    let record = record(&desk.segment_file("other.nii", "--settings 1/run.json --around"));
    assert_eq!(
        [&record["settings"]["detail"], &record["image"]["spacing"]],
        [&json!(2.0), &json!([1.0, 1.0, 1.0])]
    );
}

#[test]
fn options_win_over_the_file() {
    let desk = Desk::with(&BALL.image());
    desk.write(
        "settings.json",
        "\u{feff}{\"format\": 1, \"settings\": {\"blur\": 1, \"smoothness\": 3}}",
    );
    let settings = &record(
        &desk.segment(&format!("{SEED} --settings settings.json --smoothness 2")),
    )["settings"];
    assert_eq!(
        ["blur", "smoothness", "detail"].map(|name| settings[name].as_f64().unwrap()),
        [1.0, 2.0, 1.0]
    );
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let desk = Desk::with(&BALL.image());
    let files = [
        (r#"{"format": 2, "knobs": []}"#, "format 2"),
        (r#"{"smoothness": 2}"#, "missing field `settings`"),
        (r#"{"settings": {"smothness": 2}}"#, "smothness"),
        (r#"{"settings": {}, "smoothness": 2}"#, "unknown field `smoothness`"),
        (r#"{"settings": {"detail": 99}}"#, "`detail` is 99"),
        ("smoothness = 2", "line 1"),
    ];
    for (text, words) in files {
        desk.write("settings.json", text);
        desk.segment(&format!("{SEED} --settings settings.json")).refuses(words);
    }
}

#[test]
fn a_settings_file_is_checked_together_with_the_options() {
    let desk = Desk::with(&BALL.image());
    desk.write("part.json", r#"{"settings": {"smoothness": 0, "fourier": {"anchoring": 6}}}"#);
    desk.segment(&format!("{SEED} --settings part.json"))
        .refuses("part.json: the setting `smoothness`");
    let has_series = |options| {
        let outcome =
            desk.segment(&format!("{SEED} --settings part.json --smoothness 1 {options}"));
        outcome.succeeded().folder.join("coefficients.json").exists()
    };
    assert_eq!(["--model fourier", "", "--model mesh"].map(has_series), [true, true, false]);
}
