//! The surfaces seen from outside, by a small depth-buffered rasteriser.

use super::canvas::{self, Canvas, Colour, FAINT_TEXT, Lettering, PANEL, colour_of_object};
use super::subject::{Subject, is_open};
use crate::geometry::{Cells, Surface};
use crate::report::upright::around;
use nalgebra::{Matrix3, Point3, Rotation3, Vector3};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// Towards the light, in the camera's space: right, down and away.
const LIGHT: Vector3<f32> = Vector3::new(-0.42, -0.52, -0.744);

pub(super) fn draw(canvas: &mut Canvas, subject: &Subject, angle: f32) {
    canvas.clear(PANEL);
    let is_oriented = subject.image.grid().is_oriented();
    let turn = camera(is_oriented, angle);
    let all_points = subject.results.iter().flat_map(|(_, figure)| &figure.points);
    let Some(seen) = around(all_points.map(|point| turn * point)) else { return };

    let side = canvas.size()[0] as usize * SAMPLES;
    let scale = 0.86 * side as f32 / seen.diagonal().xy().max();
    let middle = Point3::new(side as f32 / 2.0, side as f32 / 2.0, 0.0);
    let to_screen = |point: &Point3<f32>| middle + ((turn * point).coords - seen.centre()) * scale;
    let from_world = subject.upright.from_voxel * subject.image.grid().world_to_voxel();
    let is_mirrored = (from_world.matrix().determinant() < 0.0) != (turn.determinant() < 0.0);
    let mut buffer = DepthBuffer::new(side, seen.diagonal().z * scale, is_mirrored);
    for (object, figure) in &subject.results {
        buffer.add(
            &Vec::from_iter(figure.points.iter().map(to_screen)),
            figure.cells,
            colour_of_object(object),
            is_open(object),
        );
    }
    buffer.resolve(canvas);
    if angle == 0.0 {
        draw_compass(canvas, &turn, is_oriented);
    } else {
        canvas.caption(
            &format!("turned {:.0}°", angle.to_degrees()),
            [7.0, 12.0],
            Lettering::SMALL,
        );
    }
}

/// Closed surfaces whose points are in the canvas's pixels, with z away from the eye.
pub(super) fn draw_solids(canvas: &mut Canvas, solids: &[(Surface, Colour)]) {
    let side = canvas.size()[0] as usize * SAMPLES;
    let mut buffer = DepthBuffer::new(side, side as f32, false);
    for (Surface { points, cells }, colour) in solids {
        buffer.add(
            &Vec::from_iter(points.iter().map(|point| point.cast() * SAMPLES as f32)),
            cells,
            *colour,
            false,
        );
    }
    buffer.resolve(canvas);
}

/// A patient is seen from the front, left and above; any other image from beside its z axis.
fn camera(is_oriented: bool, angle: f32) -> Matrix3<f32> {
    let facing = if is_oriented {
        Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0)
    } else {
        Matrix3::identity()
    };
    let (tilt, swing) = if is_oriented { (0.4, 0.7) } else { (0.45, 0.45) };
    Rotation3::new(Vector3::x() * tilt) * Rotation3::new(Vector3::y() * (swing + angle)) * facing
}

fn draw_compass(canvas: &mut Canvas, turn: &Matrix3<f32>, is_oriented: bool) {
    let (origin, length) = ([33.0, canvas.size()[1] - 36.0], 19.0);
    let arms = if is_oriented {
        [("L", 1.0), ("A", -1.0), ("S", -1.0)]
    } else {
        [("x", 1.0), ("y", 1.0), ("z", 1.0)]
    };
    for ((letter, sign), direction) in arms.into_iter().zip(turn.column_iter()) {
        let direction = direction.xy() * sign;
        let at = |reach: f32| [origin[0] + direction.x * reach, origin[1] + direction.y * reach];
        if let Some(arm) = canvas::path([[origin, at(length)]], false) {
            canvas.stroke(&arm, FAINT_TEXT, 1.0);
        }
        canvas.text(letter, at(length + 8.0 / direction.norm()), Lettering::SMALL.centred());
    }
}

#[derive(Clone, Copy)]
struct Fragment {
    depth: f32,
    colour: Colour,
}

