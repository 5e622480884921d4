//! Where a surface passes through itself, decided by exact predicates.

use super::overlaps::overlapping;
use super::{Bounds, Cells, Surface};
use nalgebra::{Point3, Vector3};

type Point = Point3<f64>;

impl Surface {
    /// The pairs of cells that meet anywhere but in the vertices and sides that they share, in
    /// ascending order. Touching counts as meeting.
    ///
    /// An outline may lie in any plane. A closed mesh that is star-shaped about the mean of its
    /// points is cleared in linear time.
    ///
    /// # Panics
    ///
    /// If a cell names a point that is not there.
    pub fn self_intersections(&self) -> Vec<[u32; 2]> {
        let points = &self.points;
        match &self.cells {
            Cells::Triangles(triangles)
                if wraps_centre_once(points, triangles) && self.is_closed() =>
            {
                Vec::new()
            }
            Cells::Triangles(triangles) => {
                pairs(points, triangles, |a, b| triangles_meet(points, a, b))
            }
            Cells::Segments(segments) => {
                let view = Projection::facing_outline(points, segments);
                pairs(points, segments, |a, b| view.outline_segments_meet(points, a, b))
            }
        }
    }

    /// Whether it meets another surface of its kind. Outlines lie in one plane.
    pub(crate) fn crosses(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|surface| Bounds::around(surface.points.iter().copied()));
        let common = own.intersection(others);
        if common.is_empty() {
            return false;
        }
        let (points, first) =
            ([&self.points[..], &other.points].concat(), self.points.len() as u32);
        match (&self.cells, &other.cells) {
            (Cells::Triangles(own), Cells::Triangles(others)) => {
                any_across(&points, own, others, first, common, |a, b| {
                    triangles_meet(&points, a, b)
                })
            }
            (Cells::Segments(own), Cells::Segments(others)) => {
                let view = Projection::facing_outline(&points, own);
                any_across(&points, own, others, first, common, |a, b| {
                    view.outline_segments_meet(&points, a, b)
                })
            }
            _ => false,
        }
    }
}

/// Whether one of some cells meets one of some others within a box. The others' points begin at `first`.
fn any_across<const N: usize>(
    points: &[Point],
    own: &[[u32; N]],
    others: &[[u32; N]],
    first: u32,
    within: Bounds<f64>,
    meet: impl Fn([u32; N], [u32; N]) -> bool + Sync,
) -> bool {
    let others = others.iter().map(|cell| cell.map(|corner| corner + first));
    let is_near =
        |cell: &[u32; N]| Bounds::around(cell.map(|corner| points[corner as usize])).meets(within);
    let cells = Vec::from_iter(own.iter().copied().chain(others).filter(is_near));
    !pairs(points, &cells, |a, b| (a[0] < first) != (b[0] < first) && meet(a, b)).is_empty()
}

fn pairs<const N: usize>(
    points: &[Point],
    cells: &[[u32; N]],
    meet: impl Fn([u32; N], [u32; N]) -> bool + Sync,
) -> Vec<[u32; 2]> {
    let mut found = overlapping(points, cells, |a, b| meet(cells[a as usize], cells[b as usize]));
    found.sort_unstable();
    found
}

/// Whether every triangle faces away from the centre, and only one lies above it. A closed mesh
/// then projects one to one on to a sphere.
fn wraps_centre_once(points: &[Point], triangles: &[[u32; 3]]) -> bool {
    let centre = Point::from(
        points.iter().map(|point| point.coords).sum::<Vector3<f64>>() / points.len() as f64,
    );
    let mut above = 0;
    let all_face_away = triangles.iter().all(|triangle| {
        let [a, b, c] = triangle.map(|corner| &points[corner as usize]);
        above += usize::from(
            [(a, b), (b, c), (c, a)].iter().all(|(p, q)| Projection(2).turn(p, q, &centre) >= 0),
        );
        side([a, b, c], &centre) > 0
    });
    all_face_away && above == 1
}

