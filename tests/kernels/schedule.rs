//! Conformance of the kernels that take tracks through their courses, and that hand meshes over.

use crate::iteration::scene;
use crate::support::*;
use pellicle::internals::*;

/// One object that begins as a ball of radius 9.5, on a course of two levels.
fn course<'a>(plan: &Plan, mesh: &'a Slot) -> (Objects<'a>, Courses) {
    let Ellipsoid { radius, radii, .. } = Ellipsoid::ball(Vec3::zeros(), 9.5, plan.space.is_flat());
    let shape = FirstShape { radii, capacity: 200, ..FirstShape::ZERO };
    let start = ObjectStart { space: plan.space, shape, radius, radii, ..ObjectStart::ZERO };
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
        maps: vec![None],
        rules,
    };
    let course = Course { position, level_count: 2, restart: 1, ..Course::ZERO };
    (objects, Courses { courses: vec![course], levels: vec![level(3.0), level(5.0)] })
}

async fn last_standing(backend: &mut impl Backend) -> Standing {
    loop {
        let standing = backend.run_rounds().await.unwrap().pop().unwrap();
        if standing.is_running == 0 {
            return standing;
        }
    }
}

#[test]
fn back_ends_follow_a_course_and_hand_over_the_mesh() {
    for dimensions in [2, 3] {
        let (image, mesh) = (scene(10.0, dimensions, 0.2), ball(1.0, dimensions));
        let (objects, courses) = course(&plan_in(space_of(&image)), &mesh);
        let found = on_both!(|backend| {
            backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await.unwrap();
            backend.load_objects(&objects, &courses).await.unwrap();
            let standing = last_standing(backend).await;
            let lattice = Lattice::of_voxels(&space_of(&image), standing.report.bounds());
            (standing, backend.finish(&[Some(lattice)]).await.unwrap().remove(0).unwrap())
        });
        for (standing, mesh) in &found {
            let Standing { report, .. } = standing;
            assert_eq!((report.iteration, standing.share_done), (8, 1.0));
            assert_near(report.radius, found[0].0.report.radius, 0.05);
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
fn a_surface_goes_to_its_map_and_keeps_to_a_local_pin() {
    for dimensions in [2, 3] {
        let (image, mesh) = (scene(30.0, dimensions, 0.0), ball(1.0, dimensions));
        let (mut objects, mut courses) = course(&plan_in(space_of(&image)), &mesh);
        let (centre, crop) = (Vec3::x(), Ellipsoid::ball(Vec3::zeros(), 14.0, dimensions == 2));
        let lattice = Lattice::filling(
            crop.bounds(1.0),
            Index3::new(19, 17, if dimensions == 2 { 1 } else { 21 }),
        );
        let share = |at| (0.5 + (8.0 - (lattice.point(at) - centre).norm()) / 4.0).clamp(0.0, 1.0);
        let map = Map { lattice, values: lattice.indices().map(share).collect() };
        let unused = Map { values: vec![0.0; lattice.count()], lattice };
        // The second object's map does not begin at the first value, and it has a pin.
        let mut second =
            ObjectStart { map: map.place(lattice.count()), pin_count: 1, ..objects.starts[0] };
        second.shape.capacity = 600;
        objects.starts[0].map = unused.place(0);
        (objects.maps, objects.pins) =
            (vec![Some(&unused), Some(&map)], vec![Pin { point: -9.0 * Vec3::x(), side: 1.0 }]);
        objects.starts.push(second);
        courses.courses = vec![Course { level_count: 0, ..courses.courses[0] }, courses.courses[0]];
        for level in &mut courses.levels {
            (level.rounds, level.evidence) =
                (2, Evidence { map: 1.0, edge: 0.0, halfway: 0.0, ..level.evidence });
        }
        let found = on_both!(|backend| {
            backend.load_field(&Field::whole(&image, Window::IDENTITY, 0.5)).await.unwrap();
            backend.load_objects(&objects, &courses).await.unwrap();
            last_standing(backend).await.report
        });
        for report in &found {
            assert_near(report.high.x, 9.0, 0.3);
            assert_near(report.high.y, 8.0, 0.3);
            assert_near(report.low.x, -9.7, 0.4);
            assert_near(report.radius, found[0].radius, 0.05);
        }
    }
}

#[test]
fn a_mesh_that_crosses_itself_is_not_star_shaped() {
    for dimensions in [2, 3] {
        let (image, mut mesh) = (scene(10.0, dimensions, 0.0), ball(1.0, dimensions));
        mesh.vertices[7].position *= -1.5;
        let (objects, mut courses) = course(&plan_in(space_of(&image)), &mesh);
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
