//! Volumes to test on, and the flood fill.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use proptest::prelude::*;

use crate::{
    components::{Axis, Extent, Stencil},
    testing::Noise,
};

#[derive(Clone, Debug)]
pub(super) struct Volume {
    pub(super) axes: Vec<Axis>,
    pub(super) cells: Vec<u8>,
    /// 3×…×3 cells.
    pub(super) stencil: Vec<u8>,
}

fn position(mut index: usize, lengths: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut position: Vec<_> = lengths.rev().map(|length| (index % length, index /= length).0).collect();
    position.reverse();
    position
}

/// The cells of [`Stencil::of_rank`].
pub(super) fn stencil_of_rank(axes: usize, rank: usize) -> Vec<u8> {
    let moves = |index| position(index, (0..axes).map(|_| 3)).iter().filter(|&&at| at != 1).count();
    (0..3usize.pow(axes as u32)).map(|index| u8::from(moves(index) <= rank)).collect()
}

/// One square spiral with a path of one cell, in every plane of the last two axes.
fn spiral(position: &[usize], axes: &[Axis]) -> bool {
    let ([.., y, x], [.., rows, columns]) = (position, axes) else { return true };
    let ring = *y.min(x).min(&(rows.length - 1 - y)).min(&(columns.length - 1 - x));
    ring.is_multiple_of(2) != (*x == ring && *y == ring + 1)
}

impl Volume {
    pub(super) fn position(&self, index: usize) -> Vec<usize> {
        position(index, self.axes.iter().map(|axis| axis.length))
    }

    /// Noise of any density, long runs, a checkerboard or a spiral.
    pub(super) fn new(axes: Vec<Axis>, stencil: Vec<u8>, seed: u64) -> Self {
        let (mut volume, mut noise) = (Self { axes, cells: Vec::new(), stencil }, Noise(seed));
        let (kind, gaps, mut is_set) = (noise.byte() % 8, noise.byte(), false);
        for index in 0..volume.axes.iter().map(|axis| axis.length).product() {
            let position = volume.position(index);
            is_set = match kind {
                0 => position.iter().sum::<usize>().is_multiple_of(2),
                1 => spiral(&position, &volume.axes),
                2 => is_set != (noise.byte() < 5),
                3 | 4 => noise.byte() < gaps / 4,
                _ => noise.byte() > gaps,
            };
            volume.cells.push(if is_set { noise.byte().max(1) } else { 0 });
        }
        volume
    }

    pub(super) fn stencil(&self) -> Stencil {
        Stencil::from_cells(&self.stencil).unwrap()
    }

    /// The label of each cell, and the cells of each component.
    pub(super) fn flood_fill(&self) -> (Vec<u32>, Vec<Vec<usize>>) {
        let is_set = |&index: &usize| self.stencil[index] != 0 || self.stencil[self.stencil.len() - 1 - index] != 0;
        let steps: Vec<_> =
            (0..self.stencil.len()).filter(is_set).map(|index| position(index, self.axes.iter().map(|_| 3))).collect();
        let (mut labels, mut components) = (vec![0; self.cells.len()], Vec::new());
        for seed in 0..self.cells.len() {
            let (mut members, mut waiting) = (Vec::new(), vec![seed]);
            while let Some(cell) = waiting.pop() {
                if self.cells[cell] != 0 && labels[cell] == 0 {
                    labels[cell] = components.len() as u32 + 1;
                    members.push(cell);
                    let from = self.position(cell);
                    waiting.extend(steps.iter().filter_map(|step| self.neighbour(&from, step)));
                }
            }
            components.extend((!members.is_empty()).then_some(members));
        }
        (labels, components)
    }

    fn neighbour(&self, from: &[usize], step: &[usize]) -> Option<usize> {
        from.iter().zip(step).zip(&self.axes).try_fold(0, |index, ((at, step), &Axis { length, periodic })| {
            let at = if periodic { (at + step + length - 1) % length } else { (at + step).checked_sub(1)? };
            (at < length).then_some(index * length + at)
        })
    }

    /// The bounds and the centroid of connected `members` along `axis`.
    pub(super) fn span(&self, members: &[usize], axis: usize) -> (Range<usize>, Option<f64>) {
        let Axis { length, periodic } = self.axes[axis];
        let along: Vec<_> = members.iter().map(|&cell| self.position(cell)[axis]).collect();
        let is_start = |at: &usize| along.contains(at) && !(periodic && along.contains(&((at + length - 1) % length)));
        let Some(start) = (0..length).find(is_start) else { return (0..length, None) };
        let unwrapped = || along.iter().map(|&at| if at < start { at + length } else { at });
        let mean = unwrapped().sum::<usize>() as f64 / members.len() as f64 + 0.5;
        (start..unwrapped().max().unwrap() + 1, Some(mean % length as f64))
    }

    /// Panics unless `extent` is that of `members`, on the axes from `first` on.
    pub(super) fn assert_extent(&self, members: &[usize], extent: Extent<'_>, first: usize) {
        assert_eq!(extent.cells(), members.len() as u64);
        for axis in first..self.axes.len() {
            let (bounds, centroid) = self.span(members, axis);
            assert_eq!(
                (extent.bounds(axis - first), extent.centroid(axis - first)),
                (
                    bounds,
                    centroid.map(|mean| {
                        extent.centroid(axis - first).filter(|found| (found - mean).abs() < 1e-9).unwrap_or(mean)
                    })
                )
            );
        }
    }
}

/// Volumes with so many axes, of which any may be periodic, and with usual or random stencils.
pub(super) fn volumes(axes: core::ops::RangeInclusive<usize>) -> impl Strategy<Value = Volume> {
    (axes, any::<u64>()).prop_map(|(count, seed)| {
        let mut noise = Noise(seed);
        let (longest, is_wide) = ([300, 40, 11, 6, 4][count - 1], noise.byte() < 64);
        let axis = |axis: usize| {
            let longest = if !is_wide {
                longest
            } else if axis + 1 == count {
                140
            } else {
                2 + longest / 4
            };
            Axis { length: 1 + usize::from(noise.byte()) * longest / 256, periodic: noise.byte() < 100 }
        };
        let axes = (0..count).map(axis).collect();
        let (kind, density) = (usize::from(noise.byte()), noise.byte() / count as u8);
        let random = (0..3usize.pow(count as u32)).map(|_| u8::from(noise.byte() < density)).collect();
        Volume::new(axes, if kind < 100 { stencil_of_rank(count, 1 + kind % count) } else { random }, !seed)
    })
}