fn triangles_meet(points: &[Point], first: [u32; 3], second: [u32; 3]) -> bool {
    let shared = |own: [u32; 3], [a, b, c]: [u32; 3]| {
        let is_shared = |corner: usize| {
            usize::from((own[corner] == a) | (own[corner] == b) | (own[corner] == c))
        };
        is_shared(0) | is_shared(1) << 1 | is_shared(2) << 2
    };
    // Rotates a triangle so that the one corner that differs from the others comes first.
    let corners = |own: [u32; 3], shared: usize| {
        let [a, b, c] = [[0, 1, 2], [1, 2, 0], [2, 0, 1]][[0, 0, 1, 2, 2, 1, 0, 0][shared]];
        [&points[own[a] as usize], &points[own[b] as usize], &points[own[c] as usize]]
    };
    let (in_first, in_second) = (shared(first, second), shared(second, first));
    let (first @ [a, b, c], second @ [p, q, r]) =
        (corners(first, in_first), corners(second, in_second));
    match in_first {
        0 => {
            !lie_apart(first, second)
                && ([[a, b], [b, c], [c, a]].into_iter().any(|edge| pierces(edge, second))
                    || [[p, q], [q, r], [r, p]].into_iter().any(|edge| pierces(edge, first)))
        }
        0b001 | 0b010 | 0b100 => {
            !point_apart([b - a, c - a], [q - a, r - a])
                && (pierces([b, c], second) || pierces([q, r], first))
        }
        0b111 => true,
        _ => (c - b).cross(&(a - b)).dot(&(c - b).cross(&(p - b))) > 0.0 && side(first, p) == 0,
    }
}

/// A quick, sufficient test that a plane separates two triangles.
fn lie_apart([a, b, c]: [&Point; 3], [p, q, r]: [&Point; 3]) -> bool {
    let normal = (a - p) + (b - q) + (c - r);
    let height = |point: &Point| normal.dot(&(point - a));
    let gap = height(b).min(height(c)).min(0.0) - height(p).max(height(q)).max(height(r));
    gap > 1e-6 * normal.norm_squared()
        || [p, q, r].map(|point| side([a, b, c], point)).iter().sum::<i8>().abs() == 3
}

/// A quick, sufficient test that a plane through their shared corner separates two wedges.
fn point_apart([a, b]: [Vector3<f64>; 2], [p, q]: [Vector3<f64>; 2]) -> bool {
    let normal = (a + b) - (p + q);
    let gap = normal.dot(&a).min(normal.dot(&b)).min(-normal.dot(&p)).min(-normal.dot(&q));
    gap > 1e-6 * normal.norm_squared()
}

/// Whether a segment and a triangle have a point in common.
fn pierces([p, q]: [&Point; 2], triangle @ [a, b, c]: [&Point; 3]) -> bool {
    let edges = [[a, b], [b, c], [c, a]];
    match (side(triangle, p), side(triangle, q)) {
        (0, 0) => (0..3).map(Projection).find(|view| view.turn(a, b, c) != 0).is_some_and(|view| {
            agree(edges.map(|[from, to]| view.turn(from, to, p)))
                || edges.into_iter().any(|edge| view.segments_meet([p, q], edge))
        }),
        (from, to) => from != to && agree(edges.map(|[from, to]| side([p, q, from], to))),
    }
}

fn agree(signs: [i8; 3]) -> bool {
    !(signs.contains(&1) && signs.contains(&-1))
}

/// 1 behind a triangle, -1 in front of it and 0 in its plane.
fn side([a, b, c]: [&Point; 3], point: &Point) -> i8 {
    let coord = |point: &Point| robust::Coord3D { x: point.x, y: point.y, z: point.z };
    sign(robust::orient3d(coord(a), coord(b), coord(c), coord(point)))
}

fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

/// The projection along one axis.
#[derive(Clone, Copy)]
struct Projection(usize);

