//! `pellicle devices`.

use anyhow::Result;
use std::io::{self, Write};

pub fn run() -> Result<()> {
    let threads = format!("{} threads", rayon::current_num_threads());
    let mut rows = vec![
        ["NAME", "KIND", "BACKEND", "DRIVER"].map(str::to_owned),
        ["cpu".to_owned(), "processor".to_owned(), "native".to_owned(), threads],
    ];
    rows.extend(
        crate::devices()
            .into_iter()
            .map(|device| [device.name, device.kind, device.backend, device.driver]),
    );
    let [name_width, kind_width, backend_width] = [0, 1, 2]
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for [name, kind, backend, driver] in &rows {
        writeln!(
            io::stdout(),
            "{name:name_width$}  {kind:kind_width$}  {backend:backend_width$}  {driver}"
        )?;
    }
    Ok(())
}
