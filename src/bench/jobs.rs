//! Whole jobs on a warm engine, from an image in the host's memory to labels and meshes there.

use super::clock::{Effort, Trial};
use super::images::{self, NOISE, NucleiImage, Size, bytes_of};
use super::machine::Machine;
use super::output::Output;
use super::results::Parameter::{self, Count, Number, Size as Sides, Text};
use super::results::Work;
use super::workload::Prepared;
use crate::Result;
use crate::image::Image;
use crate::job::{Model, Settings, Start};

pub struct Job {
    image: Image<'static>,
    starts: Vec<Start>,
    /// Whether the engine is left to find the objects of those.
    is_search: bool,
    settings: Settings,
    parameters: Vec<(&'static str, Parameter)>,
}

impl Job {
    pub fn small_object(size: Size) -> Result<Self> {
        let phantom = images::ellipsoid([size.choose(48, 32); 3])?;
        Self::single(&phantom.image(), Start::seed(phantom.ball().0), "seed")
    }

    pub fn head(size: Size) -> Result<Self> {
        // The solid spans three quarters of the shortest side.
        let phantom = images::ellipsoid(size.choose([256, 256, 240], [44, 44, 40]))?;
        let [low, high] = phantom.bounds();
        Self::single(&phantom.image(), Start::bounds(low, high), "box")
    }

    /// As the skin of a head is fitted.
    pub fn large_mesh(size: Size) -> Result<Self> {
        let phantom = images::ellipsoid(size.choose([256, 256, 240], [44, 44, 40]))?;
        let (mut job, detail) =
            (Self::single(&phantom.image(), Start::around(), "around")?, size.choose(6.0, 1.0));
        job.settings.detail = detail;
        job.parameters.push(("detail", Number(detail)));
        Ok(job)
    }

    pub fn nuclei(size: Size) -> Result<Self> {
        let (sides, counts) = size.choose(([512; 3], [16, 16, 8]), ([64, 64, 32], [2, 2, 1]));
        Ok(Self::many(NucleiImage::new(sides, counts, 12.0)?, Model::Mesh))
    }

    pub fn search(size: Size) -> Result<Self> {
        let mut job = Self::nuclei(size)?;
        job.parameters.retain(|&(name, _)| name != "start");
        job.parameters.push(("start", Text("none")));
        Ok(Self { is_search: true, ..job })
    }

    pub fn fourier_models(size: Size) -> Result<Self> {
        let counts = size.choose([16, 16, 8], [2, 2, 1]);
        Ok(Self::many(
            NucleiImage::new(counts.map(|count| 20 * count), counts, 7.0)?,
            Model::Fourier,
        ))
    }

    pub fn picture(size: Size) -> Result<Self> {
        let across = size.choose(32, 3);
        Ok(Self::many(
            NucleiImage::new([32 * across, 32 * across, 1], [across, across, 1], 12.0)?,
            Model::Mesh,
        ))
    }

    fn single(image: &Image<'_>, start: Start, kind: &'static str) -> Result<Self> {
        Ok(Self {
            image: images::in_16_bits(image)?,
            starts: vec![start],
            is_search: false,
            settings: Settings::default(),
            parameters: vec![("figure", Text("ellipsoid")), ("start", Text(kind))],
        })
    }

    fn many(nuclei: NucleiImage, model: Model) -> Self {
        // From a seed, most of a Fourier model's time would go to the mesh that grows first.
        let start = |&(centre, radius): &([f64; 3], f64)| match model {
            Model::Mesh => Start::seed(centre),
            Model::Fourier => {
                Start::bounds(centre.map(|at| at - radius), centre.map(|at| at + radius))
            }
        };
        Self {
            starts: nuclei.balls.iter().map(start).collect(),
            is_search: false,
            settings: Settings { model, ..NucleiImage::settings() },
            parameters: vec![
                ("figure", Text("nuclei")),
                ("largest_radius", Number(nuclei.radius)),
                ("start", Text(if model == Model::Mesh { "seed" } else { "box" })),
                ("preset", Text("nuclei")),
            ],
            image: nuclei.image,
        }
    }
}

impl Prepared for Job {
    fn run(&self, machine: &Machine, effort: Effort) -> Result<Vec<Trial>> {
        let (engine, clock, grid) = (machine.engine(), machine.clock(effort), self.image.grid());
        let starts = if self.is_search { &[] } else { &self.starts[..] };
        let fit = async || engine.segment(&self.image, starts, &self.settings);
        let (samples, result) = machine.install(|| pollster::block_on(clock.repeat(fit)))?;
        let surfaces = result.objects.iter().filter_map(|object| object.surface.as_ref());
        let work = Work::new("job", bytes_of(&self.image)).with(self.parameters.clone()).with([
            ("size", Sides(grid.size())),
            ("type", Text(self.image.voxels().type_name())),
            ("noise", Number(NOISE)),
            ("model", Text(if self.settings.model == Model::Mesh { "mesh" } else { "fourier" })),
            ("objects", Count(self.starts.len())),
            ("vertices", Count(surfaces.map(|surface| surface.points.len()).sum())),
        ]);
        Ok(vec![Trial {
            work: Work { crosses_bus: true, ..work },
            samples,
            output: Output::of_job(result),
        }])
    }
}
