//! A browser tells of an error only some time after the call that caused it.

use futures::FutureExt;
use futures::future::BoxFuture;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Verdict = BoxFuture<'static, Option<wgpu::Error>>;

/// The error scopes that have not answered yet, oldest first. Clones share them.
#[derive(Clone, Default)]
pub struct LateErrors(Arc<Mutex<VecDeque<Verdict>>>);

impl std::fmt::Debug for LateErrors {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("LateErrors")
    }
}

impl LateErrors {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Verdict>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A scope's error if it knows it at once, as it does outside a browser. Otherwise it is kept.
    pub fn now_or_later(&self, scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
        let mut verdict = scope.pop().boxed();
        (&mut verdict).now_or_never().unwrap_or_else(|| {
            self.lock().push_back(verdict);
            None
        })
    }

    /// The first error among the answers that have come. Later ones follow from it.
    pub fn take(&self) -> Option<wgpu::Error> {
        let mut pending = self.lock();
        while let Some(verdict) = pending.front_mut()?.now_or_never() {
            pending.pop_front();
            if verdict.is_some() {
                pending.clear();
                return verdict;
            }
        }
        None
    }
}
