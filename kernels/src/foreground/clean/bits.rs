//! Masks of one bit a pixel, on which morphology handles 64 pixels at a time.

use core::{cell::Cell, ops::Range};

use fearless_simd::prelude::*;

use crate::foreground::lanes::padded;
use crate::{
    Plane, Size,
    bytes::{load, store},
    scratch::Scratch,
};

/// The pixels in a word, and in the widest vector.
pub(crate) const WORD: usize = 64;

/// Rows of whole words, with the leftmost pixel in the lowest bit. Bits past a row's end are 0.
pub(crate) struct Bits<'a> {
    words: &'a mut [u64],
    pub(crate) size: Size,
    stride: usize,
}

impl<'a> Bits<'a> {
    pub(crate) const fn words(size: Size) -> usize {
        size.width.div_ceil(WORD) * size.height
    }

    pub(crate) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<u64>(Self::words(size))
    }

    pub(crate) fn new(words: &'a mut [u64], size: Size) -> Self {
        Self { words: &mut words[..Self::words(size)], size, stride: size.width.div_ceil(WORD) }
    }

    /// A mask that has yet to be written.
    pub(crate) fn take(scratch: &mut Scratch<'a>, size: Size) -> Self {
        Self::new(scratch.take(Self::words(size)), size)
    }

    #[inline(always)]
    pub(crate) fn row(&self, y: usize) -> &[u64] {
        &self.words[y * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [u64] {
        &mut self.words[y * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn get(&self, x: usize, y: usize) -> bool {
        self.words[y * self.stride + x / WORD] >> (x % WORD) & 1 == 1
    }

    pub(crate) fn clear(&mut self) {
        self.words.fill(0);
    }

    pub(crate) fn copy_from(&mut self, other: &Bits<'_>) {
        self.words.copy_from_slice(other.words);
    }

    /// Becomes `other`, moved right and down by so many pixels.
    pub(crate) fn copy_moved(&mut self, other: &Bits<'_>, [right, down]: [isize; 2]) {
        if [right, down] == [0, 0] {
            return self.copy_from(other);
        }
        let (words, bits) = ((-right).div_euclid(WORD as isize), (-right).rem_euclid(WORD as isize));
        for y in 0..self.size.height {
            let from = y.checked_add_signed(-down).filter(|&y| y < other.size.height).map_or(&[][..], |y| other.row(y));
            let word = |index: usize| u128::from(from.get(index.wrapping_add_signed(words)).copied().unwrap_or(0));
            for (index, moved) in self.row_mut(y).iter_mut().enumerate() {
                *moved = ((word(index) | word(index + 1) << WORD) >> bits) as u64;
            }
        }
        self.trim();
    }

    /// Sets what is set in `other`.
    pub(crate) fn add(&mut self, other: &Bits<'_>) {
        self.words.iter_mut().zip(&*other.words).for_each(|(word, other)| *word |= other);
    }

    /// Clears what is set in `other`.
    pub(crate) fn remove(&mut self, other: &Bits<'_>) {
        self.words.iter_mut().zip(&*other.words).for_each(|(word, other)| *word &= !other);
    }

    pub(crate) fn count(&self) -> usize {
        self.words.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn count_in(&self, y: usize, columns: Range<usize>) -> u32 {
        parts(columns).map(|(index, part)| (self.row(y)[index] & part).count_ones()).sum()
    }

    pub(crate) fn fill(&mut self, y: usize, columns: Range<usize>, value: bool) {
        let row = self.row_mut(y);
        parts(columns)
            .for_each(|(index, part)| row[index] = if value { row[index] | part } else { row[index] & !part });
    }

    /// Restores the zeros past each row's end, after whole words were written.
    pub(crate) fn trim(&mut self) {
        let kept = u64::MAX >> (self.stride * WORD - self.size.width);
        self.words.chunks_exact_mut(self.stride).for_each(|row| row[row.len() - 1] &= kept);
    }

    pub(crate) fn invert(&mut self) {
        self.words.iter_mut().for_each(|word| *word = !*word);
        self.trim();
    }

    /// Sets every pixel within `radius` of a set one on both axes.
    pub(crate) fn dilate(&mut self, radius: usize) {
        let mut reached = 0;
        while reached < radius {
            // Longer steps would skip pixels beside the picture's edge.
            let step = (reached + 1).min(radius - reached).min(WORD - 1);
            for row in self.words.chunks_exact_mut(self.stride) {
                let mut before = 0;
                for index in 0..row.len() {
                    let (word, after) = (row[index], row.get(index + 1).copied().unwrap_or(0));
                    row[index] |= word << step | before >> (WORD - step) | word >> step | after << (WORD - step);
                    before = word;
                }
            }
            self.trim();
            let words = Cell::from_mut(&mut *self.words).as_slice_of_cells();
            let pairs = words.iter().zip(words.get(step * self.stride..).unwrap_or_default());
            pairs.clone().for_each(|(upper, lower)| upper.set(upper.get() | lower.get()));
            pairs.rev().for_each(|(upper, lower)| lower.set(upper.get() | lower.get()));
            reached += step;
        }
    }

    /// Bridges gaps of up to twice `radius`.
    pub(crate) fn close(&mut self, radius: usize) {
        for _ in 0..2 {
            self.dilate(radius);
            self.invert();
        }
    }

    /// Sets the pixels that are not 0 in `mask`, and clears the others.
    #[inline(always)]
    pub(crate) fn pack<S: fearless_simd::Simd>(&mut self, s: S, mask: Plane<'_>) {
        for y in 0..self.size.height {
            for (word, pixels) in self.row_mut(y).iter_mut().zip(mask.row(y).chunks(WORD)) {
                let pixels = padded(pixels);
                *word = 0;
                for at in (0..WORD).step_by(S::u8s::LEN) {
                    *word |= load(s, &pixels, at).simd_gt(S::u8s::splat(s, 0)).to_bitmask() << at;
                }
            }
        }
    }

    /// Writes row `y` as 255 and 0.
    #[inline(always)]
    pub(crate) fn unpack<S: fearless_simd::Simd>(&self, s: S, y: usize, pixels: &mut [u8]) {
        for (&word, pixels) in self.row(y).iter().zip(pixels.chunks_mut(WORD)) {
            let mut block = [0; WORD];
            for at in (0..WORD).step_by(S::u8s::LEN) {
                let set = S::mask8s::from_bitmask(s, word >> at);
                store::<S>(set.select(S::u8s::splat(s, 255), S::u8s::splat(s, 0)), &mut block, at);
            }
            match pixels.first_chunk_mut() {
                Some(whole) => *whole = block,
                None => pixels.copy_from_slice(&block[..pixels.len()]),
            }
        }
    }
}

/// Each word that `columns`, which is not empty, touches, with the bits that it covers there.
fn parts(columns: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (columns.start / WORD..columns.end.div_ceil(WORD)).map(move |index| {
        let (before, after) =
            (columns.start.saturating_sub(index * WORD), ((index + 1) * WORD).saturating_sub(columns.end));
        (index, u64::MAX << before & u64::MAX >> after)
    })
}
