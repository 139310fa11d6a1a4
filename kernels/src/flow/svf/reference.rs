//! Patch costs and the guided filter in plain scalar code, and tests of every level against that.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use bytemuck::Zeroable;
use proptest::prelude::*;

use super::{
    CELL, Pair, cells,
    features::Features,
    field::{PATCH_LIMIT, Patch, SIDE},
    guided::{Best, COLOUR_LIMIT, EPSILON, Filter, OUTSIDE, SLOPE_LIMIT},
    motion::{Motion, Sample},
};
use crate::{
    Simd, Size,
    flow::testing::Picture,
    scratch::Scratch,
    simd::vectorised,
    testing::{seeded, sizes, with_dirty_scratch},
};

fn pair(size: Size, seed: u64) -> Pair {
    let mut pair = Pair::new(size);
    for motion in [[0.0; 2], [1.0, -0.5]] {
        let frame = Picture::moved(size, seed, motion);
        let _ =
            with_dirty_scratch(Pair::scratch_bytes(size), |scratch| pair.advance(Simd::SCALAR, frame.rgb(), scratch));
    }
    pair
}

fn square(side: usize) -> impl Iterator<Item = (isize, isize)> + Clone {
    (0..side as isize).flat_map(move |y| (0..side as isize).map(move |x| (x, y)))
}

/// One byte of a feature, at a place in half pixels.
fn feature(features: Features<'_>, x: isize, y: isize, byte: usize) -> i32 {
    let midway = |at: &dyn Fn(isize) -> i32| ((9 * (at(-1) + at(1)) - at(-3) - at(3) + 8) >> 4).clamp(0, 255);
    match (x & 1, y & 1) {
        (0, 0) => features.from(x / 2, y / 2)[0][byte].into(),
        (_, 0) => midway(&|step| feature(features, x + step, y, byte)),
        _ => midway(&|step| feature(features, x, y + step, byte)),
    }
}

fn cost(pair: &Pair, (x, y): (isize, isize), motion: Motion, limits: [u8; 4]) -> i32 {
    let (to_x, to_y) = (2 * x + isize::from(motion.right), 2 * y + isize::from(motion.down));
    let difference =
        |byte| feature(pair.features(0, 0), 2 * x, 2 * y, byte) - feature(pair.features(1, 0), to_x, to_y, byte);
    (0..4).map(|byte| difference(byte).abs().min(limits[byte].into())).sum()
}

/// The mean, over the four windows that hold a pixel, of the cost that a ridge regression on colour gives it.
fn filtered(pair: &Pair, (x, y): (isize, isize), motion: Motion) -> f64 {
    let (Size { width, height }, cell) = (pair.size(), CELL as isize);
    let colour = |(x, y): (isize, isize)| {
        let [red, green, blue] =
            pair.colours(0).row((y as usize).min(height - 1)).map(|row| row[(x as usize).min(width - 1)]);
        [red, green, blue, 1].map(f64::from)
    };
    let cost = |(x, y): (isize, isize)| {
        let is_inside = |at: isize, motion: i16, side: usize| {
            (-2..side as isize + 2).contains(&(at / cell * cell + isize::from(motion >> 1)))
        };
        match is_inside(x, motion.right, width) && is_inside(y, motion.down, height) {
            true => cost(pair, (x, y), motion, [SLOPE_LIMIT, SLOPE_LIMIT, COLOUR_LIMIT, COLOUR_LIMIT]).into(),
            false => f64::from(OUTSIDE),
        }
    };
    let fitted = square(2).map(|(right, down)| {
        // A cell beyond the border is the last one again.
        let within = |at: isize, side: usize| {
            at.div_euclid(cell).clamp(0, side.div_ceil(CELL) as isize - 1) * cell + at.rem_euclid(cell)
        };
        let (left, top) = ((x / cell + right - 1) * cell, (y / cell + down - 1) * cell);
        let mut rows: [[f64; 5]; 4] =
            from_fn(|i| from_fn(|j| if i == j && i < 3 { 64.0 * f64::from(EPSILON) } else { 0.0 }));
        for place in square(2 * CELL).map(|(i, j)| (within(left + i, width), within(top + j, height))) {
            let (colour, cost) = (colour(place), cost(place));
            for (row, own) in rows.iter_mut().zip(colour) {
                row.iter_mut().zip(colour.into_iter().chain([cost])).for_each(|(sum, other)| *sum += own * other);
            }
        }
        for pivot in 0..4 {
            let unit = rows[pivot].map(|value| value / rows[pivot][pivot]);
            rows = from_fn(|i| if i == pivot { unit } else { from_fn(|j| rows[i][j] - rows[i][pivot] * unit[j]) });
        }
        rows.iter().zip(colour((x, y))).map(|(row, colour)| row[4] * colour).sum::<f64>()
    });
    fitted.sum::<f64>() / 4.0
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn a_patch_cost(size in sizes(20, 9), right in -3..4_i16, down in -3..4_i16) {
        let (pair, motion) = (pair(Size::new(size.width + 15, size.height + 15), 1), Motion { right, down });
        let expected: i32 = square(SIDE).map(|(x, y)| cost(&pair, (x - 1, y + 8), motion.times(2), [PATCH_LIMIT; 4])).sum();
        for simd in Simd::available() {
            let found = vectorised!(simd, |s| Patch::new(s, pair.features(0, 0), pair.features(1, 0), [3, 12], motion).cost);
            prop_assert_eq!(found, expected as u32);
        }
    }

    #[test]
    fn a_filtered_slice(size in sizes(12, 7), right in -9..10_i16, down in -9..10_i16) {
        let size = Size::new(size.width + 15, size.height + 15);
        let (pair, motion, cells) = (pair(size, 2), Motion { right, down }, cells(size));
        let pixels: Vec<_> = (0..size.area()).step_by(7).map(|at| (at % size.width, at / size.width)).collect();
        let expected: Vec<_> = pixels.iter().map(|&(x, y)| filtered(&pair, (x as isize, y as isize), motion)).collect();
        for simd in Simd::available() {
            let mut best = vec![Best { costs: [[f32::MAX; _]; 2], ..Best::zeroed() }; cells.area()];
            let mut scratch = vec![0xff; Filter::scratch_bytes(size)];
            vectorised!(simd, |s| {
                let mut filter = Filter::new(s, &pair, 0, &mut Scratch::new(&mut scratch));
                for columns in [0..2, 2..cells.width] {
                    filter.aggregate(s, [columns, 0..cells.height], motion, &vec![motion; cells.area()], &mut best);
                }
            });
            for (&(x, y), expected) in pixels.iter().zip(&expected) {
                let (best, at) = (best[y / CELL * cells.width + x / CELL], y % CELL * CELL + x % CELL);
                prop_assert!((f64::from(best.costs.as_flattened()[at]) - expected).abs() < 0.02, "{x}, {y}");
                prop_assert_eq!(best.motions.as_flattened()[at], motion);
            }
        }
    }
}

#[test]
fn the_dominant_motion_is_not_the_mean() {
    let mut sample = Sample::default();
    assert_eq!(sample.mode(), None);
    // More than a sample holds, with all of the minority first.
    (0..500).for_each(|index| sample.offer(Motion { right: if index < 200 { 90 } else { -20 + index % 3 }, down: 5 }));
    assert_eq!(sample.mode(), Some(Motion { right: -19, down: 5 }));
}
