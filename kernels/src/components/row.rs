//! A row of cells as bits. A run is never stored: its number is the count of the runs that start before it.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, prelude::*};

use crate::bytes::fetch_ahead;

/// The cells of a [`Word`].
pub(super) const CELLS: usize = 64;

/// Part of a row, with its first cell in the lowest bit.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Word {
    pub(super) cells: u64,
    /// The first cell of each run.
    starts: u64,
    /// The number of the first run that starts here or later.
    next_run: u64,
}

/// Which of the three nearest cells of another row a cell touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reach {
    pub(super) behind: bool,
    pub(super) level: bool,
    pub(super) ahead: bool,
}

impl Reach {
    pub(super) const LEVEL: Self = Self { behind: false, level: true, ahead: false };
    pub(super) const ALL: Self = Self { behind: true, level: true, ahead: true };
}

impl Word {
    /// The number of the last run that starts in the bits `up_to`, or before them.
    #[inline(always)]
    fn run_within(self, up_to: u64) -> usize {
        self.next_run as usize + (self.starts & up_to).count_ones() as usize - 1
    }

    /// The number of the first run that has cells here.
    #[inline(always)]
    pub(super) fn first_run(self) -> usize {
        self.next_run as usize - (self.cells & !self.starts & 1) as usize
    }

    /// The number of the first run that starts in a later word.
    #[inline(always)]
    pub(super) fn end_run(self) -> usize {
        self.next_run as usize + self.starts.count_ones() as usize
    }

    /// The last cell that each run has here.
    #[inline(always)]
    pub(super) fn lasts(self) -> u64 {
        self.cells & !((self.cells & !self.starts) >> 1)
    }
}

/// Fills `words` from `cells`, numbers the runs from `next_run`, and returns the number after the last. Unless
/// neighbours in the row are `joined`, each cell is a run.
#[inline(always)]
pub(super) fn pack<S: Simd>(s: S, cells: &[u8], joined: bool, words: &mut [Word], mut next_run: usize) -> usize {
    let (joined, mut carry) = (if joined { u64::MAX } else { 0 }, 0);
    for (index, word) in words.iter_mut().enumerate() {
        let rest = &cells[index * CELLS..];
        let bits = match (rest.first_chunk(), cells.last_chunk()) {
            (Some(whole), _) => set_bits(s, whole),
            (None, Some(overlapping)) => set_bits(s, overlapping) >> (CELLS - rest.len()),
            (None, None) => rest.iter().rfold(0, |bits, &cell| bits << 1 | u64::from(cell != 0)),
        };
        *word = Word { cells: bits, starts: bits & !((bits << 1 | carry) & joined), next_run: next_run as u64 };
        (carry, next_run) = (bits >> 63, word.end_run());
    }
    next_run
}

#[inline(always)]
fn set_bits<S: Simd>(s: S, cells: &[u8; CELLS]) -> u64 {
    fetch_ahead(s, cells);
    let mut zeros = 0;
    for (index, vector) in cells.chunks_exact(S::u8s::LEN).enumerate() {
        zeros |= S::u8s::from_slice(s, vector).simd_eq(S::u8s::splat(s, 0)).to_bitmask() << (index * S::u8s::LEN);
    }
    !zeros
}

/// The number of the run that holds cell `x`, if that is set.
#[inline(always)]
pub(super) fn run_at(row: &[Word], x: usize) -> Option<usize> {
    let (word, bit) = (row[x / CELLS], 1 << (x % CELLS));
    (word.cells & bit != 0).then(|| word.run_within(bit | (bit - 1)))
}

/// The number after that of the last run that starts before cell `end`, which is not the first.
#[inline(always)]
pub(super) fn runs_before(row: &[Word], end: usize) -> usize {
    let word = row[(end - 1) / CELLS];
    Word { starts: word.starts & u64::MAX >> (CELLS - 1 - (end - 1) % CELLS), ..word }.end_run()
}

/// Calls `visit` with each run's number, first cell and end. A run over several words comes in as many parts.
#[inline(always)]
pub(super) fn each_part(row: &[Word], mut visit: impl FnMut(usize, usize, usize)) {
    for (index, word) in row.iter().enumerate() {
        let (mut firsts, mut lasts, mut run) = (word.starts | word.cells & 1, word.lasts(), word.first_run());
        while firsts != 0 {
            let x = index * CELLS;
            visit(run, x + firsts.trailing_zeros() as usize, x + lasts.trailing_zeros() as usize + 1);
            (firsts, lasts, run) = (firsts & (firsts - 1), lasts & (lasts - 1), run + 1);
        }
    }
}

/// Calls `touch` with the numbers of each run of `row` and each run of `other` that it reaches. `joined` is as in
/// [`pack`]. With it and a level reach, the pairs come once each and from left to right.
#[inline(always)]
pub(super) fn each_contact(
    row: &[Word],
    other: &[Word],
    reach: Reach,
    joined: bool,
    mut touch: impl FnMut(usize, usize),
) {
    let [behind, level, ahead] = [reach.behind, reach.level, reach.ahead].map(|is| u64::from(is).wrapping_neg());
    let mut carries = (0, 0);
    for (&a, &b) in row.iter().zip(other) {
        let (a_left, b_left) = (a.cells << 1 | carries.0, b.cells << 1 | carries.1);
        carries = (a.cells >> 63, b.cells >> 63);
        // Two runs first meet where the later of them starts.
        let straight = a.cells & b.cells & (a.starts | b.starts) & level;
        let (backward, forward) = (a.cells & b_left & behind, a_left & b.cells & ahead);
        if joined && reach.level {
            // A slanted contact is news only where the runs share nothing but that corner.
            let corners = backward & a.starts & !b.cells | forward & b.starts & !a.cells;
            each_pair(straight | corners, [a, b], [0, 0], &mut touch);
        } else {
            for (contacts, shifts) in [(straight, [0, 0]), (backward, [0, 1]), (forward, [1, 0])] {
                each_pair(contacts, [a, b], shifts, &mut touch);
            }
        }
    }
}

/// For each bit of `contacts`, the latest run of each word at that cell, or `shifts` cells before it.
#[inline(always)]
fn each_pair(mut contacts: u64, [a, b]: [Word; 2], shifts: [u32; 2], touch: &mut impl FnMut(usize, usize)) {
    while contacts != 0 {
        let up_to = contacts ^ (contacts - 1);
        touch(a.run_within(up_to >> shifts[0]), b.run_within(up_to >> shifts[1]));
        contacts &= contacts - 1;
    }
}
