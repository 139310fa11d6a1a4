//! Winner takes all: each pixel's cheapest disparity so far.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{i16x16, prelude::*};

use super::{
    check::PARTS,
    filter::View,
    paired::{CHUNK, Grid},
};
use crate::scratch::Scratch;

/// The cost of a disparity that was not tried.
pub(super) const UNTRIED: i16 = i16::MAX;

/// One row of a chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Winner {
    pub(super) cost: [i16; CHUNK],
    pub(super) label: [i16; CHUNK],
    /// The costs of the label tried before the winner, of the label above the winner, and of the latest one.
    before: [i16; CHUNK],
    after: [i16; CHUNK],
    latest: [i16; CHUNK],
}

impl Winner {
    /// Labels must come in rising order. Only the left view keeps what fractions are found from.
    #[inline(always)]
    pub(super) fn offer<S: Simd>(&mut self, s: S, costs: i16x16<S>, label: usize, view: View) {
        let (cost, held) = (i16x16::load_array(s, self.cost), i16x16::load_array(s, self.label));
        let (wins, label) = (costs.simd_lt(cost), i16x16::splat(s, label as i16));
        self.cost = costs.min(cost).to_array();
        self.label = wins.select(label, held).to_array();
        if view == View::Left {
            let (before, latest) = (i16x16::load_array(s, self.before), i16x16::load_array(s, self.latest));
            let after = held.simd_eq(label - 1).select(costs, i16x16::load_array(s, self.after));
            self.after = wins.select(i16x16::splat(s, UNTRIED), after).to_array();
            self.before = wins.select(latest, before).to_array();
            self.latest = costs.to_array();
        }
    }

    /// The `PARTS` from each label to the tip of a V through its cost and its neighbours'. Right only where the label
    /// below was tried.
    pub(super) fn fractions(&self) -> [i16; CHUNK] {
        core::array::from_fn(|lane| {
            let [before, cost, after] = [self.before[lane], self.cost[lane], self.after[lane]].map(f32::from);
            let parts = f32::from(PARTS / 2) * (before - after) / (before.max(after) - cost).max(1.0);
            if self.after[lane] == UNTRIED { 0 } else { parts as i16 }
        })
    }
}

pub(super) struct Winners<'a> {
    chunks: &'a mut [[Winner; 2]],
    grid: Grid,
}

impl<'a> Winners<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        Scratch::bytes::<[Winner; 2]>(grid.count())
    }

    pub(super) fn new(grid: Grid, scratch: &mut Scratch<'a>) -> Self {
        Self { chunks: scratch.take(grid.count()), grid }
    }

    pub(super) fn clear(&mut self) {
        let none = [UNTRIED; CHUNK];
        self.chunks.fill([Winner { cost: none, label: [0; CHUNK], before: none, after: none, latest: none }; 2]);
    }

    pub(super) fn row(&self, pair: usize) -> &[[Winner; 2]] {
        &self.chunks[pair * self.grid.chunks..][..self.grid.chunks]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, pair: usize) -> &mut [[Winner; 2]] {
        &mut self.chunks[pair * self.grid.chunks..][..self.grid.chunks]
    }
}
