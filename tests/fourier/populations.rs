//! Populations of solids: their correspondence, their modes, and fits under their prior.

use crate::fits::settings;
use crate::support::*;
use nalgebra::{Isometry3, Point3, Vector3};
use pellicle::fourier::{Population, describe, of_outline, train};
use pellicle::image::Mask;
use pellicle::internals::Vec3;
use pellicle::io::shapes_of;
use pellicle::job::{FourierSettings, Hint, Shape};
use pellicle::shape::series::{Sampling, Series};
use pellicle::{Engine, Grid, Settings, Start};

const SIZE: f64 = 10.0;

/// A bent solid with a bump. Its two modes are its length and its bend.
#[derive(Clone, Copy)]
struct Bean {
    modes: [f64; 2],
    pose: Isometry3<f64>,
    /// -1 for its mirror image.
    side: f64,
    spacing: [f64; 3],
}

impl Bean {
    fn any(seed: usize) -> Self {
        let random =
            |first: usize| Vector3::from_fn(|axis, _| f64::from(jitter(10 * seed + first + axis)));
        let pose = Isometry3::new(4.0 * random(0).add_scalar(6.5), 6.0 * random(3));
        Self {
            modes: (2.0 * random(6)).xy().into(),
            pose,
            side: 1.0,
            spacing: [[1.0; 3], [0.8, 0.8, 1.6]][seed % 2],
        }
    }

    fn axes(&self) -> Vector3<f64> {
        SIZE * Vector3::new(1.5 + 0.12 * self.modes[0], 1.0, 0.75 * self.side)
    }

    fn bend(&self, x: f64) -> Vector3<f64> {
        Vector3::y() * (0.22 + 0.05 * self.modes[1]) * x * x / SIZE
    }

    fn radius(towards: Vector3<f64>) -> f64 {
        1.0 + 0.3 * (-2.0 * (towards - Vector3::new(0.6, 0.48, 0.64)).norm_squared()).exp()
    }

    /// Which of its own places a point lies beyond, and how many times as far out.
    fn place_of(&self, point: Point3<f64>) -> (Vector3<f64>, f64) {
        let own = (self.pose.inverse() * point).coords;
        let round = (own - self.bend(own.x)).component_div(&self.axes());
        (round.normalize(), round.norm() / Self::radius(round.normalize()))
    }

    fn point_at(&self, place: Vector3<f64>) -> Point3<f64> {
        let straight = place.component_mul(&self.axes()) * Self::radius(place);
        self.pose * Point3::from(straight + self.bend(straight.x))
    }

    fn grid(&self) -> Grid {
        Grid::new(self.spacing.map(|step| (52.0 / step) as usize), self.spacing).unwrap()
    }

    fn holds(&self, voxel: Vec3) -> bool {
        self.place_of(voxel.cast::<f64>().component_mul(&Vector3::from(self.spacing)).into()).1
            < 1.0
    }

    fn series(&self) -> Series {
        described(&self.grid(), |voxel| self.holds(voxel))
    }
}

fn mask_of(grid: &Grid, holds: impl Fn(Vec3) -> bool) -> Mask {
    Mask::from_fn(grid.bounds(), |voxel| holds(Vector3::<usize>::from(voxel).cast()))
}

fn described(grid: &Grid, holds: impl Fn(Vec3) -> bool) -> Series {
    let shapes = shapes_of(&[(1, mask_of(grid, holds))], grid, &Default::default());
    describe(&shapes[0].surface, Shape::Closed, 8).unwrap()
}

/// The greatest, over the beans, of their vertices' mean distance from the first one's, as places on one bean.
fn worst_correspondence(beans: &[Bean], population: &Population) -> f64 {
    let (sampling, plain) =
        (Sampling::of(population.prior.basis), Bean { modes: [0.0; 2], ..beans[0] });
    let places: Vec<Vec<_>> =
        Vec::from_iter(beans.iter().zip(&population.members).map(|(bean, member)| {
            let points = sampling.surface(&member.aligned).transformed(&member.pose.map()).points;
            Vec::from_iter(points.into_iter().map(|point| plain.point_at(bean.place_of(point).0)))
        }));
    let apart = |own: &Vec<Point3<f64>>| {
        own.iter().zip(&places[0]).map(|(a, b)| (a - b).norm()).sum::<f64>() / own.len() as f64
    };
    places.iter().map(apart).fold(0.0, f64::max)
}

