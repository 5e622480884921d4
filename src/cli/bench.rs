//! `pellicle bench`.

use super::fitting::Hardware;
use crate::phantom::bench::{Benchmark, GpuChoice, Row, Workload};
use anyhow::{Result, ensure};
use std::io::{self, Write};

/// Time each kernel and some whole jobs on this machine, and check that CPU and GPU agree
#[derive(clap::Args)]
#[command(mut_arg("device", |device| {
    device.help("The GPU: auto, gpu, part of a name that `pellicle devices` lists, or cpu for none [default: auto]")
}))]
pub struct Arguments {
    /// Print JSON, with each row's sizes and settings
    #[arg(long)]
    json: bool,

    /// The workloads to run, with commas between them [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    only: Vec<Workload>,

    /// The timed runs of each row [default: up to 7, as many as fit in a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    runs: Option<u16>,

    /// Use small sizes, for a quick check that the back ends agree
    #[arg(long)]
    small: bool,

    /// Run a software adapter at the full sizes too, for their counts; that takes minutes
    #[arg(long, conflicts_with = "small")]
    full_counts: bool,

    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(Arguments { json, only, runs, small, full_counts, hardware }: Arguments) -> Result<()> {
    hardware.start_threads()?;
    let gpu = match hardware.device().to_ascii_lowercase().as_str() {
        "auto" => GpuChoice::Best,
        "cpu" => GpuChoice::Without,
        "gpu" => GpuChoice::Named(String::new()),
        _ => GpuChoice::Named(hardware.device().to_owned()),
    };
    let results =
        Benchmark { workloads: only, gpu, runs: runs.map(usize::from), small, full_counts }
            .run()?;
    match json {
        true => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&results)?)?,
        false => write!(io::stdout(), "{results}")?,
    }
    let rows: Vec<_> = results.disagreements().map(Row::title).collect();
    ensure!(
        rows.is_empty(),
        "the results differ between back ends in {}; use --device cpu until a newer driver passes",
        rows.join(", ")
    );
    Ok(())
}
