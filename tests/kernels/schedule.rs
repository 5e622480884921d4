//! Conformance of the kernels that take tracks through their courses, and that hand meshes over.

use crate::iteration::scene;
use crate::support::*;
use pellicle::internals::*;

/// One object with a track from each of some balls, on a course of two levels.
fn contest<'a>(plan: &Plan, mesh: &'a Slot, is_box: u32) -> (Objects<'a>, Courses) {
    let ball = |radius| Ellipsoid::ball(Vec3::zeros(), radius, plan.space.is_flat());
    let shapes = [3.0, 6.0, 9.5, 9.6, 16.0].map(|radius| FirstShape {
        radii: ball(radius).radii,
        capacity: 200,
        ..FirstShape::ZERO
    });
    let Ellipsoid { radius, radii, .. } = ball(9.0);
    let start = ObjectStart {
        space: plan.space,
        radius,
        radii,
        is_box,
        slot_count: 5,
        ..ObjectStart::ZERO
    };
    let Plan { meshing, search, stiffness, evidence, position, .. } = *plan;
    // Half-way between the two sides, where the histograms alone would stop beyond a blurred edge.
    let evidence =
        Evidence { region: 0.0, halfway: 1.0, level: 0.5, global_inner: 1.0, ..evidence };
    let level = |resolution| Level {
        rounds: 1,
        meshing: Meshing { resolution, ..meshing },
        search,
        stiffness,
        evidence,
        ..Level::ZERO
    };
    let rules = Rules { least_radius: 0.5, ..Rules::ZERO };
    let objects = Objects {
        starts: vec![start],
        pins: Vec::new(),
        meshes: vec![mesh],
        shapes: shapes.into(),
        rules,
    };
    let course = Course { position, level_count: 2, restart: 1, ..Course::ZERO };
    (objects, Courses { courses: vec![course; 5], levels: vec![level(3.0), level(5.0)] })
}

async fn last_standing(backend: &mut impl Backend) -> Standing {
    loop {
        let standing = backend.run_rounds().await.unwrap()[0];
        if standing.is_running == 0 {
            return standing;
        }
    }
}

#[test]
fn back_ends_rank_tracks_alike_and_hand_over_the_leader() {
    for (dimensions, is_box) in [(3, 1), (2, 0), (2, 1)] {
        let (image, mesh) = (scene(10.0, dimensions, 0.2), ball(1.0, dimensions));
        let (objects, courses) = contest(&plan_in(space_of(&image)), &mesh, is_box);
        let found = on_both!(|backend| {
            backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await.unwrap();
            backend.load_objects(&objects, &courses).await.unwrap();
            let standing = last_standing(backend).await;
            let lattice = Lattice::of_voxels(&space_of(&image), standing.report.bounds());
            (standing, backend.finish(&[Some(lattice)]).await.unwrap().remove(0).unwrap())
        });
        for (standing, mesh) in &found {
            let Standing { report, merit, .. } = standing;
            assert_eq!((report.iteration, standing.share_done), (8, 1.0));
            assert_near(*merit, found[0].0.merit, 0.03);
            assert_near(report.radius, 10.0, 0.6);
            let inside: u32 = mesh.bits.iter().map(|word| word.count_ones()).sum();
            assert_near(inside, report.volume, 0.03 * f64::from(report.volume));
            let surface = mesh.clone().into_surface(|point| point.cast().into());
            assert!(mesh.is_star_shaped && surface.is_closed());
            assert_near(surface.measures().content, report.volume, 1e-4 * f64::from(report.volume));
        }
    }
}

#[test]
fn a_mesh_that_crosses_itself_is_not_star_shaped() {
    for dimensions in [2, 3] {
        let (image, mut mesh) = (scene(10.0, dimensions, 0.0), ball(1.0, dimensions));
        mesh.vertices[7].position *= -1.5;
        let (objects, mut courses) = contest(&plan_in(space_of(&image)), &mesh, 0);
        courses.levels.iter_mut().for_each(|level| level.rounds = 0);
        for mesh in on_both!(|backend| {
            backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await.unwrap();
            backend.load_objects(&objects, &courses).await.unwrap();
            last_standing(backend).await;
            backend.finish(&[Some(Lattice::ZERO)]).await.unwrap().remove(0).unwrap()
        }) {
            assert!(!mesh.is_star_shaped);
            assert!(
                !mesh.into_surface(|point| point.cast().into()).self_intersections().is_empty()
            );
        }
    }
}
