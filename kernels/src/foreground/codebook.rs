//! A codebook background model (after Kim, Chalidabhongse, Harwood and Davis, 2004), in bytes throughout.
//!
//! Each pixel keeps a few colours, its words. A word gains credit while it is seen and loses some while it is not.
//! The best word is background, and so is any other with enough credit, such as a leaf that keeps coming back.

use alloc::{boxed::Box, vec};

use fearless_simd::prelude::*;

use super::lanes::{BLOCK, padded, towards};
use crate::{
    PlaneMut, Rgb, Simd, Size,
    bytes::{apart, load},
    simd::vectorised,
};

const WORDS: usize = 3;
/// Credit for a step in which a word is seen. It loses 1 otherwise, so a word that is seen a fifth of the time lasts.
const GAIN: u8 = 4;
/// The credit at which a word is background without being the best.
const TRUSTED: u8 = GAIN * Codebook::STEPS_TO_TRUST;
/// However long ago the last frame was, one frame is too little to trust a colour on.
const MAX_STEPS: u8 = 4;
const MAX_NOISE: u8 = 40;

/// The model of neighbouring pixels of one row, kept together so that a frame is one pass through memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Block {
    /// Red, green, blue and credit of each word, the best first.
    words: [[[u8; BLOCK]; 4]; WORDS],
    /// Twice the median distance between the pixel and the nearest word.
    noise: [u8; BLOCK],
}

/// What each pixel of a fixed camera looks like with nothing in front of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Codebook {
    blocks: Box<[Block]>,
    size: Size,
}

impl Codebook {
    /// The steps of learning after which a colour that stays is background.
    pub const STEPS_TO_TRUST: u8 = 16;

    /// What [`Codebook::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size) -> usize {
        blocks(bound) * size_of::<Block>()
    }

    /// A model for pictures of up to `bound`, which has seen none.
    pub fn new(bound: Size) -> Self {
        let blank = Block { words: [[[0; BLOCK]; 4]; WORDS], noise: [0; BLOCK] };
        Self { blocks: vec![blank; blocks(bound)].into(), size: Size::default() }
    }

    /// Forgets everything: the next picture is taken as the background, as one of a new size is.
    pub fn reset(&mut self) {
        self.size = Size::default();
    }

    /// Writes 255 to `mask` where `picture` is not background and 0 elsewhere, and returns how many pixels are not.
    ///
    /// A pixel matches a word if no channel differs by more than `tolerance`, plus the pixel's own noise, plus a
    /// sixteenth of its brightness. The picture is then learned with a weight of `steps`, which the caller derives
    /// from the time that has passed. With 0 steps the model is only read, which is faster.
    ///
    /// Panics if `mask` differs in size, or if the picture exceeds the bound.
    pub fn apply(&mut self, simd: Simd, picture: Rgb<'_>, tolerance: u8, steps: u8, mut mask: PlaneMut<'_>) -> usize {
        assert_eq!(picture.size(), mask.size(), "the mask differs in size from the picture");
        assert!(blocks(picture.size()) <= self.blocks.len(), "the picture is larger than the model");
        if picture.size() != self.size {
            self.start(picture);
        }
        vectorised!(simd, |s| apply(s, &mut self.blocks, picture, tolerance, steps.min(MAX_STEPS), &mut mask))
    }

    fn start(&mut self, picture: Rgb<'_>) {
        self.size = picture.size();
        let places = (0..self.size.height).flat_map(|y| (0..picture.size().width).step_by(BLOCK).map(move |x| (x, y)));
        for (block, (x, y)) in self.blocks.iter_mut().zip(places) {
            let [red, green, blue] = picture.row(y).map(|row| padded(&row[x..]));
            *block = Block { words: [[red, green, blue, [0; BLOCK]]; WORDS], noise: [0; BLOCK] };
        }
    }
}

const fn blocks(size: Size) -> usize {
    size.width.div_ceil(BLOCK) * size.height
}

