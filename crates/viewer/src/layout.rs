//! Where each view lies in the window, and what it looks at.

use nalgebra::{Matrix4, Point3, Rotation3, Vector2, Vector3};
use pellicle::Grid;
use pellicle::image::Bounds;
use pellicle::report::Upright;
use serde::{Deserialize, Serialize};
use std::f32::consts::FRAC_PI_2;

/// Pixels between panes.
const GAP: f32 = 4.0;
/// The magnification of one step of the wheel.
const ZOOM_STEP: f32 = 1.15;
/// The most pixels that a voxel can be zoomed to.
const LARGEST_VOXEL: f32 = 80.0;
const RADIANS_PER_PIXEL: f32 = 0.01;

/// The slices of an image without an orientation are XY, XZ and YZ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// From the feet.
    Axial,
    /// From the front.
    Coronal,
    /// From the left.
    Sagittal,
    /// The surfaces in 3D.
    Solid,
}

impl View {
    const ALL: [Self; 4] = [Self::Axial, Self::Coronal, Self::Sagittal, Self::Solid];

    /// The upright axes that point right, point down, and are cut.
    fn axes(self) -> Option<[usize; 3]> {
        [[0, 1, 2], [0, 2, 1], [1, 2, 0]].get(self as usize).copied()
    }
}

/// One view, as it lies in the window.
#[derive(Clone, Debug)]
pub struct Pane {
    /// Which it is.
    pub view: View,
    /// Its top left corner, in pixels.
    pub corner: Vector2<f32>,
    /// Its width and height.
    pub size: Vector2<f32>,
    /// The voxel axis that it cuts; `None` for the 3D view.
    pub axis: Option<usize>,
    /// From voxels to -1..1 across the pane, y up. In a slice, z is the distance from it in voxels.
    pub from_voxel: Matrix4<f32>,
}

impl Pane {
    fn holds(&self, pixel: Vector2<f32>) -> bool {
        self.corner <= pixel && pixel < self.corner + self.size
    }

    pub(crate) fn to_voxel(&self) -> Matrix4<f32> {
        self.from_voxel.try_inverse().unwrap_or_default()
    }

    pub(crate) fn project(&self, voxel: [f64; 3]) -> Point3<f32> {
        self.from_voxel.transform_point(&Point3::from(voxel).cast())
    }

    /// From pixels to -1..1.
    fn place(&self, pixel: Vector2<f32>) -> Vector2<f32> {
        let share = (pixel - self.corner).component_div(&self.size);
        Vector2::new(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y)
    }

    /// The voxel of a slice under a pixel. It may lie outside the image.
    pub fn voxel_at(&self, pixel: Vector2<f32>) -> [f64; 3] {
        let point = self.place(pixel).push(0.0).into();
        self.to_voxel().transform_point(&point).map(|at| f64::from(at.round())).into()
    }

    /// The pixel at which a voxel is shown.
    pub fn pixel_of(&self, voxel: [f64; 3]) -> Vector2<f32> {
        let place = self.project(voxel);
        self.corner + Vector2::new(1.0 + place.x, 1.0 - place.y).component_mul(&self.size) / 2.0
    }
}

#[derive(Clone, Copy)]
struct Camera {
    zoom: f32,
    /// Right and up, in the units of upright space.
    pan: Vector2<f32>,
}

const OVERVIEW: Camera = Camera { zoom: 1.0, pan: Vector2::new(0.0, 0.0) };

/// The views of one image.
pub struct Layout {
    /// In logical pixels.
    pub window: Vector2<f32>,
    /// The voxel through which all slices pass. The wheel of a touchpad moves it by fractions.
    focus: [f64; 3],
    grid: Grid,
    upright: Upright,
    /// What the 3D view is centred on and fitted to, in upright space.
    subject: Bounds,
    cameras: [Camera; 4],
    enlarged: Option<View>,
    yaw: f32,
    pitch: f32,
}

impl Layout {
    pub(crate) fn new(grid: &Grid) -> Self {
        let upright = Upright::new(grid);
        Self {
            window: Vector2::zeros(),
            focus: grid.size().map(|side| (side / 2) as f64),
            grid: grid.clone(),
            subject: upright.extent,
            upright,
            cameras: [OVERVIEW; 4],
            enlarged: None,
            yaw: 0.5,
            pitch: 0.5,
        }
    }

    /// The voxel under the crosshair.
    pub fn focus(&self) -> [f64; 3] {
        self.focus.map(f64::round)
    }

    /// Moves the crosshair to the image's nearest voxel, and pans the slices that would hide it.
    pub fn look_at(&mut self, voxel: [f64; 3]) {
        self.focus = self.clamped(voxel);
        for pane in self.panes().into_iter().filter(|pane| pane.axis.is_some()) {
            let pixel = pane.pixel_of(self.focus());
            if !pane.holds(pixel) {
                self.pan(pane.view, pane.corner + pane.size / 2.0 - pixel);
            }
        }
    }

