//! Dense inverse search (Kroeger and others, 2016). On each level of a pyramid, from the coarsest to half the picture's
//! size: find the motion of patches, blend it into that of pixels, and refine that.

mod dense;
mod lost;
mod pan;
mod patches;
mod pyramid;
#[cfg(test)]
mod reference;

use alloc::{boxed::Box, vec};

pub(super) use self::pyramid::{Pyramid, level_size};
use self::{
    patches::{Patch, SIDE, STEP, layout},
    pyramid::levels,
};
use super::{
    Estimate, History,
    grid::Woven,
    variational::{Energy, Refinement},
};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

const ENERGY: Energy = Energy {
    brightness: 0.3,
    faint_slope: 0.5,
    small_mismatch: 0.2,
    smoothness: 2.5,
    small_step: 0.05,
    edge: 6.0,
    across_edges: 0.15,
    weighings: 1,
    sweeps: 5,
};
/// Rounds of refinement on the finest level.
const FINEST_ROUNDS: usize = 2;
/// On the others, which cost a third as much together.
const COARSE_ROUNDS: usize = 4;

/// Optical flow for live video, by dense inverse search. It keeps the last frame's pyramid, and tries the last motion
/// of each patch as one more guess.
#[derive(Debug)]
pub struct Fast {
    history: History,
    /// Of the last frame, and room for the next.
    pyramids: [Box<[f32]>; 2],
    /// The last motion of every level's patches, the coarsest first.
    motions: Box<[[f32; 2]]>,
    has_motions: bool,
}

impl Fast {
    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        let pyramids = [(); 2].map(|()| vec![0.0; Pyramid::floats(bound)].into());
        let motions = vec![[0.0; 2]; patch_count(bound)].into();
        Self { history: History::new(bound), pyramids, motions, has_motions: false }
    }

    /// What [`Fast::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size) -> usize {
        2 * Pyramid::floats(bound) * size_of::<f32>() + patch_count(bound) * size_of::<[f32; 2]>()
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        Pyramid::scratch_bytes(bound)
            + Scratch::bytes::<u8>(dense::enlarging_bytes(level_size(bound, 0)))
            + Scratch::bytes::<u8>(search_bytes(bound))
    }

    /// Forgets the last frame.
    pub fn reset(&mut self) {
        self.history.forget();
        self.has_motions = false;
    }

    /// Takes the next frame, and fills `flow` with the motion of each pixel of the last one.
    ///
    /// Panics if `frame` does not fit the bound, `flow` differs from it in size, or `scratch` is too small.
    pub fn advance(
        &mut self,
        simd: Simd,
        frame: Rgb<'_>,
        mut flow: PlaneMut<'_, [f32; 2]>,
        scratch: &mut [u8],
    ) -> Estimate {
        assert_eq!(frame.size(), flow.size(), "the frame and its flow differ in size");
        let (estimate, picture) = (self.history.advance(frame), frame.size());
        self.pyramids.swap(0, 1);
        let [mut first, mut second] = self.pyramids.each_mut().map(|data| Pyramid { data, picture });
        if self.history.is_usable() {
            second.build(simd, frame, scratch);
        }
        if estimate == Estimate::Found {
            let mut scratch = Scratch::new(scratch);
            let rows = scratch.take(dense::enlarging_bytes(level_size(picture, 0)));
            let memory = Memory { motions: &mut self.motions, is_filled: self.has_motions };
            let half = search(simd, [&mut first, &mut second], Some(memory), scratch.take(search_bytes(picture)));
            vectorised!(simd, |_s| dense::enlarge(&half, &mut flow, rows));
        } else {
            super::mark_unknown(&mut flow);
        }
        self.has_motions = estimate == Estimate::Found;
        estimate
    }
}

/// The motions of the last frame's patches, to try and then to replace.
pub(super) struct Memory<'a> {
    motions: &'a mut [[f32; 2]],
    is_filled: bool,
}

const fn patch_count(picture: Size) -> usize {
    let (mut count, mut level) = (0, 0);
    while level < levels(picture) {
        count += layout(level_size(picture, level)).area();
        level += 1;
    }
    count
}

const fn level_bytes(level: Size) -> usize {
    Refinement::<1>::scratch_bytes(level) + dense::scratch_bytes(level)
}

pub(super) const fn search_bytes(picture: Size) -> usize {
    let finest = level_size(picture, 0);
    Scratch::bytes::<Patch>(layout(finest).area()) + Scratch::bytes::<u8>(level_bytes(finest))
}

/// The flow from the first pyramid's picture to the second's, at half their size and in pixels of that size.
pub(super) fn search<'a>(
    simd: Simd,
    [first, second]: [&mut Pyramid<'_>; 2],
    mut memory: Option<Memory<'_>>,
    scratch: &'a mut [u8],
) -> [Woven<'a>; 2] {
    let (picture, mut scratch) = (first.picture, Scratch::new(scratch));
    let patches = scratch.take::<Patch>(layout(level_size(picture, 0)).area());
    let room = scratch.take::<u8>(level_bytes(level_size(picture, 0)));
    let coarsest = levels(picture) - 1;
    patches.fill(Patch { motion: pan::find(&first.level(coarsest), &second.level(coarsest)), cost: 0.0 });
    for level in (1..=coarsest).rev() {
        let flow = search_level(simd, [first, second], level, patches, &mut memory, room);
        let (size, finer) = (flow[0].size(), layout(level_size(picture, level - 1)));
        for (row, patches) in patches[..finer.area()].chunks_exact_mut(finer.width).enumerate() {
            for (column, patch) in patches.iter_mut().enumerate() {
                let centre = |index: usize, side: usize| ((index * STEP + SIDE / 2) / 2).min(side - 1);
                let (x, y) = (centre(column, size.width), centre(row, size.height));
                patch.motion = [2.0 * flow[0].at(x, y), 2.0 * flow[1].at(x, y)];
            }
        }
    }
    search_level(simd, [first, second], 0, patches, &mut memory, room)
}

fn search_level<'a>(
    simd: Simd,
    [first, second]: [&mut Pyramid<'_>; 2],
    level: usize,
    patches: &mut [Patch],
    memory: &mut Option<Memory<'_>>,
    scratch: &'a mut [u8],
) -> [Woven<'a>; 2] {
    let (first, second) = (first.level(level), second.level(level));
    let patches = &mut patches[..layout(first.size()).area()];
    // On coarser levels too, it gains less. `svf`, which keeps no memory, has its own search for far motion.
    let regains = level == 0 && memory.is_some();
    let is_filled = memory.as_ref().is_some_and(|memory| memory.is_filled);
    let motions = memory.as_mut().and_then(|memory| memory.motions.split_off_mut(..patches.len())).unwrap_or_default();
    vectorised!(simd, |s| patches::search(s, [&first, &second], patches, if is_filled { motions } else { &[] }));
    if regains {
        vectorised!(simd, |s| lost::regain(s, [&first, &second], patches, scratch));
    }
    motions.iter_mut().zip(&*patches).for_each(|(motion, patch)| *motion = patch.motion);

    let scratch = &mut Scratch::new(scratch);
    let mut refinement = Refinement::<1>::new(first.size(), ENERGY, scratch);
    vectorised!(simd, |s| {
        dense::blend(s, [&first, &second], patches, &mut refinement.flow, scratch);
        for y in 0..first.size().height {
            refinement.first[0].set_row(y, first.row(y));
        }
    });
    refinement.find_edges(simd);
    for _ in 0..if level == 0 { FINEST_ROUNDS } else { COARSE_ROUNDS } {
        refinement.improve(simd, &second, None);
    }
    refinement.flow
}
