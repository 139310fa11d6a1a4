//! Semi-global matching on census costs, in bytes and one row at a time.

mod clean;
mod costs;
mod fractions;
mod paths;
#[cfg(test)]
mod reference;
mod sheet;
#[cfg(test)]
mod tests;
mod winners;

use self::{paths::Search, sheet::Sheet, winners::Winners};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

/// The most disparities, 0 included: each is a byte.
const DEEPEST: usize = 256;

/// Matches a rectified pair at the speed of video.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SemiGlobal {
    /// The farthest that a point lies to the left in the right view, in pixels. More than 255, or than the picture
    /// has room for, counts as that much.
    pub max_disparity: usize,
}

impl SemiGlobal {
    /// Looks as far as `max_disparity`.
    pub const fn new(max_disparity: usize) -> Self {
        Self { max_disparity }
    }

    /// The scratch for pictures of up to `size`, and up to `max_disparity`.
    pub fn scratch_bytes(size: Size, max_disparity: usize) -> usize {
        6 * Sheet::bytes(size) + Search::bytes(size.width, Self { max_disparity }.count(size))
    }

    /// Gives every pixel of `left` a `disparity`. `valid` is 255 where that was measured, and 0 where it was filled in.
    ///
    /// Panics if the four differ in size, or `scratch` is smaller than [`SemiGlobal::scratch_bytes`].
    pub fn compute(
        &self,
        simd: Simd,
        [left, right]: [Rgb<'_>; 2],
        mut disparity: PlaneMut<'_, f32>,
        mut valid: PlaneMut<'_>,
        scratch: &mut [u8],
    ) {
        let size = left.size();
        assert!([right.size(), disparity.size(), valid.size()] == [size; 3], "the pictures differ in size");
        if size.area() == 0 {
            return;
        }
        let mut scratch = Scratch::new(scratch);
        let [mut first, mut second, third, whole, trusted, mut kept] =
            [(); 6].map(|()| Sheet::take(&mut scratch, size));
        let mut search = Search::take(&mut scratch, size.width, self.count(size));
        let mut winners = Winners { whole, trusted };
        vectorised!(simd, |s| {
            costs::to_grey(left, &mut first);
            costs::to_grey(right, &mut second);
            search.run(s, [&first, &second], &mut winners, &mut disparity);
        });

        winners.whole.extend();
        winners.trusted.extend();
        vectorised!(simd, |s| clean::drop_specks(s, &winners, &mut kept));
        clean::fill_holes(&mut winners.whole, &kept);
        let mut colours = [first, second, third];
        for (sheet, plane) in colours.iter_mut().zip(left.planes()) {
            plane.rows().enumerate().for_each(|(y, row)| sheet.row_mut(y)[..size.width].copy_from_slice(row));
            sheet.extend();
        }
        vectorised!(simd, |s| clean::settle(s, &winners.whole, &kept, &colours, &mut disparity, &mut valid));
    }

    fn count(self, size: Size) -> usize {
        self.max_disparity.saturating_add(1).min(size.width).clamp(1, DEEPEST)
    }
}
