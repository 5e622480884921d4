//! The host's memory that one job takes.
//!
//! A failed allocation ends the process, so each stage first claims what it is about to need.

use crate::Result;
use pellicle_image::memory::{self, OutOfMemory};
use std::sync::Arc;

/// What a job holds memory for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// The image, and all else of the caller's that counts against a share.
    #[cfg(feature = "report")]
    Input,
    /// The search for objects, and then the smoothed field.
    Voxels,
    /// The starts and their first shapes.
    Starts,
    /// The shapes that are being fitted.
    Fit,
    /// The finished shapes, their labels and their outputs.
    Results,
}

/// A job's part of a budget that it shares with others.
pub trait Share: std::fmt::Debug + Send + Sync {
    /// Asks for so many bytes in all, and says whether the job may go on. It never waits, since the
    /// job runs on the pool that the others need to finish.
    fn grow(&self, bytes: u64) -> bool;
}

/// The claims of one job.
#[derive(Clone, Debug, Default)]
pub struct Allowance {
    claims: [u64; 5],
    /// What the system has had room for so far.
    granted: u64,
    share: Option<Arc<dyn Share>>,
}

impl Allowance {
    /// The claims of a job that shares a budget with others.
    #[cfg(feature = "report")]
    pub fn within(share: Arc<dyn Share>) -> Self {
        Self { share: Some(share), ..Self::default() }
    }

    /// Replaces the claim for a purpose. Fails if the system or the budget has no room for it.
    pub fn claim(&mut self, purpose: Purpose, bytes: usize) -> Result<()> {
        self.claims[purpose as usize] = bytes as u64;
        let total: u64 = self.claims.iter().sum();
        if total > self.granted {
            let more = total - self.granted;
            if self.share.as_ref().is_some_and(|share| !share.grow(total)) {
                return Err(OutOfMemory { bytes: more }.into());
            }
            memory::ensure(more)?;
        }
        log::trace!("claims of {:?} bytes", self.claims);
        self.granted = total;
        Ok(())
    }
}
