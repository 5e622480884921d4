//! Progress bars, and messages that do not break them.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::sync::LazyLock;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar on standard error, which shows only if that is a terminal.
pub fn bar(steps: u64, style: ProgressStyle) -> ProgressBar {
    BARS.add(ProgressBar::new(steps).with_style(style))
}

/// Standard error, with the bars drawn again under what is written.
pub struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
