//! The connected regions of a bit mask, as runs, for judging each region as a whole.

use core::ops::Range;

use super::bits::{Bits, WORD};
use crate::{Size, scratch::Scratch};

/// Sums over a region, of whatever its caller measures.
pub(crate) type Totals = [u32; 4];

/// Room for runs, and the runs of the mask that was labelled last.
pub(crate) struct Regions<'a> {
    /// Row, first column, end column, and an earlier run of the same region or itself.
    runs: &'a mut [[u32; 4]],
    totals: &'a mut [Totals],
    count: usize,
}

/// The mask has more runs than there is room for.
pub(crate) struct Crowded;

const PARENT: usize = 3;

impl<'a> Regions<'a> {
    /// A mask that was smoothed has far fewer runs, unless it is a fine pattern all over.
    const fn capacity(size: Size) -> usize {
        size.area() / 16 + 2 * size.height + 256
    }

    pub(crate) const fn scratch_bytes(size: Size) -> usize {
        2 * Scratch::bytes::<[u32; 4]>(Self::capacity(size))
    }

    pub(crate) fn take(scratch: &mut Scratch<'a>, size: Size) -> Self {
        Self { runs: scratch.take(Self::capacity(size)), totals: scratch.take(Self::capacity(size)), count: 0 }
    }

    /// Finds the 8-connected regions of set pixels, or the 4-connected ones of clear pixels.
    pub(crate) fn label(&mut self, bits: &Bits<'_>, of_set: bool) -> Result<(), Crowded> {
        self.count = 0;
        let (flip, slack) = if of_set { (0, 1) } else { (u64::MAX, 0) };
        let mut above = 0..0;
        for y in 0..bits.size.height {
            let (first, mut start, mut carry) = (self.count, None, 0);
            for (index, word) in bits.row(y).iter().map(|word| word ^ flip).enumerate() {
                let mut changes = word ^ (word << 1 | carry);
                carry = word >> (WORD - 1);
                while changes != 0 {
                    let x = index * WORD + changes.trailing_zeros() as usize;
                    changes &= changes - 1;
                    match start.take() {
                        None => start = Some(x),
                        Some(start) => self.push(y, start..x, &mut above, slack)?,
                    }
                }
            }
            if let Some(start) = start.filter(|&start| start < bits.size.width) {
                self.push(y, start..bits.size.width, &mut above, slack)?;
            }
            above = first..self.count;
        }
        for run in 0..self.count {
            self.runs[run][PARENT] = self.runs[self.runs[run][PARENT] as usize][PARENT];
        }
        Ok(())
    }

    /// Adds a run, and joins it to those `above` that it touches.
    fn push(&mut self, y: usize, columns: Range<usize>, above: &mut Range<usize>, slack: u32) -> Result<(), Crowded> {
        let (run, start, end) = (self.count, columns.start as u32, columns.end as u32);
        *self.runs.get_mut(run).ok_or(Crowded)? = [y as u32, start, end, run as u32];
        self.count += 1;
        while above.start < above.end && self.runs[above.start][2] + slack <= start {
            above.start += 1;
        }
        for other in above.clone() {
            if self.runs[other][1] >= end + slack {
                break;
            }
            let (a, b) = (self.root(run), self.root(other));
            self.runs[a.max(b)][PARENT] = a.min(b) as u32;
        }
        Ok(())
    }

    fn root(&mut self, mut run: usize) -> usize {
        while self.runs[run][PARENT] as usize != run {
            self.runs[run][PARENT] = self.runs[self.runs[run][PARENT] as usize][PARENT];
            run = self.runs[run][PARENT] as usize;
        }
        run
    }

    /// Sums `measure` of each run's row and columns over its region.
    pub(crate) fn measure(&mut self, mut measure: impl FnMut(usize, Range<usize>) -> Totals) {
        self.totals[..self.count].fill([0; 4]);
        for &[y, start, end, root] in &self.runs[..self.count] {
            let parts = measure(y as usize, start as usize..end as usize);
            self.totals[root as usize].iter_mut().zip(parts).for_each(|(total, part)| *total += part);
        }
    }

    /// Writes `value` over the regions whose totals are `chosen`.
    pub(crate) fn paint(&self, bits: &mut Bits<'_>, value: bool, chosen: impl Fn(Totals) -> bool) {
        for &[y, start, end, root] in &self.runs[..self.count] {
            if chosen(self.totals[root as usize]) {
                bits.fill(y as usize, start as usize..end as usize, value);
            }
        }
    }
}
