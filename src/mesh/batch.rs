//! Objects and their routes, as the lists that a back end takes. What several share is listed once.

use super::growth::beginning;
use crate::geometry::Ellipsoid;
use crate::job::Settings;
use crate::kernel::{
    Course, Courses, FirstShape, Level, MapPlace, ObjectStart, Objects, Pin, Position, Rules,
};
use crate::policy::{Settling, Stillness};
use crate::proposal::Proposal;
use crate::start::PlacedStart;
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
    pub first_routes: Vec<Route>,
}

impl<'a> Batch<'a> {
    /// There is at least one target, and all have one policy.
    pub fn new(targets: &[(&'a PlacedStart, Option<&'a Proposal>)], settings: &Settings) -> Self {
        let policy = &targets[0].0.policy;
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
        let (starts, pins, meshes, maps) = Default::default();
        let mut objects = Objects { starts, pins, meshes, maps, rules };
        let (mut first_routes, mut known_meshes, mut map_values) = (Vec::new(), HashMap::new(), 0);
        for &(target, proposal) in targets {
            let (shape, mut route) = beginning(target, proposal, settings);
            let mesh = *known_meshes.entry(std::ptr::from_ref(shape.mesh)).or_insert_with(|| {
                objects.meshes.push(shape.mesh);
                objects.meshes.len() as u32 - 1
            });
            let count = shape.mesh.report.count;
            let capacity = count + count / 2 + if target.space.is_flat() { 64 } else { 512 };
            let (map, first_pin) = (proposal.map(|proposal| &proposal.map), objects.pins.len());
            let seed = map.and(target.seed()).map(|point| Pin { point, side: 1.0 });
            objects.pins.extend(target.pins.iter().chain(&seed));
            let Ellipsoid { centre, radius, radii, .. } = target.ellipsoid;
            objects.starts.push(ObjectStart {
                space: target.space,
                shape: FirstShape { centre: shape.centre, mesh, radii: shape.radii, capacity },
                map: map.map_or(MapPlace::ZERO, |map| map.place(map_values)),
                centre,
                radius,
                radii,
                first_pin: first_pin as u32,
                pin_count: (objects.pins.len() - first_pin) as u32,
                ..ObjectStart::ZERO
            });
            objects.maps.push(map);
            map_values += map.map_or(0, |map| map.values.len());
            // Even a shape that does not grow is measured, which takes a level.
            if route.levels.is_empty() {
                route.levels.push(Level { rounds: 0, ..policy.mesh.edges });
            }
            first_routes.push(route);
        }
        Self { objects, first_routes }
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
