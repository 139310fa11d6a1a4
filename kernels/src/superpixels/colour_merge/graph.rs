//! Merging neighbouring regions, the least distinct first.
//!
//! A queue of single merges spends its time on mispredicted branches, so this merges in rounds: each region finds its
//! cheapest larger neighbour, and the regions with the lowest costs go. As only the smaller of two ever moves, a
//! sliver along an edge cannot weld the regions on its two sides together.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use crate::{scratch::Scratch, superpixels::forest};

/// Slots of the table that finds an earlier border between the same two regions.
const SLOTS: usize = 1 << 12;
const NO_OFFER: u64 = u64::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Region {
    colour: [f32; 3],
    area: f32,
}

/// Where two regions touch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Border {
    regions: [u32; 2],
    length: u32,
    /// The sum of the steps in colour across it.
    contrast: u32,
}

impl Border {
    /// One cell long.
    #[inline(always)]
    pub(super) fn new(regions: [u32; 2], contrast: u32) -> Self {
        Self { regions, length: 1, contrast }
    }

    /// What merging would lose. The contrast keeps the bands of a smooth gradient, such as the sky, from passing for
    /// regions: their colours differ, but there is no edge between them.
    #[inline(always)]
    fn cost(&self, one: &Region, other: &Region) -> f32 {
        let difference: f32 = (0..3).map(|channel| (one.colour[channel] - other.colour[channel]).abs()).sum();
        let weight = one.area * other.area * self.contrast as f32 / ((one.area + other.area) * self.length as f32);
        weight * (difference + 1.0)
    }
}

/// Regions and their borders. A region keeps the number of the patch that it grew from.
pub(super) struct Graph<'a> {
    regions: &'a mut [Region],
    parents: &'a mut [u32],
    /// The regions that are left come first.
    living: &'a mut [u32],
    /// For each region, the bits of its lowest cost above the number of that neighbour.
    offers: &'a mut [u64],
    borders: &'a mut [Border],
    slots: &'a mut [u32],
    patch_count: usize,
    border_count: usize,
}

impl<'a> Graph<'a> {
    pub(super) const fn scratch_bytes(cells: usize) -> usize {
        Scratch::bytes::<Region>(cells)
            + 2 * Scratch::bytes::<u32>(cells)
            + Scratch::bytes::<u64>(cells)
            + Scratch::bytes::<Border>(2 * cells)
            + Scratch::bytes::<u32>(SLOTS)
    }

    pub(super) fn new(cells: usize, scratch: &mut Scratch<'a>) -> Self {
        Self {
            regions: scratch.take(cells),
            parents: scratch.take(cells),
            living: scratch.take(cells),
            offers: scratch.take(cells),
            borders: scratch.take(2 * cells),
            slots: scratch.take(SLOTS),
            patch_count: 0,
            border_count: 0,
        }
    }

    /// Lends a number for each of `runs`, and the place for each patch's sum of cells' colours.
    #[inline(always)]
    pub(super) fn workspace(&mut self, runs: usize) -> (&mut [u32], &mut [[u32; 4]]) {
        (&mut self.parents[..runs], bytemuck::cast_slice_mut(self.regions))
    }

    /// Makes a region of each of the first `patches` sums.
    #[inline(always)]
    pub(super) fn start(&mut self, patches: usize) {
        for (patch, region) in self.regions[..patches].iter_mut().enumerate() {
            let [colour @ .., area] = bytemuck::cast::<_, [u32; 4]>(*region).map(|sum| sum as f32);
            *region = Region { colour: colour.map(|sum| sum / area), area };
            (self.parents[patch], self.living[patch]) = (patch as u32, patch as u32);
        }
        self.slots.fill(0);
        self.patch_count = patches;
    }

    /// Adds `border`, to an earlier one between the same regions if the table still knows of it. One that it has
    /// forgotten only stays in two parts for another round.
    #[inline(always)]
    pub(super) fn add(&mut self, border: Border) {
        let [one, other] = border.regions;
        let regions = [one.min(other), one.max(other)];
        let hash = regions[0].wrapping_mul(0x9e37_79b1).wrapping_add(regions[1].wrapping_mul(0x85eb_ca6b));
        let slot = &mut self.slots[(hash >> (32 - SLOTS.ilog2())) as usize];
        self.borders[self.border_count] = Border { regions, length: 0, contrast: 0 };
        let known = (*slot as usize).min(self.border_count);
        let index = select_unpredictable(self.borders[known].regions == regions, known, self.border_count);
        let sum = &mut self.borders[index];
        sum.length += border.length;
        sum.contrast = sum.contrast.wrapping_add(border.contrast);
        *slot = index as u32;
        self.border_count += usize::from((index == self.border_count) & (one != other));
    }

    /// Merges until at most `count` regions are left. Returns each patch's label, and the number of labels.
    pub(super) fn merge_down_to(mut self, count: usize) -> (&'a [u32], usize) {
        let mut left = self.patch_count;
        while left > count {
            self.make_offers(left);
            // Rounds shrink towards the end, where the order of merges decides which edges stay.
            let excess = left - count;
            left = self.merge_cheapest(left, (excess / 2 + count / 8 + 1).min(excess));
            for index in 0..core::mem::take(&mut self.border_count) {
                let border = self.borders[index];
                self.add(Border { regions: border.regions.map(|region| self.parents[region as usize]), ..border });
            }
        }
        self.living[..left].sort_unstable();
        for (label, &region) in (0..).zip(&self.living[..left]) {
            self.offers[region as usize] = label;
        }
        for (patch, label) in (0..).zip(&mut self.living[..self.patch_count]) {
            *label = self.offers[forest::root(self.parents, patch) as usize] as u32;
        }
        (&self.living[..self.patch_count], left)
    }

    fn make_offers(&mut self, left: usize) {
        for &region in &self.living[..left] {
            self.offers[region as usize] = NO_OFFER;
        }
        for border in &self.borders[..self.border_count] {
            let [first, second] = border.regions;
            let (one, other) = (&self.regions[first as usize], &self.regions[second as usize]);
            let (smaller, larger) = select_unpredictable(one.area < other.area, (first, second), (second, first));
            let offer = &mut self.offers[smaller as usize];
            *offer = (*offer).min(u64::from(border.cost(one, other).to_bits()) << 32 | u64::from(larger));
        }
    }

    /// Merges up to `merges` of the `left` regions into their neighbours, and returns how many are left then.
    fn merge_cheapest(&mut self, left: usize, merges: usize) -> usize {
        let (offers, living) = (&*self.offers, &mut self.living[..left]);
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
