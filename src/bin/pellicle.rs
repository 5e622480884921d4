//! The `pellicle` program.

fn main() -> std::process::ExitCode {
    pellicle::cli::run(std::env::args_os()).into()
}
