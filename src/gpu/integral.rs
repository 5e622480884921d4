//! Packs a batch of Fourier models into a few arrays, and runs one kernel over them.

use super::layout::PlacedModel;
use super::link::Link;
use super::pipelines::{Entry, INTEGRATE, PROFILES};
use crate::Result;
use crate::kernel::constants::LANES;
use crate::kernel::{Model, Profile, Sums, Table, Vec3};
use futures::future::try_join_all;
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

pub async fn integrate(link: &Link, field: &BindGroup, models: &[Model]) -> Result<Vec<Sums>> {
    let numbers =
        |model: &Model| 2 + 6 * model.coefficients.len() * model.integrand.derivatives as usize;
    let unpack = |numbers: &[f32]| Sums {
        measure: numbers[0],
        area: numbers[1],
        derivatives: bytemuck::pod_collect_to_vec(&numbers[2..]),
    };
    run(link, field, INTEGRATE, models, numbers, unpack).await
}

pub async fn profiles(
    link: &Link,
    field: &BindGroup,
    models: &[Model],
) -> Result<Vec<Vec<Profile>>> {
    let numbers = |model: &Model| model.table.columns * model.table.rows * LANES;
    run(link, field, PROFILES, models, numbers, |numbers| numbers.as_chunks().0.to_vec()).await
}

/// `numbers` counts a model's results, and `unpack` reads them.
async fn run<T>(
    link: &Link,
    field: &BindGroup,
    entry: Entry,
    models: &[Model],
    numbers: impl Fn(&Model) -> usize,
    unpack: impl Fn(&[f32]) -> T,
) -> Result<Vec<T>> {
    let bytes = |model: &Model| {
        size_of::<PlacedModel>() + size_of_val(&model.coefficients[..]) + 4 * numbers(model)
    };
    let runs = link.short_runs(models.iter().map(|model| (bytes(model), work(model))))?;
    let mut readings = Vec::new();
    for run in &runs {
        let models = &models[run.clone()];
        link.pace(models.iter().map(work).sum()).await?;
        readings.push(link.create(|| {
            let (pipelines, buffers) = (link.pipelines(), pack(link, models, &numbers));
            let group = link
                .bind(&pipelines.models, (0..).zip(buffers.iter().map(Buffer::as_entire_binding)));
            let step = (pipelines.get(entry), [models.len() as u32, 1, 1]);
            link.dispatch(vec![group, field.clone()], vec![step]);
            link.read::<f32>(&buffers[3])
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
fn work(Model { table, .. }: &Model) -> u64 {
    (table.columns * table.rows * (8 * LANES + table.waves.len())) as u64
}

/// The buffers that `integral.wgsl` binds.
fn pack(link: &Link, models: &[Model], numbers: impl Fn(&Model) -> usize) -> [Buffer; 4] {
    let (mut tables, mut coefficients, mut results) = (Vec::new(), Vec::<Vec3>::new(), 0);
    let mut places = HashMap::new();
    let place = |model: &Model| {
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
        link.buffer_of("models", &placed),
        link.buffer_of("tables", &tables),
        link.buffer_of("coefficients", &coefficients),
        link.buffer("sums", 4 * results),
    ]
}

/// Returns where the table begins.
fn append(table: &Table, tables: &mut Vec<[f32; 2]>) -> u32 {
    let (first, [values, slopes]) = (tables.len() as u32, &table.along);
    tables.extend(table.waves.iter().map(|wave| [wave.start as f32, wave.end as f32]));
    tables.extend(values.iter().zip(slopes).map(|(&value, &slope)| [value, slope]));
    tables.extend(&table.across);
    first
}
