//! The vector level of the whole process.

use core::sync::atomic::{AtomicUsize, Ordering};

use lenslet_kernels::Simd;

/// How many of the CPU's levels may be used.
static LEVELS: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The vector level for an operator to pass to kernels: the CPU's best, unless `LENSLET_SIMD` caps it.
pub fn simd() -> Simd {
    Simd::available().take(LEVELS.load(Ordering::Relaxed)).last().unwrap_or(Simd::SCALAR)
}

/// Makes `cap` the highest level that [`simd`] gives.
pub fn cap_simd(cap: Simd) {
    let below = Simd::available().take_while(|simd| simd.name() != cap.name()).count();
    LEVELS.store(below + 1, Ordering::Relaxed);
}
