//! How a volume is cut.

use alloc::vec::Vec;
use core::ops::Range;

use super::labeller::PAINTED_CELLS;
use crate::{
    Size,
    components::{Axis, MAX_AXES, Stencil, extent::Extents, grid, runs::Runs},
};

/// A volume, its stencil and its chunks, which are numbered in raster order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) axes: Vec<Axis>,
    pub(super) stencil: Stencil,
    pub(super) measures: bool,
    sides: Vec<usize>,
    /// The chunks along each axis.
    counts: Vec<usize>,
    /// The last axis that is cut. A chunk is contiguous in the volume from this axis on.
    pub(super) cut_axis: usize,
}

/// Where one chunk lies.
pub(super) struct Chunk {
    pub(super) origin: Vec<usize>,
    /// Its own cells.
    pub(super) owned: Vec<Axis>,
    /// Those and the layer that it borrows.
    pub(super) read: Vec<Axis>,
    /// A bit for each axis on which it borrows a layer.
    pub(super) borrows: u32,
    /// A bit for each axis on which it lends its first layer.
    pub(super) lends: u32,
}

impl Plan {
    /// Cuts a volume of `axes` into chunks with these `sides`, which may be longer than the axes.
    ///
    /// Panics unless the three have the same number of axes, or if an axis or a side is empty.
    pub fn new(axes: &[Axis], sides: &[usize], stencil: Stencil) -> Self {
        assert!(axes.len() == sides.len() && axes.len() == stencil.axes(), "the numbers of axes differ");
        let sides: Vec<_> = axes.iter().zip(sides).map(|(axis, &side)| side.min(axis.length)).collect();
        assert!(!sides.contains(&0), "a chunk cannot be empty");
        let counts: Vec<_> = axes.iter().zip(&sides).map(|(axis, &side)| axis.length.div_ceil(side)).collect();
        let cut_axis = counts.iter().rposition(|&count| count > 1).unwrap_or(0);
        Self { axes: axes.into(), stencil, measures: false, sides, counts, cut_axis }
    }

    /// Also finds each component's [`Extent`](crate::components::Extent), which takes more time and memory.
    #[must_use]
    pub fn measuring(self) -> Self {
        Self { measures: true, ..self }
    }

    /// The number of chunks.
    pub fn chunks(&self) -> usize {
        self.counts.iter().product()
    }

    /// The most cells that are read for one chunk.
    pub fn chunk_cells(&self) -> usize {
        self.bound().area()
    }

    /// The most that a [`Labeller`](super::Labeller) and its survey hold, on the worst cells that there can be.
    pub fn labeller_bytes(&self) -> usize {
        let (bound, joined) = (self.bound(), self.stencil.joins_rows);
        let (runs, axes) = (Runs::most(bound, joined), self.axes.len());
        let first = self.chunk(0);
        let faces = (0..axes).filter(|axis| first.borrows >> axis & 1 != 0);
        let on_faces: usize = faces.map(|axis| 2 * bound.area() / first.read[axis].length).sum();
        let extents = if self.measures { Extents::heap_bytes(axes, runs + on_faces.min(runs)) } else { 0 };
        let numbers = 2 * runs + 4 * on_faces + PAINTED_CELLS.max(bound.width);
        Runs::heap_bytes(bound, joined) + numbers * size_of::<u32>() + extents
    }

    /// What a [`Join`](super::Join) holds even for an empty volume. It adds up to 20 bytes for each part of a
    /// component that reaches a face, and if it is measuring, 8 more and 24 for each axis.
    pub fn join_bytes(&self) -> usize {
        (self.chunks() + 2 * self.stretches()).saturating_mul(size_of::<u32>())
    }

    /// The ranges of the volume, in raster order, that make up a chunk's input when they are laid end to end.
    pub fn reads(&self, chunk: usize) -> impl Iterator<Item = Range<usize>> {
        let Chunk { origin, read, .. } = self.chunk(chunk);
        self.ranges(origin, read)
    }

    /// Those of the `part` at `origin`.
    pub(super) fn ranges(&self, origin: Vec<usize>, part: Vec<Axis>) -> impl Iterator<Item = Range<usize>> {
        // The axes after this one are taken whole, so a range spans them.
        let is_partial = |&axis: &usize| origin[axis] > 0 || part[axis].length != self.axes[axis].length;
        let last = (0..part.len()).rfind(is_partial).unwrap_or(0);
        let (length, end) = (self.axes[last].length, origin[last] + part[last].length);
        let layer: usize = self.axes[last + 1..].iter().map(|axis| axis.length).product();
        (0..grid::rows(&part[..=last])).flat_map(move |mut row| {
            let mut position = [0; MAX_AXES];
            for axis in (0..last).rev() {
                (position[axis], row) = (row % part[axis].length, row / part[axis].length);
            }
            let start = self.index(&origin, &position[..last]) * length;
            let ranges = [origin[last]..end.min(length), 0..end.saturating_sub(length)].into_iter();
            ranges
                .filter(|range| !range.is_empty())
                .map(move |range| (start + range.start) * layer..(start + range.end) * layer)
        })
    }

    /// The raster index, over as many of the first axes as it has, of a `position` in the chunk at `origin`.
    fn index(&self, origin: &[usize], position: &[usize]) -> usize {
        let places = position.iter().zip(origin).zip(&self.axes);
        places.fold(0, |index, ((at, origin), axis)| index * axis.length + (origin + at) % axis.length)
    }

    /// The rows of the largest input.
    pub(super) fn bound(&self) -> Size {
        grid::size(&self.chunk(0).read)
    }

    pub(super) fn chunk(&self, number: usize) -> Chunk {
        let all = 0..self.axes.len();
        let origin: Vec<_> =
            all.clone().map(|axis| number / self.step(axis) % self.counts[axis] * self.sides[axis]).collect();
        let left = |axis: usize| self.axes[axis].length - origin[axis];
        let borrows = grid::bits(all.clone(), |axis| self.axes[axis].periodic || left(axis) > self.sides[axis]);
        let lends = grid::bits(all.clone(), |axis| self.axes[axis].periodic || origin[axis] > 0);
        let [owned, read] = [0, borrows].map(|more| {
            let lengths = all.clone().map(|axis| self.sides[axis].min(left(axis)) + (more >> axis & 1) as usize);
            lengths.map(|length| Axis { length, periodic: false }).collect()
        });
        Chunk { origin, owned, read, borrows, lends }
    }

    /// How far apart the numbers of neighbours along `axis` are.
    fn step(&self, axis: usize) -> usize {
        self.counts[axis + 1..].iter().product()
    }

    /// The chunk that lends a layer to `chunk` along `axis`.
    pub(super) fn next(&self, chunk: usize, axis: usize) -> usize {
        let (step, count) = (self.step(axis), self.counts[axis]);
        if chunk / step % count + 1 < count { chunk + step } else { chunk - (count - 1) * step }
    }

    /// The number of stretches: parts of a chunk that are contiguous in the volume.
    pub(super) fn stretches(&self) -> usize {
        grid::rows(&self.axes[..=self.cut_axis]) * self.counts[self.cut_axis]
    }

    /// The number, in the volume's raster order, of the stretch that holds the row at `position` in `chunk`.
    pub(super) fn stretch(&self, chunk: &Chunk, position: &[usize]) -> usize {
        let axis = self.cut_axis;
        self.index(&chunk.origin, &position[..axis]) * self.counts[axis] + chunk.origin[axis] / self.sides[axis]
    }
}
