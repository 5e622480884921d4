//! Finding objects with no start, on made-up images with exact answers.

use nalgebra::Vector3;
use ndarray::{Array3, s};
use pellicle::find;
use pellicle::job::{Hint, Polarity, Preset};
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Grid, Image, Settings, Start};

type Point = Vector3<f64>;

fn search(
    image: &Image<'_>,
    preset: Option<Preset>,
    object: Option<Polarity>,
) -> pellicle::Result<Vec<Start>> {
    find::objects(image, &Settings { preset, object, ..Settings::default() })
}

fn territories(image: &Image<'_>, starts: &[Start]) -> pellicle::Result<Vec<Start>> {
    find::improved(
        image,
        starts,
        &Settings { preset: Some(Preset::Membranes), ..Settings::default() },
    )
}

fn grid(size: [usize; 3]) -> Grid {
    Grid::new(size, [1.0; 3]).unwrap()
}

fn array<T>(grid: &Grid, value: impl Fn(Point) -> T) -> Array3<T> {
    let spacing = Point::from(grid.spacing());
    Array3::from_shape_fn(grid.shape(), |(z, y, x)| {
        value(Vector3::new(x, y, z).cast().component_mul(&spacing))
    })
}

/// A function of the place, plus even noise of a standard deviation.
fn paint(grid: &Grid, noise: f64, value: impl Fn(Point) -> f64) -> Image<'static> {
    let mut state = 1_u64;
    let values = array(grid, value).mapv(|value| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        value + noise * 12_f64.sqrt() * ((state >> 32) as f64 / 2_f64.powi(32) - 0.5)
    });
    Image::new(values, grid.clone()).unwrap()
}

