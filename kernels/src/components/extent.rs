//! The statistics of components of a volume.
//!
//! Neighbours are at most one cell apart, so along any axis a component covers one unbroken stretch. On a periodic
//! axis that is an arc, and two arcs that touch have one union. So parts must be merged only as they touch.

use alloc::vec::Vec;
use core::ops::Range;

use super::grid::Axis;

/// A component along one axis. On a periodic one it starts within the axis, and may run on past the end.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: usize,
    end: usize,
    /// Of the cells' centres.
    sum: f64,
}

impl Span {
    const EMPTY: Self = Self { start: usize::MAX, end: 0, sum: 0.0 };

    #[inline(always)]
    fn absorb(&mut self, other: Self) {
        *self = Self { start: self.start.min(other.start), end: self.end.max(other.end), sum: self.sum + other.sum };
    }

    fn moved(self, by: usize, cells: u64) -> Self {
        Self { start: self.start + by, end: self.end + by, sum: self.sum + by as f64 * cells as f64 }
    }
}

/// Where a component of a volume lies, and how large it is. Cell `i` of an axis reaches from `i` to `i + 1`.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Extent<'a> {
    cells: u64,
    spans: &'a [Span],
    axes: &'a [Axis],
}

impl Extent<'_> {
    /// The number of its cells.
    pub fn cells(&self) -> u64 {
        self.cells
    }

    /// The cells that it covers along `axis`. Across the seam of a periodic axis, the range ends past the axis's
    /// length. If it goes all the way round, the range is the whole axis.
    pub fn bounds(&self, axis: usize) -> Range<usize> {
        let Span { start, end, .. } = self.spans[axis];
        if self.is_ring(axis) { 0..self.axes[axis].length } else { start..end }
    }

    /// The mean of its cells' centres along `axis`. `None` if it covers all of a periodic axis, and so has no middle.
    pub fn centroid(&self, axis: usize) -> Option<f64> {
        (!self.is_ring(axis)).then(|| self.mean(axis))
    }

    pub(super) fn mean(&self, axis: usize) -> f64 {
        libm::fmod(self.spans[axis].sum / self.cells as f64, self.axes[axis].length as f64)
    }

    fn is_ring(&self, axis: usize) -> bool {
        self.axes[axis].periodic && self.spans[axis].end - self.spans[axis].start >= self.axes[axis].length
    }
}

/// The extents of numbered components.
#[derive(Debug)]
pub(super) struct Extents {
    axes: usize,
    cells: Vec<u64>,
    spans: Vec<Span>,
}

impl Extents {
    pub(super) const fn heap_bytes(axes: usize, capacity: usize) -> usize {
        capacity * (size_of::<u64>() + axes * size_of::<Span>())
    }

    pub(super) fn new(axes: usize, capacity: usize) -> Self {
        Self { axes, cells: Vec::with_capacity(capacity), spans: Vec::with_capacity(capacity * axes) }
    }

    /// Drops components from the end, or adds empty ones.
    pub(super) fn resize(&mut self, count: usize) {
        self.cells.resize(count, 0);
        self.spans.resize(count * self.axes, Span::EMPTY);
    }

    pub(super) fn get<'a>(&'a self, index: usize, axes: &'a [Axis]) -> Extent<'a> {
        Extent { cells: self.cells[index], spans: &self.spans[index * self.axes..][..self.axes], axes }
    }

    pub(super) fn push(&mut self, extent: Extent<'_>) {
        self.cells.push(extent.cells);
        self.spans.extend(extent.spans);
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.cells.extend(&other.cells);
        self.spans.extend(&other.spans);
    }

    pub(super) fn copy(&mut self, from: usize, to: usize) {
        self.cells[to] = self.cells[from];
        self.spans.copy_within(from * self.axes..(from + 1) * self.axes, to * self.axes);
    }

    /// Adds the cells `along` the row at `position`. All of them widen the bounds, but only the first `cells` count.
    #[inline(always)]
    pub(super) fn add(&mut self, index: usize, position: &[usize], along: Range<usize>, cells: usize) {
        let (spans, weight) = (&mut self.spans[index * self.axes..][..self.axes], cells as i64 as f64);
        for (span, &at) in spans.iter_mut().zip(position) {
            span.absorb(Span { start: at, end: at + 1, sum: (at as i64 as f64 + 0.5) * weight });
        }
        let sum = (along.start as i64 as f64 + 0.5 * weight) * weight;
        spans[position.len()].absorb(Span { start: along.start, end: along.end, sum });
        self.cells[index] += cells as u64;
    }

    /// Moves all components by `origin`.
    pub(super) fn move_by(&mut self, origin: &[usize], axes: &[Axis]) {
        for (spans, &cells) in self.spans.chunks_exact_mut(self.axes).zip(&self.cells) {
            for ((span, &by), axis) in spans.iter_mut().zip(origin).zip(axes) {
                *span = span.moved(by, cells);
                if span.start == axis.length {
                    // It lies only in the layer that was borrowed across the seam.
                    (span.start, span.end) = (0, 1);
                }
            }
        }
    }

    /// Adds component `from` to component `into`, which it touches.
    pub(super) fn merge(&mut self, into: usize, from: usize, axes: &[Axis]) {
        for (axis, &Axis { length, periodic }) in axes.iter().enumerate() {
            let mut parts = [into, from].map(|index| (self.spans[index * self.axes + axis], self.cells[index]));
            parts.sort_unstable_by_key(|(span, _)| span.start);
            let [(mut lower, cells), (higher, _)] = parts;
            if periodic && lower.end < higher.start {
                // They do not meet within the axis, so they meet across its seam.
                lower = lower.moved(length, cells);
            }
            lower.absorb(higher);
            // A spiral goes round for ever, and its bounds must not.
            lower.end = lower.end.min(lower.start + length);
            self.spans[into * self.axes + axis] = lower;
        }
        self.cells[into] += self.cells[from];
    }
}