#[inline(always)]
fn apply<S: fearless_simd::Simd>(
    s: S,
    blocks: &mut [Block],
    picture: Rgb<'_>,
    tolerance: u8,
    steps: u8,
    mask: &mut PlaneMut<'_>,
) -> usize {
    let Size { width, height } = picture.size();
    let (lanes, mut count) = (S::u8s::LEN, 0);
    for y in 0..height {
        let [red, green, blue] = picture.row(y);
        let row = mask.row_mut(y).chunks_mut(BLOCK).zip(&mut blocks[y * width.div_ceil(BLOCK)..]);
        for (index, (mask, block)) in row.enumerate() {
            let x = index * BLOCK;
            let (colours, mut moving) = ([padded(&red[x..]), padded(&green[x..]), padded(&blue[x..])], [0; BLOCK]);
            for at in (0..BLOCK).step_by(lanes) {
                let colour = [load(s, &colours[0], at), load(s, &colours[1], at), load(s, &colours[2], at)];
                let found = classify_and_learn(s, block, at, colour, tolerance, steps);
                // The padding is black for ever, so it is never counted.
                count += found.to_bitmask().count_ones() as usize;
                found.select(S::u8s::splat(s, 255), S::u8s::splat(s, 0)).store_slice(&mut moving[at..at + lanes]);
            }
            match mask.first_chunk_mut() {
                Some(whole) => *whole = moving,
                None => mask.copy_from_slice(&moving[..mask.len()]),
            }
        }
    }
    count
}

