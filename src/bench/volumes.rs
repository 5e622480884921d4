//! The kernels that touch every voxel.

use super::clock::{Clock, Trial};
use super::images::{self, bytes_of};
use super::output::Output;
use super::results::Parameter::{Count, Number, Size, Text};
use super::results::Work;
use super::workload::Kernels;
use crate::geometry::Index3;
use crate::image::Image;
use crate::job::{Preset, Settings, Start};
use crate::kernel::{Field, Kernel, Lattice, Stepwise, Window};
use crate::start::PlacedStart;
use crate::{Result, mesh};

/// The width of the Gaussian, and whether the gradient is taken. The first is a fit's default.
const FILTERS: [(&str, f64, bool); 3] =
    [("smooth_0.5", 0.5, false), ("smooth_2", 2.0, false), ("gradient_2", 2.0, true)];

pub struct Volumes {
    floats: Image<'static>,
    stored: Image<'static>,
    /// A ball that crosses the solid's boundary.
    target: PlacedStart,
}

impl Volumes {
    pub fn new(side: usize) -> Result<Self> {
        let floats = images::ellipsoid([side; 3])?.image();
        let ball = Start::ball([side as f64 / 2.0; 3], side as f64 / 4.0);
        let settings = Settings { preset: Some(Preset::Published), ..Settings::default() };
        let target = PlacedStart::alone(&ball, floats.grid(), &settings)?;
        Ok(Self { stored: images::in_16_bits(&floats)?, floats, target })
    }

    /// The field at so many points along each axis. A GPU has finished once it has answered.
    async fn probe(&self, backend: &mut impl Stepwise, points: i32) -> Result<Vec<f32>> {
        let lattice = Lattice::filling(self.target.space.bounds(), Index3::repeat(points));
        Ok(backend.probe(&[(self.target.space, lattice)]).await?.concat())
    }

    /// Only the published method reads the gradient, so its rays show what that holds.
    async fn read_gradient(&self, backend: &mut impl Stepwise) -> Result<Vec<f32>> {
        let (slot, plan) = mesh::first_round(&self.target, &Settings::default(), 0);
        backend.load_batch(vec![slot]).await?;
        backend.advance(&[plan], &[Kernel::Geometry, Kernel::Sample]).await?;
        let slots = backend.fetch().await?;
        Ok(slots.iter().flat_map(|slot| &slot.trellis).flat_map(|column| column.samples).collect())
    }
}

impl Kernels for Volumes {
    async fn trials(&self, backend: &mut impl Stepwise, clock: &Clock) -> Result<Vec<Trial>> {
        let grid = self.floats.grid();
        let described = |name, image: &Image<'_>, bytes| {
            Work::new(name, bytes)
                .with([("size", Size(grid.size())), ("type", Text(image.voxels().type_name()))])
        };
        let field = Field::whole(&self.stored, Window::of(&self.stored)?, 0.0);
        let upload = clock.repeat(async || {
            backend.load_field(&field).await?;
            self.probe(backend, 1).await
        });
        let (samples, _) = upload.await?;
        let work = described("upload", &self.stored, bytes_of(&self.stored));
        let output = Output::Values(self.probe(backend, 16).await?);
        let mut trials = vec![Trial { work: Work { crosses_bus: true, ..work }, samples, output }];

        let field = Field::whole(&self.floats, Window::of(&self.floats)?, 0.0);
        backend.load_field(&field).await?;
        self.probe(backend, 1).await?;
        for (name, sigma, gradient) in FILTERS {
            let field = Field { sigma, gradient, ..field.clone() };
            let filter = clock.repeat(async || {
                backend.smooth_again(&field).await?;
                self.probe(backend, 1).await
            });
            let (samples, _) = filter.await?;
            let (outputs, values) = match gradient {
                true => (4, self.read_gradient(backend).await?),
                false => (1, self.probe(backend, 16).await?),
            };
            let work =
                described(name, &self.floats, (1 + outputs) * bytes_of(&self.floats)).with([
                    ("sigma", Number(sigma)),
                    ("taps", Count(field.taps(0).len())),
                    ("output_volumes", Count(outputs)),
                ]);
            trials.push(Trial { work, samples, output: Output::Values(values) });
        }
        Ok(trials)
    }
}
