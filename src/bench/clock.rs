//! Timing work, again and again.

use super::output::Output;
use super::results::{Counts, Timing, Work};
use crate::Result;
use crate::gpu::{Device, Traffic};
use std::time::Instant;

/// Left to itself, work is timed up to this often, until so many seconds have passed.
const MOST_RUNS: usize = 7;
const PATIENCE: f64 = 1.0;

/// How often work is run.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Once, for its results and counts.
    Untimed,
    /// As often as is quickly done.
    Quick,
    /// So many times after the warm-up.
    Runs(usize),
}

impl Effort {
    pub fn of(runs: Option<usize>) -> Self {
        runs.map_or(Self::Quick, Self::Runs)
    }
}

/// One run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement {
    /// From host to host.
    pub seconds: f64,
    /// Within the GPU's compute passes.
    pub kernel_seconds: Option<f64>,
    /// Outside the waits for the GPU.
    pub host_seconds: Option<f64>,
    pub counts: Option<Counts>,
}

impl Measurement {
    /// The cost of each of the steps that this run took beyond another.
    pub fn per_step_beyond(self, other: Self, steps: u32) -> Self {
        let each = |more: f64, less: f64| (more - less).max(0.0) / f64::from(steps);
        let kernels = self.kernel_seconds.zip(other.kernel_seconds);
        Self {
            seconds: each(self.seconds, other.seconds),
            kernel_seconds: kernels.map(|(more, less)| each(more, less)),
            host_seconds: None,
            counts: None,
        }
    }
}

pub struct Clock {
    pub effort: Effort,
    pub device: Option<Device>,
}

impl Clock {
    /// Times work that ends with a readback, so that a GPU has finished it.
    pub async fn time<T>(&self, work: impl AsyncFnOnce() -> Result<T>) -> Result<(Measurement, T)> {
        let traffic = || self.device.as_ref().map(Device::traffic).unwrap_or_default();
        let (before, began) = (traffic(), Instant::now());
        let result = work().await?;
        let seconds = began.elapsed().as_secs_f64();
        let Traffic {
            dispatches,
            submissions,
            readbacks,
            waits,
            allocations,
            time_waited,
            bytes_uploaded,
            bytes_read,
            gpu_time,
            ..
        } = traffic().since(before);
        let counts = Some(Counts {
            dispatches,
            submissions,
            waits,
            allocations,
            readbacks,
            bytes_uploaded,
            bytes_read,
        });
        let kernel_seconds = gpu_time.map(|time| time.as_secs_f64());
        let host_seconds = Some(seconds - time_waited.as_secs_f64());
        Ok((Measurement { seconds, kernel_seconds, host_seconds, counts }, result))
    }

    /// Times the same work in every run, and keeps the first result.
    pub async fn repeat<T>(
        &self,
        mut work: impl AsyncFnMut() -> Result<T>,
    ) -> Result<(Vec<Measurement>, T)> {
        let (first, result) = self.time(async || work().await).await?;
        let mut samples = vec![first];
        while self.wants_more(&samples) {
            samples.push(self.time(async || work().await).await?.0);
        }
        Ok((samples, result))
    }

    /// The first sample is the warm-up. The CPU needs none for work that outlasts the patience, but
    /// a GPU compiles its kernels in it.
    pub fn wants_more(&self, samples: &[Measurement]) -> bool {
        let counted = samples.iter().skip(self.device.is_some().into());
        let spent: f64 = counted.map(|sample| sample.seconds).sum();
        match self.effort {
            Effort::Untimed => samples.is_empty(),
            Effort::Quick => samples.len() <= MOST_RUNS && spent < PATIENCE,
            Effort::Runs(runs) => samples.len() <= runs,
        }
    }
}

/// One row on one machine.
pub struct Trial {
    pub work: Work,
    /// The warm-up, and then any others.
    pub samples: Vec<Measurement>,
    pub output: Output,
}

impl Trial {
    /// `rate` is the bytes per second of a plain copy.
    pub fn timing(&self, rate: f64) -> Timing {
        let (seconds, runs) = (median_seconds(&self.samples), timed(&self.samples).len());
        Timing { seconds, runs, floor_seconds: self.work.bytes as f64 / rate }
    }

    pub fn kernel_seconds(&self) -> Option<f64> {
        median(timed(&self.samples).iter().filter_map(|sample| sample.kernel_seconds))
    }

    pub fn host_seconds(&self) -> Option<f64> {
        median(timed(&self.samples).iter().filter_map(|sample| sample.host_seconds))
    }

    pub fn counts(&self) -> Option<Counts> {
        self.samples.last()?.counts
    }
}

pub fn median_seconds(samples: &[Measurement]) -> f64 {
    median(timed(samples).iter().map(|sample| sample.seconds)).unwrap_or(f64::NAN)
}

/// Without the warm-up, unless there is nothing else.
fn timed(samples: &[Measurement]) -> &[Measurement] {
    &samples[usize::from(samples.len() > 1)..]
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(seconds: &[f64]) -> Vec<Measurement> {
        seconds.iter().map(|&seconds| Measurement { seconds, ..Measurement::default() }).collect()
    }

    #[test]
    fn the_median_leaves_out_the_warm_up() {
        assert_eq!(median_seconds(&samples(&[90.0, 3.0, 1.0, 8.0])), 3.0);
        assert_eq!(median_seconds(&samples(&[90.0, 3.0, 1.0])), 2.0);
        assert_eq!(median_seconds(&samples(&[90.0])), 90.0);
    }

    #[test]
    fn long_work_is_repeated_only_on_request() {
        let wants_more =
            |effort, seconds| Clock { effort, device: None }.wants_more(&samples(seconds));
        assert!(wants_more(Effort::Quick, &[0.1, 0.1]) && !wants_more(Effort::Quick, &[5.0]));
        assert!(wants_more(Effort::Runs(2), &[5.0; 2]) && !wants_more(Effort::Runs(2), &[5.0; 3]));
    }
}
