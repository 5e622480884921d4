//! Whole fits of phantoms.

use crate::support::*;
use pellicle::image::Mask;
use pellicle::internals::Vec3;
use pellicle::job::{
    FourierSettings, Hint, Measure, Model, Object, Order, Polarity, Preset, Shape,
};
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Error, Grid, Image, Settings, Start, Status};

pub fn settings(fourier: FourierSettings) -> Settings {
    Settings { model: Model::Fourier, fourier, ..Settings::default() }
}

/// With no help from the mesh model, where a start can do without.
fn of_shape(shape: Shape) -> Settings {
    settings(FourierSettings { shape, mesh_first: false, ..FourierSettings::default() })
}

/// Where the distance is negative, with noise whose deviation is 0.3 of the contrast.
pub fn noisy(size: [usize; 3], distance: impl Fn(Vec3) -> f32) -> Image<'static> {
    image_of(size, [1.0; 3], |at| within(0.0, distance(at)) + 1.04 * noise_at(at))
}

pub fn mean_error(object: &Object, distance: impl Fn(Vec3) -> f32) -> f32 {
    let surface = object.surface.as_ref().unwrap_or_else(|| panic!("{:?}", object.status));
    assert_eq!(surface.self_intersections(), [[0; 2]; 0]);
    surface.points.iter().map(|point| distance(point.coords.cast()).abs()).sum::<f32>()
        / surface.points.len() as f32
}

/// A level set as a distance, to first order.
fn normalised(level: impl Fn(Vec3) -> f32 + Copy) -> impl Fn(Vec3) -> f32 + Copy {
    move |at| {
        level(at)
            / Vec3::from_fn(|axis, _| {
                (level(at + Vec3::ith(axis, 0.05)) - level(at - Vec3::ith(axis, 0.05))) * 10.0
            })
            .norm()
            .max(0.5)
    }
}

fn lobed(at: Vec3) -> f32 {
    let from = at - Vec3::new(48.3, 47.6, 0.0);
    from.norm() - 28.0 - 3.0 * (3.0 * from.y.atan2(from.x)).cos()
}

fn egg(at: Vec3) -> f32 {
    let from = at.add_scalar(-31.7);
    Vec3::new(from.x * (1.0 + from.z / 120.0), 1.2 * from.y, 0.85 * from.z).norm() - 18.0
}

fn spine(z: f32) -> Vec3 {
    Vec3::new(32.0 + 5.0 * (z / 14.0).sin(), 30.0 + z / 16.0, z)
}

fn tube(at: Vec3) -> f32 {
    (at - spine(at.z)).norm() - 8.0 - at.z / 40.0
}

fn ring(at: Vec3) -> f32 {
    let from = at.add_scalar(-31.7);
    (from.xy().norm() - 19.0).hypot(from.z - from.x / 12.0) - 6.5
}

fn wave(at: Vec3) -> f32 {
    at.y - 32.3 - 2.5 * (at.x / 11.0).sin() - 1.5 * (at.z / 13.0).cos()
}

