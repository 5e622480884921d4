//! The memory that the images in progress share.

use crate::kernel::Share;
use pellicle_image::memory;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// Holds a job back until there is room for it. One that needs more than all runs alone.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    taken: Mutex<u64>,
    changed: Condvar,
}

/// Bytes that are given back when this is dropped.
#[derive(Debug)]
pub struct Admission {
    budget: Arc<Budget>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    held: u64,
    /// The most that the job has asked for.
    wanted: u64,
    /// Whether other jobs were in its way when it last asked.
    is_crowded: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Budget {
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, taken: Mutex::new(0), changed: Condvar::new() })
    }

    /// Waits until a job that is expected to need so many bytes has room.
    pub fn admit(self: &Arc<Self>, expected: u64) -> Arc<Admission> {
        let held = expected.clamp(1, self.limit.max(1));
        let is_full = |taken: &mut u64| *taken > 0 && taken.saturating_add(held) > self.limit;
        let taken = self.changed.wait_while(lock(&self.taken), is_full);
        *taken.unwrap_or_else(PoisonError::into_inner) += held;
        self.tidy_for(expected);
        let state = Mutex::new(State { held, wanted: 0, is_crowded: false });
        Arc::new(Admission { budget: self.clone(), state })
    }

    /// Gives freed memory back around a large job. What small ones leave is soon used again, and
    /// stays far below the limit.
    fn tidy_for(&self, bytes: u64) {
        if bytes > self.limit / (2 * rayon::current_num_threads() as u64 + 2) {
            memory::release();
        }
    }
}

impl Share for Admission {
    fn grow(&self, bytes: u64) -> bool {
        let (mut taken, mut state) = (lock(&self.budget.taken), lock(&self.state));
        let (others, held) = (*taken - state.held, state.held.max(bytes));
        (state.wanted, state.is_crowded) = (state.wanted.max(bytes), others > 0);
        // Under a limit on the address space, two jobs could each count on the same free bytes.
        let total = others.saturating_add(held);
        let has_room = others == 0 || total <= self.budget.limit && memory::probe(total).is_ok();
        if has_room {
            (*taken, state.held) = (others + held, held);
        }
        has_room
    }
}

impl Admission {
    /// The most that the job has asked for.
    pub fn wanted(&self) -> u64 {
        lock(&self.state).wanted
    }

    /// Whether a job that has run out of memory may do better with less company.
    pub fn was_crowded(&self) -> bool {
        lock(&self.state).is_crowded
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        let State { held, wanted, .. } = *lock(&self.state);
        self.budget.tidy_for(wanted);
        *lock(&self.budget.taken) -= held;
        self.budget.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    #[test]
    fn jobs_stay_within_the_limit_or_run_alone() {
        let (budget, in_use) = (Budget::new(100), AtomicU64::new(0));
        let work = |worker: usize| {
            for need in [10, 60, 250, 40, 45].into_iter().cycle().skip(worker).take(200) {
                let hopeful = Some(budget.admit(10)).filter(|share| share.grow(need));
                let share = hopeful.unwrap_or_else(|| budget.admit(need));
                assert!(share.grow(need));
                let others = in_use.fetch_add(need, SeqCst);
                assert!(others == 0 || others + need <= 100, "{need} beside {others}");
                std::thread::yield_now();
                in_use.fetch_sub(need, SeqCst);
            }
        };
        std::thread::scope(|scope| {
            (0..6).for_each(|worker| drop(scope.spawn(move || work(worker))));
        });
        assert_eq!(*lock(&budget.taken), 0);
    }
}