impl Projection {
    fn facing_outline(points: &[Point], segments: &[[u32; 2]]) -> Self {
        let at = |index: u32| points[index as usize] - points[segments[0][0] as usize];
        Self(segments.iter().map(|&[a, b]| at(a).cross(&at(b)).abs()).sum::<Vector3<f64>>().imax())
    }

    /// 1 for a left turn, -1 for a right turn and 0 for a straight line.
    fn turn(self, a: &Point, b: &Point, c: &Point) -> i8 {
        let coord = |point: &Point| robust::Coord {
            x: point[(self.0 + 1) % 3],
            y: point[(self.0 + 2) % 3],
        };
        sign(robust::orient2d(coord(a), coord(b), coord(c)))
    }

    fn segments_meet(self, [a, b]: [&Point; 2], [p, q]: [&Point; 2]) -> bool {
        let bounds_meet = [(self.0 + 1) % 3, (self.0 + 2) % 3].into_iter().all(|axis| {
            a[axis].min(b[axis]) <= p[axis].max(q[axis])
                && p[axis].min(q[axis]) <= a[axis].max(b[axis])
        });
        bounds_meet
            && self.turn(a, b, p) * self.turn(a, b, q) <= 0
            && self.turn(p, q, a) * self.turn(p, q, b) <= 0
    }

