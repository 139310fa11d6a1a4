//! Scaling along a row of one channel.
//!
//! Each output has a 32-bit lane, into which four of its samples at a time are shuffled and there weighed. The
//! shuffles and the weights are the same for every row, so they are worked out once.

use fearless_simd::{Simd, prelude::*};

use super::{coverage::Coverage, lanes::even_and_odd};
use crate::{
    bytes::{WIDEST, load},
    scratch::Scratch,
};

/// What a row needs after its last sample, so that no loop here has a tail.
pub(super) const PADDING: usize = 3 * WIDEST;

/// The samples that a lane holds at once.
const GROUP: usize = 4;
const WEIGHT_BITS: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Keep,
    Halve,
    /// A vector of outputs starts within one vector of samples: ratios up to 4.
    OneVector,
    /// Within two: ratios up to 8.
    TwoVectors,
    /// Each lane is loaded by itself.
    Gather,
}

/// How rows of one length become rows of another, at one vector level.
#[derive(Clone, Copy)]
pub(super) struct Narrower<'a> {
    method: Method,
    samples: usize,
    outputs: usize,
    groups: usize,
    /// Each output's first sample.
    starts: &'a [u32],
    /// Each output's first group, counted from the start of its vector's first output.
    shuffles: &'a [u8],
    /// For each vector of outputs and each group, a vector for the even samples and then one for the odd.
    weights: &'a [i16],
}

impl<'a> Narrower<'a> {
    pub(super) const fn scratch_bytes(samples: usize, outputs: usize) -> usize {
        // An output touches at most two samples more than its share, and fills up its last group.
        let lanes = outputs + WIDEST;
        let weights = samples + (GROUP + 1) * outputs + WIDEST / GROUP * (samples + GROUP + 1);
        Scratch::bytes::<u32>(lanes) + Scratch::bytes::<u8>(GROUP * lanes) + Scratch::bytes::<i16>(weights)
    }

    /// Leaves rows as they are.
    pub(super) const KEEP: Self =
        Self { method: Method::Keep, samples: 0, outputs: 0, groups: 0, starts: &[], shuffles: &[], weights: &[] };

    /// For vectors of `bytes`.
    pub(super) fn new(coverage: Coverage, outputs: usize, bytes: usize, scratch: &mut Scratch<'a>) -> Self {
        let samples = coverage.samples(outputs - 1).end;
        if coverage.is_halves(2) {
            return Self::KEEP;
        } else if coverage.is_halves(4) {
            return Self { method: Method::Halve, samples, outputs, ..Self::KEEP };
        }
        let lanes = bytes / GROUP;
        let groups = (0..outputs).map(|x| coverage.samples(x).len()).max().unwrap_or(1).div_ceil(GROUP);
        let starts = scratch.take::<u32>(outputs.next_multiple_of(lanes));
        let shuffles = scratch.take::<u8>(GROUP * starts.len());
        let weights = scratch.take::<i16>(GROUP * groups * starts.len());
        weights.fill(0);
        let mut reach = 0;
        for (vector, weights) in weights.chunks_exact_mut(groups * bytes).enumerate() {
            let first = coverage.samples(vector * lanes).start;
            for lane in 0..lanes {
                let (slot, x) = (vector * lanes + lane, (vector * lanes + lane).min(outputs - 1));
                let start = coverage.samples(x).start;
                starts[slot] = start as u32;
                shuffles[GROUP * slot..][..GROUP].copy_from_slice(&[0, 1, 2, 3].map(|tap| (start - first + tap) as u8));
                reach = reach.max(start - first + GROUP);
                for (tap, weight) in coverage.weights(x, WEIGHT_BITS).enumerate() {
                    weights[tap / GROUP * bytes + tap % 2 * (bytes / 2) + 2 * lane + tap % GROUP / 2] = weight as i16;
                }
            }
        }
        let method = match reach.div_ceil(bytes) {
            1 => Method::OneVector,
            2 => Method::TwoVectors,
            _ => Method::Gather,
        };
        Self { method, samples, outputs, groups, starts, shuffles, weights }
    }

