//! The results as a table for people.

use super::results::{Counts, GpuRun, Parameter, Results, Row, Timing};
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

const NOT_MEASURED: &str = "not measured";

impl fmt::Display for Results {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_machines(out)?;
        let all = format!("{} thread{}", self.threads, if self.threads == 1 { "" } else { "s" });
        let header = ["Milliseconds", "1 thread", "floor", &all, "floor", "speed-up"];
        write_times(
            out,
            header.map(String::from),
            self.gpu_cells(["GPU kernels", "host to host", "floor"]),
            "agree",
        )?;
        for rows in self.rows.chunk_by(|row, next| row.workload == next.workload) {
            writeln!(out, "{}: {}", rows[0].workload.name(), sizes(&rows[0].work.parameters))?;
            rows.iter().try_for_each(|row| self.write_row(out, row))?;
        }
        if self.gpu.is_some() { self.write_counts(out) } else { Ok(()) }
    }
}

impl Results {
    fn write_machines(&self, out: &mut Formatter) -> fmt::Result {
        let gigabytes = |rate: f64| format!("{:.1} GB/s", rate / 1e9);
        let [one, all] = [self.floors.one_thread, self.floors.all_threads].map(gigabytes);
        writeln!(out, "Pellicle {}", self.version)?;
        writeln!(out, "CPU: a copy moves {one} on one thread, and {all} on {}", self.threads)?;
        match (&self.gpu, self.floors.gpu.zip(self.floors.upload)) {
            (None, _) => writeln!(out, "GPU: none\n"),
            (Some(gpu), None) => writeln!(
                out,
                "GPU: {} is software, so it is checked on small sizes and not timed\n",
                gpu.name
            ),
            (Some(gpu), Some((within, upload))) => {
                let [within, upload] = [within, upload].map(gigabytes);
                writeln!(out, "GPU: {}; a copy moves {within}, and an upload {upload}\n", gpu.name)
            }
        }
    }

    fn write_row(&self, out: &mut Formatter, row: &Row) -> fmt::Result {
        let pair = |timing: Timing| [timing.seconds, timing.floor_seconds].map(milliseconds);
        let ([one, one_floor], [all, all_floor]) = (pair(row.one_thread), pair(row.all_threads));
        let speed_up = format!("{:.2}", row.one_thread.seconds / row.all_threads.seconds);
        let on_gpu = match &row.gpu {
            Some(GpuRun { timing: Some(timing), kernel_seconds, .. }) => {
                let kernels = kernel_seconds.map_or(NOT_MEASURED.into(), milliseconds);
                let [host, floor] = pair(*timing);
                self.gpu_cells([&kernels, &host, &floor])
            }
            _ => format!("{NOT_MEASURED:>14}"),
        };
        let cells = [format!("  {}", row.work.name), one, one_floor, all, all_floor, speed_up];
        write_times(out, cells, on_gpu, if row.agrees() { "yes" } else { "NO" })
    }

    /// One column will do where nothing is measured.
    fn gpu_cells(&self, [kernels, host, floor]: [&str; 3]) -> String {
        match self.floors.gpu {
            Some(_) => format!("{kernels:>14}{host:>14}{floor:>8}"),
            None => format!("{:>14}", "GPU"),
        }
    }

    fn write_counts(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out)?;
        let header = [
            "dispatches",
            "submissions",
            "waits",
            "allocations",
            "bytes up",
            "bytes down",
            "host, ms",
            "agreement",
        ];
        write_counts(out, "On the GPU", header.map(String::from))?;
        let mut last = None;
        for (row, gpu) in self.rows.iter().filter_map(|row| Some((row, row.gpu.as_ref()?))) {
            if last.replace(row.workload) != Some(row.workload) {
                writeln!(out, "{}: {}", row.workload.name(), sizes(&gpu.parameters))?;
            }
            let count = |pick: fn(Counts) -> u64| {
                gpu.counts.map_or("-".into(), |all| pick(all).to_string())
            };
            let cells = [
                count(|all| all.dispatches),
                count(|all| all.submissions),
                count(|all| all.waits),
                count(|all| all.allocations),
                count(|all| all.bytes_uploaded),
                count(|all| all.bytes_read),
                gpu.host_seconds.map_or("-".into(), milliseconds),
                format!("{:.4}", gpu.agreement.value),
            ];
            write_counts(out, &format!("  {}", row.work.name), cells)?;
        }
        Ok(())
    }
}

fn write_times(
    out: &mut Formatter,
    cells: [String; 6],
    on_gpu: String,
    agree: &str,
) -> fmt::Result {
    let [name, one, one_floor, all, all_floor, speed_up] = cells;
    writeln!(
        out,
        "{name:20}{one:>10}{one_floor:>8}{all:>12}{all_floor:>8}{speed_up:>10}{on_gpu}{agree:>7}"
    )
}

fn write_counts(out: &mut Formatter, name: &str, cells: [String; 8]) -> fmt::Result {
    writeln!(out, "{name:20}{}", cells.map(|cell| format!("{cell:>12}")).concat())
}

/// About three digits.
fn milliseconds(seconds: f64) -> String {
    let time = seconds * 1e3;
    let decimals = [100.0, 10.0, 1.0].into_iter().filter(|&limit| time < limit).count();
    format!("{time:.decimals$}")
}

fn sizes(parameters: &BTreeMap<&str, Parameter>) -> String {
    let part = |name| match *parameters.get(name)? {
        Parameter::Size([x, y, 1]) => Some(format!("{x} x {y} pixels")),
        Parameter::Size([x, y, z]) => Some(format!("{x} x {y} x {z} voxels")),
        Parameter::Count(count @ 2..) => Some(format!("{count} {name}")),
        _ => None,
    };
    ["size", "objects", "vertices"].into_iter().filter_map(part).collect::<Vec<_>>().join(", ")
}
