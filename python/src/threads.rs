//! Running the library with the GIL released, while the calling thread listens for Ctrl-C.

use pellicle::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How often a waiting caller takes the GIL, to look for signals and to report progress.
const TICK: Duration = Duration::from_millis(50);

/// A number of threads that asks for one per core.
pub const ALL_CORES: usize = 0;

/// What a job and its waiting caller tell each other.
#[derive(Default)]
pub struct Watch {
    fraction_bits: AtomicU32,
    is_cancelled: AtomicBool,
}

impl Watch {
    /// Notes how far the job has come, and says whether it should go on.
    pub fn report(&self, progress: Progress) -> ControlFlow<()> {
        self.fraction_bits.store(progress.fraction.to_bits(), Relaxed);
        if self.is_cancelled.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn tick(&self, py: Python<'_>, progress: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let fraction = f32::from_bits(self.fraction_bits.load(Relaxed));
        progress.map_or(Ok(()), |progress| progress.call1(py, (fraction,)).map(drop))
    }
}

/// Runs a job on a pool of threads. An exception from a signal or from `progress` cancels it.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    progress: Option<&Py<PyAny>>,
    job: impl FnOnce(&Watch) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (pool, watch) = (pool(py, threads)?, &Watch::default());
    py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(watch))));
            loop {
                match receiver.recv_timeout(TICK) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| watch.tick(py, progress))
                        .inspect_err(|_| watch.is_cancelled.store(true, Relaxed))?,
                    // The job has panicked, and the scope passes that on in place of this.
                    Err(cause) => return Err(PyRuntimeError::new_err(cause.to_string())),
                }
            }
        })
    })
}

/// A forked child inherits a pool without its threads, and would wait for them for ever. So each
/// process has its own pools. Holding the GIL keeps a fork from finding them locked.
fn pool(_gil: Python<'_>, threads: usize) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());
    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
        PyRuntimeError::new_err(format!("the threads could not start ({cause}); ask for fewer"))
    })?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}
