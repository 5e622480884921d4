//! Hypotheses and their routes, as the lists that a back end takes. What several share is listed once.

use super::hypotheses::{Hypothesis, hypotheses};
use crate::geometry::Ellipsoid;
use crate::job::Settings;
use crate::kernel::{Course, Courses, FirstShape, Level, ObjectStart, Objects, Position, Rules};
use crate::policy::{Settling, Stillness};
use crate::start::{Kind, PlacedStart};
use std::collections::HashMap;

/// Where a track goes next.
#[derive(Clone)]
pub struct Route {
    pub position: Position,
    pub levels: Vec<Level>,
    /// Makes the present surface the anchor. The intensities are surely the object's from this depth below it.
    pub core_depth: Option<f32>,
}

impl Route {
    pub const NONE: Self = Self { position: Position::ZERO, levels: Vec::new(), core_depth: None };
}

pub struct Batch<'a> {
    pub objects: Objects<'a>,
    pub first_courses: Courses,
    /// Where among their levels each slot's last one is.
    pub last_levels: Vec<usize>,
}

impl<'a> Batch<'a> {
    /// There is at least one target, and all have one policy.
    pub fn new(targets: &'a [PlacedStart], settings: &Settings) -> Self {
        let policy = &targets[0].policy;
        let Settling { still: Stillness { moving, trembling, swept, reached }, restless } =
            policy.mesh.settling;
        let rules = Rules {
            moving,
            trembling,
            swept,
            reached,
            restless,
            least_radius: policy.status.least_radius,
        };
        let (starts, pins, meshes, shapes) = Default::default();
        let mut objects = Objects { starts, pins, meshes, shapes, rules };
        let (mut routes, mut known_meshes) = (Vec::new(), HashMap::new());
        for (object, target) in (0..).zip(targets) {
            let all = hypotheses(target, settings);
            let Ellipsoid { centre, radius, radii, .. } = target.ellipsoid;
            objects.starts.push(ObjectStart {
                space: target.space,
                centre,
                radius,
                radii,
                is_box: matches!(target.kind, Kind::Box { .. }).into(),
                first_slot: objects.shapes.len() as u32,
                slot_count: all.len() as u32,
                first_pin: objects.pins.len() as u32,
                pin_count: target.pins.len() as u32,
            });
            objects.pins.extend(&target.pins);
            for Hypothesis { shape, position, mut levels, pin_reach, credit } in all {
                let mesh =
                    *known_meshes.entry(std::ptr::from_ref(shape.mesh)).or_insert_with(|| {
                        objects.meshes.push(shape.mesh);
                        objects.meshes.len() as u32 - 1
                    });
                let (centre, radii, count) = (shape.centre, shape.radii, shape.mesh.report.count);
                let capacity = count + count / 2 + if target.space.is_flat() { 64 } else { 512 };
                objects.shapes.push(FirstShape {
                    centre,
                    mesh,
                    radii,
                    capacity,
                    object,
                    pin_reach,
                    credit,
                    padding: 0,
                });
                // Even a shape that does not grow is measured, which takes a level.
                if levels.is_empty() {
                    levels.push(Level { rounds: 0, ..policy.mesh.edges });
                }
                routes.push(Route { position, levels, core_depth: Some(0.0) });
            }
        }
        let first_courses = courses(&routes);
        let last = |course: &Course| (course.first_level + course.level_count - 1) as usize;
        Self {
            objects,
            last_levels: first_courses.courses.iter().map(last).collect(),
            first_courses,
        }
    }
}

pub fn courses(routes: &[Route]) -> Courses {
    let (mut levels, mut known) = (Vec::new(), HashMap::<&[u8], u32>::new());
    let mut courses = Vec::with_capacity(routes.len());
    for route in routes {
        let first_level = *known.entry(bytemuck::cast_slice(&route.levels)).or_insert_with(|| {
            levels.extend(&route.levels);
            (levels.len() - route.levels.len()) as u32
        });
        courses.push(Course {
            position: route.position,
            first_level,
            level_count: route.levels.len() as u32,
            restart: route.core_depth.is_some().into(),
            core_depth: route.core_depth.unwrap_or(0.0),
        });
    }
    Courses { courses, levels }
}
