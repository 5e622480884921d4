//! Runs with no start, and runs that correct a result.

use crate::nifti::{BALL, Ball, DISC};
use crate::support::{Desk, SEED};

#[test]
fn with_no_start_the_object_is_found() {
    let desk = Desk::with(&BALL.image());
    for options in ["", "--preset nuclei"] {
        let outcome = desk.segment(options);
        assert_eq!(outcome.column("status"), ["converged"]);
        outcome.has("volume", BALL.volume(), 0.01);
    }
}

#[test]
fn a_search_within_a_mask_is_recorded_and_repeated() {
    let [left, right] =
        [20.0, 60.0].map(|x| Ball { size: [84, 40, 1], centre: [x, 21.0, 0.0], ..DISC });
    let desk = Desk::with(&left.image().with(&right.mask(100.0), |one, other| one + other));
    desk.write("right.nii", Ball { radius: 5.0, ..right }.mask(1.0).bytes());
    assert_eq!(desk.segment("--preset nuclei").objects().len(), 2);
    let outcome = desk.segment("--preset nuclei --within right.nii --size 20");
    assert_eq!(outcome.objects().len(), 1);
    outcome.has("centroid_i", 60.0, 0.01);
    assert!(desk.segment("--settings 2/run.json").labels() == outcome.labels());
    desk.segment("--preset brain --within right.nii").refuses("to look within");
}

#[test]
fn corrections_reach_the_fit_and_the_record() {
    let desk = Desk::with(&BALL.image());
    assert_eq!(desk.segment(SEED).labels()[[17, 21, 29]], 1);
    let mended = desk.segment(&format!("{SEED} --outside 29,21,17 --through 20,21,30"));
    assert_eq!([mended.labels()[[17, 21, 29]], mended.labels()[[29, 21, 20]]], [0, 1]);
    let again = desk.run("segment image.nii --settings 2/run.json -o again");
    assert!(again.labels() == mended.labels());
}

#[test]
fn a_correction_needs_a_start_and_must_lie_in_the_image() {
    let desk = Desk::with(&BALL.image());
    assert_eq!(desk.segment("--outside 3,3,3").code, Some(2));
    desk.segment(&format!("{SEED} --through 300,3,3")).fails("300");
}
