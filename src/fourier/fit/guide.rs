//! A mesh as a measurement of a solid under a prior.
//!
//! The mesh model knows regions and has the network's map, where a series feels only edges. But it may have
//! missed a part, or leaked. So the series is tied to it by springs that let go when they are stretched far.

use crate::fourier::Vector;
use crate::fourier::descriptors::cloud::{Cloud, unit};
use crate::fourier::descriptors::sphere_grid::{Part, SphereGrid};
use crate::geometry::Surface;
use crate::geometry::series::Series;
use crate::policy::Guiding;

const POINTS: usize = 2000;

pub struct Guide {
    cloud: Cloud,
    /// The mesh's root mean square radius.
    size: f64,
}

/// The springs between a series and a guide.
pub struct Ties {
    grid: &'static SphereGrid,
    /// For each, the series' point, the guide's, the direction in which it pulls, and its share.
    springs: Vec<(usize, Vector, Vector, f64)>,
    stiffness: f64,
    /// The squared stretch at which one has half of its greatest energy.
    reach: f64,
}

impl Guide {
    /// `None` if the mesh has no extent.
    pub fn of(mesh: &Surface) -> Option<Self> {
        let cloud = Cloud::over(mesh, POINTS);
        Some(Self { size: cloud.moments()?.1.trace().sqrt(), cloud })
    }

    /// To the nearest points of a series of harmonics as it lies now, with so many times the policy's reach.
    pub fn ties(&self, series: &Series, policy: &Guiding, slack: f64) -> Ties {
        let grid = SphereGrid::of(series.basis().order);
        let [points, _, _, normals] = grid.frames(series.coefficients());
        let own = Cloud { points, normals: normals.iter().map(unit).collect() };
        let spring = |(this, that, share): (usize, usize, f64)| {
            let (point, along) = (self.cloud.points[that], own.normals[this]);
            // Two that lie far apart are no pair, even if they lie in one plane.
            let gap = point - own.points[this];
            (
                this,
                point,
                if gap.norm() > policy.reach * slack * self.size { unit(&gap) } else { along },
                share / 2.0,
            )
        };
        Ties {
            grid,
            springs: own.pairs(&grid.weights, &self.cloud, self.size).map(spring).collect(),
            stiffness: policy.stiffness / self.size.powi(2),
            reach: (policy.reach * slack * self.size).powi(2),
        }
    }
}

impl Ties {
    /// Returns the energy, which is Geman and McClure's, and adds its derivatives.
    pub fn apply(&self, coefficients: &[Vector], derivatives: &mut [Vector]) -> f64 {
        let points = self.grid.synthesis(coefficients, Part::Value);
        let (mut energy, mut forces) = (0.0, vec![Vector::zeros(); points.len()]);
        for &(at, point, along, share) in &self.springs {
            let stretch = along.dot(&(points[at] - point));
            let hold = self.reach / (self.reach + stretch * stretch);
            energy += share * self.stiffness / 2.0 * hold * stretch * stretch;
            forces[at] +=
                along * (share * self.stiffness * hold * hold * stretch / self.grid.weights[at]);
        }
        derivatives
            .iter_mut()
            .zip(self.grid.analysis(forces, Part::Value))
            .for_each(|(sum, own)| *sum += own);
        energy
    }
}
