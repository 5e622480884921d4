//! Nuclei that move, divide, arrive and leave.

use crate::support::*;
use pellicle::job::{Preset, Segmentation};
use pellicle::{Engine, Start, Tracker};

/// For each frame, the label and the parent of the object at the middle of each of its discs, which must be all of them.
fn followed(starts: Vec<Start>, frames: &[Vec<[f64; 3]>]) -> Vec<Vec<(u32, Option<u32>)>> {
    let (engine, mut tracker) = (Engine::cpu(), Tracker::new(starts, with(Preset::Nuclei)));
    let follow = |discs: &Vec<[f64; 3]>| {
        let image = paint(&grid([160, 140, 1]), 0.05, |at| f64::from(disc_at(discs, at) > 0));
        let Segmentation { objects, labels, .. } = tracker.next_frame(&engine, &image).unwrap();
        let at = |&[x, y, _]: &[f64; 3]| {
            objects.iter().find(|object| object.label == labels.get([x as usize, y as usize, 0]))
        };
        let found =
            Vec::from_iter(discs.iter().filter_map(at).map(|object| (object.label, object.parent)));
        assert_eq!(found.len(), objects.len());
        found
    };
    frames.iter().map(follow).collect()
}

const RESTING: [f64; 3] = [30.0, 110.0, 11.0];

fn dividing() -> Vec<Vec<[f64; 3]>> {
    let sisters = |apart: f64| vec![RESTING, [70.0 - apart, 40.0, 8.0], [70.0 + apart, 42.0, 8.0]];
    vec![vec![RESTING, [70.0, 40.0, 11.0]], sisters(12.0), sisters(17.0)]
}

#[test]
fn daughters_get_new_labels_and_keep_their_mothers() {
    let [first, second, third] = &followed(vec![], &dividing())[..] else { panic!() };
    assert_eq!(first, &[(2, None), (1, None)]);
    assert_eq!((second[0], second[1].1, second[2].1), ((2, None), Some(1), Some(1)));
    assert_eq!(second[1].0 + second[2].0, 3 + 4);
    assert_eq!(second, third);
}

#[test]
fn a_chosen_nucleus_is_followed_alone_with_its_daughters() {
    let frames = followed(vec![Start::seed([70.0, 40.0, 0.0]).labelled(7)], &dividing());
    assert_eq!(frames[0], [(7, None)]);
    assert_eq!(Vec::from_iter(frames[2].iter().map(|own| own.1)), [Some(7); 2]);
}

#[test]
fn a_label_is_never_given_to_another_nucleus() {
    let (leaving, arriving) = ([30.0, 30.0, 10.0], [130.0, 100.0, 10.0]);
    let frames = [vec![RESTING, leaving], vec![RESTING], vec![], vec![RESTING, arriving]];
    let [one, two, three] = [1, 2, 3].map(|label| (label, None));
    assert_eq!(followed(vec![], &frames), [vec![two, one], vec![two], vec![], vec![two, three]]);
}

#[test]
fn labels_last_through_jumps_of_the_stage_that_leave_no_overlap() {
    let frame = |shift: f64| {
        Vec::from_iter((0..6).map(|disc| {
            [15.0 + 50.0 * f64::from(disc % 3) + shift, 35.0 + 60.0 * f64::from(disc / 3), 8.0]
        }))
    };
    let frames = followed(vec![], &[0.0, 18.0, 0.0, 20.0].map(frame));
    assert!(frames.iter().all(|frame| frame.len() == 6 && *frame == frames[0]), "{frames:?}");
}