    pub(crate) fn clamped(&self, voxel: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| voxel[axis].max(0.0).min(self.grid.size()[axis] as f64 - 1.0))
    }

    /// Goes to the slice whose index follows from the present one's.
    pub(crate) fn turn_slice(&mut self, view: View, index: impl FnOnce(f64) -> f64) {
        let Some([.., cut]) = view.axes() else { return };
        let (mut focus, axis) = (self.focus, self.upright.axes[cut].source);
        focus[axis] = index(focus[axis]);
        self.focus = self.clamped(focus);
    }

    /// Moves the crosshair so many voxels right, down and through the slices.
    pub(crate) fn nudge(&mut self, view: View, voxels: [f32; 3]) {
        let mut focus = self.focus();
        for (axis, count) in view.axes().into_iter().flatten().zip(voxels) {
            let axis = self.upright.axes[axis];
            focus[axis.source] += f64::from(count * axis.step.signum());
        }
        self.look_at(focus);
    }

    pub(crate) fn orbit(&mut self, pixels: Vector2<f32>) {
        self.yaw += RADIANS_PER_PIXEL * pixels.x;
        self.pitch = (self.pitch + RADIANS_PER_PIXEL * pixels.y).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    pub(crate) fn pan(&mut self, view: View, pixels: Vector2<f32>) {
        let Some(pane) = self.pane(view) else { return };
        let units = Vector2::new(pixels.x, -pixels.y) / self.pixels_per_unit(view, pane.size);
        self.cameras[view as usize].pan += units;
    }

    /// Zooms so that what lies under a pixel stays there.
    pub(crate) fn zoom(&mut self, pane: &Pane, pixel: Vector2<f32>, steps: f32) {
        let most = LARGEST_VOXEL / self.pixels_per_unit(pane.view, pane.size);
        let camera = &mut self.cameras[pane.view as usize];
        let least = if pane.axis.is_some() { 1.0 } else { 0.2 };
        let factor = ZOOM_STEP.powf(steps).min(most.max(1.0)).max(least / camera.zoom);
        camera.zoom *= factor;
        if pane.axis.is_some() && camera.zoom < 1.001 {
            *camera = OVERVIEW;
        } else {
            self.pan(pane.view, (pixel - pane.corner - pane.size / 2.0) * (1.0 - factor));
        }
    }

    pub(crate) fn enlarge(&mut self, view: View) {
        self.enlarged = (self.enlarged != Some(view)).then_some(view);
    }

    pub(crate) fn overview(&mut self) {
        self.cameras = [OVERVIEW; 4];
    }

    /// Fits the 3D view to some points of the world; with none, to the image.
    pub(crate) fn frame<'a>(&mut self, points: impl Iterator<Item = &'a Point3<f64>>) {
        let to_upright = self.upright.from_voxel * self.grid.world_to_voxel();
        let bounds = Bounds::around(points.map(|point| (to_upright * point).cast::<f32>()));
        self.subject = if bounds.is_empty() { self.upright.extent } else { bounds };
    }

    /// A picture fills the window. A volume has three slices and the 3D view, in two rows.
    pub fn panes(&self) -> Vec<Pane> {
        let of_picture = View::ALL[2 - self.upright.slice_axis()];
        let only = if self.grid.dimensions() == 2 { Some(of_picture) } else { self.enlarged };
        let cell = (self.window.add_scalar(-GAP) / 2.0).map(f32::floor);
        let in_grid = |view: View| {
            let place = Vector2::new(view as u8 % 2, view as u8 / 2).cast::<f32>();
            self.place(view, place.component_mul(&cell.add_scalar(GAP)), cell)
        };
        let mut panes = match only {
            Some(view) => vec![self.place(view, Vector2::zeros(), self.window)],
            None => View::ALL.map(in_grid).into(),
        };
        panes.retain(|pane| pane.size.min() >= 1.0);
        panes
    }

    /// The pane of a view, if it is shown.
    pub fn pane(&self, view: View) -> Option<Pane> {
        self.panes().into_iter().find(|pane| pane.view == view)
    }

    pub(crate) fn pane_at(&self, pixel: Vector2<f32>) -> Option<Pane> {
        self.panes().into_iter().find(|pane| pane.holds(pixel))
    }

    /// The patient's sides, and in which direction each lies in a pane: right and down, at most 1 long.
    /// Those that point at the eye or away are left out.
    pub fn sides(&self, pane: &Pane) -> Vec<(char, [f32; 2])> {
        let turn = self.turn(pane.view);
        let sides =
            (0..3).zip([['L', 'R'], ['P', 'A'], ['I', 'S']]).flat_map(|(axis, [to, from])| {
                let along = Vector2::new(turn[(0, axis)], -turn[(1, axis)]);
                [(to, along), (from, -along)]
            });
        let shown = sides.filter(|(_, along)| self.grid.is_oriented() && along.norm() > 0.5);
        shown.map(|(letter, along)| (letter, along.into())).collect()
    }

    /// From upright axes to right, up and towards the eye.
    fn turn(&self, view: View) -> Matrix4<f32> {
        let mut turn = Matrix4::from_diagonal(&[0.0, 0.0, 0.0, 1.0].into());
        if let Some([right, down, cut]) = view.axes() {
            (turn[(0, right)], turn[(1, down)], turn[(2, cut)]) = (1.0, -1.0, 1.0);
            return turn;
        }
        // Left, posterior and inferior are a left-handed frame, but x, y and z a right-handed one.
        let away = if self.grid.is_oriented() { 1.0 } else { -1.0 };
        let tilt = Rotation3::from_axis_angle(&Vector3::x_axis(), self.pitch - FRAC_PI_2);
        let orbit = tilt * Rotation3::from_axis_angle(&Vector3::z_axis(), self.yaw);
        orbit.to_homogeneous().prepend_nonuniform_scaling(&Vector3::new(1.0, away, -1.0))
    }

    fn pixels_per_unit(&self, view: View, size: Vector2<f32>) -> f32 {
        let sides = self.upright.extent.diagonal();
        let whole = match view.axes() {
            Some([right, down, _]) => (size.x / sides[right]).min(size.y / sides[down]),
            None => size.min() / self.subject.diagonal().norm().max(1.0),
        };
        whole * self.cameras[view as usize].zoom
    }

    fn place(&self, view: View, corner: Vector2<f32>, size: Vector2<f32>) -> Pane {
        let axis = view.axes().map(|[.., cut]| self.upright.axes[cut].source);
        let extent = self.upright.extent;
        let centre = if axis.is_some() { extent } else { self.subject }.centre();
        let across = size.map(|side| 2.0 * self.pixels_per_unit(view, size) / side);
        let mut from_voxel = (self.turn(view).prepend_translation(&-centre))
            .append_translation(&self.cameras[view as usize].pan.push(0.0))
            // Nothing lies much further from the centre than the image's diagonal.
            .append_nonuniform_scaling(&across.push(-0.4 / extent.diagonal().norm()))
            .append_translation(&(Vector3::z() / 2.0))
            * self.upright.from_voxel.matrix().cast();
        if let Some(axis) = axis {
            from_voxel
                .set_row(2, &Vector3::ith(axis, 1.0).push(-self.focus()[axis] as f32).transpose());
        }
        Pane { view, corner, size, axis, from_voxel }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Sagittal slices, 3 mm thick, stored from the patient's right to the left.
    fn sagittal() -> Layout {
        #[rustfmt::skip]
        let to_ras = Matrix4::new(
            0.0,  0.0, -3.0, 5.0,
            1.0,  0.0,  0.0, 6.0,
            0.0, -1.0,  0.0, 7.0,
            0.0,  0.0,  0.0, 1.0,
        );
        let layout = Layout::new(&Grid::oriented([80, 90, 20], to_ras).unwrap());
        Layout { window: Vector2::new(900.0, 700.0), ..layout }
    }

    #[test]
    fn the_patients_right_is_on_the_left_and_is_named_so() {
        let layout = Layout { yaw: 0.0, pitch: 0.0, ..sagittal() };
        for view in [View::Axial, View::Coronal, View::Solid] {
            let pane = layout.pane(view).unwrap();
            assert!(pane.pixel_of([40.0, 45.0, 0.0]).x < pane.pixel_of([40.0, 45.0, 19.0]).x);
            assert!(layout.sides(&pane).iter().any(|&(side, [x, _])| side == 'R' && x < -0.99));
        }
        // The front is nearer to the eye, so the 3D view is no mirror image.
        let solid = layout.pane(View::Solid).unwrap();
        assert!(solid.project([79.0, 45.0, 9.0]).z < solid.project([0.0, 45.0, 9.0]).z);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_voxel_stays_under_the_pointer_that_zooms_on_it(
            voxel in [0..80, 0..90, 0..20],
            view in 0..3_usize,
            steps in 0.0..40.0_f32,
        ) {
            let (mut layout, voxel) = (sagittal(), voxel.map(f64::from));
            layout.look_at(voxel);
            let pane = layout.pane(View::ALL[view]).unwrap();
            let pixel = pane.pixel_of(voxel);
            prop_assert_eq!(pane.voxel_at(pixel), voxel);
            layout.zoom(&pane, pixel, steps);
            prop_assert_eq!(layout.pane(pane.view).unwrap().voxel_at(pixel), voxel);
        }
    }
}
