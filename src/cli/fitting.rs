//! Running the engine for a person: the device, the threads, a progress bar and the verdict.

use super::progress;
use crate::io::{InFile, Input};
use crate::job::Object;
use crate::report::{Summary, engine_on};
use crate::{Engine, Progress, Segmentation, Settings};
use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Shorter work shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(600);
const BAR_STEPS: u64 = 1000;
/// The most doubtful objects that are named for each status.
const NAMED: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Hardware {
    /// auto, cpu, gpu, or part of a name that `pellicle devices` lists [default: auto]
    #[arg(long)]
    pub device: Option<String>,

    /// The number of CPU threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Hardware {
    pub fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.build_global().map_err(|cause| {
            anyhow!("the threads could not start ({cause}); ask for fewer with --threads")
        })
    }

    pub fn device(&self) -> &str {
        self.device.as_deref().unwrap_or("auto")
    }

    pub fn engine(&self) -> crate::Result<Engine> {
        engine_on(self.device()).and_then(|engine| engine.warm_up().map(|()| engine))
    }

    /// Opens a GPU that is named, and compiles its kernels, while some other work is done.
    pub fn engine_during<T>(
        device: Option<String>,
        work: impl FnOnce() -> T,
    ) -> (Option<crate::Result<Engine>>, T) {
        let is_gpu = |name: &String| !["auto", "cpu"].contains(&name.to_ascii_lowercase().as_str());
        std::thread::scope(|scope| {
            let open = |name| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, || Self { device: Some(name), threads: None }.engine())
                    .ok()
            };
            let (opening, done) = (device.filter(is_gpu).and_then(open), work());
            (opening.and_then(|thread| thread.join().ok()), done)
        })
    }
}

/// Fails if there are objects and none is fitted, and warns of the doubtful ones.
pub fn fit(
    engine: &Engine,
    input: &mut Input,
    settings: &Settings,
    quiet: bool,
) -> Result<Segmentation> {
    let style = ProgressStyle::with_template("{msg:12} {wide_bar} {percent:>3}% {elapsed}")?;
    let (began, mut bar) = (Instant::now(), None);
    let mut watch = |Progress { stage, fraction, .. }| {
        if !quiet && began.elapsed() > PATIENCE {
            let bar = bar.get_or_insert_with(|| progress::bar(BAR_STEPS, style.clone()));
            bar.set_message(stage);
            bar.set_position((fraction * BAR_STEPS as f32) as u64);
        }
        ControlFlow::Continue(())
    };
    let outcome =
        input.segment(|image, starts| engine.segment_watched(image, starts, settings, &mut watch));
    bar.inspect(ProgressBar::finish_and_clear);

    let mut segmentation = match outcome? {
        Err(error @ crate::Error::HostMemory(_)) => Err(error).in_file(&input.path)?,
        outcome => outcome?,
    };
    Summary::of_fitted(&segmentation.objects, &input.path)?;
    if segmentation.objects.is_empty() {
        log::warn!("nothing was found; if there are objects, give their --size, or a seed in each");
    }
    input.measure_channels(&mut segmentation)?;
    warn_of_doubts(&segmentation.objects);
    Ok(segmentation)
}

fn warn_of_doubts(objects: &[Object]) {
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    for object in objects.iter().filter(|object| object.status.is_doubtful()) {
        labels.entry(object.status.as_str()).or_default().push(object.label.to_string());
    }
    for (status, labels) in labels {
        let noun = if labels.len() == 1 { "object" } else { "objects" };
        let rest = match labels.len().saturating_sub(NAMED) {
            0 => String::new(),
            more => format!(" and {more} more in objects.csv"),
        };
        log::warn!("{status}: {noun} {}{rest}", labels[..labels.len().min(NAMED)].join(", "));
    }
}
