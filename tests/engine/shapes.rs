//! Whole fits of the paper's test shapes.

use crate::support::*;
use pellicle::job::Preset;
use pellicle::phantom::{Figure, Phantom};
use pellicle::{Engine, Grid, Segmentation, Settings, Start, Status};

#[derive(Clone, Copy, Debug)]
enum From {
    Seed,
    Click,
    Box,
    Around,
}

const EVERY_START: [From; 4] = [From::Seed, From::Click, From::Box, From::Around];

fn fit(engine: &Engine, phantom: &Phantom, from: From, settings: &Settings) -> Segmentation {
    let ((centre, radius), [low, high]) = (phantom.ball(), phantom.bounds());
    let start = match from {
        From::Seed => Start::ball(centre, radius),
        From::Click => Start::seed(centre),
        From::Box => Start::bounds(low, high),
        From::Around => Start::around(),
    };
    engine.segment(&phantom.image(), &[start], settings).unwrap()
}

fn distances(phantom: &Phantom, result: &Segmentation) -> Vec<f64> {
    let points = sound_surface(&result.objects[0]).points.iter();
    points.map(|point| phantom.distance((phantom.grid().world_to_voxel() * point).into())).collect()
}

/// Dice, and the largest distance to the truth in voxels, at noise up to half the contrast.
fn check(figure: Figure, starts: &[From], farthest: f64) {
    for (&from, noise) in starts.iter().flat_map(|from| [0.0, 0.2, 0.5].map(|noise| (from, noise)))
    {
        let phantom = Phantom::new(figure).with_noise(noise, 7);
        let result = fit(&Engine::cpu(), &phantom, from, &Settings::default());
        let dice = phantom.dice(&result.labels);
        let largest = distances(&phantom, &result).into_iter().map(f64::abs).fold(0.0, f64::max);
        assert!(
            dice >= 0.97 && largest <= farthest,
            "{from:?} at noise {noise}: Dice {dice}, {largest} voxels off"
        );
        // Where the surface bridges gaps, its boundary may rightly count as weak.
        let status = result.objects[0].status;
        let bridges = figure == Figure::BrokenCube && status == Status::WeakBoundary;
        assert!(status == Status::Converged || bridges, "{from:?} at noise {noise}: {status:?}");
    }
}

#[test]
fn the_ellipsoid_is_right_from_every_start() {
    check(Figure::Ellipsoid, &EVERY_START, 1.0);
}

#[test]
fn the_cube_is_right_from_every_start() {
    check(Figure::Cube, &EVERY_START, 3.0);
}

#[test]
fn the_broken_cube_stays_one_surface() {
    check(Figure::BrokenCube, &[From::Seed, From::Box, From::Around], 5.0);
}

#[test]
fn the_u_is_right_from_every_start_with_no_web_between_its_arms() {
    check(Figure::U, &EVERY_START, 3.0);
}

#[test]
fn the_twin_cones_are_right_from_every_start() {
    check(Figure::TwinCones, &EVERY_START, 3.0);
}

#[test]
fn a_radius_is_right_to_a_twentieth_of_a_voxel() {
    let round = [(Figure::Sphere, [96; 3]), (Figure::Sphere, [40; 3]), (Figure::Disc, [96, 96, 1])];
    for ((figure, size), from) in
        round.into_iter().flat_map(|shape| EVERY_START.map(|from| (shape, from)))
    {
        for noise in [0.0, 0.1] {
            let phantom =
                Phantom::on(figure, Grid::new(size, [1.0; 3]).unwrap()).with_noise(noise, 3);
            let distances =
                distances(&phantom, &fit(&Engine::cpu(), &phantom, from, &Settings::default()));
            let mean = distances.iter().sum::<f64>() / distances.len() as f64;
            assert!(mean.abs() <= 0.05, "{size:?} from {from:?} at noise {noise} is {mean} off");
        }
    }
}

