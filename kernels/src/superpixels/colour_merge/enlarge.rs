//! From the labels of cells to those of pixels.
//!
//! A pixel between two labelled ones takes the label of the nearer in brightness, first along the rows of cells and
//! then between them. It always touches the pixel that it copies, so regions stay connected.

use crate::{Plane, PlaneMut};

#[inline(always)]
pub(super) fn enlarge(
    patch_of_cell: &mut [u32],
    label_of_patch: &[u32],
    brightness: Plane<'_>,
    labels: &mut PlaneMut<'_, u16>,
) {
    for cell in patch_of_cell.iter_mut() {
        *cell = label_of_patch[*cell as usize];
    }
    let size = labels.size();
    for (y, cells) in (0..).step_by(2).zip(patch_of_cell.chunks_exact(size.width.div_ceil(2))) {
        widen(cells, brightness.row(y), labels.row_mut(y));
    }
    // Two rows of `labels` cannot be borrowed at once, so the neighbours are copied, a piece at a time.
    const PIECE: usize = 512;
    let mut below = [0; PIECE];
    let mut chosen = [0; PIECE];
    for y in (1..size.height).step_by(2) {
        let next = if y + 1 < size.height { y + 1 } else { y - 1 };
        for start in (0..size.width).step_by(PIECE) {
            let span = start..size.width.min(start + PIECE);
            let (below, chosen) = (&mut below[..span.len()], &mut chosen[..span.len()]);
            below.copy_from_slice(&labels.row_mut(next)[span.clone()]);
            let above = &labels.row_mut(y - 1)[span.clone()];
            let [up, here, down] = [y - 1, y, next].map(|y| &brightness.row(y)[span.clone()]);
            for x in 0..chosen.len() {
                chosen[x] = nearer(here[x], (up[x], above[x]), (down[x], below[x]));
            }
            labels.row_mut(y)[span].copy_from_slice(chosen);
        }
    }
}

#[inline(always)]
fn widen(cells: &[u32], brightness: &[u8], labels: &mut [u16]) {
    let inner = cells.len() - 1;
    let (labels, last) = labels.split_at_mut(2 * inner);
    last.fill(cells[inner] as u16);
    let pairs = brightness.as_chunks::<2>().0.iter().zip(brightness[1..].as_chunks::<2>().0);
    let sides = cells.iter().zip(&cells[1..]);
    for ((out, (&[left, here], &[_, right])), (&one, &other)) in
        labels.as_chunks_mut().0.iter_mut().zip(pairs).zip(sides)
    {
        *out = [one as u16, nearer(here, (left, one as u16), (right, other as u16))];
    }
}

#[inline(always)]
fn nearer(brightness: u8, one: (u8, u16), other: (u8, u16)) -> u16 {
    if brightness.abs_diff(other.0) < brightness.abs_diff(one.0) { other.1 } else { one.1 }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::{
        Simd,
        simd::vectorised,
        testing::{Noise, Padded, seeded, sizes},
    };

    /// The cell that the pixel at `x`, `y` copies.
    fn reference(brightness: Plane<'_>, x: usize, y: usize) -> usize {
        let size = brightness.size();
        let side = |at: usize, end: usize, value: &dyn Fn(usize) -> u8| match at % 2 {
            0 => at,
            _ if at + 1 < end && value(at).abs_diff(value(at + 1)) < value(at).abs_diff(value(at - 1)) => at + 1,
            _ => at - 1,
        };
        let y = side(y, size.height, &|y| brightness.row(y)[x]);
        y / 2 * size.width.div_ceil(2) + side(x, size.width, &|x| brightness.row(y)[x]) / 2
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn every_level_copies_the_nearer_side(size in sizes(700, 8), seed: u64) {
            let mut noise = Noise(seed);
            let brightness = Padded::from_fn(size, 3, |_, _| noise.byte());
            let expected = Padded::from_fn(size, 2, |x, y| reference(brightness.plane(), x, y) as u16);
            let cells: Vec<u32> = (0..).take(size.width.div_ceil(2) * size.height.div_ceil(2)).collect();
            for simd in Simd::available() {
                let (mut labels, mut patches) = (Padded::blank(size, 2), cells.clone());
                vectorised!(simd, |_s| enlarge(&mut patches, &cells, brightness.plane(), &mut labels.plane_mut()));
                prop_assert_eq!(&labels, &expected, "{}", simd.name());
            }
        }
    }
}
