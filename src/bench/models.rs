//! The objective of Fourier models, and its gradient.

use super::clock::{Clock, Trial};
use super::images::{NucleiImage, Size};
use super::output::Output;
use super::results::Parameter::{Count, Number, Size as Sides};
use super::results::Work;
use super::workload::Kernels;
use crate::Result;
use crate::geometry::Vec3;
use crate::geometry::series::{Basis, Factor, Family, Term};
use crate::kernel::constants::BOUNDARY_FLUX;
use crate::kernel::{BasisTable, Field, Integrand, SeriesModel, Stepwise, Sums, Window};
use crate::start::PlacedStart;
use std::sync::Arc;

/// An order that suits nuclei, and the grid that a fit takes for shapes of this size.
const BASIS: Basis = Basis { family: Family::Harmonic, order: 6 };
const GRID: [usize; 2] = [32, 16];

pub struct Models {
    nuclei: NucleiImage,
    models: Vec<SeriesModel>,
}

impl Models {
    pub fn new(size: Size) -> Result<Self> {
        let (nuclei, terms) = (NucleiImage::for_kernels(size)?, BASIS.terms());
        let table = Arc::new(BasisTable::new(BASIS, GRID[0], GRID[1]));
        let model = |target: &PlacedStart| SeriesModel {
            integrand: Integrand {
                space: target.space,
                reach: Vec3::repeat(1.0),
                boundary: BOUNDARY_FLUX,
                gain: 1.0,
                saturation: 1.0,
                ..Integrand::ZERO
            },
            table: table.clone(),
            coefficients: terms.iter().map(|&term| of_ball(term, target)).collect(),
        };
        Ok(Self { models: nuclei.targets()?.iter().map(model).collect(), nuclei })
    }
}

/// A term's coefficient in the series of the target's ball.
fn of_ball(term: Term, target: &PlacedStart) -> Vec3 {
    let along = |axis| Vec3::ith(axis, target.ellipsoid.radii[axis] / 3_f32.sqrt());
    match (term.u, term.v) {
        (_, Factor::Legendre(0, _)) => target.ellipsoid.centre,
        (Factor::Cos(1), Factor::Legendre(1, _)) => along(0),
        (Factor::Sin(1), Factor::Legendre(1, _)) => along(1),
        (_, Factor::Legendre(1, _)) => along(2),
        _ => Vec3::zeros(),
    }
}

impl Kernels for Models {
    async fn trials(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>> {
        let (image, mut trials) = (&self.nuclei.image, Vec::new());
        backend.load_field(&Field::whole(image, Window::of(image)?, 1.0)).await?;
        let (terms, points) = (BASIS.terms().len(), GRID[0] * GRID[1]);
        for (name, derivatives) in [("objective", 0), ("with_gradient", 1)] {
            let mut models = self.models.clone();
            models.iter_mut().for_each(|model| model.integrand.derivatives = derivatives);
            let (samples, sums) = clock.repeat(async || backend.integrate(&models).await).await?;
            // A point reads the field on both sides along each axis.
            let bytes = 4 * 6 * points + size_of::<Vec3>() * terms * (1 + 2 * derivatives as usize);
            let work = Work::new(name, bytes * models.len()).with([
                ("size", Sides(image.grid().size())),
                ("objects", Count(models.len())),
                ("largest_radius", Number(self.nuclei.radius)),
                ("order", Count(BASIS.order as usize)),
                ("terms", Count(terms)),
                ("points_per_object", Count(points)),
            ]);
            trials.push(Trial {
                work,
                samples,
                output: Output::Values(sums.iter().flat_map(values).collect()),
            });
        }
        Ok(trials)
    }
}

/// A ball's area has no slope along most terms, so those derivatives would be rounding alone.
fn values(Sums { measure, area, derivatives }: &Sums) -> Vec<f32> {
    let slopes = derivatives.iter().flat_map(|[of_measure, _]| <[f32; 3]>::from(*of_measure));
    [*measure, *area].into_iter().chain(slopes).collect()
}
