//! Giving freed memory back to the system.
//!
//! glibc has up to eight heaps for each core, and each keeps as much as it has ever held. A console's clients come and
//! go on threads of their own, so over weeks every heap would grow by the size of a picture.

use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(10);

/// Keeps the heaps small while it is ticked.
#[derive(Debug)]
pub struct Heap {
    trimmed: Instant,
}

impl Heap {
    /// From now on, a large block goes back to the system as soon as it is freed.
    pub fn keep_small() -> Self {
        // SAFETY: it takes no pointer, and locks the heaps itself. Once set, the threshold no longer rises.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10)
        };
        Self { trimmed: Instant::now() }
    }

    /// Gives back the pages between small blocks, now and then.
    pub fn tick(&mut self) {
        if self.trimmed.elapsed() >= INTERVAL {
            self.trimmed = Instant::now();
            // SAFETY: likewise, and it touches only memory that is free.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            unsafe {
                libc::malloc_trim(0)
            };
        }
    }
}
