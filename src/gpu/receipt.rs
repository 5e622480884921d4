//! Finding out whether an encoder of the caller's has run, or was dropped as on a skipped frame.

use std::sync::{Arc, OnceLock};

/// Learns what became of some commands. Clones share the answer.
#[derive(Clone, Default)]
pub struct Receipt(Arc<OnceLock<bool>>);

/// Travels with the commands. If it is dropped on the way, they are lost.
#[derive(Default)]
pub struct Token(Receipt);

impl Receipt {
    /// `None` while the commands are on their way.
    pub fn has_run(&self) -> Option<bool> {
        self.0.get().copied()
    }

    pub fn is_lost(&self) -> bool {
        self.has_run() == Some(false)
    }
}

impl Token {
    pub fn receipt(&self) -> Receipt {
        self.0.clone()
    }

    pub fn attach(self, encoder: &wgpu::CommandEncoder) -> Receipt {
        let receipt = self.receipt();
        encoder.on_submitted_work_done(|| self.confirm());
        receipt
    }

    pub fn confirm(self) {
        self.settle(true);
    }

    /// The first answer stands.
    fn settle(&self, has_run: bool) {
        self.0.0.get_or_init(|| has_run);
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.settle(false);
    }
}
