//! Waiting for what another process does.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// It only turns a hang into a failure.
    pub(crate) limit: Duration,
    /// Between two looks.
    pub(crate) pause: Duration,
}

impl Patience {
    /// Looks until it finds something, or fails. `what` follows "waited in vain until".
    pub(crate) fn wait_for<T>(self, what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let began = Instant::now();
        loop {
            match look()? {
                None if began.elapsed() < self.limit => thread::sleep(self.pause),
                found => return found.with_context(|| format!("waited in vain until {what}")),
            }
        }
    }

    pub(crate) fn wait_until(self, what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
        self.wait_for(what, || Ok(holds()?.then_some(())))
    }
}
