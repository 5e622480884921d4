//! `cargo bench`: the workloads of `pellicle bench`, then the paper's comparison with a conventional
//! active surface. `cargo bench -- mesh paper` runs only those named.

mod conventional;
mod fft;
mod force;
mod paper;

use pellicle::phantom::bench::{Benchmark, Workload};
use std::error::Error;

const PAPER: &str = "paper";

fn main() -> Result<(), Box<dyn Error>> {
    let names: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let known: Vec<_> = Workload::ALL.map(Workload::name).into_iter().chain([PAPER]).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no workload {name}; choose from {}", known.join(", ")).into());
    }
    let is_named = |name: &str| names.iter().any(|own| own == name);
    let workloads: Vec<_> =
        Workload::ALL.into_iter().filter(|workload| is_named(workload.name())).collect();
    if names.is_empty() || !workloads.is_empty() {
        println!("{}", Benchmark { workloads, ..Benchmark::default() }.run()?);
    }
    if names.is_empty() || is_named(PAPER) {
        rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(paper::compare)?;
    }
    Ok(())
}
