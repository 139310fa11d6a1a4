//! Giving freed memory back to the system.
//!
//! glibc has up to eight heaps for each core, and can trim only the first of them fully. Clients and connections come
//! and go on threads of their own, so over weeks every heap would grow to the most that any of them has held.

use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(10);

/// Keeps the heap small while it is ticked.
#[derive(Debug)]
pub struct Heap {
    trimmed: Instant,
}

impl Heap {
    /// Has all later threads share the first heap. Lanes do not allocate, so they never wait for its lock.
    pub fn keep_to_one() {
        // SAFETY: it takes no pointer, and locks the heaps itself.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1)
        };
    }

    /// From now on, a large block goes back to the system as soon as it is freed.
    pub fn keep_small() -> Self {
        // SAFETY: likewise. Once set, the threshold no longer rises.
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
