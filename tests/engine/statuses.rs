//! What the engine says when there is little or nothing to find, and when it is called wrongly.

use crate::support::*;
use pellicle::internals::Vec3;
use pellicle::{Engine, Error, Settings, Start, Status};

#[test]
fn a_start_on_plain_background_is_never_converged() {
    for (depth, noise) in [(64, 0.0), (64, 0.05), (64, 1.0), (1, 0.0), (1, 0.05), (1, 1.0)] {
        let z = (depth / 2) as f32;
        let image = image_of([128, 64, depth], [1.0; 3], |at| {
            within(8.0, (at - Vec3::new(112.0, 12.0, z)).norm()) + noise * noise_at(at)
        });
        let z = f64::from(z);
        for start in [
            Start::ball([30.0, 32.0, z], 6.0),
            Start::ball([41.0, 25.0, z], 2.0),
            Start::seed([25.0, 40.0, z]),
            Start::bounds([20.0, 20.0, 20.0], [44.0, 40.0, 42.0]),
        ] {
            let result = Engine::cpu()
                .segment(&image, std::slice::from_ref(&start), &Settings::default())
                .unwrap();
            let object = &result.objects[0];
            assert_ne!(object.status, Status::Converged, "{start:?} at noise {noise}");
            assert_eq!(object.status.is_fitted(), object.voxels > 0);
        }
    }
}

#[test]
fn edge_support_is_the_share_of_the_boundary_on_an_edge() {
    // A box on a bar, which has edges on four of its sides only.
    let image = image_of([80, 40, 40], [1.0; 3], |at| {
        within(10.0, (at.yz().add_scalar(-20.0)).amax()) + 0.2 * noise_at(at)
    });
    let cube = ndarray::Array3::from_elem((21, 21, 21), true);
    let start =
        pellicle::job::Hint::Mask(pellicle::image::Mask { corner: [30, 10, 10], inside: cube })
            .into();
    for engine in engines() {
        let result =
            engine.segment(&image, std::slice::from_ref(&start), &Settings::default()).unwrap();
        assert_near(result.objects[0].edge_support, 0.75, 0.12);
    }
}

#[test]
fn a_fit_that_runs_out_of_iterations_says_so() {
    let image = image_of([96; 3], [1.0; 3], |at| {
        within(12.0, at.yz().add_scalar(-48.0).norm()) + 0.1 * noise_at(at)
    });
    let fit = |patience, asking| {
        let tuning = vec![format!("proposal.asking = \"{asking}\"")];
        Engine::cpu().segment(
            &image,
            &[Start::ball([10.0, 48.0, 48.0], 8.0)],
            &Settings { patience, tuning, ..Settings::default() },
        )
    };
    assert_eq!(fit(0.1, "never").unwrap().objects[0].status, Status::NotConverged);
    // The network may make up for the rounds, but a part of the tube never passes for all of it.
    let hurried = &fit(0.1, "in_doubt").unwrap().objects[0];
    assert!(
        hurried.status != Status::Converged || hurried.measures.content > 42_000.0,
        "{:?}",
        hurried.measures
    );
    let tube = &fit(1.0, "in_doubt").unwrap().objects[0];
    assert!(tube.status == Status::Converged && tube.touches_border);
    assert_near(tube.measures.content, 43_429, 900.0);
}

#[test]
fn bad_calls_get_typed_errors() {
    let image = image_of([20; 3], [1.0; 3], noise_at);
    let error = |starts: &[Start], settings: Settings| {
        Engine::cpu().segment(&image, starts, &settings).unwrap_err()
    };
    let (seed, plain) = (Start::seed([9.0; 3]), Settings::default);
    assert!(matches!(error(&[Start::seed([9.0, 20.0, 9.0])], plain()), Error::OutsideImage { .. }));
    assert!(matches!(error(&[Start::seed([f64::NAN; 3])], plain()), Error::OutsideImage { .. }));
    assert!(matches!(
        error(&[Start::bounds([30.0; 3], [40.0; 3])], plain()),
        Error::OutsideImage { .. }
    ));
    assert!(matches!(
        error(&[seed.clone().excluding([-3.0; 3])], plain()),
        Error::OutsideImage { .. }
    ));
    assert!(matches!(
        error(&[Start::ball([9.0; 3], -1.0)], plain()),
        Error::BadStart { label: 1, .. }
    ));
    assert!(matches!(
        error(&[Start::ball([9.0; 3], 1e9)], plain()),
        Error::BadStart { label: 1, .. }
    ));
    assert!(matches!(
        error(&[seed.clone().labelled(0)], plain()),
        Error::BadStart { label: 0, .. }
    ));
    assert!(matches!(
        error(&[seed.clone().labelled(4), seed.clone().labelled(4)], plain()),
        Error::DuplicateLabel { label: 4 }
    ));
    assert!(matches!(
        error(std::slice::from_ref(&seed), Settings { detail: f64::NAN, ..plain() }),
        Error::BadSetting { name: "detail", .. }
    ));
    for blank in [3.0, f32::NAN] {
        let outcome = Engine::cpu().segment(
            &image_of([20; 3], [1.0; 3], |_| blank),
            std::slice::from_ref(&seed),
            &plain(),
        );
        assert!(matches!(outcome, Err(Error::BlankImage)));
    }
}

#[test]
fn a_box_gives_its_own_object_and_not_a_slice_of_a_larger_one() {
    // A faint arch, and a crisp dark shape that reaches into its box from outside.
    let in_arch = |at: Vec3| {
        within(6.0, ((at.xy() - Vec3::new(80.0, 60.0, 0.0).xy()).norm() - 40.0).abs())
            * within(40.0, (at.y - 100.0).abs())
    };
    let image = image_of([160, 160, 1], [1.0; 3], |at| {
        0.5 * in_arch(at)
            - within(9.0, (at.y - 70.0).abs())
                * (1.0 - in_arch(at))
                * within(28.0, (at.x - 80.0).abs())
            - within(20.0, (at.x - 80.0).abs()) * within(40.0, (at.y - 25.0).abs())
            + 0.3 * noise_at(at)
    });
    let start = Start::bounds([34.0, 60.0, 0.0], [126.0, 106.0, 0.0]);
    let result = Engine::cpu().segment(&image, &[start], &Settings::default()).unwrap();
    assert_eq!([[80, 100, 0], [80, 66, 0]].map(|at| result.labels.get(at)), [1, 0]);
}
