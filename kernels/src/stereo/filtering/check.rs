//! The left-right check, and the estimate that the later stages mend.

use super::{
    features::Features,
    paired::{CHUNK, Grid, Paired},
    volumes::SubVolumes,
    winners::{UNTRIED, Winners},
};
use crate::scratch::Scratch;

/// The parts of a pixel in which disparities are measured. The largest disparity then fits 15 bits.
pub(super) const PARTS: i16 = 128;
/// In place of a measurement.
pub(super) const UNMEASURED: i16 = i16::MIN;

pub(super) struct Estimate<'a> {
    /// The left view's whole disparities.
    pub(super) labels: Paired<'a, 1>,
    /// 255 where the right view has just the same disparity, and else 0. Only these pixels fill others.
    pub(super) sure: Paired<'a, 1>,
    /// The right view's whole disparities.
    pub(super) right: Paired<'a, 1>,
    /// Disparities in `PARTS`, where the views agree within a pixel.
    pub(super) measured: &'a mut [i16],
    pub(super) grid: Grid,
}

impl<'a> Estimate<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        3 * Paired::<1>::scratch_bytes(grid) + Scratch::bytes::<i16>(2 * CHUNK * grid.count())
    }

    pub(super) fn new(grid: Grid, scratch: &mut Scratch<'a>) -> Self {
        let [labels, sure, right] = [(); 3].map(|()| Paired::new(grid, scratch));
        Self { labels, sure, right, measured: scratch.take(2 * CHUNK * grid.count()), grid }
    }

    #[inline(always)]
    pub(super) fn measured(&self, y: usize) -> &[i16] {
        &self.measured[y * self.grid.columns()..][..self.grid.columns()]
    }

    pub(super) fn keep_right(&mut self, winners: &Winners<'_>) {
        keep_labels(winners, self.grid, &mut self.right);
    }

    /// Takes the left view's winners. The right view's must have been kept.
    pub(super) fn check(&mut self, left: &Features<'_>, winners: &Winners<'_>, volumes: &SubVolumes<'_>) {
        let grid = self.grid;
        keep_labels(winners, grid, &mut self.labels);
        self.measured.fill(UNMEASURED);
        for pair in 0..grid.pairs {
            let (right, sure) = (self.right.pair(0, pair), self.sure.pair_mut(0, pair));
            sure.fill([0; 2]);
            for (chunk, rows) in winners.row(pair).iter().enumerate().filter(|&(chunk, _)| left.textured(pair, chunk)) {
                for (row, winner) in rows.iter().enumerate() {
                    let measured = &mut self.measured[(2 * pair + row) * grid.columns()..];
                    let fractions = winner.fractions();
                    for (lane, x) in (chunk * CHUNK..grid.size.width).take(CHUNK).enumerate() {
                        let label = winner.label[lane] as usize;
                        if label > x || winner.cost[lane] == UNTRIED {
                            continue;
                        }
                        let gap = label.abs_diff(right[x - label][row].into());
                        let flanked = label > 0 && volumes.contains(label - 1, pair, chunk);
                        let parts = winner.label[lane] * PARTS + if flanked { fractions[lane] } else { 0 };
                        sure[x][row] = if gap == 0 { 255 } else { 0 };
                        measured[x] = if gap <= 1 { parts } else { UNMEASURED };
                    }
                }
            }
        }
    }
}

fn keep_labels(winners: &Winners<'_>, grid: Grid, labels: &mut Paired<'_, 1>) {
    for pair in 0..grid.pairs {
        for (labels, [upper, lower]) in labels.pair_mut(0, pair).chunks_exact_mut(CHUNK).zip(winners.row(pair)) {
            for (lane, labels) in labels.iter_mut().enumerate() {
                *labels = (upper.label[lane] | lower.label[lane] << 8).to_le_bytes();
            }
        }
    }
}
