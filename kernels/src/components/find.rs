//! The components of a picture, in one pass that remembers only the row above.

use super::{
    component::{Component, Totals},
    forest::root,
    row::{self, CELLS, Reach, Word},
};
use crate::{Plane, Simd, Size, scratch::Scratch, simd::vectorised};

/// The scratch that [`find`] needs for masks of up to `bound`.
pub const fn find_scratch_bytes(bound: Size) -> usize {
    let runs = 2 * bound.width.div_ceil(2);
    2 * Scratch::bytes::<Word>(bound.width.div_ceil(CELLS))
        + Scratch::bytes::<u32>(runs)
        + Scratch::bytes::<Totals>(runs)
}

/// Calls `found` with each 8-connected component of the non-zero pixels, in the order in which they end.
///
/// Panics if `scratch` is shorter than [`find_scratch_bytes`].
pub fn find(simd: Simd, mask: Plane<'_>, scratch: &mut [u8], found: &mut dyn FnMut(Component)) {
    vectorised!(simd, |s| scan(s, mask, Scratch::new(scratch), found));
}

#[inline(always)]
fn scan<S: fearless_simd::Simd>(s: S, mask: Plane<'_>, mut scratch: Scratch<'_>, found: &mut dyn FnMut(Component)) {
    let Size { width, height } = mask.size();
    let [mut words, mut words_above] = [(); 2].map(|()| scratch.take::<Word>(width.div_ceil(CELLS)));
    // Rows take the two halves of these in turn. A root holds the totals of its component so far.
    let half = width.div_ceil(2);
    let (parents, totals) = (scratch.take::<u32>(2 * half), scratch.take::<Totals>(2 * half));
    let mut above = 0..0;
    for y in 0..height {
        let first = y % 2 * half;
        let here = first..row::pack(s, mask.row(y), true, words, first);
        for run in here.clone() {
            (parents[run], totals[run]) = (run as u32, Totals::EMPTY);
        }
        row::each_part(words, |run, start, end| totals[run].absorb(Totals::of_run(start, end, y)));
        if !above.is_empty() {
            row::each_contact(words, words_above, Reach::ALL, true, |run, other| {
                // The newest run becomes the root, so nothing in this row points into the row above.
                let root = root(parents, other);
                if root != run {
                    parents[root] = run as u32;
                    totals[run].absorb(totals[root]);
                }
            });
        }
        report(core::mem::replace(&mut above, here), parents, totals, found);
        core::mem::swap(&mut words, &mut words_above);
    }
    report(above, parents, totals, found);
}

/// The `runs` that nothing below has taken over end their components.
fn report(runs: core::ops::Range<usize>, parents: &[u32], totals: &[Totals], found: &mut dyn FnMut(Component)) {
    runs.filter(|&run| parents[run] as usize == run).for_each(|run| found(totals[run].component()));
}
