//! A child process that is not left behind.

use std::{
    ops::{Deref, DerefMut},
    process::Child,
};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};

/// Kills its process when it is dropped.
pub(crate) struct Guard(pub(crate) Child);

impl Guard {
    pub(crate) fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub(crate) fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill_process(Pid::from_child(&self.0), signal)?)
    }
}

impl Deref for Guard {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Guard {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