#[test]
fn points_correspond_and_modes_are_recovered_under_any_rotation_and_grid() {
    let beans = Vec::from_iter((0..12).map(Bean::any));
    let population =
        Population::of(&Vec::from_iter(beans.iter().map(Bean::series)), false).unwrap();
    let apart = worst_correspondence(&beans, &population);
    assert!(apart < 0.03 * 2.0 * SIZE, "{apart}");
    let scores = nalgebra::DMatrix::from_fn(12, 3, |row, column| {
        [1.0, population.members[row].scores[0], population.members[row].scores[1]][column]
    });
    for mode in 0..2 {
        let truth = nalgebra::DVector::from_fn(12, |row, _| beans[row].modes[mode]);
        let explained = &scores * scores.clone().pseudo_inverse(1e-9).unwrap() * &truth;
        assert!((explained - &truth).variance() < 0.03 * truth.variance(), "mode {mode}");
    }
}

#[test]
fn mirror_images_correspond_only_if_asked() {
    let beans =
        Vec::from_iter((0..6).map(|seed| Bean { side: [1.0, -1.0][seed / 3], ..Bean::any(seed) }));
    let shapes = Vec::from_iter(beans.iter().map(Bean::series));
    let [plain, mirrored] = [false, true].map(|mirrors| Population::of(&shapes, mirrors).unwrap());
    assert!(
        worst_correspondence(&beans, &mirrored) < 0.03 * 2.0 * SIZE
            && worst_correspondence(&beans, &plain) > 0.2 * SIZE
    );
    let sides = Vec::from_iter(mirrored.members.iter().map(|member| member.pose.is_mirrored));
    assert_eq!(sides, [[sides[0]; 3], [!sides[0]; 3]].concat());
}

#[test]
fn symmetric_shapes_that_stand_alike_do_not_flip() {
    let grid = Grid::new([40; 3], [1.0; 3]).unwrap();
    let random = |seed: usize| Vec3::from_fn(|axis, _| jitter(3 * seed + axis));
    let solid = |seed| {
        described(&grid, |at| {
            (at - random(seed))
                .add_scalar(-20.0)
                .component_div(&(Vec3::new(9.0, 9.5, 15.0) + random(seed + 50)))
                .norm()
                < 1.0
        })
    };
    let outline = |seed: usize| {
        let corner = |at: usize| {
            let (angle, radius) = (
                (at + 7 * seed) as f64 * std::f64::consts::TAU / 40.0,
                1.0 + 0.05 * f64::from(jitter(40 * seed + at)),
            );
            [1.4 * radius * angle.cos(), radius * angle.sin()]
        };
        of_outline(&Vec::from_iter((0..40).map(corner)), true, 8).unwrap()
    };
    for shapes in [Vec::from_iter((0..8).map(solid)), Vec::from_iter((0..20).map(outline))] {
        for member in Population::of(&shapes, false).unwrap().members {
            assert!(Vector3::from(member.pose.rotation).norm() < 0.6, "{:?}", member.pose);
        }
    }
}

#[test]
fn any_mask_is_described_with_its_volume() {
    fn from_ring(at: Vec3) -> f32 {
        (at.xy().norm() - 13.0).hypot(at.z)
    }
    type Holds = fn(Vec3) -> bool;
    let solids: [(&str, Holds); 6] = [
        ("a ring", |at| from_ring(at) < 6.0),
        ("a narrow C", |at| from_ring(at) < 4.5 && at.y.atan2(at.x).abs() > 0.5),
        ("a cup", |at| (11.0..17.0).contains(&at.norm()) && at.z < 5.0),
        ("a cross", |at| at.abs().sum() - at.amax() < 6.0 && at.norm() < 19.0),
        ("a ball with a speck and a bubble", |at| {
            (3.0..12.0).contains(&at.norm()) || at.add_scalar(-17.0).norm() < 1.5
        }),
        ("a tunnel", |at| at.norm() < 16.0 && at.xy().norm() > 2.0),
    ];
    let grid = Grid::new([44; 3], [1.0; 3]).unwrap();
    for (name, solid) in solids {
        let holds = |at: Vec3| solid(at.add_scalar(-21.7));
        let share =
            described(&grid, holds).integrals().content / mask_of(&grid, holds).count() as f64;
        assert!((share - 1.0).abs() < 0.1, "{name}: {share}");
    }
}

