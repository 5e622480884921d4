//! `pellicle batch`.

use super::options::Options;
use super::{numbers, progress};
use crate::io::{Entry, Reading, read_manifest};
use crate::report::Summary;
use crate::report::batch::{Batch, CONTACT_SHEET, Outcome};
use anyhow::{Result, ensure};
use clap::builder::Resettable;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Segment many images, with one table and one contact sheet; run it again to resume
#[derive(clap::Args)]
#[command(mut_arg("radius", |radius| radius.requires(Resettable::Reset)))]
#[command(mut_arg("output", |output| {
    output.help("The folder for the table, the contact sheet and a folder of results per image")
}))]
#[command(mut_arg("overwrite", |overwrite| {
    overwrite.help("Replace results that came from other images, starts or settings")
}))]
pub struct Arguments {
    /// Image files, or folders of slices
    #[arg(value_name = "IMAGE", required_unless_present = "manifest")]
    images: Vec<PathBuf>,

    /// A table with the column image, and starts in x,y,z, in x0,y0,z0,x1,y1,z1 or in start
    #[arg(long, value_name = "TABLE", conflicts_with = "images")]
    manifest: Option<PathBuf>,

    /// The memory that the images in progress may take together [default: 4]
    #[arg(long, value_name = "GB", value_parser = numbers::positive)]
    memory: Option<f64>,

    #[command(flatten)]
    options: Options,
}

pub fn run(Arguments { images, manifest, memory, options }: Arguments, quiet: bool) -> Result<()> {
    options.hardware.start_threads()?;
    let entries = match &manifest {
        Some(path) => read_manifest(path)?,
        None => images.into_iter().map(Entry::new).collect(),
    };
    let mut batch = describe(entries, &options)?;
    batch.files.extend(manifest);
    batch.memory = memory.map_or(batch.memory, |gigabytes| (gigabytes * 1e9) as u64);
    carry_out(&batch, &options, quiet)
}

/// The batch that the options ask for.
pub fn describe(entries: Vec<Entry>, options: &Options) -> Result<Batch> {
    Ok(Batch {
        reading: options.reading.over(Reading::default()),
        starts: options.starts.0.clone(),
        settings: options.settings()?.0,
        device: options.hardware.device().to_owned(),
        mesh_format: options.mesh_format.unwrap_or_default(),
        labels_format: options.labels_format,
        mesh_per_object: options.mesh_per_object,
        track: options.track,
        overwrite: options.overwrite,
        files: options.knobs.files().collect(),
        ..Batch::new(entries, &options.output)
    })
}

/// Runs a batch for a person. Fails at the end if any image did.
pub fn carry_out(batch: &Batch, options: &Options, quiet: bool) -> Result<()> {
    let (began, engine) = (Instant::now(), options.hardware.engine()?);
    let plan = batch.plan()?;
    let (total, pending) = (plan.total(), plan.pending());
    let noun = if batch.track { "frame" } else { "image" };
    let all = format!("{total} {noun}{}", if total == 1 { "" } else { "s" });
    if pending < total {
        log::info!("skipping {} of {all}, which an earlier run finished", total - pending);
    }
    let style = ProgressStyle::with_template("{pos}/{len} {wide_bar} {elapsed_precise}{msg}")?;
    let bar = if quiet { ProgressBar::hidden() } else { progress::bar(pending as u64, style) };
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    let outcomes = plan.run(&engine, |outcome| {
        tell(outcome, &bar, pending);
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();

    let summaries: Vec<_> =
        outcomes?.into_iter().filter_map(|outcome| outcome.result.ok()).collect();
    let doubtful = summaries.iter().filter(|summary| !summary.is_clean()).count();
    let failed = total - summaries.len();
    let sheet = batch.path.join(CONTACT_SHEET);
    log::info!(
        "{all} ({doubtful} doubtful, {failed} failed) with {}; {:.1} s; see {}",
        summaries.into_iter().fold(Summary::default(), Summary::merged),
        began.elapsed().as_secs_f64(),
        sheet.display()
    );
    ensure!(failed == 0, "{failed} of {all} failed; {} says why", sheet.display());
    Ok(())
}

/// Where no bar shows, as in a log file, each result has a line instead.
fn tell(outcome: &Outcome, bar: &ProgressBar, pending: usize) {
    bar.inc(1);
    let (title, done) = (outcome.title(), bar.position());
    let left = match pending as u64 - done {
        0 => String::new(),
        rest => {
            format!(", {} left", HumanDuration(bar.elapsed().mul_f64(rest as f64 / done as f64)))
        }
    };
    match &outcome.result {
        Err(error) if error.path().ends_with(&title) => log::error!("{error}"),
        Err(error) => log::error!("{title} failed: {error}"),
        Ok(summary) if !summary.is_clean() => log::warn!("{title}: {summary}"),
        Ok(summary) if bar.is_hidden() => log::info!("[{done}/{pending}{left}] {title}: {summary}"),
        Ok(_) => {}
    }
    bar.set_message(left);
}
