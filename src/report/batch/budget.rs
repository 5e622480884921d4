//! The memory that the images in progress share.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Holds back an image until there is room for it. One that needs more than all runs alone.
pub(super) struct Budget {
    limit: u64,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    taken: u64,
    /// An image's needs are known only once it is read, so the last one's stand in for them.
    expected: u64,
}

/// Bytes that are given back when this is dropped.
pub(super) struct Share<'a> {
    budget: &'a Budget,
    bytes: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self {
            limit,
            state: Mutex::new(State { taken: 0, expected: limit }),
            changed: Condvar::new(),
        }
    }

    /// Waits for room to read one more image.
    pub fn admit(&self) -> Share<'_> {
        Share { budget: self, bytes: self.take(self.state(), |state| state.expected) }
    }

    fn take(&self, state: MutexGuard<State>, need: impl Fn(&State) -> u64) -> u64 {
        let is_full = |state: &mut State| {
            state.taken > 0 && state.taken.saturating_add(need(state)) > self.limit
        };
        let mut state =
            self.changed.wait_while(state, is_full).unwrap_or_else(PoisonError::into_inner);
        let bytes = need(&state);
        state.taken += bytes;
        bytes
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Share<'_> {
    /// Waits for what the image turns out to need. It holds nothing meanwhile, or two images could
    /// wait for each other.
    pub fn resize(&mut self, bytes: u64) {
        let mut state = self.budget.state();
        state.taken -= std::mem::take(&mut self.bytes);
        state.expected = bytes;
        self.budget.changed.notify_all();
        self.bytes = self.budget.take(state, |_| bytes);
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.budget.state().taken -= self.bytes;
        self.budget.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    #[test]
    fn images_stay_within_the_limit_or_run_alone() {
        let (budget, in_use) = (Budget::new(100), AtomicU64::new(0));
        let work = |worker: usize| {
            for need in [10, 60, 250, 40, 45].into_iter().cycle().skip(worker).take(200) {
                let mut share = budget.admit();
                share.resize(need);
                let others = in_use.fetch_add(need, SeqCst);
                assert!(others == 0 || others + need <= 100, "{need} beside {others}");
                std::thread::yield_now();
                in_use.fetch_sub(need, SeqCst);
            }
        };
        std::thread::scope(|scope| {
            (0..6).for_each(|worker| drop(scope.spawn(move || work(worker))));
        });
        assert_eq!(budget.state().taken, 0);
    }
}
