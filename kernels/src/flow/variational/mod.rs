//! Variational refinement (after Brox and others, 2004): the nearby flow that best keeps brightness and gradient, and is
//! smooth except across the picture's edges.
//!
//! Each round warps the second picture by the flow, linearises the differences that remain, and relaxes the system.

mod linearise;
mod median;
#[cfg(test)]
mod reference;
mod relax;
mod warp;

use core::array::from_fn;

pub(super) use self::warp::{Colours, Target};
use super::grid::Woven;
use crate::{Simd, Size, scratch::Scratch, simd::vectorised};

/// The terms of the energy, and the work to spend on it. Brightness runs from 0 to 255.
#[derive(Clone, Copy)]
pub(super) struct Energy {
    /// The weight of keeping brightness, where that of keeping the gradient is 1.
    pub(super) brightness: f32,
    /// A slope so faint that it says little about motion.
    pub(super) faint_slope: f32,
    /// The mismatch in pixels above which its penalty grows linearly.
    pub(super) small_mismatch: f32,
    /// The weight of smoothness.
    pub(super) smoothness: f32,
    /// The step in flow above which its penalty grows linearly.
    pub(super) small_step: f32,
    /// The step in brightness that halves the part of smoothness that edges can take away.
    pub(super) edge: f32,
    /// The part that they cannot.
    pub(super) across_edges: f32,
    /// How often the smoothness is weighed again in a round.
    pub(super) weighings: usize,
    /// Sweeps of relaxation for each of those.
    pub(super) sweeps: usize,
}

/// A flow being refined, over pictures of `CHANNELS` planes.
pub(super) struct Refinement<'a, const CHANNELS: usize> {
    /// The first picture. The caller fills it.
    pub(super) first: [Woven<'a>; CHANNELS],
    /// Right and down. The caller fills it.
    pub(super) flow: [Woven<'a>; 2],
    energy: Energy,
    /// What smoothness weighs between a pixel and the next to the right and below; zero at the border.
    stiffness: [Woven<'a>; 2],
    /// The same after the robust penalty.
    links: [Woven<'a>; 2],
    /// Each pixel's equations `A flow = b`, as `[a11, a12, a22, b1, b2]`.
    system: [Woven<'a>; 5],
    /// The latest rows of the mean of the first picture and the warped second, and of their difference.
    recent: [[Woven<'a>; 2]; CHANNELS],
}

/// The rows that a derivative spans.
const RECENT_ROWS: usize = 5;

impl<'a, const CHANNELS: usize> Refinement<'a, CHANNELS> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        (CHANNELS + 11) * Woven::scratch_bytes(size)
            + 2 * CHANNELS * Woven::scratch_bytes(Size::new(size.width, RECENT_ROWS))
    }

    pub(super) fn new(size: Size, energy: Energy, scratch: &mut Scratch<'a>) -> Self {
        Self {
            first: from_fn(|_| Woven::take(size, scratch)),
            flow: from_fn(|_| Woven::take(size, scratch)),
            energy,
            stiffness: from_fn(|_| Woven::take(size, scratch)),
            links: from_fn(|_| Woven::take(size, scratch)),
            system: from_fn(|_| Woven::take(size, scratch)),
            recent: from_fn(|_| from_fn(|_| Woven::take(Size::new(size.width, RECENT_ROWS), scratch))),
        }
    }

    /// Finds the edges of the first picture, once it is filled.
    pub(super) fn find_edges(&mut self, simd: Simd) {
        vectorised!(simd, |s| self.stiffen(s));
    }

    /// One round. `trust`, from 0 to 1, weighs each pixel's own evidence.
    pub(super) fn improve(&mut self, simd: Simd, second: &impl Target<CHANNELS>, trust: Option<&Woven<'_>>) {
        vectorised!(simd, |s| self.linearise(s, second, trust));
        for _ in 0..self.energy.weighings {
            vectorised!(simd, |s| self.relax(s));
        }
    }

    fn size(&self) -> Size {
        self.flow[0].size()
    }
}
