//! Packs a batch of Fourier models into a few arrays, and runs one kernel over them.

use super::layout::PlacedModel;
use super::memory::Array;
use super::pipelines::{EntryPoint, INTEGRATE, PROFILES};
use super::recorder::Recorder;
use crate::Result;
use crate::geometry::Vec3;
use crate::kernel::constants::LANES;
use crate::kernel::{BasisTable, Profile, SeriesModel, Sums};
use futures::future::try_join_all;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::BindGroup;

/// The tables of a job's bases, which stay on the device from one evaluation to the next.
#[derive(Default)]
pub struct Tables {
    /// Where each begins, by its address. It is kept alive, so that no other can take that address.
    places: HashMap<usize, (u32, Arc<BasisTable>)>,
    array: Option<Array>,
}

impl Tables {
    pub async fn integrate(
        &mut self,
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
            derivatives: bytemuck::cast_slice(&numbers[2..]).to_vec(),
        };
        self.run(recorder, field, INTEGRATE, models, numbers, unpack).await
    }

    pub async fn profiles(
        &mut self,
        recorder: &Recorder,
        field: &BindGroup,
        models: &[SeriesModel],
    ) -> Result<Vec<Vec<Profile>>> {
        let numbers = |model: &SeriesModel| model.table.columns * model.table.rows * LANES;
        self.run(recorder, field, PROFILES, models, numbers, |numbers| {
            numbers.as_chunks().0.to_vec()
        })
        .await
    }

    /// An array with the tables of all these models. If one is new, it holds theirs alone.
    fn holding(&mut self, recorder: &Recorder, models: &[SeriesModel]) -> Result<Array> {
        let has_all = models.iter().all(|model| self.places.contains_key(&address(model)));
        if let Some(array) = self.array.clone().filter(|_| has_all) {
            return Ok(array);
        }
        let mut entries = Vec::new();
        *self = Self::default();
        for model in models {
            self.places
                .entry(address(model))
                .or_insert_with(|| (append(&model.table, &mut entries), model.table.clone()));
        }
        Ok(self.array.insert(recorder.array_of(&entries)?).clone())
    }

    /// `numbers` counts a model's results, and `unpack` reads them.
    async fn run<T: Send>(
        &mut self,
        recorder: &Recorder,
        field: &BindGroup,
        entry: EntryPoint,
        models: &[SeriesModel],
        numbers: fn(&SeriesModel) -> usize,
        unpack: fn(&[f32]) -> T,
    ) -> Result<Vec<T>> {
        let tables = self.holding(recorder, models)?;
        let bytes = |model: &SeriesModel| {
            size_of::<PlacedModel>() + size_of_val(&model.coefficients[..]) + 4 * numbers(model)
        };
        let (mut parts, mut readings) = (Vec::new(), Vec::new());
        for run in recorder.short_runs(models.iter().map(|model| (bytes(model), work(model))))? {
            let models = &models[run];
            recorder.pace(models.iter().map(work).sum()).await?;
            let (placed, coefficients, count) = self.pack(models, numbers);
            let (list, coefficients) =
                (recorder.array_of(&placed)?, recorder.array_of(&coefficients)?);
            let results = recorder.zeros::<f32>(count)?;
            let resources =
                (0..).zip([&list, &tables, &coefficients, &results].map(Array::binding));
            recorder.dispatch(vec![recorder.bound(
                entry,
                resources,
                Some(field),
                [models.len() as u32, 1, 1],
            )?]);
            readings.push(recorder.read(&results)?);
            parts.push((models, placed));
        }
        let mut found = Vec::with_capacity(models.len());
        for ((models, placed), read) in parts.into_iter().zip(try_join_all(readings).await?) {
            let results = read.values();
            let own = |(model, placed): (_, PlacedModel)| {
                unpack(&results[placed.first_result as usize..][..numbers(model)])
            };
            found.par_extend(models.par_iter().zip(placed).with_min_len(64).map(own));
        }
        Ok(found)
    }

    /// The models and coefficients that `integral.wgsl` binds, and the number of their results.
    fn pack(
        &self,
        models: &[SeriesModel],
        numbers: fn(&SeriesModel) -> usize,
    ) -> (Vec<PlacedModel>, Vec<Vec3>, usize) {
        let (mut coefficients, mut results) = (Vec::new(), 0);
        let place = |model: &SeriesModel| {
            let table = &model.table;
            let placed = PlacedModel {
                integrand: model.integrand,
                table: self.places[&address(model)].0,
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
        (models.iter().map(place).collect(), coefficients, results)
    }
}

fn address(model: &SeriesModel) -> usize {
    Arc::as_ptr(&model.table).addr()
}

/// Roughly, in reads of a voxel: a profile's samples, or a sum over the factors, at each point.
fn work(SeriesModel { table, .. }: &SeriesModel) -> u64 {
    (table.columns * table.rows * (8 * LANES + table.waves.len())) as u64
}

/// Returns where the table begins.
fn append(table: &BasisTable, tables: &mut Vec<[f32; 2]>) -> u32 {
    let (first, [values, slopes]) = (tables.len() as u32, &table.along);
    tables.extend(table.waves.iter().map(|wave| [wave.start as f32, wave.end as f32]));
    tables.extend(values.iter().zip(slopes).map(|(&value, &slope)| [value, slope]));
    tables.extend(&table.across);
    first
}
