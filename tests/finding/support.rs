//! Made-up images, and how well starts match their objects.

use nalgebra::Vector3;
use ndarray::{Array3, s};
use pellicle::job::{Hint, Polarity, Preset};
use pellicle::{Grid, Image, Settings, Start, find};

pub type Point = Vector3<f64>;

pub fn search(
    image: &Image<'_>,
    preset: Option<Preset>,
    object: Option<Polarity>,
) -> pellicle::Result<Vec<Start>> {
    find::objects(image, &Settings { preset, object, ..Settings::default() })
}

pub fn territories(image: &Image<'_>, starts: &[Start]) -> pellicle::Result<Vec<Start>> {
    find::improved(
        image,
        starts,
        &Settings { preset: Some(Preset::Membranes), ..Settings::default() },
    )
}

pub fn grid(size: [usize; 3]) -> Grid {
    Grid::new(size, [1.0; 3]).unwrap()
}

pub fn array<T>(grid: &Grid, value: impl Fn(Point) -> T) -> Array3<T> {
    let spacing = Point::from(grid.spacing());
    Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        value(Vector3::new(x, y, z).cast().component_mul(&spacing))
    })
}

/// A function of the place, plus even noise of a standard deviation.
pub fn paint(grid: &Grid, noise: f64, value: impl Fn(Point) -> f64) -> Image<'static> {
    let mut state = 1_u64;
    let values = array(grid, value).mapv(|value| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        value + noise * 12_f64.sqrt() * ((state >> 32) as f64 / 2_f64.powi(32) - 0.5)
    });
    Image::new(values, grid.clone()).unwrap()
}

pub fn changed(image: &Image<'_>, change: impl Fn([usize; 3], f64) -> f64) -> Image<'static> {
    let value = |(z, y, x)| change([x, y, z], image.value([x, y, z]).unwrap());
    Image::new(Array3::from_shape_fn(image.grid().shape(), value), image.grid().clone()).unwrap()
}

/// The label in `truth` that holds most of a start's mask, and their Dice overlap.
pub fn best_match(start: &Start, truth: &Array3<u32>) -> (u32, f64) {
    let Hint::Mask(mask) = &start.hint else { panic!("{start:?} is not a mask") };
    let [x, y, z] = mask.corner;
    let truth_there = truth.slice(s![z.., y.., x..]);
    let inside = mask.inside.indexed_iter().filter(|(_, inside)| **inside);
    let mut labels: Vec<u32> = inside.map(|(index, _)| truth_there[index]).collect();
    labels.sort_unstable();
    let most = labels.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).unwrap();
    let size = truth.iter().filter(|&&label| label == most[0]).count();
    (most[0], 2.0 * most.len() as f64 / (size + labels.len()) as f64)
}

#[track_caller]
pub fn assert_finds(found: pellicle::Result<Vec<Start>>, truth: &Array3<u32>, least_dice: f64) {
    let mut matches: Vec<_> = found.unwrap().iter().map(|one| best_match(one, truth)).collect();
    matches.sort_by_key(|&(label, _)| label);
    let all = 1..=*truth.iter().max().unwrap();
    assert!(matches.iter().map(|&(label, _)| label).eq(all), "{matches:?}");
    assert!(matches.iter().all(|&(_, dice)| dice > least_dice), "{matches:?}");
}

pub fn with(preset: Preset) -> Settings {
    Settings { preset: Some(preset), ..Settings::default() }
}

/// The number, from 1, of the disc that a point lies deepest in. Each is its x, y and radius.
pub fn disc_at(discs: &[[f64; 3]], at: Point) -> u32 {
    let reaches = discs.iter().map(|[x, y, radius]| (at.x - x).hypot(at.y - y) / radius);
    (1..)
        .zip(reaches)
        .filter(|&(_, reach)| reach < 1.0)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(disc, _)| disc)
}

/// Noise that is smooth over some voxels, with a standard deviation of about 1.
pub fn grain(at: Point, width: f64) -> f64 {
    let corner = |[x, y]: [f64; 2]| {
        let hash = (x as u64 + 1009 * y as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f64 / 2_f64.powi(24)
            - 0.5
    };
    let at = at / width;
    let near = (0..25)
        .map(|index| [at.x.round() + f64::from(index % 5), at.y.round() + f64::from(index / 5)]);
    near.map(|[x, y]| {
        2.8 * corner([x, y]) * (-(x - 2.0 - at.x).powi(2) - (y - 2.0 - at.y).powi(2)).exp()
    })
    .sum()
}

pub fn dice(found: &Array3<u32>, truth: &Array3<u32>, label: u32) -> f64 {
    let both = found.iter().zip(truth).filter(|&pair| pair == (&label, &label)).count();
    2.0 * both as f64 / found.iter().chain(truth).filter(|&&own| own == label).count() as f64
}