    fn outline_segments_meet(self, points: &[Point], first: [u32; 2], second: [u32; 2]) -> bool {
        let [[a, b], [p, q]] = [first, second].map(|ends| ends.map(|end| &points[end as usize]));
        let (joint, one, other) = match (first, second) {
            ([_, end], [start, _]) if end == start => (b, a, q),
            ([start, _], [_, end]) if end == start => (a, b, p),
            ([one, _], [other, _]) if one == other => (a, b, q),
            ([_, one], [_, other]) if one == other => (b, a, p),
            _ => return self.segments_meet([a, b], [p, q]),
        };
        (one - joint).dot(&(other - joint)) > 0.0 && self.turn(joint, one, other) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::f64::consts::{PI, TAU};

    /// A globe whose rings go round `turns` times.
    fn globe(rings: u32, sectors: u32, turns: f64) -> Surface {
        let mut points = vec![Point::new(0.0, 0.0, 1.0), Point::new(0.0, 0.0, -1.0)];
        let mut triangles = Vec::new();
        let at = |ring: u32, sector: u32| 2 + ring * sectors + sector % sectors;
        for (ring, sector) in
            (0..rings).flat_map(|ring| (0..sectors).map(move |sector| (ring, sector)))
        {
            let (width, z) = (PI * f64::from(ring + 1) / f64::from(rings + 1)).sin_cos();
            let (y, x) = (turns * TAU * f64::from(sector) / f64::from(sectors)).sin_cos();
            points.push(Point::new(width * x, width * y, z));
            let [here, next] = [at(ring, sector), at(ring, sector + 1)];
            triangles.push([if ring == 0 { 0 } else { at(ring - 1, sector + 1) }, here, next]);
            triangles.push([here, if ring + 1 == rings { 1 } else { at(ring + 1, sector) }, next]);
        }
        Surface { points, cells: Cells::Triangles(triangles) }
    }

    fn mesh(points: &[[f64; 3]], triangles: &[[u32; 3]]) -> Surface {
        Surface {
            points: points.iter().map(|&point| point.into()).collect(),
            cells: Cells::Triangles(triangles.into()),
        }
    }

    fn outline(corners: &[[f64; 2]]) -> Surface {
        let count = corners.len() as u32;
        Surface {
            points: corners.iter().map(|&[x, y]| Point::new(x, 3.0, y)).collect(),
            cells: Cells::Segments((0..count).map(|from| [from, (from + 1) % count]).collect()),
        }
    }

    #[test]
    fn a_globe_is_closed_until_a_triangle_is_lost_flipped_or_doubled() {
        assert!(globe(5, 7, 1.0).is_closed());
        let damages: [fn(&mut Vec<[u32; 3]>); 5] = [
            |triangles| triangles.truncate(69),
            |triangles| triangles[9].reverse(),
            |triangles| triangles.push(triangles[9]),
            |triangles| triangles[9][0] = 1000,
            |triangles| {
                triangles.as_flattened_mut().iter_mut().for_each(|pole| *pole = 1.max(*pole))
            },
        ];
        for damage in damages {
            let mut surface = globe(5, 7, 1.0);
            let Cells::Triangles(triangles) = &mut surface.cells else { unreachable!() };
            damage(triangles);
            assert!(!surface.is_closed());
        }
    }

    #[test]
    fn facing_outward_everywhere_does_not_clear_a_double_cover() {
        assert!(globe(6, 9, 1.0).self_intersections().is_empty());
        assert!(!globe(6, 9, 2.0).self_intersections().is_empty());
    }

    #[test]
    fn neighbours_meet_only_beyond_what_they_share() {
        let meet = |more: &[[f64; 3]], second| {
            let points = [&[[0.0; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]], more].concat();
            mesh(&points, &[[0, 1, 2], second]).self_intersections() == [[0, 1]]
        };
        assert!(!meet(&[[1.0, -1.0, 0.0]], [1, 0, 3]), "flat");
        assert!(!meet(&[[1.0, 1.0, 1e-30]], [1, 0, 3]), "all but folded");
        assert!(meet(&[[1.0, 1.0, 0.0]], [1, 0, 3]), "folded");
        assert!(meet(&[[1.0, 1.0, 1.0], [1.0, 1.0, -1.0]], [0, 3, 4]), "cutting from a corner");
        assert!(!meet(&[[-1.0, 1.0, 0.0], [-1.0, 9.0, 0.0]], [0, 3, 4]), "side by side");
        assert!(meet(&[[1.0, 1.0, 0.0], [2.0, 1.0, 0.0], [1.0, 2.0, 0.0]], [3, 4, 5]), "within");
        assert!(meet(&[[1.0, 1.0, 0.0], [2.0, 1.0, 1.0], [1.0, 2.0, 1.0]], [3, 4, 5]), "touching");
    }

    #[test]
    fn outlines_cross_and_fold_in_any_plane() {
        let square = outline(&[[0.0, 0.0], [1.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]]);
        assert!(square.is_closed() && square.self_intersections().is_empty());
        let bow = outline(&[[0.0, 0.0], [2.0, 2.0], [2.0, 0.0], [0.0, 2.0]]);
        assert_eq!(bow.self_intersections(), [[0, 2]]);
        let spike = outline(&[[0.0, 0.0], [3.0, 0.0], [2.0, 0.0], [2.0, 2.0]]);
        assert_eq!(spike.self_intersections(), [[0, 1], [0, 2]]);
        assert!(!Surface { cells: Cells::Segments(vec![[0, 1], [1, 2]]), ..bow }.is_closed());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn the_short_cuts_change_nothing(
            shifts in prop::collection::vec(prop::array::uniform3(-1.0..1.0), 65),
            roughness in 0.0..0.6,
        ) {
            let mut surface = globe(7, 9, 1.0);
            for (point, shift) in surface.points.iter_mut().zip(shifts) {
                *point += Vector3::from(shift) * roughness;
            }
            let Cells::Triangles(triangles) = &surface.cells else { unreachable!() };
            let at = |index: u32| &surface.points[index as usize];
            let cuts = |one: u32, other: u32| {
                let ([a, b, c], other) = (triangles[one as usize], triangles[other as usize]);
                [[a, b], [b, c], [c, a]].iter().any(|edge| {
                    !edge.iter().any(|end| other.contains(end)) && pierces(edge.map(at), other.map(at))
                })
            };
            let count = triangles.len() as u32;
            let all = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
            let expected: Vec<_> = all.filter(|&[a, b]| cuts(a, b) || cuts(b, a)).collect();
            prop_assert_eq!(surface.self_intersections(), expected);
        }
    }
}
