//! The paper's Table 1: the decoupled surface against a conventional one, on a U and twin cones.
//!
//! Both start from one sphere around the solid, and end with labels. The conventional one takes the
//! best of many settings on each image, by its Dice with the truth; the decoupled one is not tuned.
//! A third row has Pellicle's defaults, which shrink from the image's border.

use crate::conventional::{self, Descent};
use crate::force::{Force, Kernel};
use pellicle::internals::PlacedStart;
use pellicle::internals::{Plan, Slot};
use pellicle::job::Preset;
use pellicle::phantom::{Figure, Phantom};
use pellicle::{Engine, Image, Labels, Result, Settings, Start};
use std::time::Instant;

const RUNS: usize = 5;
/// The paper's U is clean, and its cones are noisy.
const CASES: [(&str, Figure, f64); 2] =
    [("U", Figure::U, 0.0), ("Twin cones", Figure::TwinCones, 0.5)];
const SIGMAS: [f64; 3] = [0.5, 1.0, 2.0];
const DECAYS: [f32; 3] = [3.0, 4.0, 6.0];
/// Membrane and plate.
const WEIGHTS: [[f32; 2]; 3] = [[0.05, 0.1], [0.2, 0.5], [1.0, 0.5]];
const EDGE_LENGTHS: [f32; 3] = [2.5, 4.0, 6.0];
const TIME_STEPS: [f32; 2] = [0.5, 1.0];

/// Prints the comparison, on the threads of the current pool.
pub fn compare() -> Result<()> {
    println!("The paper's Table 1: one thread, 96 x 96 x 96 voxels, medians of {RUNS} runs\n");
    println!(
        "{:36}{:>8}{:>8}{:>10}{:>12}{:>15}",
        "", "ms", "Dice", "vertices", "iterations", "times as fast"
    );
    for (name, figure, noise) in CASES {
        println!("{name}, under noise of {noise} times its contrast");
        compare_on(&Phantom::new(figure).with_noise(noise, 1))?;
    }
    Ok(())
}

/// What a method found.
struct Found {
    labels: Labels,
    vertices: usize,
    iterations: usize,
}

fn compare_on(phantom: &Phantom) -> Result<()> {
    let (image, grid) = (phantom.image(), phantom.grid());
    let start = Start::ball(grid.size().map(|side| (side - 1) as f64 / 2.0), 45.0);
    let published = Settings { preset: Some(Preset::Published), ..Settings::default() };
    let first = pellicle::internals::first_round(
        &PlacedStart::alone(&start, grid, &published)?,
        &published,
        0,
    );
    let show = |method: &str, (seconds, found): (f64, Found), baseline: f64| {
        let (Found { labels, vertices, iterations }, ratio) = (found, baseline / seconds);
        let (time, dice) = (seconds * 1e3, phantom.dice(&labels));
        println!("  {method:34}{time:8.0}{dice:8.4}{vertices:10}{iterations:12}{ratio:15.1}");
    };

    let (sigma, decay, descent) = tune(phantom, &image, &first)?;
    let kernel = Kernel::new(grid.size(), decay);
    let force = || pollster::block_on(Force::new(&image, first.1.space, sigma, &kernel));
    let (for_force, _) = time(force)?;
    let whole = time(|| descend(&image, &first, &force()?, descent))?;
    let baseline = whole.0;
    show("Conventional, with VFC", whole, baseline);
    println!(
        "    of which the force: {:.0} ms; sigma {sigma}, decay {decay}, {descent:?}",
        for_force * 1e3
    );

    for (method, start, settings) in [
        ("Decoupled, as published", start.clone(), published.clone()),
        ("Decoupled, with the defaults", Start::around(), Settings::default()),
    ] {
        let fit = || {
            let result = Engine::cpu().segment(&image, std::slice::from_ref(&start), &settings)?;
            let object = &result.objects[0];
            let vertices = object.surface.as_ref().map_or(0, |surface| surface.points.len());
            Ok(Found { vertices, iterations: object.iterations as usize, labels: result.labels })
        };
        show(method, time(fit)?, baseline);
    }
    Ok(())
}

fn descents() -> impl Iterator<Item = Descent> {
    WEIGHTS.into_iter().flat_map(|[membrane, plate]| {
        EDGE_LENGTHS.into_iter().flat_map(move |edge_length| {
            TIME_STEPS.map(|time_step| Descent { membrane, plate, edge_length, time_step })
        })
    })
}

fn descend(
    image: &Image<'_>,
    first: &(Slot, Plan),
    force: &Force,
    descent: Descent,
) -> Result<Found> {
    let (slot, iterations) = pollster::block_on(conventional::evolve(first, force, descent))?;
    let vertices = slot.vertices.len();
    let labels = pollster::block_on(conventional::labels(slot, &first.1, image.grid()))?;
    Ok(Found { labels, vertices, iterations })
}

/// Of the settings within 0.005 of the best Dice, the one that takes the least work.
fn tune(phantom: &Phantom, image: &Image<'_>, first: &(Slot, Plan)) -> Result<(f64, f32, Descent)> {
    let mut tried = Vec::new();
    for decay in DECAYS {
        let kernel = Kernel::new(image.grid().size(), decay);
        for sigma in SIGMAS {
            let force = pollster::block_on(Force::new(image, first.1.space, sigma, &kernel))?;
            for descent in descents() {
                let found = descend(image, first, &force, descent)?;
                tried.push((
                    phantom.dice(&found.labels),
                    found.vertices * found.iterations,
                    (sigma, decay, descent),
                ));
            }
        }
    }
    let best = tried.iter().map(|trial| trial.0).fold(0.0, f64::max);
    let good = tried.iter().filter(|trial| trial.0 >= best - 0.005);
    Ok(good.min_by_key(|trial| trial.1).unwrap_or(&tried[0]).2)
}

/// The median seconds after a warm-up, and the result.
fn time<T>(work: impl Fn() -> Result<T>) -> Result<(f64, T)> {
    let (result, mut seconds) = (work()?, [0.0; RUNS]);
    for seconds in &mut seconds {
        let began = Instant::now();
        work()?;
        *seconds = began.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    Ok((seconds[RUNS / 2], result))
}