    /// The narrowed `row`, at the start of what is returned. A row without [`PADDING`] is copied to `spare` first.
    /// `out` has padding too.
    #[inline(always)]
    pub(super) fn narrow<'r, S: Simd>(&self, s: S, row: &'r [u8], spare: &mut [u8], out: &'r mut [u8]) -> &'r [u8] {
        if self.method == Method::Keep {
            return row;
        }
        let row = if row.len() < self.samples + PADDING {
            spare[..self.samples].copy_from_slice(&row[..self.samples]);
            spare
        } else {
            row
        };
        match (self.method, self.groups) {
            (Method::Halve, _) => halve(s, row, &mut out[..self.outputs.next_multiple_of(S::u8s::LEN)]),
            (Method::OneVector, 1) => self.weigh(s, Method::OneVector, 1, row, out),
            (Method::OneVector, 2) => self.weigh(s, Method::OneVector, 2, row, out),
            (Method::OneVector | Method::TwoVectors, _) => self.weigh(s, Method::TwoVectors, self.groups, row, out),
            _ => self.weigh(s, Method::Gather, self.groups, row, out),
        }
        out
    }

    /// `method` and `groups` are `self`'s, passed as constants so that each case gets a loop of its own.
    #[inline(always)]
    fn weigh<S: Simd>(&self, s: S, method: Method, groups: usize, row: &[u8], out: &mut [u8]) {
        let (bytes, lanes) = (S::u8s::LEN, S::i32s::LEN);
        let mut vectors = (self.starts.chunks_exact(lanes).zip(self.shuffles.chunks_exact(bytes)))
            .zip(self.weights.chunks_exact(groups * bytes));
        for out in out[..self.outputs.next_multiple_of(bytes)].chunks_exact_mut(bytes) {
            let mut sums = [S::i32s::splat(s, 1 << (WEIGHT_BITS - 1)); 4];
            for sum in &mut sums {
                let Some(((starts, shuffle), weights)) = vectors.next() else { break };
                for group in 0..groups {
                    let samples = fetch(s, method, &row[GROUP * group..], starts, S::u8s::from_slice(s, shuffle));
                    let [even, odd] = even_and_odd::<S>(samples);
                    let (for_even, for_odd) = weights[group * bytes..][..bytes].split_at(bytes / 2);
                    *sum += even.cast_signed().pairwise_dot_product(S::i16s::from_slice(s, for_even))
                        + odd.cast_signed().pairwise_dot_product(S::i16s::from_slice(s, for_odd));
                }
            }
            let low = (sums[0] >> WEIGHT_BITS).relaxed_narrow(sums[1] >> WEIGHT_BITS);
            let high = (sums[2] >> WEIGHT_BITS).relaxed_narrow(sums[3] >> WEIGHT_BITS);
            low.cast_unsigned().relaxed_narrow(high.cast_unsigned()).store_slice(out);
        }
    }
}

/// The four samples from each of `starts`.
#[inline(always)]
fn fetch<S: Simd>(s: S, method: Method, row: &[u8], starts: &[u32], shuffle: S::u8s) -> S::u8s {
    let first = starts[0] as usize;
    match method {
        Method::OneVector => load(s, row, first).swizzle_dyn(shuffle),
        Method::TwoVectors => load(s, row, first).concat_swizzle_dyn(load(s, row, first + S::u8s::LEN), shuffle),
        _ => {
            let mut groups = S::u32s::splat(s, 0);
            for (group, &start) in groups.as_mut_slice().iter_mut().zip(starts) {
                *group = bytemuck::pod_read_unaligned(&row[start as usize..start as usize + GROUP]);
            }
            groups.bitcast()
        }
    }
}

#[inline(always)]
fn halve<S: Simd>(s: S, row: &[u8], out: &mut [u8]) {
    let bytes = S::u8s::LEN;
    for (out, pairs) in out.chunks_exact_mut(bytes).zip(row.chunks_exact(2 * bytes)) {
        let (low, high) = (load(s, pairs, 0).pairwise_widening_add(), load(s, pairs, bytes).pairwise_widening_add());
        ((low + 1) >> 1).relaxed_narrow((high + 1) >> 1).store_slice(out);
    }
}
