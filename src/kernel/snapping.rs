//! Ellipsoids that are snapped to the edge around them, and what their rays show.

use super::constants::{LANES, SNAP_RAYS, SNAP_ROUNDS};
use super::shared::shared_structs;
use super::{ObjectSpace, Octave};
use crate::geometry::sphere::directions;
use crate::geometry::{Ellipsoid, Vec3};
use nalgebra::Matrix3;

shared_structs! {
    /// An [`Ellipsoid`] as the images of the three unit vectors. A flat one keeps that of z.
    pub struct Oval {
        pub centre: Vec3,
        /// 1 for a bright object, and -1 for a dark one.
        pub polarity: f32,
        pub x: Vec3,
        pub padding: u32,
        pub y: Vec3,
        pub more_padding: u32,
        pub z: Vec3,
        pub last_padding: u32,
    }

    /// How the ovals of one octave are snapped. Intensities are read as roots, which evens out their noise.
    pub struct Snap {
        pub space: ObjectSpace,
        /// The shortest side of a cell.
        pub cell: f32,
        /// Is added to a value before its root is taken, which would magnify the noise of the darkest.
        pub lift: f32,
        /// The pull towards a ball, beside that of an edge.
        pub rounding: f32,
        pub ray_count: u32,
        /// How far an edge is sought in each round, in samples.
        pub widths: [f32; SNAP_ROUNDS],
        /// The rays' x, y and z on the unit sphere.
        pub rays: [[f32; SNAP_RAYS]; 3],
    }

    /// What a ray shows that runs from an oval's middle to twice its boundary, as the mean over those
    /// that cross the boundary within the image. Objects are bright here, and levels count from `level`.
    pub struct Rim {
        /// The share of such rays; 0 if the oval has found no edge.
        pub seen: f32,
        /// The fall across the boundary, its root, and the steepest near there.
        pub fall: f32,
        pub fall_root: f32,
        pub steepest: f32,
        /// How many samples away that is.
        pub offset: f32,
        /// The cosine between the fall and the normal, to the powers 3 and 10.
        pub leaning: f32,
        pub alignment: f32,
        /// The square of the level just inside.
        pub inner_square: f32,
        /// The lowest level just outside, its square, and the root of the step down to it.
        pub valley: f32,
        pub valley_square: f32,
        pub step_root: f32,
        /// The highest level further out, above the valley.
        pub rise: f32,
        /// The mean change from one sample to the next inside, and its root outside.
        pub texture: f32,
        pub grain_root: f32,
        /// The greatest rise on the way out to the boundary.
        pub seam: f32,
        /// How much further the level falls beyond the boundary.
        pub slope: f32,
    }

    /// An oval on an edge.
    pub struct Snapped {
        pub oval: Oval,
        pub rim: Rim,
        /// The mean of each sample over the same rays, and of its square.
        pub profile: [f32; LANES],
        pub squares: [f32; LANES],
        /// The mean level just inside.
        pub level: f32,
        pub padding: [u32; 3],
    }
}

impl Oval {
    pub fn of(ellipsoid: &Ellipsoid, polarity: f32) -> Self {
        let mut axes = ellipsoid.axes();
        axes.m33 += f32::from(ellipsoid.is_flat());
        Self { polarity, ..Self::ZERO }.moved(ellipsoid.centre, axes)
    }

    #[inline(always)]
    pub fn moved(self, centre: Vec3, axes: Matrix3<f32>) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| axes.column(axis).into());
        Self { centre, x, y, z, ..self }
    }

    #[inline(always)]
    pub fn axes(&self) -> Matrix3<f32> {
        Matrix3::from_columns(&[self.x, self.y, self.z])
    }
}

impl Snap {
    pub fn new(octave: &Octave, lift: f32, rounding: f32, widths: [f32; SNAP_ROUNDS]) -> Self {
        let (space, all) = (octave.space, directions(octave.space.is_flat()));
        let rays = [0, 1, 2].map(|axis| std::array::from_fn(|ray| all[ray % all.len()][axis]));
        Self {
            space,
            cell: octave.cell(),
            lift,
            rounding,
            ray_count: all.len() as u32,
            widths,
            rays,
        }
    }

    /// The value that has a root, before its polarity is applied. Below zero the curve goes on straight.
    pub fn value_of(root: f32, lift: f32) -> f32 {
        let knee = lift.sqrt();
        root.max(knee).powi(2) - lift + 2.0 * knee * (root - knee).min(0.0)
    }
}