/// One vector of pixels, from `at` in `block`. Returns those that are not background.
#[inline(always)]
fn classify_and_learn<S: fearless_simd::Simd>(
    s: S,
    block: &mut Block,
    at: usize,
    colour: [S::u8s; 3],
    tolerance: u8,
    steps: u8,
) -> S::mask8s {
    let (zero, none) = (S::u8s::splat(s, 0), S::mask8s::splat(s, false));
    let noise = load(s, &block.noise, at);
    let limit = (noise + (colour[1] >> 4)).saturating_add(S::u8s::splat(s, tolerance));

    let (mut words, mut matches) = ([[zero; 4]; WORDS], [none; WORDS]);
    let (mut known, mut background, mut error) = (none, none, !zero);
    for (rank, word) in words.iter_mut().enumerate() {
        for (part, bytes) in word.iter_mut().zip(&block.words[rank]) {
            *part = load(s, bytes, at);
        }
        let mut distance = zero;
        for (&seen, &kept) in colour.iter().zip(&*word) {
            distance = distance.max(apart::<S>(seen, kept));
        }
        let near = distance.simd_le(limit);
        matches[rank] = near & !known;
        known |= near;
        background |= if rank == 0 { near } else { near & word[3].simd_ge(S::u8s::splat(s, TRUSTED)) };
        error = error.min(distance);
        if steps == 0 && background.all_true() {
            return none;
        }
    }
    if steps == 0 {
        return !background;
    }

    let (step, gain) = (S::u8s::splat(s, steps), S::u8s::splat(s, steps * GAIN));
    for (word, matched) in words.iter_mut().zip(matches) {
        for (kept, &seen) in word.iter_mut().zip(&colour) {
            *kept = matched.select(towards::<S>(*kept, seen, step), *kept);
        }
        word[3] = matched.select(word[3].saturating_add(gain), word[3].saturating_sub(step));
    }
    for (part, fresh) in words[WORDS - 1].iter_mut().zip([colour[0], colour[1], colour[2], step]) {
        *part = known.select(*part, fresh);
    }
    // Only the matched word gained, so one pass from the back restores the order.
    for rank in (1..WORDS).rev() {
        let (ahead, behind) = (words[rank - 1], words[rank]);
        let overtakes = behind[3].simd_gt(ahead[3]);
        for part in 0..4 {
            words[rank - 1][part] = overtakes.select(behind[part], ahead[part]);
            words[rank][part] = overtakes.select(ahead[part], behind[part]);
        }
    }
    for (word, kept) in words.iter().zip(&mut block.words) {
        for (part, bytes) in word.iter().zip(kept) {
            part.store_slice(&mut bytes[at..at + S::u8s::LEN]);
        }
    }
    let target = error.saturating_add(error).min(S::u8s::splat(s, MAX_NOISE));
    // Near misses count too, or a pixel noisier than the tolerance would never learn that it is.
    let is_noise = error.simd_le(limit.saturating_add(limit));
    is_noise.select(towards::<S>(noise, target, step), noise).store_slice(&mut block.noise[at..at + S::u8s::LEN]);
    !background
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Noise, Padded, seeded, sizes};

    /// The scalar reference: one pixel's words, each with its credit, and its noise.
    struct Pixel([([u8; 3], u8); WORDS], u8);

    impl Pixel {
        fn is_moving(&mut self, colour: [u8; 3], tolerance: u8, steps: u8) -> bool {
            let Self(words, noise) = self;
            let steps = steps.min(MAX_STEPS);
            let towards = |from: u8, to: u8| to.clamp(from.saturating_sub(steps), from.saturating_add(steps));
            let limit = tolerance.saturating_add(*noise + colour[1] / 16);
            let distances = words.map(|(word, _)| (0..3).map(|c| word[c].abs_diff(colour[c])).max().unwrap());
            let background = (0..WORDS).any(|rank| distances[rank] <= limit && (rank == 0 || words[rank].1 >= TRUSTED));
            if steps > 0 {
                let matched = distances.iter().position(|&distance| distance <= limit);
                for (rank, (word, credit)) in words.iter_mut().enumerate() {
                    if matched == Some(rank) {
                        *word = [0, 1, 2].map(|c| towards(word[c], colour[c]));
                        *credit = credit.saturating_add(steps * GAIN);
                    } else {
                        *credit = credit.saturating_sub(steps);
                    }
                }
                let error = distances.into_iter().min().unwrap();
                if error <= limit.saturating_mul(2) {
                    *noise = towards(*noise, error.min(MAX_NOISE / 2) * 2);
                }
                if matched.is_none() {
                    words[WORDS - 1] = (colour, steps);
                }
                words.sort_by_key(|&(_, credit)| core::cmp::Reverse(credit));
            }
            !background
        }
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn every_level_equals_the_reference(
            size in sizes(150, 3), padding in 0..5usize, tolerance in 0..30u8, seed: u64,
        ) {
            let mut noise = Noise(seed);
            let mut models: Vec<_> = Simd::available().map(|simd| (simd, Codebook::new(Size::new(150, 3)))).collect();
            let mut pixels = Vec::new();
            for _ in 0..60 {
                let steps = noise.byte() % 7;
                let shades = Padded::from_fn(size, 0, |_, _| [0, 0, 100, 100, 170, 240][usize::from(noise.byte() % 6)]);
                let mut grainy = |x: usize, y: usize| shades.plane().row(y)[x] + noise.byte() % 16;
                let planes = [(); 3].map(|()| Padded::from_fn(size, padding, &mut grainy));
                let [red, green, blue] = planes.each_ref().map(Padded::pixels);
                let colours = (0..size.area()).map(|at| [red[at], green[at], blue[at]]);
                if pixels.is_empty() {
                    pixels.extend(colours.clone().map(|colour| Pixel([(colour, 0); WORDS], 0)));
                }
                let moving = pixels.iter_mut().zip(colours).map(|(one, seen)| one.is_moving(seen, tolerance, steps));
                let expected: Vec<u8> = moving.map(|is_moving| 255 * u8::from(is_moving)).collect();
                let picture = Rgb::new(planes.each_ref().map(Padded::plane));
                for (simd, model) in &mut models {
                    let mut mask = Padded::from_fn(size, padding, |_, _| 7);
                    let count = model.apply(*simd, picture, tolerance, steps, mask.plane_mut());
                    prop_assert_eq!(&mask.pixels(), &expected, "{}", simd.name());
                    prop_assert_eq!(count, expected.iter().filter(|&&pixel| pixel != 0).count());
                }
            }
        }
    }

    #[test]
    fn a_colour_that_stays_becomes_background_and_the_old_one_is_remembered() {
        let size = Size::new(1, 1);
        let mut model = Codebook::new(size);
        let mut moving = |shade: u8| {
            let plane = Padded::from_fn(size, 0, |_, _| shade);
            model.apply(Simd::detect(), Rgb::new([plane.plane(); 3]), 8, 1, Padded::blank(size, 0).plane_mut())
        };
        assert_eq!((0..64).map(|_| moving(50)).sum::<usize>(), 0);
        assert_eq!((0..30).map(|_| moving(200)).sum::<usize>(), usize::from(Codebook::STEPS_TO_TRUST) + 1);
        assert_eq!([moving(50), moving(120)], [0, 1]);
    }
}
