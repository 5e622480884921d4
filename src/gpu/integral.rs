//! Packs a batch of Fourier models into a few arrays, and runs one kernel over them.

use super::layout::PlacedModel;
use super::pipelines::{EntryPoint, INTEGRATE, PROFILES};
use super::recorder::Recorder;
use crate::Result;
use crate::geometry::Vec3;
use crate::kernel::constants::LANES;
use crate::kernel::{BasisTable, Profile, SeriesModel, Sums};
use futures::future::try_join_all;
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

pub async fn integrate(
    recorder: &Recorder,
    field: &BindGroup,
    models: &[SeriesModel],
) -> Result<Vec<Sums>> {
    let numbers = |model: &SeriesModel| {
        2 + 6 * model.coefficients.len() * model.integrand.derivatives as usize
    };
    let unpack = |numbers: &[f32]| Sums {
        measure: numbers[0],
        area: numbers[1],
        derivatives: bytemuck::pod_collect_to_vec(&numbers[2..]),
    };
    run(recorder, field, INTEGRATE, models, numbers, unpack).await
}

pub async fn profiles(
    recorder: &Recorder,
    field: &BindGroup,
    models: &[SeriesModel],
) -> Result<Vec<Vec<Profile>>> {
    let numbers = |model: &SeriesModel| model.table.columns * model.table.rows * LANES;
    run(recorder, field, PROFILES, models, numbers, |numbers| numbers.as_chunks().0.to_vec()).await
}

/// `numbers` counts a model's results, and `unpack` reads them.
async fn run<T>(
    recorder: &Recorder,
    field: &BindGroup,
    entry: EntryPoint,
    models: &[SeriesModel],
    numbers: impl Fn(&SeriesModel) -> usize,
    unpack: impl Fn(&[f32]) -> T,
) -> Result<Vec<T>> {
    let bytes = |model: &SeriesModel| {
        size_of::<PlacedModel>() + size_of_val(&model.coefficients[..]) + 4 * numbers(model)
    };
    let runs = recorder.short_runs(models.iter().map(|model| (bytes(model), work(model))))?;
    let mut readings = Vec::new();
    for run in &runs {
        let models = &models[run.clone()];
        recorder.pace(models.iter().map(work).sum()).await?;
        readings.push(recorder.create(|| {
            let (pipelines, buffers) = (recorder.pipelines(), pack(recorder, models, &numbers));
            let group = recorder
                .bind(&pipelines.models, (0..).zip(buffers.iter().map(Buffer::as_entire_binding)));
            let step = (pipelines.get(entry), [models.len() as u32, 1, 1]);
            recorder.dispatch(vec![group, field.clone()], vec![step]);
            recorder.read::<f32>(&buffers[3])
        })?);
    }
    let results = try_join_all(readings).await?;
    let mut found = Vec::with_capacity(models.len());
    for (run, results) in runs.into_iter().zip(&results) {
        let mut rest = &results[..];
        found.extend(
            models[run].iter().filter_map(|model| rest.split_off(..numbers(model))).map(&unpack),
        );
    }
    Ok(found)
}

/// Roughly, in reads of a voxel: a profile's samples, or a sum over the factors, at each point.
fn work(SeriesModel { table, .. }: &SeriesModel) -> u64 {
    (table.columns * table.rows * (8 * LANES + table.waves.len())) as u64
}

/// The buffers that `integral.wgsl` binds.
fn pack(
    recorder: &Recorder,
    models: &[SeriesModel],
    numbers: impl Fn(&SeriesModel) -> usize,
) -> [Buffer; 4] {
    let (mut tables, mut coefficients, mut results) = (Vec::new(), Vec::<Vec3>::new(), 0);
    let mut places = HashMap::new();
    let place = |model: &SeriesModel| {
        let table = &model.table;
        let placed = PlacedModel {
            integrand: model.integrand,
            table: *places.entry(Arc::as_ptr(table)).or_insert_with(|| append(table, &mut tables)),
            columns: table.columns as u32,
            rows: table.rows as u32,
            waves: table.waves.len() as u32,
            terms: model.coefficients.len() as u32,
            first_coefficient: coefficients.len() as u32,
            first_result: results as u32,
            ..PlacedModel::ZERO
        };
        coefficients.extend(&model.coefficients);
        results += numbers(model);
        placed
    };
    let placed: Vec<_> = models.iter().map(place).collect();
    [
        recorder.buffer_of("models", &placed),
        recorder.buffer_of("tables", &tables),
        recorder.buffer_of("coefficients", &coefficients),
        recorder.buffer("sums", 4 * results),
    ]
}

/// Returns where the table begins.
fn append(table: &BasisTable, tables: &mut Vec<[f32; 2]>) -> u32 {
    let (first, [values, slopes]) = (tables.len() as u32, &table.along);
    tables.extend(table.waves.iter().map(|wave| [wave.start as f32, wave.end as f32]));
    tables.extend(values.iter().zip(slopes).map(|(&value, &slope)| [value, slope]));
    tables.extend(&table.across);
    first
}
