//! The nearest-neighbour field: for the patch around each cell, a like patch in the other frame, by PatchMatch.

use alloc::{boxed::Box, vec};

use fearless_simd::{prelude::*, u8x32, u16x16, u32x8};

use super::{
    CELL, LEVELS, Pair, cells,
    dice::Dice,
    features::{Feature, Features, mismatch},
    motion::Motion,
};
use crate::{
    Size,
    flow::fast::{self, Pyramid},
    scratch::Scratch,
    simd::vectorised,
};

/// A patch's row is one vector.
pub(super) const SIDE: usize = 8;
const COARSE_PASSES: usize = 3;
const FINE_PASSES: usize = 2;
/// How far a finer level searches around its best match, in its own pixels.
const FINE_REACH: usize = 2;
/// A match that costs more than this may belong to an object too small for the coarsest level to see.
const POOR_COST: u32 = 1200;
/// On the middle level such a patch gets this many more guesses in each pass, from all over the picture.
const FAR_GUESSES: usize = 24;
/// A larger difference in a feature counts no more than this.
pub(super) const PATCH_LIMIT: u8 = 24;

/// The best match of each square of 4 by 4 pixels, on each level and in each direction.
#[derive(Debug)]
pub struct Field {
    pub(super) size: Size,
    /// By the frame that they start from, and by level.
    matches: [[Box<[Motion]>; LEVELS]; 2],
    /// A smooth flow, in half pixels. The search starts there, and it decides where pictures are blank or repeat.
    pub(super) smooth: [Box<[Motion]>; 2],
}

impl Field {
    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        let plane = |()| vec![Motion::default(); cells(bound).area()].into();
        Self { size: Size::default(), matches: [(); 2].map(|()| [(); LEVELS].map(plane)), smooth: [(); 2].map(plane) }
    }

    /// What [`Field::new`] claims from the heap.
    pub const fn bytes(bound: Size) -> usize {
        2 * (LEVELS + 1) * cells(bound).area() * size_of::<Motion>()
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        2 * Scratch::bytes::<f32>(Pyramid::floats(bound))
            + Scratch::bytes::<u8>(Pyramid::scratch_bytes(bound) + fast::search_bytes(bound))
    }

    /// The size of the frames that it was last given.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Searches the whole of the coarsest level, and each finer one around what the last has found.
    pub fn find(&mut self, simd: crate::Simd, pair: &Pair, scratch: &mut [u8]) {
        self.size = pair.size();
        if !pair.is_usable() {
            return;
        }
        self.find_smooth(simd, pair, scratch);
        let count = cells(self.size).area();
        for (frame, (levels, smooth)) in self.matches.iter_mut().zip(&self.smooth).enumerate() {
            for level in (0..LEVELS).rev() {
                let (matches, coarser) = levels[level..].split_first_mut().expect("the level exists");
                let smooth = |cell: usize| Motion {
                    right: smooth[cell].right / (2 << level),
                    down: smooth[cell].down / (2 << level),
                };
                for (cell, motion) in matches[..count].iter_mut().enumerate() {
                    *motion = coarser.first().map_or(smooth(cell), |coarser| coarser[cell].times(2));
                }
                let pictures = [pair.features(frame, level), pair.features(1 - frame, level)];
                let search = Search { pictures, level, cells: cells(self.size) };
                vectorised!(simd, |s| search.run(s, &mut matches[..count], smooth, Dice::new(frame * LEVELS + level)));
            }
        }
    }

    fn find_smooth(&mut self, simd: crate::Simd, pair: &Pair, scratch: &mut [u8]) {
        let (picture, mut scratch) = (self.size, Scratch::new(scratch));
        let [mut one, mut other] = [(); 2].map(|()| Pyramid { data: scratch.take(Pyramid::floats(picture)), picture });
        let room = scratch.take(Pyramid::scratch_bytes(picture) + fast::search_bytes(picture));
        one.build(simd, pair.colours(0), room);
        other.build(simd, pair.colours(1), room);
        for smooth in &mut self.smooth {
            let [u, v] = fast::search(simd, [&mut one, &mut other], None, room);
            for (y, row) in smooth[..cells(picture).area()].chunks_exact_mut(cells(picture).width).enumerate() {
                for (x, motion) in row.iter_mut().enumerate() {
                    *motion = Motion::nearest([u.at(2 * x, 2 * y), v.at(2 * x, 2 * y)], 4.0);
                }
            }
            core::mem::swap(&mut one, &mut other);
        }
    }

    /// A cell's match in half pixels, if the match of the cell that it reaches leads back.
    pub(super) fn mutual(&self, frame: usize, level: usize, x: usize, y: usize) -> Option<Motion> {
        let Size { width, height } = cells(self.size);
        let there = self.matches[frame][level][y * width + x];
        let reach = |cell: usize, motion: i16, count: usize| {
            ((cell * CELL + CELL / 2).saturating_add_signed(isize::from(motion) << level) / CELL).min(count - 1)
        };
        let back = self.matches[1 - frame][level][reach(y, there.down, height) * width + reach(x, there.right, width)];
        (there.distance(back.times(-1)) <= 1).then(|| there.times(2 << level))
    }
}