#[test]
fn noisy_phantoms_of_every_kind_are_recovered_to_a_quarter_of_a_voxel() {
    let (flat, solid) = ([96, 96, 1], [64; 3]);
    let along_tube =
        Start::line([6.0, 20.0, 32.0, 45.0, 58.0].map(|z| (spine(z) + Vec3::x()).cast().into()));
    let cases = [
        (
            Shape::Closed,
            flat,
            lobed as fn(Vec3) -> f32,
            Start::bounds([20.0, 16.0, 0.0], [81.0, 77.0, 0.0]),
        ),
        (
            Shape::Open,
            flat,
            wave,
            Start::line([[10.0, 34.0, 0.0], [48.0, 33.0, 0.0], [86.0, 35.0, 0.0]]),
        ),
        (Shape::Closed, solid, egg, Start::bounds([12.0, 16.0, 12.0], [51.0, 48.0, 52.0])),
        (Shape::Axial, solid, egg, Start::bounds([12.0, 16.0, 12.0], [51.0, 48.0, 52.0])),
        (Shape::Open, solid, wave, Start::bounds([8.0, 31.0, 8.0], [56.0, 34.0, 56.0])),
        (Shape::Tube, solid, tube, along_tube),
        (Shape::Tube, solid, tube, Start::bounds([19.0, 22.0, 6.0], [46.0, 43.0, 58.0])),
        (Shape::Sequence, solid, tube, Start::bounds([19.0, 22.0, 6.0], [46.0, 43.0, 58.0])),
        (Shape::Torus, solid, ring, Start::bounds([7.0, 5.0, 24.0], [58.0, 57.0, 39.0])),
        (Shape::Torus, solid, ring, mask_of(ring, 1.5)),
    ];
    let mut errors = Vec::new();
    for (shape, size, level, start) in cases {
        let image = noisy(size, normalised(level));
        for engine in engines() {
            let result =
                engine.segment(&image, std::slice::from_ref(&start), &of_shape(shape)).unwrap();
            let object = &result.objects[0];
            errors.push((shape, mean_error(object, normalised(level)), object.status));
            assert_eq!(object.voxels > 0, shape != Shape::Open);
            assert_near(
                object.voxels as f64,
                object.measures.content,
                0.02 * object.measures.content,
            );
        }
    }
    assert!(
        errors.iter().all(|&(_, error, status)| error < 0.25 && status == Status::Converged),
        "{errors:?}"
    );
}

fn mask_of(distance: fn(Vec3) -> f32, shift: f32) -> Start {
    let inside = ndarray::Array3::from_shape_fn([64; 3], |(z, y, x)| {
        distance(Vec3::new(x as f32 + shift, y as f32, z as f32)) < 0.0
    });
    Hint::Mask(Mask { corner: [0; 3], inside }).into()
}

fn hairpin(at: Vec3) -> f32 {
    let from = at.add_scalar(-31.7);
    let beyond_the_legs = (-from.y - 20.0).max(0.0);
    Vec3::new(from.x.hypot(from.y.max(0.0)) - 17.0, beyond_the_legs, from.z).norm() - 6.0
}

#[test]
fn a_closed_surface_from_a_mask_keeps_its_limbs() {
    let phantom = Phantom::on(Figure::U, Grid::new([48; 3], [1.0; 3]).unwrap()).with_noise(0.1, 1);
    let start = Hint::Mask(Mask { corner: [0; 3], inside: phantom.truth() }).into();
    let result =
        Engine::cpu().segment(&phantom.image(), &[start], &settings(FourierSettings::default()));
    let dice = phantom.dice(&result.unwrap().labels);
    assert!(dice > 0.9, "{dice}");
}

/// The hairpin's limbs are too long and thin for the default order, so a flag is a right answer too.
#[test]
fn a_closed_surface_from_a_thin_mask_keeps_its_limbs_or_is_flagged() {
    let thin = |at| hairpin(at) + 2.0;
    let image = image_of([64; 3], [1.0; 3], |at| within(0.0, thin(at)) + 0.2 * noise_at(at));
    let settings = settings(FourierSettings::default());
    let result = Engine::cpu().segment(&image, &[mask_of(thin, 0.0)], &settings).unwrap();
    let object = &result.objects[0];
    let volume = std::f64::consts::PI * 16.0 * (std::f64::consts::PI * 17.0 + 45.0);
    let is_whole = (object.voxels as f64 / volume - 1.0).abs() < 0.15;
    assert!(is_whole || object.status != Status::Converged, "{} of {volume}", object.voxels);
}

#[test]
fn a_tube_from_a_mask_follows_a_hairpin() {
    let image = noisy([64; 3], hairpin);
    let result = Engine::cpu().segment(&image, &[mask_of(hairpin, 1.5)], &of_shape(Shape::Tube));
    let object = &result.unwrap().objects[0];
    assert_near(mean_error(object, hairpin), 0.0, 0.4);
    // Half a torus, two legs and their round ends.
    let volume = std::f64::consts::PI * 36.0 * (std::f64::consts::PI * 17.0 + 40.0 + 8.0);
    assert_near(object.voxels as f64, volume, 0.1 * volume);
}

