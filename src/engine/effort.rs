//! Whether a job is worth opening a GPU for.

use crate::find::is_search;
use crate::gpu::DeviceInfo;
use crate::image::Grid;
use crate::job::{Hint, Settings, Start};
use crate::policy::Policy;

// What a GPU costs was measured on an NVIDIA H100.
/// The seconds that a process takes to open it and to load its kernels from the driver's cache.
const OPENING: f64 = 0.27;
/// The seconds that any job takes on it, for the rounds that must follow each other.
const PER_JOB: f64 = 0.04;
/// The threads that its kernels are worth on many objects. An integrated one has about a tenth of the bandwidth.
const DISCRETE_THREADS: f64 = 140.0;
const INTEGRATED_THREADS: f64 = DISCRETE_THREADS / 10.0;
/// The threads that the looks at one object keep busy.
const THREADS_PER_OBJECT: f64 = 3.0;
/// The seconds that one thread takes to smooth a voxel.
const PER_VOXEL: f64 = 3e-9;
/// The voxels per object that a search for nuclei or cells may be expected to find.
const VOXELS_PER_OBJECT: f64 = 50_000.0;

/// What a job is expected to take. It follows from the job alone, so the choice of a device, and with it
/// the result, never depends on timing.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The seconds of one thread's work that a GPU can take over, and what the CPU's threads take for it.
    work: f64,
    on_cpu: f64,
}

impl Effort {
    pub fn of(grid: &Grid, starts: &[Start], settings: &Settings, threads: usize) -> Self {
        let work = seconds_on_one_thread(grid, starts, settings);
        let is_divisible = is_search(starts) || settings.detail > 1.0;
        let busy = if is_divisible { f64::MAX } else { THREADS_PER_OBJECT * starts.len() as f64 };
        Self { work, on_cpu: work / busy.min(threads as f64) }
    }

    /// Whether the best of GPUs would make up for opening it, over so many jobs like this one.
    pub fn repays_opening(self, jobs: usize) -> bool {
        OPENING / jobs as f64 + PER_JOB + self.work / DISCRETE_THREADS < self.on_cpu
    }

    /// Whether a GPU that is open is the faster.
    pub fn suits(self, gpu: &DeviceInfo) -> bool {
        let threads = if gpu.kind == "integrated" { INTEGRATED_THREADS } else { DISCRETE_THREADS };
        PER_JOB + self.work / threads < self.on_cpu
    }
}

/// Roughly, and only of the work that a GPU can take over.
fn seconds_on_one_thread(grid: &Grid, starts: &[Start], settings: &Settings) -> f64 {
    // The CPU reports bad settings sooner.
    let Ok(policy) = Policy::of(settings, grid) else { return 0.0 };
    let of_start = |hint: Option<&Hint>| match hint {
        Some(Hint::Box(_)) => policy.seconds.boxed,
        Some(Hint::Seed { .. } | Hint::Line { .. }) => policy.seconds.ball,
        _ if settings.keep => 0.0,
        _ => policy.seconds.mask,
    };
    let voxels = grid.voxel_count() as f64;
    let finds_many = is_search(starts) && policy.finds_many(settings);
    let found = if finds_many { voxels / VOXELS_PER_OBJECT * of_start(None) } else { 0.0 };
    let fits = found + starts.iter().map(|start| of_start(Some(&start.hint))).sum::<f64>();
    // An outline has a twentieth of a mesh's vertices.
    let scale =
        if grid.dimensions() == 2 { settings.detail / 20.0 } else { settings.detail.powi(2) };
    fits * scale + voxels * PER_VOXEL
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Preset;

    #[test]
    fn one_head_stays_on_the_cpu_and_a_field_of_nuclei_or_a_study_does_not() {
        let effort = |side, starts: &[Start], preset, threads| {
            let settings = Settings { preset: Some(preset), ..Settings::default() };
            Effort::of(&Grid::new([side; 3], [1.0; 3]).unwrap(), starts, &settings, threads)
        };
        let head = effort(256, &[], Preset::Brain, 1);
        assert!(!head.repays_opening(1) && head.repays_opening(200));
        assert!(!effort(64, &[Start::seed([9.0; 3])], Preset::Brain, 16).repays_opening(200));
        let nuclei = effort(512, &vec![Start::seed([9.0; 3]); 2048], Preset::Nuclei, 16);
        let gpu = |kind: &str| DeviceInfo {
            kind: kind.into(),
            name: String::new(),
            backend: String::new(),
            driver: String::new(),
        };
        assert!(
            nuclei.repays_opening(1)
                && nuclei.suits(&gpu("discrete"))
                && !nuclei.suits(&gpu("integrated"))
        );
    }
}
