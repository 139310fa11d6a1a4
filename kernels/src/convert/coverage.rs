//! How much of each source sample an output pixel covers, along one axis.

use core::ops::Range;

/// The bits of a position that lie below one sample.
const FRACTION: u32 = 32;

/// Output pixels of one length, laid end to end over a row or a column of samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coverage {
    length: u64,
    /// 2^62 / `length`, so that a weight costs no division.
    reciprocal: u64,
}

impl Coverage {
    /// `outputs` pixels over `inputs` pixels, of which each `shared` have one sample.
    pub(super) fn new(inputs: usize, shared: usize, outputs: usize) -> Self {
        let length = ((inputs as u64) << FRACTION) / (shared * outputs) as u64;
        Self { length, reciprocal: (1 << 62) / length }
    }

    /// Whether an output is exactly `halves` / 2 samples long.
    #[inline(always)]
    pub(super) fn is_halves(self, halves: u64) -> bool {
        self.length == halves << (FRACTION - 1)
    }

    /// The samples that `output` touches.
    #[inline(always)]
    pub(super) fn samples(self, output: usize) -> Range<usize> {
        // `length` is rounded down, so a start on a sample's edge falls just short of it. That sliver weighs nothing.
        let start = output as u64 * self.length;
        ((start + output as u64) >> FRACTION) as usize..(start + self.length).div_ceil(1 << FRACTION) as usize
    }

    /// The weight of each of [`Coverage::samples`]. Their running sum is what is rounded, so they add up to exactly
    /// `1 << bits`, and a flat picture stays as it is.
    #[inline(always)]
    pub(super) fn weights(self, output: usize, bits: u32) -> impl Iterator<Item = u16> {
        let (start, mut before) = (output as u64 * self.length, 0);
        self.samples(output).map(move |sample| {
            let covered = (((sample as u64 + 1) << FRACTION) - start).min(self.length);
            let sum = ((covered * self.reciprocal + (1 << (61 - bits))) >> (62 - bits)) as u16;
            sum - core::mem::replace(&mut before, sum)
        })
    }
}
