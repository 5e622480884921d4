//! Running the library with the GIL released, while the calling thread listens for Ctrl-C.

use pellicle::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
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
        if self.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Waits for a job's outcome. An exception from a signal or from `progress` cancels the job.
    fn wait<T>(&self, outcome: Receiver<PyResult<T>>, progress: Option<&Py<PyAny>>) -> PyResult<T> {
        loop {
            match outcome.recv_timeout(TICK) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| self.tick(py, progress))
                    .inspect_err(|_| self.is_cancelled.store(true, Relaxed))?,
                Err(_) => {
                    return Err(PyRuntimeError::new_err("the job has panicked; please report it"));
                }
            }
        }
    }

    fn tick(&self, py: Python<'_>, progress: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let fraction = f32::from_bits(self.fraction_bits.load(Relaxed));
        progress.map_or(Ok(()), |progress| progress.call1(py, (fraction,)).map(drop))
    }
}

/// Runs a job on a pool of threads. If it is cancelled, this waits until it has stopped.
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
            watch.wait(receiver, progress)
        })
    })
}

/// Runs a job that borrows nothing. If it is cancelled, this returns while it is still stopping.
pub fn run_or_abandon<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce(&Watch) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (watch, (sender, receiver)) = (Arc::new(Watch::default()), channel());
    let heard = watch.clone();
    pool(py, ALL_CORES)?.spawn(move || drop(sender.send(job(&heard))));
    py.detach(|| watch.wait(receiver, None))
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
    // Without a handler, a panic in a job that nobody waits for would end the process.
    let pool = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build().map_err(
        |cause| {
            PyRuntimeError::new_err(format!("the threads could not start ({cause}); ask for fewer"))
        },
    )?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}
