//! Proof that lanes do not allocate.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

thread_local! {
    pub(super) static FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

static INSTALLED: AtomicBool = AtomicBool::new(false);
static IN_LANES: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, counting what running lanes allocate. Install it with `#[global_allocator]` to have
/// `allocations_after_start` in the statistics.
#[derive(Debug)]
pub struct Allocator;

fn count() {
    if FORBIDDEN.get() {
        IN_LANES.fetch_add(1, Relaxed);
    } else if !INSTALLED.load(Relaxed) {
        INSTALLED.store(true, Relaxed);
    }
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: likewise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        count();
        // SAFETY: likewise.
        unsafe { System.realloc(memory, layout, bytes) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// How often running lanes have allocated, or `None` if [`Allocator`] is not there to count.
pub fn allocations_in_lanes() -> Option<usize> {
    INSTALLED.load(Relaxed).then(|| IN_LANES.load(Relaxed))
}
