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
