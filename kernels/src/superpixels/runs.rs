//! The connected areas of equal values in a plane, found on runs along its rows.
//!
//! The plane is one slice with no padding, in which a *place* is an index. It is compared 64 places at a time, so that
//! only the ends of runs cost scalar work.

use core::ops::Range;

use fearless_simd::{prelude::*, u16x32};

use super::forest;
use crate::{Size, scratch::Scratch};

/// The places of one word of bits. This many values of any content must follow a plane.
pub(super) const WORD: usize = 64;

/// The runs of a plane, numbered in raster order.
pub(super) struct Runs<'a> {
    /// A bit for each place where a run starts, and one just past the last place.
    start_bits: &'a [u64],
    /// How many runs start before each word.
    earlier: &'a [u32],
    size: Size,
    count: usize,
}

impl<'a> Runs<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        let words = size.area() / WORD + 2;
        Scratch::bytes::<u64>(words) + Scratch::bytes::<u32>(words)
    }

    #[inline(always)]
    pub(super) fn find<S: Simd>(s: S, values: &[u16], size: Size, scratch: &mut Scratch<'a>) -> Self {
        let words = size.area().div_ceil(WORD);
        let (start_bits, earlier) = (scratch.take::<u64>(words + 1), scratch.take::<u32>(words));
        start_bits[words] = 0;
        let mut carry = 0;
        for (first, bits) in (0..).step_by(WORD).zip(&mut start_bits[..words]) {
            let ends = differing(s, values, first, 1);
            (*bits, carry) = ((ends << 1 | carry) & within(first, size.area()), ends >> 63);
        }
        for row in (0..size.area()).step_by(size.width) {
            start_bits[row / WORD] |= 1 << (row % WORD);
        }
        let mut count = 0;
        for (earlier, bits) in earlier.iter_mut().zip(&*start_bits) {
            *earlier = count;
            count += bits.count_ones();
        }
        start_bits[size.area() / WORD] |= 1 << (size.area() % WORD);
        Self { start_bits, earlier, size, count: count as usize }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The area of the plane.
    pub(super) fn places(&self) -> usize {
        self.size.area()
    }

    /// The run that holds `place`.
    #[inline(always)]
    pub(super) fn at(&self, place: usize) -> u32 {
        self.earlier[place / WORD] + (self.start_bits[place / WORD] << (63 - place % WORD)).count_ones() - 1
    }

    /// The run of each place of the word at `first`.
    #[inline(always)]
    pub(super) fn of_word(&self, first: usize) -> impl Iterator<Item = u32> {
        let (earlier, bits) = (self.earlier[first / WORD], self.start_bits[first / WORD]);
        (0..WORD).map(move |bit| earlier + (bits << (63 - bit)).count_ones() - 1)
    }

    /// The places of each run.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut word, mut bits, mut start) = (0, self.start_bits[0] & !1, 0);
        core::iter::from_fn(
            #[inline(always)]
            move || {
                while bits == 0 {
                    word += 1;
                    bits = *self.start_bits.get(word)?;
                }
                let end = word * WORD + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                Some(core::mem::replace(&mut start, end)..end)
            },
        )
    }

    /// Gives each run the number of its 4-connected area, in raster order, and returns how many areas there are.
    #[inline(always)]
    pub(super) fn connect<S: Simd>(&self, s: S, values: &[u16], area_of_run: &mut [u32]) -> usize {
        let (parents, width) = (&mut area_of_run[..self.count], self.size.width);
        for (run, parent) in (0..).zip(parents.iter_mut()) {
            *parent = run;
        }
        let (end, mut last) = (self.size.area() - width, 0);
        for first in (0..end).step_by(WORD) {
            let same = !differing(s, values, first, width) & within(first, end);
            // Two runs need joining only where they first meet.
            for place in places(same & (!(same << 1) | self.start_bits[first / WORD]), first) {
                let (upper, lower) = (self.at(place), self.at(place + width));
                // Most runs meet only one above. Until then a run is alone in its tree, and no root needs finding.
                if core::mem::replace(&mut last, lower) == lower {
                    forest::join(parents, upper, lower);
                } else {
                    parents[lower as usize] = parents[upper as usize];
                }
            }
        }
        forest::number(parents)
    }
}

/// A bit for each place of the word at `first` whose value is not the one `step` further on.
#[inline(always)]
pub(super) fn differing<S: Simd>(s: S, values: &[u16], first: usize, step: usize) -> u64 {
    let (here, there) = (&values[first..][..WORD], &values[first + step..][..WORD]);
    let low = u16x32::from_slice(s, &here[..32]).simd_eq(u16x32::from_slice(s, &there[..32]));
    let high = u16x32::from_slice(s, &here[32..]).simd_eq(u16x32::from_slice(s, &there[32..]));
    !(low.to_bitmask() | high.to_bitmask() << 32)
}

/// A bit for each place of the word at `first` that comes before `end`.
#[inline(always)]
pub(super) fn within(first: usize, end: usize) -> u64 {
    u64::MAX >> (first + WORD).saturating_sub(end)
}

/// The places whose `bits` are set, in the word at `first`.
#[inline(always)]
pub(super) fn places(mut bits: u64, first: usize) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (bits != 0).then(|| first + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use proptest::prelude::*;

    use super::{Runs, Scratch, WORD};
    use crate::{
        simd::vectorised,
        superpixels::testing::flood,
        testing::{Noise, seeded, sizes, with_dirty_scratch},
    };

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn every_level_finds_the_areas_of_a_flood_fill(size in sizes(140, 20), rarity in 4..128u8, seed: u64) {
            let mut noise = Noise(seed);
            let values: Vec<_> = (0..size.area() + WORD).map(|_| u16::from(noise.byte() < rarity)).collect();
            let expected = flood(&values, size);
            for simd in crate::Simd::available() {
                with_dirty_scratch(Runs::scratch_bytes(size), |scratch| {
                    let runs = vectorised!(simd, |s| Runs::find(s, &values, size, &mut Scratch::new(scratch)));
                    let mut area_of_run = vec![0; runs.count()];
                    vectorised!(simd, |s| runs.connect(s, &values, &mut area_of_run));
                    let areas = runs.iter().zip(area_of_run).flat_map(|(places, area)| places.map(move |_| area));
                    assert_eq!(areas.collect::<Vec<_>>(), expected, "{}", simd.name());
                });
            }
        }
    }
}
