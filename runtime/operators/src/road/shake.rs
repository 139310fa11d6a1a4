//! Steadying the picture of a camera that shakes.
//!
//! The sums of a picture's columns, and of its rows, move with the camera and hardly with the traffic. Their slopes are
//! matched against those of the last few seconds.

use lenslet_kernels::{Plane, PlaneMut};

use super::grid::{CELL, MAX_SIDE};

const LENGTH: usize = MAX_SIDE * CELL;
/// The most, in pixels, that is made up for.
const REACH: usize = 6;
/// The seconds over which the camera's place of rest is averaged.
const REST_SECONDS: f32 = 2.0;
/// A shift must fit better than this share of no shift, so that a still camera is left alone.
const CLEARLY: f32 = 0.9;

/// The usual slopes along each axis.
pub(super) struct Shake {
    usual: [[f32; LENGTH]; 2],
    has_looked: bool,
}

impl Shake {
    pub(super) const fn new() -> Self {
        Self { usual: [[0.0; LENGTH]; 2], has_looked: false }
    }

    /// How far right and down a working `picture`, taken `seconds` after the last, has moved from its place of rest.
    pub(super) fn measure(&mut self, picture: Plane<'_>, seconds: f32) -> [isize; 2] {
        let (mut columns, mut rows) = ([0u16; LENGTH], [0; LENGTH]);
        for (y, row) in picture.rows().enumerate() {
            rows[y] =
                row.chunks(256).map(|part| u32::from(part.iter().map(|&pixel| u16::from(pixel)).sum::<u16>())).sum();
            // Every other row is enough, and fits the sums.
            if y % 2 == 0 {
                columns.iter_mut().zip(row).for_each(|(sum, &pixel)| *sum += u16::from(pixel));
            }
        }
        let rate =
            if core::mem::replace(&mut self.has_looked, true) { seconds / (seconds + REST_SECONDS) } else { 1.0 };
        let [across, down] = &mut self.usual;
        [
            shift(across, &columns.map(u32::from)[..picture.size().width], rate),
            shift(down, &rows[..picture.size().height], rate),
        ]
    }
}

/// The shift at which the slopes of `sums` best fit the `usual` ones, which then learn them at `rate`.
fn shift(usual: &mut [f32], sums: &[u32], rate: f32) -> isize {
    let mut slopes = [0.0; LENGTH];
    for ((slope, usual), sums) in slopes.iter_mut().zip(&mut *usual).zip(sums.windows(3)) {
        *slope = sums[2] as f32 - sums[0] as f32;
        *usual += rate * (*slope - *usual);
    }
    let inner = &usual[REACH..][..sums.len().saturating_sub(2 + 2 * REACH)];
    let misfit = |start: usize| {
        let misfit: u32 = inner.iter().zip(&slopes[start..]).map(|(usual, slope)| (usual - slope).abs() as u32).sum();
        if start == REACH { (CLEARLY * misfit as f32) as u32 } else { misfit }
    };
    (0..=2 * REACH)
        .min_by_key(|&start| (misfit(start), start.abs_diff(REACH)))
        .map_or(0, |start| start as isize - REACH as isize)
}

/// `plane` moved back by `shift`, with its border repeated: itself, or a copy in `buffer`.
pub(super) fn steadied<'a>(plane: Plane<'a>, [right, down]: [isize; 2], buffer: &'a mut [u8]) -> Plane<'a> {
    if [right, down] == [0, 0] {
        return plane;
    }
    let (size, by) = (plane.size(), right.unsigned_abs());
    let mut steadied = PlaneMut::new(buffer, size);
    for y in 0..size.height {
        let (from, to) = (plane.row(y.saturating_add_signed(down).min(size.height - 1)), steadied.row_mut(y));
        let kept = size.width - by;
        if right > 0 {
            to[..kept].copy_from_slice(&from[by..]);
            to[kept..].fill(from[size.width - 1]);
        } else {
            to[by..].copy_from_slice(&from[..kept]);
            to[..by].fill(from[0]);
        }
    }
    Plane::new(buffer, size)
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use lenslet_kernels::Size;

    use super::*;

    #[test]
    fn a_jolt_is_measured_and_undone() {
        let (scene, size) = (Size::new(70, 60), Size::new(50, 40));
        let pixels: Vec<_> =
            (0..scene.area()).map(|at| ((at % 70).pow(3) % 101 + (at / 70).pow(3) % 83) as u8).collect();
        let seen = |x: usize, y: usize| Plane::new(&pixels, scene).crop(x, y, size);
        let mut shake = Shake::new();
        assert_eq!(shake.measure(seen(10, 10), 0.0), [0, 0]);
        for (jolted, shift) in [(seen(6, 12), [4, -2]), (seen(13, 9), [-3, 1])] {
            assert_eq!(shake.measure(jolted, 0.1), shift);
            assert_eq!(steadied(jolted, shift, &mut vec![0; size.area()]).row(20)[4..46], seen(10, 10).row(20)[4..46]);
        }
    }
}
