//! A picture's brightness at half its size, a quarter, and so on.

use crate::{
    Rgb, Simd, Size,
    flow::{
        grid::{MARGIN, Plain},
        luma,
    },
    scratch::Scratch,
    simd::vectorised,
};

/// The shorter side of the coarsest level is at least this, unless there is only one.
const LEAST_SIDE: usize = 10;

/// The size of a level. Level 0 has half the picture's width and height.
pub(in crate::flow) const fn level_size(picture: Size, level: usize) -> Size {
    Size::new(picture.width.div_ceil(2 << level), picture.height.div_ceil(2 << level))
}

pub(super) const fn levels(picture: Size) -> usize {
    let mut count = 1;
    while level_size(picture, count).width >= LEAST_SIDE && level_size(picture, count).height >= LEAST_SIDE {
        count += 1;
    }
    count
}

/// The levels, one after another in the caller's floats.
pub(in crate::flow) struct Pyramid<'a> {
    pub(in crate::flow) data: &'a mut [f32],
    pub(in crate::flow) picture: Size,
}

impl Pyramid<'_> {
    const fn start(picture: Size, level: usize) -> usize {
        if level == 0 { 0 } else { Self::start(picture, level - 1) + Plain::floats(level_size(picture, level - 1)) }
    }

    pub(in crate::flow) const fn floats(picture: Size) -> usize {
        Self::start(picture, levels(picture))
    }

    pub(in crate::flow) const fn scratch_bytes(picture: Size) -> usize {
        Scratch::bytes::<u16>(4 * picture.width) + Scratch::bytes::<f32>(picture.width + MARGIN)
    }

    pub(super) fn level(&mut self, level: usize) -> Plain<'_> {
        Plain::over(&mut self.data[Self::start(self.picture, level)..], level_size(self.picture, level))
    }

    pub(in crate::flow) fn build(&mut self, simd: Simd, picture: Rgb<'_>, scratch: &mut [u8]) {
        let (scratch, size) = (&mut Scratch::new(scratch), self.picture);
        let (recent, sums) = (scratch.take::<u16>(4 * size.width), scratch.take::<f32>(size.width + MARGIN));
        let mut finest = self.level(0);
        vectorised!(simd, |_s| halve_picture(picture, &mut finest, recent, sums));
        finest.extend();
        for level in 1..levels(size) {
            let (finer, coarser) = self.data.split_at_mut(Self::start(size, level));
            let finer = Plain::over(&mut finer[Self::start(size, level - 1)..], level_size(size, level - 1));
            let mut coarser = Plain::over(coarser, level_size(size, level));
            vectorised!(simd, |_s| halve(&finer, &mut coarser, sums));
            coarser.extend();
        }
    }
}

/// The four rows under row `y` of the next level.
#[inline(always)]
fn rows_under(y: usize, height: usize) -> [usize; 4] {
    [(2 * y).saturating_sub(1), 2 * y, (2 * y + 1).min(height - 1), (2 * y + 2).min(height - 1)]
}

#[inline(always)]
fn halve_picture(picture: Rgb<'_>, half: &mut Plain<'_>, recent: &mut [u16], sums: &mut [f32]) {
    let (Size { width, height }, mut next) = (picture.size(), 0);
    for y in 0..half.size().height {
        let rows = rows_under(y, height);
        while next <= rows[3] {
            let [red, green, blue] = picture.row(next);
            for (sample, ((&red, &green), &blue)) in
                recent[next % 4 * width..].iter_mut().zip(red.iter().zip(green).zip(blue))
            {
                *sample = luma(red, green, blue);
            }
            next += 1;
        }
        let [a, b, c, d] = rows.map(|row| &recent[row % 4 * width..][..width]);
        for (x, sum) in sums[1..][..width].iter_mut().enumerate() {
            *sum = (f32::from(a[x] + d[x]) * OUTER + f32::from(b[x] + c[x]) * (0.5 - OUTER)) * (1.0 / 16.0);
        }
        halve_row(sums, width, half.row_mut(y));
    }
}

#[inline(always)]
fn halve(whole: &Plain<'_>, half: &mut Plain<'_>, sums: &mut [f32]) {
    let Size { width, height } = whole.size();
    for y in 0..half.size().height {
        let [a, b, c, d] = rows_under(y, height).map(|row| whole.row(row));
        for (x, sum) in sums[1..][..width].iter_mut().enumerate() {
            *sum = (a[x] + d[x]) * OUTER + (b[x] + c[x]) * (0.5 - OUTER);
        }
        halve_row(sums, width, half.row_mut(y));
    }
}

/// The weight of each outer pixel of the four that make one, along each axis.
pub(super) const OUTER: f32 = 0.14;

/// `sums` holds a row from index 1.
#[inline(always)]
fn halve_row(sums: &mut [f32], width: usize, half: &mut [f32]) {
    (sums[0], sums[width + 1], sums[width + 2]) = (sums[1], sums[width], sums[width]);
    let pairs = sums.as_chunks::<2>().0;
    for ((half, [a, b]), [c, d]) in half.iter_mut().zip(pairs).zip(&pairs[1..]) {
        *half = (a + d) * OUTER + (b + c) * (0.5 - OUTER);
    }
}
