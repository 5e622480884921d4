//! From coordinates in some space to voxel coordinates.

use crate::image::Grid;
use crate::io::{ErrorKind, Space};
use nalgebra::{Affine3, Matrix3, Matrix4, Point3, Translation3, Vector3};
use pellicle_image::unit;

/// Places points of one space on an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement<'a> {
    grid: &'a Grid,
    space: Space,
    to_voxel: Affine3<f64>,
}

impl<'a> Placement<'a> {
    /// ITK, and so Slicer, takes the axes of an image without orientation for LPS. Such programs
    /// disagree on its spacing, though, so only unit spacing is safe.
    pub fn new(grid: &'a Grid, space: Space) -> Result<Self, ErrorKind> {
        if matches!(space, Space::Ras | Space::Lps)
            && !grid.is_oriented()
            && grid.spacing() != [1.0; 3]
        {
            return Err(ErrorKind::unsuitable(format!(
                "the image has no orientation, so {space} coordinates cannot be placed on it; \
                 give voxel indices, or save the image from Slicer as NRRD and segment that"
            )));
        }
        let half_turn = scaling([-1.0, -1.0, 1.0]);
        let to_voxel = match space {
            Space::Voxel => Affine3::identity(),
            Space::Physical => scaling(grid.spacing().map(f64::recip)),
            _ if (space == Space::Ras) == grid.is_oriented() => *grid.world_to_voxel(),
            _ => grid.world_to_voxel() * half_turn,
        };
        Ok(Self { grid, space, to_voxel })
    }

    /// The space that our own surfaces are written in.
    pub fn world(grid: &'a Grid) -> Self {
        let space = if grid.is_oriented() { Space::Ras } else { Space::Voxel };
        Self { grid, space, to_voxel: *grid.world_to_voxel() }
    }

    /// The same space with its lengths in `unit`.
    pub fn measured_in(self, unit: &str) -> Self {
        let ratio = unit::ratio(unit, self.grid.unit().unwrap_or(unit));
        Self { to_voxel: self.to_voxel * scaling([ratio; 3]), ..self }
    }

    /// The same space with its origin at the corner of the first pixel, as ImageJ has it.
    pub fn with_origin_at_corner(self) -> Self {
        Self { to_voxel: Translation3::new(-0.5, -0.5, 0.0) * self.to_voxel, ..self }
    }

    pub fn grid(&self) -> &'a Grid {
        self.grid
    }

    pub fn to_voxel(self) -> Affine3<f64> {
        self.to_voxel
    }

    /// A point that must lie in the image.
    pub fn point(&self, coordinates: &[f64]) -> Result<[f64; 3], String> {
        let point = self.to_voxel * self.complete(coordinates)?;
        if self.grid.contains(point) {
            return Ok(self.flatten(point));
        }
        let axes = self.grid.dimensions();
        let size: Vec<_> = self.grid.size()[..axes].iter().map(usize::to_string).collect();
        let outside = format!("outside the image of {} voxels", size.join(" x "));
        Err(match self.space {
            Space::Voxel => format!(
                "the point {coordinates:?} lies {outside}; \
                 coordinates are 0-based voxel indices, x first, unless --space says otherwise"
            ),
            space => format!(
                "the {space} point {coordinates:?} is voxel {:.1?}, {outside}; \
                 check that it belongs to this image and this space",
                point.coords.as_slice()
            ),
        })
    }

    /// The box between two opposite corners.
    pub fn corners(&self, corner: &[f64], opposite: &[f64]) -> Result<[[f64; 3]; 2], String> {
        let (corner, opposite) = (self.complete(corner)?, self.complete(opposite)?);
        if self.space == Space::Voxel {
            return Ok(
                [corner.inf(&opposite), corner.sup(&opposite)].map(|point| self.flatten(point))
            );
        }
        let half_sides = Matrix3::from_diagonal(&((opposite - corner) / 2.0));
        Ok(self.bounds(nalgebra::center(&corner, &opposite), half_sides))
    }

    /// The bounds of the ellipsoid in a box whose half sides are the matrix's columns. Under
    /// rotation they stay close to the object, which the bounds of the box's corners do not.
    pub fn bounds(&self, centre: Point3<f64>, half_sides: Matrix3<f64>) -> [[f64; 3]; 2] {
        let half_sides = self.to_voxel.matrix().fixed_view::<3, 3>(0, 0) * half_sides;
        let reach = Vector3::from_fn(|axis, _| half_sides.row(axis).norm());
        let centre = self.to_voxel * centre;
        [centre - reach, centre + reach].map(|point| self.flatten(point))
    }

    /// Gives a point of a picture its third coordinate.
    pub fn complete(&self, coordinates: &[f64]) -> Result<Point3<f64>, String> {
        match *coordinates {
            [x, y, z] => Ok(Point3::new(x, y, z)),
            [x, y] if self.grid.dimensions() == 2 => {
                let to_slice = self.to_voxel.matrix().row(2);
                let z = -(to_slice[0] * x + to_slice[1] * y + to_slice[3]) / to_slice[2];
                let oblique =
                    || format!("the picture is not axial; give three {} coordinates", self.space);
                Some(Point3::new(x, y, z)).filter(|_| z.is_finite()).ok_or_else(oblique)
            }
            _ => Err(format!(
                "the image is {}D, but the point {coordinates:?} is not; give {}",
                self.grid.dimensions(),
                if self.grid.dimensions() == 2 { "x and y" } else { "x, y and z" }
            )),
        }
    }

    pub fn flatten(&self, point: Point3<f64>) -> [f64; 3] {
        [point.x, point.y, if self.grid.dimensions() == 2 { 0.0 } else { point.z }]
    }
}

pub(super) fn scaling(factors: [f64; 3]) -> Affine3<f64> {
    Affine3::from_matrix_unchecked(Matrix4::new_nonuniform_scaling(&factors.into()))
}
