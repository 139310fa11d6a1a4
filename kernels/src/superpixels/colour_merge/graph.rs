//! Merging neighbouring regions, the least distinct first.
//!
//! A queue of single merges spends its time on mispredicted branches, so this merges in rounds: each region finds its
//! cheapest larger neighbour, and the regions with the lowest costs go. As only the smaller of two ever moves, a
//! sliver along an edge cannot weld the regions on its two sides together.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::borders::{Border, Borders};
use crate::{scratch::Scratch, superpixels::forest};

/// The bits of a region's lowest cost, above the number of that neighbour.
pub(super) type Offer = u64;
const NO_OFFER: Offer = Offer::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Region {
    colour: [f32; 3],
    area: f32,
}

/// What merging would lose. The contrast keeps the bands of a smooth gradient, such as the sky, from passing for
/// regions: their colours differ, but there is no edge between them.
#[inline(always)]
fn cost(border: &Border, one: &Region, other: &Region) -> f32 {
    let difference: f32 = (0..3).map(|channel| (one.colour[channel] - other.colour[channel]).abs()).sum();
    let weight = one.area * other.area * border.contrast as f32 / ((one.area + other.area) * border.length as f32);
    weight * (difference + 1.0)
}

/// Regions and their borders. A region keeps the number of the patch that it grew from.
pub(super) struct Graph<'a> {
    regions: &'a mut [Region],
    parents: &'a mut [u32],
    /// The regions that are left come first.
    living: &'a mut [u32],
    pub(super) borders: Borders<'a>,
    patch_count: usize,
}

impl<'a> Graph<'a> {
    pub(super) const fn scratch_bytes(cells: usize) -> usize {
        Scratch::bytes::<Region>(cells) + 2 * Scratch::bytes::<u32>(cells) + Borders::scratch_bytes(cells)
    }

    pub(super) fn new(cells: usize, scratch: &mut Scratch<'a>) -> Self {
        Self {
            regions: scratch.take(cells),
            parents: scratch.take(cells),
            living: scratch.take(cells),
            borders: Borders::new(cells, scratch),
            patch_count: 0,
        }
    }

    /// Lends a number for each run, and the place for each patch's sum of cells' colours.
    #[inline(always)]
    pub(super) fn workspace(&mut self) -> (&mut [u32], &mut [[u32; 4]]) {
        (self.parents, bytemuck::cast_slice_mut(self.regions))
    }

    /// Makes a region of each of the first `patches` sums.
    #[inline(always)]
    pub(super) fn start(&mut self, patches: usize) {
        for (patch, region) in self.regions[..patches].iter_mut().enumerate() {
            let [colour @ .., area] = bytemuck::cast::<_, [u32; 4]>(*region).map(|sum| sum as f32);
            *region = Region { colour: colour.map(|sum| sum / area), area };
            (self.parents[patch], self.living[patch]) = (patch as u32, patch as u32);
        }
        self.patch_count = patches;
    }

    /// Merges until at most `count` regions are left. Returns each patch's label, and the number of labels.
    pub(super) fn merge_down_to(mut self, count: usize, scratch: &mut Scratch<'_>) -> (&'a [u32], usize) {
        let offers = scratch.take::<Offer>(self.patch_count);
        let mut left = self.patch_count;
        while left > count {
            self.make_offers(offers, left);
            // Rounds shrink towards the end, where the order of merges decides which edges stay.
            let excess = left - count;
            left = self.merge_cheapest(offers, left, (excess / 2 + count / 8 + 1).min(excess));
            self.borders.follow(self.parents);
        }
        // The offers are done with, and hold each root's label for a moment.
        self.living[..left].sort_unstable();
        for (label, &region) in (0..).zip(&self.living[..left]) {
            offers[region as usize] = label;
        }
        for (patch, label) in (0..).zip(&mut self.living[..self.patch_count]) {
            *label = offers[forest::root(self.parents, patch) as usize] as u32;
        }
        (&self.living[..self.patch_count], left)
    }

    fn make_offers(&self, offers: &mut [Offer], left: usize) {
        for &region in &self.living[..left] {
            offers[region as usize] = NO_OFFER;
        }
        for border in self.borders.as_slice() {
            let [first, second] = border.regions;
            let (one, other) = (&self.regions[first as usize], &self.regions[second as usize]);
            let (smaller, larger) = select_unpredictable(one.area < other.area, (first, second), (second, first));
            let offer = &mut offers[smaller as usize];
            *offer = (*offer).min(u64::from(cost(border, one, other).to_bits()) << 32 | u64::from(larger));
        }
    }

    /// Merges up to `merges` of the `left` regions into their neighbours, and returns how many are left then.
    fn merge_cheapest(&mut self, offers: &[Offer], left: usize, merges: usize) -> usize {
        let living = &mut self.living[..left];
        let dearer = left - merges;
        living.select_nth_unstable_by_key(dearer, |&region| !(offers[region as usize] >> 32 << 32 | u64::from(region)));
        let mut kept = dearer;
        for index in dearer..left {
            let region = living[index];
            if offers[region as usize] == NO_OFFER {
                living.swap(kept, index);
                kept += 1;
                continue;
            }
            let root = forest::root(self.parents, offers[region as usize] as u32);
            self.parents[region as usize] = root;
            let (part, whole) = (self.regions[region as usize], &mut self.regions[root as usize]);
            whole.area += part.area;
            let share = part.area / whole.area;
            for (mean, added) in whole.colour.iter_mut().zip(part.colour) {
                *mean += (added - *mean) * share;
            }
        }
        for &region in &living[kept..] {
            self.parents[region as usize] = forest::root(self.parents, region);
        }
        kept
    }
}