#[test]
fn every_start_gives_the_same_object_in_both_closed_bases() {
    let image = noisy([64; 3], normalised(egg));
    let starts =
        [vec![Start::seed([30.0; 3])], vec![Start::around()], vec![mask_of(egg, 2.0)], vec![]];
    for (starts, shape) in
        starts.iter().flat_map(|starts| [(starts, Shape::Closed), (starts, Shape::Axial)])
    {
        let result = Engine::cpu().segment(&image, starts, &of_shape(shape)).unwrap();
        let error = mean_error(&result.objects[0], normalised(egg));
        assert!(
            error < 0.25 && sound_surface(&result.objects[0]).measures().content > 0.0,
            "{error} as {shape:?}"
        );
    }
}

#[test]
fn the_published_method_finds_a_plain_object() {
    for (size, level, start) in [
        (
            [96, 96, 1],
            lobed as fn(Vec3) -> f32,
            Start::bounds([16.0, 14.0, 0.0], [82.0, 81.0, 0.0]),
        ),
        ([64; 3], egg, mask_of(egg, 1.5)),
    ] {
        let image =
            image_of(size, [1.0; 3], |at| within(0.0, normalised(level)(at)) + 0.2 * noise_at(at));
        let published = Settings { preset: Some(Preset::Published), ..of_shape(Shape::Closed) };
        let error = mean_error(
            &Engine::cpu().segment(&image, &[start], &published).unwrap().objects[0],
            normalised(level),
        );
        assert!(error < 0.3, "{error}");
    }
}

#[test]
fn a_thin_wall_is_found_as_a_line_and_from_a_map() {
    let wall = |at| within(0.8, normalised(lobed)(at).abs());
    for (measure, sign) in [(Measure::Line, 1.0), (Measure::Line, -1.0), (Measure::Map, 1.0)] {
        let image = image_of([96, 96, 1], [1.0; 3], |at| sign * wall(at) + 0.3 * noise_at(at));
        let settings =
            settings(FourierSettings { measure: Some(measure), ..FourierSettings::default() });
        for engine in engines() {
            let result = engine
                .segment(&image, &[Start::bounds([18.0, 16.0, 0.0], [81.0, 79.0, 0.0])], &settings)
                .unwrap();
            let (error, status) =
                (mean_error(&result.objects[0], normalised(lobed)), result.objects[0].status);
            assert!(
                error < 0.25 && status == Status::Converged,
                "{measure:?}: {error}, {status:?}"
            );
        }
    }
}

#[test]
fn a_far_stronger_edge_nearby_does_not_capture_a_faint_one() {
    // As bone does beside an organ in CT.
    let image = image_of([96, 96, 1], [1.0; 3], |at| {
        within(0.0, lobed(at)) + 0.2 * noise_at(at) + 30.0 * within(5.0, (at.y - 10.0).abs())
    });
    let result = Engine::cpu()
        .segment(
            &image,
            &[Start::bounds([20.0, 16.0, 0.0], [81.0, 77.0, 0.0])],
            &of_shape(Shape::Closed),
        )
        .unwrap();
    assert!(mean_error(&result.objects[0], normalised(lobed)) < 0.25);
}

#[test]
fn a_sequence_bridges_blank_frames() {
    let is_blank = |z: f32| (30.0..32.0).contains(&z);
    let image = noisy([64; 3], |at| if is_blank(at.z) { 9.0 } else { tube(at) });
    let start = Start::bounds([19.0, 22.0, 0.0], [46.0, 43.0, 63.0]);
    let result = Engine::cpu()
        .segment(
            &image,
            &[start],
            &Settings { object: Some(Polarity::Bright), ..of_shape(Shape::Sequence) },
        )
        .unwrap();
    for z in [0, 30, 31, 63] {
        let area = result.labels.to_u32().index_axis(ndarray::Axis(0), z).sum();
        assert_near(
            f64::from(area) / (std::f64::consts::PI * (8.0 + z as f64 / 40.0).powi(2)),
            1.0,
            0.1,
        );
    }
}

