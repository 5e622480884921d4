//! Looks at the field around starts.

use super::layout::{Probe, THREADS};
use super::memory::Array;
use super::pipelines::{PROBE, SURVEY};
use super::recorder::Recorder;
use crate::Result;
use crate::kernel::{Lattice, Lookout, ObjectSpace, Surroundings};
use futures::future::try_join_all;
use wgpu::BindGroup;

/// What one view of a survey costs, in reads of a voxel.
const VIEW_WORK: u64 = 16 << 10;

pub async fn probe(
    recorder: &Recorder,
    field: &BindGroup,
    lattices: &[(ObjectSpace, Lattice)],
) -> Result<Vec<Vec<f32>>> {
    let mut found = Vec::new();
    for run in recorder
        .runs(lattices.iter().map(|(_, lattice)| 4 * lattice.count() + size_of::<Probe>()))?
    {
        let mut total = 0;
        let place = |&(space, lattice): &(ObjectSpace, Lattice)| {
            total += lattice.count();
            Probe { space, lattice, first_value: (total - lattice.count()) as u32, ..Probe::ZERO }
        };
        let probes: Vec<Probe> = lattices[run].iter().map(place).collect();
        recorder.pace(8 * total as u64).await?;
        let arrays = [recorder.array_of(&probes)?, recorder.array::<f32>(total)?];
        let most = probes.iter().map(|probe| probe.lattice.count() as u32).max().unwrap_or(0);
        let (resources, groups) = (
            (0..).zip(arrays.each_ref().map(Array::binding)),
            [most.div_ceil(THREADS), probes.len() as u32, 1],
        );
        recorder.dispatch(vec![recorder.bound(PROBE, resources, Some(field), groups)?]);
        let read = recorder.read(&arrays[1])?.await?;
        found.extend(probes.iter().map(|probe| {
            read.values()[probe.first_value as usize..][..probe.lattice.count()].to_vec()
        }));
    }
    Ok(found)
}

pub async fn survey(
    recorder: &Recorder,
    field: &BindGroup,
    lookouts: &[Lookout],
) -> Result<Vec<Surroundings>> {
    let work = |lookout: &Lookout| u64::from(1 + lookout.view_count) * VIEW_WORK;
    let mut readings = Vec::new();
    for run in recorder
        .short_runs(lookouts.iter().map(|lookout| (size_of::<Surroundings>(), work(lookout))))?
    {
        let lookouts = &lookouts[run];
        recorder.pace(lookouts.iter().map(work).sum()).await?;
        let arrays =
            [recorder.array_of(lookouts)?, recorder.zeros::<Surroundings>(lookouts.len())?];
        let resources = (0..).zip(arrays.each_ref().map(Array::binding));
        recorder.dispatch(vec![recorder.bound(
            SURVEY,
            resources,
            Some(field),
            [lookouts.len() as u32, 1, 1],
        )?]);
        readings.push(recorder.read(&arrays[1])?);
    }
    Ok(try_join_all(readings).await?.iter().flat_map(|read| read.values()).copied().collect())
}
