//! Joining the runs of a picture by where they start and end. Loops over runs, unlike those over the bits of each word,
//! have few branches to mispredict.

use alloc::{boxed::Box, vec};
use core::{hint::select_unpredictable, ops::Range};

use super::{
    forest,
    row::{CELLS, Word},
    runs::Runs,
};
use crate::Size;

/// How many ends are written at once, whether a word has them or not.
const ENDS_AT_ONCE: usize = 4;
/// How many runs are joined to the first that they touch, before they are joined to the others.
const RUNS_AT_ONCE: usize = 128;

/// The cells of a word that differ from the one before. Each is a run's start, or just past its end.
#[derive(Clone, Copy, Debug, Default)]
struct Changes {
    bits: u64,
    /// How many the picture has before this word.
    earlier: usize,
}

#[derive(Debug)]
pub(super) struct Ends {
    /// Where each change is in its row.
    places: Box<[u32]>,
    /// Rows take the two halves in turn. Each has an empty word after its last, in which a run may end.
    changes: Box<[Changes]>,
}

impl Ends {
    const fn lengths(bound: Size) -> [usize; 2] {
        [2 * Runs::most(bound, true) + ENDS_AT_ONCE, 2 * (bound.width.div_ceil(CELLS) + 1)]
    }

    pub(super) const fn heap_bytes(bound: Size) -> usize {
        let [places, changes] = Self::lengths(bound);
        places * size_of::<u32>() + changes * size_of::<Changes>()
    }

    /// Pages that the runs never reach stay untouched.
    pub(super) fn new(bound: Size) -> Self {
        let [places, changes] = Self::lengths(bound);
        Self { places: vec![0; places].into(), changes: vec![Changes::default(); changes].into() }
    }

    /// The first cell of each of these `runs`, and the one after its last.
    #[inline(always)]
    pub(super) fn of(&self, runs: Range<usize>) -> &[[u32; 2]] {
        &self.places.as_chunks().0[runs]
    }

    /// Notes the ends of the `runs` of a picture of `height`, and joins those that share a side, or else `corners`.
    #[inline(always)]
    pub(super) fn join(&mut self, runs: &Runs, height: usize, corners: bool, parents: &mut [u32]) {
        let (mut above, mut level) = self.changes.split_at_mut(self.changes.len() / 2);
        let mut forks = [[0; 3]; RUNS_AT_ONCE];
        for y in 0..height {
            let here = runs.in_row(y);
            note(runs.row(y), 2 * here.start, level, &mut self.places);
            let ends = if y == 0 { &[] } else { &self.places.as_chunks().0[here.clone()] };
            for (ends, first) in ends.chunks(RUNS_AT_ONCE).zip(here.step_by(RUNS_AT_ONCE)) {
                let mut count = 0;
                for (run, &[start, end]) in (first..).zip(ends) {
                    // Two changes make a run, so these are the numbers of the runs that it touches.
                    let from = before(above, start + u32::from(!corners)) / 2;
                    let to = (before(above, end + u32::from(corners)) + 1) >> 1;
                    parents[run] = parents[select_unpredictable(from < to, from, run)];
                    forks[count % RUNS_AT_ONCE] = [run, from + 1, to];
                    count += usize::from(from + 1 < to);
                }
                for &[run, from, to] in &forks[..count] {
                    (from..to).for_each(|other| forest::join(parents, run, other));
                }
            }
            core::mem::swap(&mut above, &mut level);
        }
    }
}

/// Writes the `changes` of a `row`, and their `places` after the `earlier` ones.
#[inline(always)]
fn note(row: &[Word], mut earlier: usize, changes: &mut [Changes], places: &mut [u32]) {
    let (mut carry, mut x) = (0, 0);
    for (word, changes) in row.iter().zip(&mut *changes) {
        let mut bits = word.cells ^ (word.cells << 1 | carry);
        *changes = Changes { bits, earlier };
        let (mut at, end) = (earlier, earlier + bits.count_ones() as usize);
        loop {
            for place in &mut places[at..at + ENDS_AT_ONCE] {
                *place = x + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            at += ENDS_AT_ONCE;
            if at >= end {
                break;
            }
        }
        (earlier, carry, x) = (end, word.cells >> (CELLS - 1), x + CELLS as u32);
    }
    (changes[row.len()], places[earlier]) = (Changes { bits: carry, earlier }, x);
}

/// How many changes the picture has before cell `x` of a `row`.
#[inline(always)]
fn before(row: &[Changes], x: u32) -> usize {
    let Changes { bits, earlier } = row[x as usize / CELLS];
    earlier + (bits & !(u64::MAX << (x as usize % CELLS))).count_ones() as usize
}