struct DepthBuffer {
    side: usize,
    samples: Vec<Fragment>,
    /// The distance from the nearest point to the farthest.
    depth_range: f32,
    is_mirrored: bool,
}

impl DepthBuffer {
    fn new(side: usize, depth_range: f32, is_mirrored: bool) -> Self {
        let samples = vec![Fragment { depth: f32::INFINITY, colour: PANEL }; side * side];
        Self { side, samples, depth_range, is_mirrored }
    }

    fn add(&mut self, points: &[Point3<f32>], cells: &Cells, colour: Colour, is_open: bool) {
        let Cells::Triangles(triangles) = cells else { return };
        let mut normals = vec![Vector3::zeros(); points.len()];
        let mut facing = Vec::with_capacity(triangles.len());
        for &[a, b, c] in triangles {
            let corners @ [a, b, c] =
                if self.is_mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| corner as usize);
            let normal = (points[b] - points[a]).cross(&(points[c] - points[a]));
            corners.into_iter().for_each(|corner| normals[corner] += normal);
            // A sheet or a tube also shows its inner side.
            facing.extend((normal.z < 0.0 || is_open).then_some(corners));
        }
        let light = |(point, normal): (&Point3<f32>, Vector3<f32>)| {
            shade(
                colour,
                if is_open && normal.z > 0.0 { -normal } else { normal },
                point.z / self.depth_range,
            )
        };
        let colours: Vec<_> = points.iter().zip(normals).map(light).collect();
        for corners in facing {
            self.fill(corners.map(|corner| points[corner]), corners.map(|corner| colours[corner]));
        }
    }

    /// Samples lie at whole coordinates.
    fn fill(&mut self, [a, b, c]: [Point3<f32>; 3], colours: [Vector3<f32>; 3]) {
        let [columns, rows] = [0, 1].map(|axis| {
            let (low, high) =
                (a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis]));
            low as usize + 1..(high as usize + 1).min(self.side)
        });
        let (first, second) = (b - a, c - a);
        let per_area = 1.0 / first.xy().perp(&second.xy());
        for row in rows {
            for column in columns.clone() {
                let [x, y] = [column as f32 - a.x, row as f32 - a.y];
                let [of_b, of_c] = [x * second.y - y * second.x, y * first.x - x * first.y]
                    .map(|area| area * per_area);
                let (of_a, depth) = (1.0 - of_b - of_c, a.z + of_b * first.z + of_c * second.z);
                let sample = &mut self.samples[row * self.side + column];
                if of_a.min(of_b).min(of_c) >= -1e-4 && depth < sample.depth {
                    let colour = colours[0] * of_a + colours[1] * of_b + colours[2] * of_c;
                    *sample = Fragment {
                        depth,
                        colour: [colour.x as u8, colour.y as u8, colour.z as u8],
                    };
                }
            }
        }
    }

    fn resolve(&self, canvas: &mut Canvas) {
        for (pixels, band) in canvas.rows_mut().zip(self.samples.chunks(self.side * SAMPLES)) {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let mut sums = [0; 3];
                for sample in (0..SAMPLES)
                    .flat_map(|row| &band[row * self.side + column * SAMPLES..][..SAMPLES])
                {
                    sums.iter_mut()
                        .zip(sample.colour)
                        .for_each(|(sum, value)| *sum += usize::from(value));
                }
                pixel[..3].copy_from_slice(&sums.map(|sum| (sum / (SAMPLES * SAMPLES)) as u8));
            }
        }
    }
}

/// A matt surface with a soft highlight, dimmer towards the back. `depth` runs from -0.5 to 0.5.
fn shade(colour: Colour, normal: Vector3<f32>, depth: f32) -> Vector3<f32> {
    let normal = normal.normalize();
    let diffuse = 0.14 + 0.62 * normal.dot(&LIGHT).max(0.0) + 0.2 * (-normal.z).max(0.0);
    let highlight = 60.0 * normal.dot(&(LIGHT - Vector3::z()).normalize()).max(0.0).powi(24);
    let pastel = Vector3::from(colour).cast::<f32>().add_scalar(40.0) * 0.84;
    (pastel * diffuse).add_scalar(highlight) * (0.86 - 0.4 * depth)
}
