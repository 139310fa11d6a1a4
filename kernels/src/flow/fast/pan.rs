//! The motion of the whole picture, as when the camera turns. It may be too far for any patch to find by descent.

use crate::{Size, flow::grid::Plain};

/// In pixels of the coarsest level. It is also at most a third of the picture.
const MOST_SHIFT: usize = 8;
/// A shift must lower the mismatch to this fraction of that of standing still.
const PAN_GAIN: f32 = 0.5;

/// The best whole shift from `first` to `second`, or none.
pub(super) fn find(first: &Plain<'_>, second: &Plain<'_>) -> [f32; 2] {
    let [across, down] = [first.size().width, first.size().height].map(|side| (side / 3).min(MOST_SHIFT) as isize);
    let mut best = (mismatch(first, second, 0, 0) * PAN_GAIN, [0.0; 2]);
    for (x, y) in (-down..=down).flat_map(|y| (-across..=across).map(move |x| (x, y))) {
        let mismatch = mismatch(first, second, x, y);
        if mismatch < best.0 {
            best = (mismatch, [x as f32, y as f32]);
        }
    }
    best.1
}

/// The variance of the differences where the pictures overlap.
fn mismatch(first: &Plain<'_>, second: &Plain<'_>, right: isize, down: isize) -> f32 {
    let (Size { width, height }, mut sum, mut squares) = (first.size(), 0.0, 0.0);
    let (columns, rows) = (width - right.unsigned_abs(), height - down.unsigned_abs());
    for y in 0..rows {
        let own = &first.row(y + (-down).max(0) as usize)[(-right).max(0) as usize..];
        for (own, other) in own.iter().zip(&second.row(y + down.max(0) as usize)[right.max(0) as usize..]) {
            (sum, squares) = (sum + (other - own), squares + (other - own) * (other - own));
        }
    }
    let count = (columns * rows) as f32;
    squares / count - (sum / count) * (sum / count)
}
