//! Lets a lane sleep while it has nothing to do. Ringing a lane that is awake costs one atomic swap.

use alloc::boxed::Box;
use core::time::Duration;

use super::primitives::{AtomicU32, Ordering};

/// How a platform puts one thread to sleep.
pub trait Parker: Send + Sync {
    /// Makes the calling thread the one that parks.
    fn attach(&self);

    /// Sleeps until [`Parker::unpark`], even one that came just before, or for `timeout`. It may return early.
    fn park(&self, timeout: Option<Duration>);

    /// Wakes the attached thread.
    fn unpark(&self);
}

const QUIET: u32 = 0;
const RUNG: u32 = 1;
const ASLEEP: u32 = 2;

/// Any thread may ring; one waits.
pub(crate) struct Doorbell {
    state: AtomicU32,
    parker: Box<dyn Parker>,
}

impl Doorbell {
    pub(crate) fn new(parker: Box<dyn Parker>) -> Self {
        Self { state: AtomicU32::new(QUIET), parker }
    }

    /// Makes the calling thread the one that waits.
    pub(crate) fn attach(&self) {
        self.parker.attach();
    }

    /// Ends the wait under way, or else the next one. The waiter then sees all that this thread did before.
    pub(crate) fn ring(&self) {
        if self.state.swap(RUNG, Ordering::AcqRel) == ASLEEP {
            self.parker.unpark();
        }
    }

    /// Sleeps unless it was rung since the last wait. It may return early, so look for work and wait again.
    pub(crate) fn wait(&self, timeout: Option<Duration>) {
        if self.state.compare_exchange(QUIET, ASLEEP, Ordering::AcqRel, Ordering::Acquire).is_ok() {
            self.parker.park(timeout);
        }
        self.answer();
    }

    /// Says whether it was rung, and forgets that it was.
    pub(crate) fn answer(&self) -> bool {
        self.state.swap(QUIET, Ordering::AcqRel) == RUNG
    }
}
