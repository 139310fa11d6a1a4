//! Searching one level, a band at a time and a stage at a time.
//!
//! Each stage rejects about half of what is left, so after each the windows that live are packed into fewer vectors.

use fearless_simd::{Simd, prelude::*};

use super::{
    Cascade,
    cascade::MAX_SIDE,
    judge::{Group, Judge},
    levels::{Level, Shrinker},
    tables::{BAND, Layout, Tables},
};
use crate::{Plane, Size, scratch::Scratch};

/// The lanes of the narrowest vector.
const NARROWEST: usize = 4;

pub(super) struct Scanner<'a> {
    cascade: &'a Cascade,
    shrinker: Shrinker<'a>,
    tables: Tables<'a>,
    judge: Judge<'a>,
    groups: &'a mut [Group],
}

impl<'a> Scanner<'a> {
    pub(super) const fn bytes(size: Size) -> usize {
        let tables = Tables::bytes(Layout::new(Size::new(MAX_SIDE, MAX_SIDE), size.width, 1), size.height);
        Shrinker::bytes(size.width) + tables + Judge::BYTES + Scratch::bytes::<Group>(most_groups(size))
    }

    pub(super) fn take(scratch: &mut Scratch<'a>, cascade: &'a Cascade, picture: Plane<'a>) -> Self {
        let size = picture.size();
        Self {
            cascade,
            shrinker: Shrinker::take(scratch, picture),
            tables: Tables::take(scratch, Layout::new(cascade.window, size.width, 1), size.height, cascade.has_tilted),
            judge: Judge::take(scratch, cascade),
            groups: scratch.take(most_groups(size)),
        }
    }

    /// Gives `found` the x and y of each window of `level` that passes every stage, in raster order.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(&mut self, s: S, level: Level, found: &mut dyn FnMut(usize, usize)) {
        let (Level { size, step, .. }, window) = (level, self.cascade.window);
        if !window.fits(size) {
            return;
        }
        self.shrinker.start(size);
        self.tables.start(step);
        self.judge.suit(self.tables.layout);
        let (across, tops) = ((size.width - window.width) / step + 1, size.height - window.height + 1);
        let (stride, mut summed) = (self.tables.layout.stride, 0);
        for top in (0..tops).step_by(BAND) {
            let rows = BAND.min(tops - top);
            if top > 0 {
                self.tables.scroll();
            }
            while summed < top + rows - 1 + window.height {
                self.tables.add(s, summed + 1 - top, summed, self.shrinker.row(summed));
                summed += 1;
            }
            let mut count = 0;
            for row in (0..rows).step_by(step) {
                self.tables.weigh(s, row, across);
                for x in (0..across).step_by(S::f32s::LEN) {
                    let at = row * stride + x;
                    let inside = (1 << (across - x).min(S::f32s::LEN)) - 1;
                    let alive = self.uneven(s, at) & inside;
                    self.groups[count] = Group { at: at as u32, alive };
                    count += usize::from(alive != 0);
                }
            }
            let count = self.sift(s, count);
            for &Group { at, alive } in &self.groups[..count] {
                let places = (0..S::f32s::LEN).filter(|lane| alive >> lane & 1 == 1).map(|lane| at as usize + lane);
                places.for_each(|at| found(at % stride * step, top + at / stride));
            }
        }
    }

    /// A bit for each window from `at` on that is not flat.
    #[inline(always)]
    fn uneven<S: Simd>(&self, s: S, at: usize) -> u32 {
        S::f32s::from_slice(s, &self.tables.gains[at..at + S::f32s::LEN]).simd_gt(0.0).to_bitmask() as u32
    }

    /// Puts the first `count` groups through all stages, and returns how many are left.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, s: S, mut count: usize) -> usize {
        let (mut first, lanes) = (0, S::f32s::LEN as u32);
        for &(nodes, least) in &self.cascade.stages {
            self.judge.judge(s, &self.tables, (first..first + nodes, least), &mut self.groups[..count]);
            if first == 0 {
                let mut next = None;
                for index in 0..count {
                    let Group { at, alive } = self.groups[index];
                    let skipped = skipped(self.uneven(s, at as usize) & !alive, next == Some(at));
                    next = (skipped >> lanes & 1 == 1).then_some(at + lanes);
                    self.groups[index].alive &= !skipped;
                }
            }
            (first, count) = (first + nodes, pack(&mut self.groups[..count], lanes));
        }
        count
    }
}

const fn most_groups(size: Size) -> usize {
    BAND * size.width.div_ceil(NARROWEST)
}

/// OpenCV steps over the window after one that the first stage rejects, and its counts of neighbours depend on that.
/// Of a run of `rejected` windows, then, the first, third and so on each hide the next.
#[inline(always)]
fn skipped(rejected: u32, skips_first: bool) -> u32 {
    const EVEN: u32 = 0x5555_5555;
    let rejected = rejected & !u32::from(skips_first);
    let starts = rejected & !(rejected << 1);
    // The carry clears just the runs that start at an even place.
    let from_odd = rejected & (rejected + (starts & EVEN));
    (from_odd & !EVEN | rejected & !from_odd & EVEN) << 1 | u32::from(skips_first)
}

/// Covers the windows that live with the fewest groups, and returns their number.
#[inline(always)]
fn pack(groups: &mut [Group], lanes: u32) -> usize {
    let mut count = 0_usize;
    for index in 0..groups.len() {
        let Group { at, mut alive } = groups[index];
        if let Some(last) = count.checked_sub(1).map(|last| &mut groups[last]) {
            let apart = (at - last.at).min(lanes);
            let within = alive & ((1 << (lanes - apart)) - 1);
            last.alive |= within << apart;
            alive ^= within;
        }
        let empty = alive.trailing_zeros() % 32;
        groups[count] = Group { at: at + empty, alive: alive >> empty };
        count += usize::from(alive != 0);
    }
    count
}
