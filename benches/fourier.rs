//! Staib and Duncan's two experiments: accuracy against noise, and the range of capture.

use pellicle::job::{FourierSettings, Model, Preset};
use pellicle::{Engine, Grid, Image, Settings, Start};
use rayon::prelude::*;
use std::f64::consts::TAU;

const SIDE: usize = 160;
const MIDDLE: f64 = 79.7;
const RADIUS: f64 = 30.0;
const TRIALS: u64 = 32;
/// A fit has found its object if its mean error is below this many pixels.
const FOUND: f64 = 1.0;

/// A number above 0 and up to 1 for each pair of integers.
fn uniform(seed: u64, index: u64) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mix(mix(mix(seed + 1) ^ index)) >> 11) + 1) as f64 / (1_u64 << 53) as f64
}

/// The true boundary: a disc with random second to fourth harmonics.
fn radius(seed: u64, angle: f64) -> f64 {
    let wave =
        |m: u64| 0.12 * uniform(seed, m) * (m as f64 * angle + TAU * uniform(seed, 9 + m)).cos();
    RADIUS * (1.0 + (2..=4).map(wave).sum::<f64>())
}

fn distance(seed: u64, x: f64, y: f64) -> f64 {
    let (x, y) = (x - MIDDLE, y - MIDDLE);
    let [before, own, after] = [-1e-3, 0.0, 1e-3].map(|turn| radius(seed, y.atan2(x) + turn));
    (x.hypot(y) - own) / ((after - before) / (2e-3 * own)).hypot(1.0)
}

fn image(seed: u64, noise: f64) -> pellicle::Result<Image<'static>> {
    let pixels = ndarray::Array3::from_shape_fn((1, SIDE, SIDE), |(_, y, x)| {
        let [length, angle] =
            [0, 1].map(|part| uniform(seed, (100 + 2 * (y * SIDE + x) + part) as u64));
        (0.5 - distance(seed, x as f64, y as f64)).clamp(0.0, 1.0)
            + noise * (-2.0 * length.ln()).sqrt() * (TAU * angle).cos()
    });
    Ok(Image::new(pixels, Grid::new([SIDE, SIDE, 1], [1.0; 3])?)?)
}

/// The box of the true outline, shifted in a random direction and scaled.
fn start(seed: u64, shift: f64, scale: f64) -> Start {
    let (sin, cos) = (TAU * uniform(seed, 50)).sin_cos();
    let point = |angle: f64| {
        [(angle.cos(), cos), (angle.sin(), sin)]
            .map(|(out, aside)| MIDDLE + scale * radius(seed, angle) * out + shift * aside)
    };
    let points = (0..90).map(|degree| point(TAU * f64::from(degree) / 90.0));
    let [low, high] = points.fold([[f64::MAX; 2], [f64::MIN; 2]], |[low, high], [x, y]| {
        [[low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]]
    });
    Start::bounds([low[0], low[1], 0.0], [high[0], high[1], 0.0])
}

/// Each trial's mean distance from the true boundary, in ascending order.
fn errors(settings: &Settings, noise: f64, shift: f64, scale: f64) -> pellicle::Result<Vec<f64>> {
    let error = |seed| {
        let result =
            Engine::cpu().segment(&image(seed, noise)?, &[start(seed, shift, scale)], settings)?;
        let points = result
            .objects
            .iter()
            .flat_map(|object| &object.surface)
            .flat_map(|surface| &surface.points);
        let distances: Vec<f64> =
            points.map(|point| distance(seed, point.x, point.y).abs()).collect();
        Ok(if distances.is_empty() {
            f64::INFINITY
        } else {
            distances.iter().sum::<f64>() / distances.len() as f64
        })
    };
    let mut errors =
        (0..TRIALS).into_par_iter().map(error).collect::<pellicle::Result<Vec<_>>>()?;
    errors.sort_by(f64::total_cmp);
    Ok(errors)
}

fn main() -> pellicle::Result<()> {
    let default = Settings { model: Model::Fourier, ..Settings::default() };
    let alone = Settings {
        fourier: FourierSettings { mesh_first: false, ..FourierSettings::default() },
        ..default.clone()
    };
    let published = Settings { preset: Some(Preset::Published), ..default.clone() };
    let methods = [("Default", default), ("Without the mesh", alone), ("`published`", published)];

    let noises = [0.0, 0.25, 0.5, 1.0, 2.0];
    println!(
        "| Median error in pixels, at a noise of {}|",
        noises.map(|noise| format!("| {noise} ")).concat()
    );
    for (name, settings) in &methods {
        let cells = noises.iter().map(|&noise| {
            Ok(format!("| {:.2} ", errors(settings, noise, 0.0, 1.0)?[TRIALS as usize / 2]))
        });
        println!("| {name} {}|", cells.collect::<pellicle::Result<String>>()?);
    }

    let starts = [
        (0.0, 1.0),
        (3.0, 1.0),
        (6.0, 1.0),
        (12.0, 1.0),
        (0.0, 0.8),
        (0.0, 0.9),
        (0.0, 1.25),
        (0.0, 1.5),
    ];
    println!(
        "\n| Found, of {TRIALS} {}|",
        starts.map(|(shift, scale)| format!("| shift {shift}, scale {scale} ")).concat()
    );
    for (name, settings) in &methods {
        let found = |&(shift, scale): &(f64, f64)| {
            Ok(format!(
                "| {} ",
                errors(settings, 0.25, shift, scale)?.partition_point(|&error| error < FOUND)
            ))
        };
        println!("| {name} {}|", starts.iter().map(found).collect::<pellicle::Result<String>>()?);
    }
    Ok(())
}
