//! What a scene runs on its device, a step per frame.

use super::Finished;
use crate::engine::outcome::Outcome;
use crate::engine::pipeline::{self, Placements};
use crate::engine::stopwatch::Stopwatch;
use crate::engine::{Source, unwatched};
use crate::find::{self, Loader};
use crate::gpu::{Device, Gpu, Runner};
use crate::image::Labels;
use crate::job::{Object, Settings, Start};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

/// A job that owns all it needs. The lock is never taken: it only lets a scene be `Sync`.
pub struct Stepped<T>(Mutex<Runner<dyn Future<Output = Result<T>> + Send>>);

impl<T> Stepped<T> {
    pub fn new<F: Future<Output = Result<T>> + Send + 'static>(
        device: &Device,
        job: impl FnOnce(Gpu) -> F,
    ) -> Self {
        Self(Mutex::new(Runner::new(device, |gpu| Box::pin(job(gpu)) as std::pin::Pin<Box<_>>)))
    }

    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        is_used: &mut bool,
    ) -> Poll<Result<T>> {
        let (outcome, has_recorded) =
            self.0.get_mut().unwrap_or_else(PoisonError::into_inner).record(encoder);
        *is_used |= has_recorded;
        outcome
    }
}

pub async fn search(
    gpu: &mut Gpu,
    source: &Source<'_>,
    starts: &[Start],
    settings: &Settings,
) -> Result<Vec<Start>> {
    source.lend_to(gpu);
    match source.field(gpu, settings.blur).await {
        Err(Error::BlankImage) if find::is_search(starts) => Ok(Vec::new()),
        whole => find::search(&mut Loader::new(gpu, &whole?), starts, settings).await,
    }
}

pub async fn fit(
    mut gpu: Gpu,
    source: Arc<Source<'static>>,
    mut outcomes: BTreeMap<u32, Outcome>,
    placed: Placements,
    settings: Settings,
) -> Result<BTreeMap<u32, Outcome>> {
    if !placed.targets.is_empty() {
        source.lend_to(&mut gpu);
        let (whole, stopwatch) =
            (source.field(&mut gpu, settings.blur).await?, &mut Stopwatch::start());
        outcomes.extend(
            pipeline::fit_in_groups(
                &mut gpu, &whole, false, placed, &settings, stopwatch, unwatched,
            )
            .await?,
        );
    }
    Ok(outcomes)
}

pub async fn conclude(
    mut gpu: Gpu,
    source: Arc<Source<'static>>,
    finished: Finished,
) -> Result<(Vec<Object>, Labels)> {
    source.lend_to(&mut gpu);
    let labels: Vec<u32> = finished.keys().copied().collect();
    let (starts, outcomes): (Vec<Start>, Vec<Outcome>) =
        finished.into_values().map(Arc::unwrap_or_clone).unzip();
    let starts: Vec<(u32, &Start)> = labels.into_iter().zip(&starts).collect();
    pipeline::conclude(&mut gpu, &source, &starts, outcomes).await
}
