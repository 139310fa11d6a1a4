//! What the engine needs from the machine under it.

use alloc::boxed::Box;

use crate::Parker;

/// Clocks and sleep.
pub trait Platform: Send + Sync {
    /// A clock that never goes back.
    fn now_ns(&self) -> u64;

    /// A clock that advances only while the calling thread runs.
    fn cpu_ns(&self) -> u64;

    /// The means for one more thread to sleep.
    fn parker(&self) -> Box<dyn Parker>;

    /// Says whether the calling thread is now in code that must not allocate, for a platform that checks.
    fn forbid_allocation(&self, _forbidden: bool) {}

    /// Whether the run is a soak, which stands for a box that has been up for over a year. Its counts and its stream's
    /// clock begin just before they wrap, and its sinks ride out faults as they do behind a camera.
    fn is_aged(&self) -> bool {
        false
    }
}