struct Search<'a> {
    pictures: [Features<'a>; 2],
    level: usize,
    cells: Size,
}

impl Search<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, s: S, matches: &mut [Motion], smooth: impl Fn(usize) -> Motion, mut dice: Dice) {
        let ([first, second], Size { width, height }) = (self.pictures, self.cells);
        let whole = first.size.width.max(first.size.height).min(i16::MAX as usize);
        let (passes, reach) = if self.level + 1 == LEVELS { (COARSE_PASSES, whole) } else { (FINE_PASSES, FINE_REACH) };
        let centre = |cell: usize, side: usize| ((cell * CELL + CELL / 2) >> self.level).min(side - 1) as isize;
        for pass in 0..passes {
            let ahead = |step: usize, count: usize| if pass % 2 == 0 { step } else { count - 1 - step };
            for down in 0..height {
                for across in 0..width {
                    let (column, row) = (ahead(across, width), ahead(down, height));
                    let (x, y) = (centre(column, first.size.width), centre(row, first.size.height));
                    let mut patch = Patch::new(s, first, second, [x, y], matches[row * width + column]);
                    patch.consider(matches[row * width + ahead(across.saturating_sub(1), width)]);
                    patch.consider(matches[ahead(down.saturating_sub(1), height) * width + column]);
                    if pass == 0 {
                        patch.consider(smooth(row * width + column));
                    }
                    if self.level == 1 && patch.cost > POOR_COST {
                        for guess in 0..FAR_GUESSES {
                            patch.consider(dice.near(Motion::default(), [(whole >> (guess % 4)) as i16; 2]));
                        }
                    }
                    let (around, mut reach) = (patch.best, reach as i16);
                    while reach > 0 {
                        patch.consider(dice.near(around, [reach; 2]));
                        reach /= 2;
                    }
                    matches[row * width + column] = patch.best;
                }
            }
        }
    }
}

/// A patch of one frame, and its best match so far.
pub(super) struct Patch<'a, S: Simd> {
    s: S,
    rows: [u8x32<S>; SIDE],
    centre: [isize; 2],
    other: Features<'a>,
    best: Motion,
    pub(super) cost: u32,
}

impl<'a, S: Simd> Patch<'a, S> {
    #[inline(always)]
    pub(super) fn new(s: S, own: Features<'_>, other: Features<'a>, centre: [isize; 2], best: Motion) -> Self {
        let mut patch = Self { s, rows: rows(s, own, centre), centre, other, best, cost: 0 };
        patch.cost = patch.cost(best);
        patch
    }

    #[inline(always)]
    fn consider(&mut self, motion: Motion) {
        if motion != self.best {
            let cost = self.cost(motion);
            (self.best, self.cost) = if cost < self.cost { (motion, cost) } else { (self.best, self.cost) };
        }
    }

    #[inline(always)]
    fn cost(&self, motion: Motion) -> u32 {
        let (x, y) = (self.centre[0] + isize::from(motion.right), self.centre[1] + isize::from(motion.down));
        if x as usize >= self.other.size.width || y as usize >= self.other.size.height {
            return u32::MAX;
        }
        let (theirs, limits) = (rows(self.s, self.other, [x, y]), u8x32::splat(self.s, PATCH_LIMIT));
        let mut sums = u16x16::splat(self.s, 0);
        for (own, theirs) in self.rows.as_chunks::<4>().0.iter().zip(theirs.as_chunks::<4>().0) {
            // Four rows of limited differences fit a byte.
            let mut bytes = u8x32::splat(self.s, 0);
            for (&own, &theirs) in own.iter().zip(theirs) {
                bytes += mismatch(own, theirs, limits);
            }
            sums += bytes.pairwise_widening_add();
        }
        let sums: u32x8<S> = sums.pairwise_widening_add();
        sums.reduce_sum()
    }
}

#[inline(always)]
fn rows<S: Simd>(s: S, features: Features<'_>, [x, y]: [isize; 2]) -> [u8x32<S>; SIDE] {
    let half = SIDE as isize / 2;
    let (window, mut rows): (&[Feature], _) = (features.from(x - half, y - half), [u8x32::splat(s, 0); SIDE]);
    for (y, row) in rows.iter_mut().enumerate() {
        *row = u8x32::from_slice(s, window[y * features.stride()..][..SIDE].as_flattened());
    }
    rows
}