#[test]
fn equal_parts_of_the_sphere_get_nearly_equal_areas() {
    let series = Bean::any(0).series();
    let (us, vs) = (
        Vec::from_iter((0..20).map(|at| 0.314 * f64::from(at))),
        Vec::from_iter((1..10).map(|at| 0.314 * f64::from(at))),
    );
    let fair = series.integrals().boundary / (4.0 * std::f64::consts::PI);
    for (at, jet) in series.jets(&us, &vs).iter().enumerate() {
        assert_near(jet.normal().norm() / vs[at / 20].sin() / fair, 1.0, 0.15);
    }
}

#[test]
fn a_prior_bridges_a_missing_fifth_of_a_noisy_solid_from_any_start() {
    let prior =
        train("bean", &Vec::from_iter((0..10).map(|seed| Bean::any(seed).series()))).unwrap();
    let settings = settings(FourierSettings { priors: vec![prior], ..FourierSettings::default() });
    let bean = Bean::any(40);
    let truth = mask_of(&bean.grid(), |voxel| bean.holds(voxel));
    let mut heights = Vec::from_iter(truth.voxels().map(|[x, y, _]| x + y));
    let cut = *heights.select_nth_unstable(4 * truth.count() / 5).1 as f32;
    let image = image_of(bean.grid().size(), bean.spacing, |at| {
        f32::from(bean.holds(at) && at.x + at.y < cut) + noise_at(at)
    });
    let [low, high] = pellicle::image::Bounds::around(truth.voxels())
        .corners()
        .map(|corner| corner.cast().into());
    let dice = |engine: &Engine, starts: &[Start], settings: &Settings| {
        let labels = engine.segment(&image, starts, settings).unwrap().labels;
        let found = mask_of(&bean.grid(), |at| labels.get(at.map(|at| at as usize).into()) > 0);
        2.0 * found.voxels().filter(|&voxel| truth.holds(voxel)).count() as f64
            / (found.count() + truth.count()) as f64
    };
    let boxed = [Start::bounds(low, high)];
    assert!(dice(&Engine::cpu(), &boxed, &Settings::default()) < 0.9);
    engines().for_each(|engine| assert_near(dice(engine, &boxed, &settings), 1.0, 0.08));
    for starts in [
        vec![],
        vec![Start::seed(bean.pose.translation.into())],
        vec![Hint::Mask(truth.clone()).into()],
    ] {
        assert_near(dice(&Engine::cpu(), &starts, &settings), 1.0, 0.08);
    }
}

#[test]
fn a_tube_stays_in_its_vessel_beside_a_heart_and_knows_its_diameter() {
    let radius = |z: f32| 4.0 + z / 40.0;
    let image = image_of([70, 50, 80], [1.0; 3], |at| {
        let vessel = within(radius(at.z), (at.x - 16.0).hypot(at.y - 25.0));
        vessel.max(within(19.0, (at - Vec3::new(40.0, 25.0, 40.0)).norm())) + 0.3 * noise_at(at)
    });
    let line = Hint::Line {
        points: vec![[17.0, 25.0, 6.0], [16.0, 24.0, 40.0], [15.0, 25.0, 74.0]],
        radius: None,
    };
    let settings = settings(FourierSettings { shape: Shape::Tube, ..FourierSettings::default() });
    let result = Engine::cpu().segment(&image, &[line.into()], &settings).unwrap();
    let stations = result.objects[0].fourier.as_ref().unwrap().series.centre_line();
    assert_near(stations.last().unwrap().distance, 68.0, 3.0);
    // Its ends stay near the line's.
    for station in &stations[5..96] {
        assert!((station.centre.x - 16.0).hypot(station.centre.y - 25.0) < 0.7, "{station:?}");
        assert_near(station.diameter, 2.0 * radius(station.centre.z as f32), 0.8);
    }
}