#[test]
fn order_auto_takes_no_more_harmonics_than_the_shape_has() {
    let auto = settings(FourierSettings { order: Some(Order::Auto), ..FourierSettings::default() });
    let disc = |at: Vec3| (at - Vec3::new(48.3, 47.6, 0.0)).norm() - 28.0;
    for (level, orders) in [(disc as fn(Vec3) -> f32, 1..=1), (lobed, 3..=6)] {
        let image =
            image_of([96, 96, 1], [1.0; 3], |at| within(0.0, level(at)) + 0.1 * noise_at(at));
        let result = Engine::cpu()
            .segment(&image, &[Start::bounds([19.0, 18.0, 0.0], [79.0, 77.0, 0.0])], &auto)
            .unwrap();
        let order = result.objects[0].fourier.as_ref().unwrap().series.basis().order;
        assert!(orders.contains(&order), "{order}");
    }
}

#[test]
fn corrections_bend_a_model() {
    let image = noisy([96, 96, 1], lobed);
    let start = Start::bounds([20.0, 16.0, 0.0], [81.0, 77.0, 0.0])
        .excluding([75.0, 48.0, 0.0])
        .passing_through([19.0, 48.0, 0.0]);
    let result = Engine::cpu().segment(&image, &[start], &of_shape(Shape::Closed)).unwrap();
    assert_eq!([[75, 48, 0], [21, 48, 0], [17, 48, 0]].map(|at| result.labels.get(at)), [0, 1, 0]);
}

#[test]
fn plain_background_is_never_converged() {
    for (depth, noise, side) in [1, 48].into_iter().flat_map(|depth| {
        [(depth, 0.0, 20.0), (depth, 1.0, 8.0), (depth, 1.0, 24.0), (depth, 0.05, 14.0)]
    }) {
        let image = image_of([128, 48, depth], [1.0; 3], |at| {
            f32::from(at.x > 120.0) + noise * noise_at(at)
        });
        let starts: Vec<_> = [5.0, 40.0, 70.0]
            .map(|x| Start::bounds([x, 10.0, 10.0], [x + side, 10.0 + side, 10.0 + side]))
            .into();
        for shape in [Shape::Closed, Shape::Open] {
            let result = Engine::cpu().segment(&image, &starts, &of_shape(shape)).unwrap();
            assert!(
                result.objects.iter().all(|object| object.status != Status::Converged),
                "{depth} {noise} {side} {shape:?}"
            );
        }
    }
}

#[test]
fn a_model_is_the_same_alone_and_in_a_batch() {
    let field = Nuclei::on(Grid::new([200, 64, 1], [1.0; 3]).unwrap(), 9.0).with_noise(0.2, 1);
    let boxed =
        |&([x, y, z], r): &([f64; 3], f64)| Start::bounds([x - r, y - r, z], [x + r, y + r, z]);
    let starts: Vec<_> = field
        .balls()
        .iter()
        .map(boxed)
        .chain([Start::bounds([120.0, 2.0, 0.0], [190.0, 60.0, 0.0])])
        .collect();
    for engine in engines() {
        let [all, alone] = [&starts[..], &starts[..1]].map(|starts| {
            engine.segment(&field.image(), starts, &of_shape(Shape::Closed)).unwrap()
        });
        assert_eq!(all.objects[0].fourier, alone.objects[0].fourier);
    }
}

