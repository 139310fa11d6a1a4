//! The runs of a volume that fits in memory, each with the number of its component.

use alloc::vec::Vec;

use fearless_simd::Simd;

use super::{
    forest,
    grid::{Axis, Cursor, Link},
    paint,
    row::{self, CELLS, Word},
};
use crate::{Plane, Size, simd::vectorised};

#[derive(Debug)]
pub(super) struct Runs {
    words: Vec<Word>,
    words_per_row: usize,
    /// For each run, from 0 in raster order. [`paint::OVERRUN`] more follow, which mean nothing.
    pub(super) labels: Vec<u32>,
    pub(super) components: usize,
}

impl Runs {
    /// The most runs in rows of `size`.
    pub(super) const fn most(size: Size, joined: bool) -> usize {
        size.height * if joined { size.width.div_ceil(2) } else { size.width }
    }

    pub(super) const fn heap_bytes(bound: Size, joined: bool) -> usize {
        bound.height * bound.width.div_ceil(CELLS) * size_of::<Word>()
            + (Self::most(bound, joined) + paint::OVERRUN) * size_of::<u32>()
    }

    /// For rows of up to `bound`. Pages that the runs never reach stay untouched.
    pub(super) fn new(bound: Size, joined: bool) -> Self {
        assert!(Self::most(bound, joined) < u32::MAX as usize / 2, "{bound} cells are too many to label at once");
        let words = Vec::with_capacity(bound.height * bound.width.div_ceil(CELLS));
        let labels = Vec::with_capacity(Self::most(bound, joined) + paint::OVERRUN);
        Self { words, words_per_row: 0, labels, components: 0 }
    }

    /// Labels `cells`, whose rows are those of a volume of `axes`, as if no axis were periodic.
    pub(super) fn label(&mut self, simd: crate::Simd, cells: Plane<'_>, axes: &[Axis], joined: bool, links: &[Link]) {
        vectorised!(simd, |s| self.label_by(
            s,
            cells,
            joined,
            #[inline(always)]
            |runs, parents| runs.follow(links, axes, cells.size().height, joined, parents)
        ));
    }

    /// Labels `cells`, whose runs `connect` joins in a forest of their parents. No parent may come after its child.
    #[inline(always)]
    pub(super) fn label_by<S: Simd>(
        &mut self,
        s: S,
        cells: Plane<'_>,
        joined: bool,
        connect: impl FnOnce(&Self, &mut [u32]),
    ) {
        let (Size { width, height }, mut runs) = (cells.size(), 0);
        self.words_per_row = width.div_ceil(CELLS);
        self.words.resize(height * self.words_per_row, Word::default());
        for (y, words) in self.words.chunks_exact_mut(self.words_per_row.max(1)).enumerate() {
            runs = row::pack(s, cells.row(y), joined, words, runs);
        }

        let mut labels = core::mem::take(&mut self.labels);
        labels.clear();
        labels.extend(0..(runs + paint::OVERRUN) as u32);
        if runs > 0 {
            connect(self, &mut labels[..runs]);
        }
        self.components = forest::number(&mut labels[..runs]);
        self.labels = labels;
    }

    /// Joins the runs of so many `rows` to those that the `links` lead to.
    #[inline(always)]
    fn follow(&self, links: &[Link], axes: &[Axis], rows: usize, joined: bool, parents: &mut [u32]) {
        let mut cursor = Cursor::new(axes);
        for y in 0..rows {
            for link in if self.in_row(y).is_empty() { &[] } else { links } {
                if let Some((other, false)) = cursor.neighbour(link) {
                    row::each_contact(
                        self.row(y),
                        self.row(other),
                        link.reach,
                        joined,
                        #[inline(always)]
                        |run, other| forest::join(parents, run, other),
                    );
                }
            }
            cursor.advance();
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, y: usize) -> &[Word] {
        &self.words[y * self.words_per_row..][..self.words_per_row]
    }

    /// The numbers of the runs of row `y`.
    #[inline(always)]
    pub(super) fn in_row(&self, y: usize) -> core::ops::Range<usize> {
        let row = self.row(y);
        row.first().map_or(0, |word| word.first_run())..row.last().map_or(0, |word| word.end_run())
    }

    /// The labels of all runs, to be renamed.
    pub(super) fn labels_mut(&mut self) -> &mut [u32] {
        let runs = self.labels.len().saturating_sub(paint::OVERRUN);
        &mut self.labels[..runs]
    }
}