#[test]
fn a_loose_or_tight_box_does_not_distort_a_clear_object() {
    for (figure, size) in
        [(Figure::Sphere, [64; 3]), (Figure::Ellipsoid, [64; 3]), (Figure::Disc, [64, 64, 1])]
    {
        for (factor, noise) in [(0.9, 0.1), (1.25, 0.0), (1.25, 0.3), (1.6, 0.1)] {
            let phantom =
                Phantom::on(figure, Grid::new(size, [1.0; 3]).unwrap()).with_noise(noise, 1);
            let [low, high] =
                phantom.bounds().map(|corner| corner.map(|at| 31.5 + (at - 31.5) * factor));
            let result = Engine::cpu().segment(
                &phantom.image(),
                &[Start::bounds(low, high)],
                &Settings::default(),
            );
            let dice = phantom.dice(&result.unwrap().labels);
            assert!(dice >= 0.97, "{figure:?} in a box of {factor} at noise {noise}: {dice}");
        }
    }
}

#[test]
fn a_nucleus_is_found_in_a_loose_box() {
    let settings = Settings { preset: Some(Preset::Nuclei), ..Settings::default() };
    let phantom =
        Phantom::on(Figure::Sphere, Grid::new([48; 3], [1.0; 3]).unwrap()).with_noise(0.1, 1);
    for factor in [0.8, 1.2, 1.6] {
        let [low, high] =
            phantom.bounds().map(|corner| corner.map(|at| 23.5 + (at - 23.5) * factor));
        let result =
            Engine::cpu().segment(&phantom.image(), &[Start::bounds(low, high)], &settings);
        let dice = phantom.dice(&result.unwrap().labels);
        assert!(dice >= 0.95, "a box of {factor}: {dice}");
    }
}

#[test]
fn the_published_method_finds_the_sphere_and_the_cube() {
    let settings = Settings { preset: Some(Preset::Published), ..Settings::default() };
    for figure in [Figure::Sphere, Figure::Cube] {
        for (engine, noise) in engines().flat_map(|engine| [(engine, 0.1), (engine, 0.5)]) {
            let phantom = Phantom::new(figure).with_noise(noise, 7);
            let result = fit(engine, &phantom, From::Around, &settings);
            sound_surface(&result.objects[0]);
            assert!(phantom.dice(&result.labels) >= 0.95, "{figure:?} at noise {noise}");
        }
    }
}

#[test]
fn whole_fits_agree_between_back_ends() {
    let Some(gpu) = gpu_engine() else { return };
    let solids = [
        (Figure::Sphere, From::Click),
        (Figure::Ellipsoid, From::Box),
        (Figure::Cube, From::Around),
        (Figure::Cube, From::Seed),
        (Figure::Disc, From::Box),
    ];
    for (figure, from) in solids {
        let phantom = Phantom::new(figure).with_noise(0.2, 5);
        let [cpu, gpu] =
            [&Engine::cpu(), gpu].map(|engine| fit(engine, &phantom, from, &Settings::default()));
        sound_surface(&gpu.objects[0]);
        let dice = dice(&cpu.labels, &gpu.labels);
        assert!(dice >= 0.995, "{figure:?} from {from:?}: Dice {dice}");
    }
}

#[test]
fn more_detail_gives_sharper_corners() {
    let phantom = Phantom::new(Figure::Cube).with_noise(0.05, 2);
    let [coarse, fine] = [0.5, 3.0].map(|detail| {
        let result = fit(
            &Engine::cpu(),
            &phantom,
            From::Around,
            &Settings { detail, ..Settings::default() },
        );
        distances(&phantom, &result).into_iter().map(f64::abs).fold(0.0, f64::max)
    });
    assert!(fine < 1.0 && fine < coarse / 2.0, "{fine} against {coarse}");
}

#[test]
fn an_object_that_moves_through_frames_is_one_surface() {
    let centre =
        |frame: f32| nalgebra::Vector2::new(20.0 + 0.6 * frame, 32.0 + 8.0 * (frame / 8.0).sin());
    let truth =
        |voxel: pellicle::internals::Vec3| within(7.0, (voxel.xy() - centre(voxel.z)).norm());
    let image = image_of([80, 64, 60], [1.0; 3], |voxel| truth(voxel) + 0.6 * noise_at(voxel));
    let result = Engine::cpu()
        .segment(&image, &[Start::seed([20.0, 33.0, 1.0])], &Settings::default())
        .unwrap();
    sound_surface(&result.objects[0]);
    for frame in result.labels.to_u32().outer_iter() {
        assert_near(frame.sum(), 154.0, 20.0);
    }
}
