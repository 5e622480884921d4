//! Whether a job is worth opening a GPU for.

use crate::image::Grid;
use crate::job::{Hint, Settings, Start};
use crate::policy::{FindMethod, Policy};

/// Opening a GPU and compiling its kernels takes tenths of a second, so a job that the CPU ends
/// within this many seconds stays there.
const WORTH_A_GPU: f64 = 1.0;
/// The seconds that one thread takes to smooth a voxel.
const PER_VOXEL: f64 = 3e-9;
/// The voxels per object that a search for nuclei or cells may be expected to find.
const VOXELS_PER_OBJECT: f64 = 50_000.0;

pub fn deserves_gpu(grid: &Grid, starts: &[Start], settings: &Settings) -> bool {
    seconds_on_one_thread(grid, starts, settings)
        > WORTH_A_GPU * rayon::current_num_threads() as f64
}

/// Roughly, and only of the work that a GPU can take over.
fn seconds_on_one_thread(grid: &Grid, starts: &[Start], settings: &Settings) -> f64 {
    // The CPU reports bad settings sooner.
    let Ok(policy) = Policy::of(settings, grid) else { return 0.0 };
    let of_start = |hint: Option<&Hint>| match hint {
        Some(Hint::Box(_)) => policy.seconds.boxed,
        Some(Hint::Seed { .. } | Hint::Line { .. }) => policy.seconds.ball,
        _ => policy.seconds.mask,
    };
    let voxels = grid.voxel_count() as f64;
    let finds_many =
        starts.is_empty() && matches!(policy.find.method, FindMethod::Compact | FindMethod::Cells);
    let found = if finds_many { voxels / VOXELS_PER_OBJECT * of_start(None) } else { 0.0 };
    let fits = found + starts.iter().map(|start| of_start(Some(&start.hint))).sum::<f64>();
    // An outline has a twentieth of a mesh's vertices.
    fits / if grid.dimensions() == 2 { 20.0 } else { 1.0 } + voxels * PER_VOXEL
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Preset;

    #[test]
    fn one_head_stays_on_the_cpu_and_a_field_of_nuclei_does_not() {
        let seconds = |side, starts: &[Start], preset| {
            seconds_on_one_thread(
                &Grid::new([side; 3], [1.0; 3]).unwrap(),
                starts,
                &Settings { preset: Some(preset), ..Settings::default() },
            )
        };
        assert!(seconds(256, &[], Preset::Brain) < WORTH_A_GPU / 4.0);
        assert!(seconds(512, &[], Preset::Nuclei) > 4.0 * WORTH_A_GPU);
        assert!(
            seconds(256, &vec![Start::seed([9.0; 3]); 2048], Preset::Nuclei) > 4.0 * WORTH_A_GPU
        );
    }
}