fn changed(image: &Image<'_>, change: impl Fn([usize; 3], f64) -> f64) -> Image<'static> {
    let value = |(z, y, x)| change([x, y, z], image.value([x, y, z]).unwrap());
    Image::new(Array3::from_shape_fn(image.grid().shape(), value), image.grid().clone()).unwrap()
}

/// The label in `truth` that holds most of a start's mask, and their Dice overlap.
fn best_match(start: &Start, truth: &Array3<u32>) -> (u32, f64) {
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
fn assert_finds(found: pellicle::Result<Vec<Start>>, truth: &Array3<u32>, least_dice: f64) {
    let mut matches: Vec<_> = found.unwrap().iter().map(|one| best_match(one, truth)).collect();
    matches.sort_by_key(|&(label, _)| label);
    let all = 1..=*truth.iter().max().unwrap();
    assert!(matches.iter().map(|&(label, _)| label).eq(all), "{matches:?}");
    assert!(matches.iter().all(|&(_, dice)| dice > least_dice), "{matches:?}");
}

#[test]
fn nuclei_are_found_at_any_size_spacing_and_unit() {
    let cases = [
        ([64, 64, 1], [1.0; 3], 4.0),
        ([300, 200, 1], [1e-7, 1e-7, 1.0], 35e-7),
        ([120, 120, 3], [1.0; 3], 20.0),
        ([60, 60, 16], [0.2, 0.2, 0.6], 1.6),
    ];
    for (size, spacing, radius) in cases {
        let field = Nuclei::on(Grid::new(size, spacing).unwrap(), radius).with_noise(0.2, 1);
        assert_finds(
            search(&field.image(), Some(Preset::Nuclei), None),
            &field.truth().to_u32(),
            0.85,
        );
    }
}

#[test]
fn nuclei_are_found_in_uneven_light_and_among_missing_voxels() {
    let field = Nuclei::on(grid([160, 120, 1]), 10.0).with_noise(0.2, 2);
    let image = changed(&field.image(), |[x, y, _], value| {
        let missing = (x * 7 + y * 13) % 31 == 0 || y == 50;
        if missing { f64::NAN } else { 1e-9 * value * (1.0 + x as f64 / 80.0) }
    });
    assert_finds(search(&image, Some(Preset::Nuclei), None), &field.truth().to_u32(), 0.9);
}

#[test]
fn touching_nuclei_are_parted_and_a_long_one_is_not() {
    let grid = grid([128, 96, 1]);
    let ovals = [(30.0, 28.0, 14.0), (55.0, 30.0, 14.0), (100.0, 30.0, 14.0), (60.0, 72.0, 30.0)];
    let label = |at: Point| {
        let reaches = ovals.map(|(x, y, long)| ((at.x - x) / long).hypot((at.y - y) / 14.0));
        let nearest = (1..).zip(reaches).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        if nearest.1 < 1.0 { nearest.0 } else { 0 }
    };
    let texture = |at: Point| 1.0 + 0.25 * (0.8 * at.x).sin() * (0.7 * at.y).sin();
    let image = paint(&grid, 0.05, |at| if label(at) > 0 { texture(at) } else { 0.0 });
    assert_finds(search(&image, Some(Preset::Nuclei), None), &array(&grid, label), 0.93);
}

#[test]
fn compact_objects_are_found_in_either_polarity() {
    let field = Nuclei::on(grid([96, 96, 1]), 8.0).with_noise(0.2, 3);
    let (truth, dark) = (field.truth().to_u32(), changed(&field.image(), |_, value| -value));
    assert_finds(search(&field.image(), None, None), &truth, 0.9);
    assert_finds(search(&dark, None, None), &truth, 0.9);
    assert_finds(search(&dark, Some(Preset::Nuclei), Some(Polarity::Dark)), &truth, 0.9);
}

#[test]
fn a_single_large_object_is_found_whole() {
    for (figure, depth) in [(Figure::Disc, 1), (Figure::Sphere, 48), (Figure::Cube, 48)] {
        let phantom = Phantom::on(figure, grid([48, 48, depth])).with_noise(0.3, 4);
        assert_finds(search(&phantom.image(), None, None), &phantom.truth().mapv(u32::from), 0.9);
    }
}

#[test]
fn noise_and_blank_images_hold_nothing() {
    for size in [[200, 200, 1], [40, 40, 40]] {
        for noise in [0.0, 1.0] {
            let image = paint(&grid(size), noise, |_| 5.0);
            assert_eq!(search(&image, None, None).unwrap(), []);
            assert_eq!(search(&image, Some(Preset::Nuclei), None).unwrap(), []);
        }
    }
}

/// Cells around the points of a skewed lattice, their membranes, and their labels.
fn tissue(grid: &Grid, pitch: f64) -> (Vec<Point>, Image<'static>, Array3<u32>) {
    let layers = if grid.dimensions() == 2 { 1 } else { 2 };
    let centre = |i: u32| {
        let skew = Point::new(f64::from(i).sin(), f64::from(2 * i).cos(), 0.0) * 0.15;
        let cell = Vector3::new(i % 3, i / 3 % 3, i / 9).cast::<f64>();
        (cell + Point::new(0.5, 0.5, 0.5 * f64::from(layers - 1)) + skew) * pitch
    };
    let centres: Vec<Point> = (0..9 * layers).map(centre).collect();
    let by_distance = |at: Point| {
        let mut all: Vec<(u32, f64)> = (1..).zip(centres.iter().map(|c| (c - at).norm())).collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    };
    let image = paint(grid, 0.1, |at| {
        let nearest = by_distance(at);
        (-(8.0 * (nearest[1].1 - nearest[0].1) / pitch).powi(2)).exp()
    });
    let truth = array(grid, |at| by_distance(at)[0].0);
    (centres, image, truth)
}

#[test]
fn cells_are_found_between_bright_or_dark_membranes() {
    let thick_slices = Grid::new([48, 48, 16], [1.0, 1.0, 2.0]).unwrap();
    for (grid, pitch) in
        [(grid([72, 72, 1]), 24.0), (grid([360, 360, 1]), 120.0), (thick_slices, 16.0)]
    {
        let (_, image, truth) = tissue(&grid, pitch);
        assert_finds(search(&image, Some(Preset::Membranes), None), &truth, 0.85);
        let negative = changed(&image, |_, value| -value);
        assert_finds(
            search(&negative, Some(Preset::Membranes), Some(Polarity::Bright)),
            &truth,
            0.85,
        );
    }
}

#[test]
fn each_start_gets_its_own_cell_and_no_other() {
    let (centres, image, truth) = tissue(&grid([96, 96, 1]), 32.0);
    let beside = |cell: usize, by: f64| (centres[cell] + Point::new(by, by, 0.0)).into();
    let corner = [centres[4].x as usize - 9, centres[4].y as usize - 14, 0];
    let mask = pellicle::image::Mask { corner, inside: Array3::from_elem([1, 24, 24], true) };
    let starts = [
        Start::seed(beside(8, 5.0)).labelled(9).named("last"),
        Start::ball(beside(0, -3.0), 4.0).labelled(1),
        Start::bounds(beside(2, -17.0), beside(2, 15.0)).labelled(3),
        Start::from(Hint::Mask(mask)).labelled(5),
        Start::seed([-40.0, 0.0, 0.0]),
        Start::around(),
    ];
    let found = territories(&image, &starts).unwrap();
    for (start, found) in starts.iter().zip(&found).take(4) {
        let (label, dice) = best_match(found, &truth);
        assert_eq!(
            (Some(label), found.label, &found.name),
            (start.label, start.label, &start.name)
        );
        assert!(dice > 0.9, "cell {label}: {dice}");
    }
    assert_eq!(found[4..], starts[4..]);
}

#[test]
fn the_brain_is_found_above_a_neck_in_any_unit_and_when_stripped() {
    for (unit, stripped) in [(1.0, false), (0.01, false), (1.0, true)] {
        let grid = Grid::new([96, 56, 28], [unit, unit, 2.0 * unit]).unwrap();
        let (middle, radius) = (Point::new(64.0, 28.0, 28.0), 19.0);
        let image = paint(&grid, 0.04, |at| {
            let offset = at / unit - middle;
            match offset.norm() / radius {
                ..0.25 => 0.3,
                ..1.0 => 1.0,
                _ if stripped => 0.0,
                ..1.15 => 0.1,
                ..1.3 => 1.5,
                _ => f64::from(offset.x < 0.0 && offset.yz().norm() < 14.0) * 0.9,
            }
        });
        let found = search(&image, Some(Preset::Brain), None).unwrap();
        let [Start { hint: Hint::Seed { centre, radius: Some(ball) }, .. }] = found[..] else {
            panic!("{found:?} is not one ball")
        };
        let off = (Point::new(centre[0], centre[1], 2.0 * centre[2]) - middle).norm();
        assert!(off < 0.1 * radius && (ball / unit / radius - 0.36).abs() < 0.04, "{found:?}");
    }
}

#[test]
fn a_small_ball_in_a_ventricle_or_a_start_around_the_head_gives_the_brain() {
    let image = paint(&grid([64; 3]), 0.04, |at| match at.add_scalar(-32.0).norm() / 22.0 {
        ..0.25 => 0.3,
        ..1.0 => 1.0,
        ..1.15 => 0.1,
        ..1.3 => 1.5,
        _ => 0.0,
    });
    let settings = Settings { preset: Some(Preset::Brain), ..Settings::default() };
    let balls = [0.5, 2.0, 4.0].map(|radius| Start::ball([32.0; 3], radius));
    for start in balls.into_iter().chain([Start::around()]) {
        let result = Engine::cpu().segment(&image, std::slice::from_ref(&start), &settings);
        let found = (0.75 * result.unwrap().objects[0].voxels as f64 / std::f64::consts::PI).cbrt();
        assert!((found - 22.0).abs() < 0.5, "{start:?}: {found}");
    }
}

fn find_everything(image: &Image<'_>) -> [Vec<Start>; 4] {
    let starts = [Start::seed([0.0; 3]), Start::bounds([0.0; 3], [1e300; 3])];
    let improved = territories(image, &starts);
    [
        search(image, None, None),
        search(image, Some(Preset::Membranes), None),
        search(image, Some(Preset::Brain), None),
        improved,
    ]
    .map(Result::unwrap)
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let image = Nuclei::on(grid([40, 40, 24]), 5.0).with_noise(0.3, 5).image();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| find_everything(&image))
    });
    assert_eq!(one, three);
}

#[test]
fn odd_images_cause_no_panic() {
    for size in [[1, 1, 1], [2, 1, 1], [1, 40, 1], [1, 1, 40], [1, 20, 20], [3, 3, 2], [24, 20, 3]]
    {
        for spacing in [[1.0; 3], [1e-6, 1.0, 1e6], [1e30, 1.0, 1e-30]] {
            let grid = Grid::new(size, spacing).unwrap();
            let noise = paint(&grid, 1.0, |_| 0.0);
            for odd in [0.0, f64::NAN, f64::INFINITY, -f64::MAX] {
                find_everything(&changed(&noise, |_, value| if value < 0.5 { odd } else { value }));
            }
        }
    }
}