#[test]
fn volume_and_curvature_are_in_world_units_on_a_mirrored_grid() {
    let to_world =
        nalgebra::Matrix4::new_nonuniform_scaling(&nalgebra::Vector3::new(-0.5, 0.5, 1.0));
    let phantom = Phantom::on(Figure::Sphere, Grid::oriented([80, 80, 40], to_world).unwrap())
        .with_noise(0.1, 1);
    let [low, high] = phantom.bounds();
    let result = Engine::cpu()
        .segment(&phantom.image(), &[Start::bounds(low, high)], &of_shape(Shape::Closed))
        .unwrap();
    let (object, volume) =
        (&result.objects[0], 4.0 / 3.0 * std::f64::consts::PI * 12.0_f64.powi(3));
    assert_near(object.measures.content / volume, 1.0, 0.01);
    assert_near(sound_surface(object).measures().content / volume, 1.0, 0.02);
    object
        .fourier
        .as_ref()
        .unwrap()
        .curvatures
        .iter()
        .for_each(|found| assert_near(found.mean, -1.0 / 12.0, 0.02));
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let (flat, solid) = (noisy([96, 96, 1], lobed), noisy([32; 3], egg));
    let fit = |image: &Image, settings: &Settings| {
        Engine::cpu().segment(image, &[Start::around()], settings).unwrap_err()
    };
    assert!(matches!(fit(&flat, &of_shape(Shape::Torus)), Error::Conflict(_)));
    assert!(matches!(
        fit(&solid, &Settings { model: Model::Mesh, ..of_shape(Shape::Tube) }),
        Error::Conflict(_)
    ));
    for (image, order) in [(&flat, 0), (&flat, 31), (&solid, 17)] {
        let ordered = settings(FourierSettings {
            order: Some(Order::Fixed(order)),
            ..FourierSettings::default()
        });
        assert!(matches!(fit(image, &ordered), Error::BadSetting { name: "order", .. }));
    }
}

#[test]
fn a_deep_hollow_is_followed_or_else_flagged() {
    let phantom = Phantom::new(Figure::U).with_noise(0.2, 1);
    let (image, start) = (phantom.image(), [Start::seed(phantom.ball().0)]);
    let fit = |order| {
        Engine::cpu()
            .segment(
                &image,
                &start,
                &settings(FourierSettings { order, ..FourierSettings::default() }),
            )
            .unwrap()
    };
    let (fine, coarse) = (fit(None), fit(Some(Order::Fixed(1))));
    assert!(phantom.dice(&fine.labels) > 0.93, "{}", phantom.dice(&fine.labels));
    assert_eq!(
        [&fine, &coarse].map(|result| result.objects[0].status == Status::Converged),
        [true, false]
    );
}

#[test]
fn a_tilted_sheet_or_wall_is_found_from_its_box() {
    let tilted = |at: Vec3| (at.z - 23.5 - 0.5 * (at.x - 23.5)) / 1.118;
    let images = [
        (Measure::Gradient, noisy([48; 3], tilted)),
        (
            Measure::Line,
            image_of([48; 3], [1.0; 3], |at| 0.2 * noise_at(at) - within(1.0, tilted(at).abs())),
        ),
    ];
    for (measure, image) in images {
        let settings = settings(FourierSettings {
            shape: Shape::Open,
            measure: Some(measure),
            ..FourierSettings::default()
        });
        let result = Engine::cpu()
            .segment(&image, &[Start::bounds([8.0, 8.0, 15.0], [39.0, 39.0, 32.0])], &settings)
            .unwrap();
        assert!(mean_error(&result.objects[0], tilted) < 0.1, "{measure:?}");
    }
}

#[test]
fn a_sequence_follows_an_object_that_sways_through_its_box() {
    let swaying = |at: Vec3| (at.x - 23.5 - 4.0 * (at.z / 7.0).sin()).hypot(at.y - 23.5) - 5.0;
    let start = Start::bounds([15.0, 19.0, 0.0], [32.0, 28.0, 47.0]);
    let result = Engine::cpu()
        .segment(&noisy([48; 3], swaying), &[start], &of_shape(Shape::Sequence))
        .unwrap();
    assert!(mean_error(&result.objects[0], swaying) < 0.25);
}
