//! The `pellicle` program: one file per subcommand, each a thin layer over the library.

mod batch;
mod bench;
mod compare;
mod demo;
mod describe;
mod devices;
mod fitting;
mod info;
mod knobs;
mod numbers;
mod options;
mod policy;
mod progress;
mod segment;
mod shapes;
mod starts;
mod train;

use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::io::{self, Write};

/// Fits smooth surfaces to 3D images, and outlines to 2D ones, with no training
#[derive(Parser)]
#[command(
    name = "pellicle",
    bin_name = "pellicle",
    version,
    after_help = "Try `pellicle demo`: it needs no data and no GPU."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print only warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Segment(Box<segment::Arguments>),
    Batch(Box<batch::Arguments>),
    Train(train::Arguments),
    Describe(describe::Arguments),
    Compare(compare::Arguments),
    Info(info::Arguments),
    Policy(policy::Arguments),
    Bench(bench::Arguments),
    /// List the devices that can run a fit
    Devices,
}

/// Runs the program on its name and arguments, and returns its exit code. It takes over the process's log
/// and threads, so call it once.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, quiet } = Cli::parse_from(arguments);
    start_log(quiet);
    pellicle_image::memory::suit_address_limit();
    let outcome = match command {
        Command::Demo(arguments) => demo::run(arguments, quiet),
        Command::Segment(arguments) => segment::run(*arguments, quiet),
        Command::Batch(arguments) => batch::run(*arguments, quiet),
        Command::Train(arguments) => train::run(arguments),
        Command::Describe(arguments) => describe::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Info(arguments) => info::run(arguments),
        Command::Policy(arguments) => policy::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Devices => devices::run(),
    };
    match outcome {
        Err(error) if !reader_has_left(&error) => {
            // There is nowhere left to report a failure of this write.
            let _ = writeln!(io::stderr(), "error: {error}");
            1
        }
        _ => 0,
    }
}

/// Notes and warnings go to standard error. `RUST_LOG` can ask for more.
fn start_log(quiet: bool) {
    let filter = if quiet { "pellicle=warn" } else { "pellicle=info" };
    // A log that is there already serves as well.
    let _ = env_logger::Builder::new()
        .parse_filters(filter)
        .parse_default_env()
        .target(env_logger::Target::Pipe(Box::new(progress::AboveBars)))
        .format(|out, record| match record.level() {
            log::Level::Info => writeln!(out, "{}", record.args()),
            log::Level::Warn => writeln!(out, "warning: {}", record.args()),
            log::Level::Error => writeln!(out, "error: {}", record.args()),
            level => writeln!(out, "{level} {}: {}", record.target(), record.args()),
        })
        .try_init();
}

/// Whether the output went to a program such as `head`, which has all that it wants.
fn reader_has_left(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
