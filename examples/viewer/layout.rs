//! Where each view lies in the window, and what it looks at.
//!
//! Views work in *upright space*: centred on the image, in units of half its longest side, with the
//! voxel axes turned to the nearest of right, front and up.

use nalgebra::{Matrix3, Matrix4, Point3, Rotation3, Vector2, Vector3};
use pellicle::Grid;

/// Pixels around each pane.
const MARGIN: f32 = 3.0;
/// The upright axes that point right, point up, and are cut by each slice.
const SLICES: [[usize; 3]; 3] = [[0, 1, 2], [0, 2, 1], [1, 2, 0]];

/// One view.
pub struct Pane {
    /// Its top left corner and its size, in pixels.
    pub corner: Vector2<f32>,
    pub size: Vector2<f32>,
    /// The voxel axis that it cuts; `None` for the 3D view.
    pub axis: Option<usize>,
    /// From voxels to -1..1 across the pane. In a slice, z is the distance from it in voxels.
    pub from_voxel: Matrix4<f32>,
}

impl Pane {
    pub fn holds(&self, pixel: Vector2<f32>) -> bool {
        self.corner <= pixel && pixel < self.corner + self.size
    }

    pub fn to_voxel(&self) -> Matrix4<f32> {
        self.from_voxel.try_inverse().unwrap_or_default()
    }

    /// The voxel of a slice under a pixel.
    pub fn voxel_at(&self, pixel: Vector2<f32>) -> [f64; 3] {
        let share = (pixel - self.corner).component_div(&self.size);
        let point = Point3::new(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, 0.0);
        self.to_voxel().transform_point(&point).map(|at| f64::from(at.round())).into()
    }
}

pub struct Layout {
    pub window: [u32; 2],
    /// The voxel through which all slices pass.
    pub focus: [f64; 3],
    size: [usize; 3],
    to_upright: Matrix4<f32>,
    /// The voxel axis along each upright one.
    axes: [usize; 3],
    yaw: f32,
    pitch: f32,
    zoom: f32,
}

impl Layout {
    pub fn new(grid: &Grid, focus: [f64; 3], window: [u32; 2]) -> Self {
        let (size, spacing) = (grid.size(), Vector3::from(grid.spacing()).cast::<f32>());
        let extent = Vector3::from(size.map(|side| side as f32));
        let (turn, axes) = nearest_axes(grid);
        let longest = extent.component_mul(&spacing).rows(0, grid.dimensions()).max();
        let to_upright = (turn * Matrix3::from_diagonal(&(spacing * 2.0 / longest)))
            .to_homogeneous()
            .prepend_translation(&(extent.add_scalar(-1.0) / -2.0));
        Self { window, focus, size, to_upright, axes, yaw: 0.5, pitch: 0.75, zoom: 1.0 }
    }

    pub fn orbit(&mut self, pixels: Vector2<f32>) {
        self.yaw += 0.01 * pixels.x;
        self.pitch = (self.pitch + 0.01 * pixels.y).clamp(-1.55, 1.55);
    }

    /// Goes through the slices along an axis, or with none zooms the 3D view.
    pub fn scroll(&mut self, axis: Option<usize>, steps: f32) {
        match axis {
            Some(axis) => {
                self.focus[axis] =
                    (self.focus[axis] + f64::from(steps)).clamp(0.0, self.size[axis] as f64 - 1.0)
            }
            None => self.zoom = (self.zoom * 1.1_f32.powf(steps)).clamp(0.3, 30.0),
        }
    }

    /// A picture fills the window. A volume has three slices in a column, beside the 3D view.
    pub fn panes(&self) -> Vec<Pane> {
        let window = Vector2::from(self.window).cast::<f32>();
        let inset = |corner: Vector2<f32>, size: Vector2<f32>| {
            [corner.add_scalar(MARGIN), size.add_scalar(-2.0 * MARGIN)]
        };
        let mut panes = if self.size[2] == 1 {
            vec![self.slice(SLICES[0], inset(Vector2::zeros(), window))]
        } else {
            let cell = Vector2::new((window.x / 3.0).floor(), (window.y / 3.0).floor());
            let slice = |row: usize| {
                self.slice(SLICES[row], inset(Vector2::y() * cell.y * row as f32, cell))
            };
            let solid = self.solid(inset(Vector2::x() * cell.x, window - Vector2::x() * cell.x));
            vec![slice(0), slice(1), slice(2), solid]
        };
        panes.retain(|pane| pane.size.min() >= 1.0);
        panes
    }

    fn slice(&self, [right, up, cut]: [usize; 3], [corner, size]: [Vector2<f32>; 2]) -> Pane {
        let half = self.to_upright.transform_point(&Point3::from([-0.5; 3])).coords.abs();
        let pixels_per_unit = (size.x / half[right]).min(size.y / half[up]);
        let (axis, mut from_voxel) = (self.axes[cut], Matrix4::identity());
        from_voxel.set_row(0, &(self.to_upright.row(right) * pixels_per_unit / size.x));
        from_voxel.set_row(1, &(self.to_upright.row(up) * pixels_per_unit / size.y));
        from_voxel.set_row(
            2,
            &Vector3::ith(axis, 1.0).push(-self.focus[axis].round() as f32).transpose(),
        );
        Pane { corner, size, axis: Some(axis), from_voxel }
    }

    fn solid(&self, [corner, size]: [Vector2<f32>; 2]) -> Pane {
        let tilt = Rotation3::from_axis_angle(
            &Vector3::x_axis(),
            self.pitch - std::f32::consts::FRAC_PI_2,
        );
        let turn = tilt * Rotation3::from_axis_angle(&Vector3::z_axis(), self.yaw);
        // The image's corners lie within the root of 3 of its centre.
        let scale = 0.58 * self.zoom * size.min();
        let project =
            Matrix4::new_nonuniform_scaling(&Vector3::new(scale / size.x, scale / size.y, -0.25))
                .append_translation(&(Vector3::z() / 2.0));
        Pane {
            corner,
            size,
            axis: None,
            from_voxel: project * turn.to_homogeneous() * self.to_upright,
        }
    }
}

/// The signed permutation from voxel axes to upright ones, and the voxel axis along each of those.
fn nearest_axes(grid: &Grid) -> (Matrix3<f32>, [usize; 3]) {
    if !grid.is_oriented() || grid.dimensions() == 2 {
        // As pictures are shown: the first row on top.
        return (Matrix3::from_diagonal(&Vector3::new(1.0, -1.0, -1.0)), [0, 1, 2]);
    }
    let (matrix, spacing) = (grid.voxel_to_world().matrix(), grid.spacing());
    let (mut turn, mut free) = (Matrix3::zeros(), vec![0, 1, 2]);
    let axes = [0, 1, 2].map(|upright| {
        let alignment = |&axis: &usize| matrix[(upright, axis)].abs() / spacing[axis];
        free.sort_by(|a, b| alignment(b).total_cmp(&alignment(a)));
        let axis = free.remove(0);
        turn[(upright, axis)] = matrix[(upright, axis)].signum() as f32;
        axis
    });
    (turn, axes)
}
