//! The list of where regions touch.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use crate::scratch::Scratch;

/// Borders come roughly in raster order, so a table that stays in the nearest cache finds nearly every repeat.
const SLOTS: usize = 1 << 10;

/// Where two regions touch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Border {
    /// In the list, the lower comes first.
    pub(super) regions: [u32; 2],
    /// In cells.
    pub(super) length: u32,
    /// The sum of the steps in colour across it.
    pub(super) contrast: u32,
}

/// The last border with this hash, and its index in the list.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    regions: [u32; 2],
    index: u32,
}

pub(super) struct Borders<'a> {
    list: &'a mut [Border],
    slots: &'a mut [Slot],
    count: usize,
}

impl<'a> Borders<'a> {
    pub(super) const fn scratch_bytes(cells: usize) -> usize {
        Scratch::bytes::<Border>(2 * cells) + Scratch::bytes::<Slot>(SLOTS)
    }

    pub(super) fn new(cells: usize, scratch: &mut Scratch<'a>) -> Self {
        let slots = scratch.take(SLOTS);
        slots.fill(Slot::zeroed());
        Self { list: scratch.take(2 * cells), slots, count: 0 }
    }

    pub(super) fn as_slice(&self) -> &[Border] {
        &self.list[..self.count]
    }

    /// Adds `border`, to an earlier one between the same regions if the table still knows of it. One that it has
    /// forgotten only stays in two parts for another round.
    #[inline(always)]
    pub(super) fn add(&mut self, border: Border) {
        let [one, other] = border.regions;
        let regions = [one.min(other), one.max(other)];
        let hash = regions[0].wrapping_mul(0x9e37_79b1).wrapping_add(regions[1].wrapping_mul(0x85eb_ca6b));
        let slot = &mut self.slots[..SLOTS][(hash >> (32 - SLOTS.ilog2())) as usize];
        let is_new = (slot.regions[0] ^ regions[0]) | (slot.regions[1] ^ regions[1]) != 0;
        *slot = Slot { regions, index: select_unpredictable(is_new, self.count as u32, slot.index) };
        self.list[self.count] = Border { regions, length: 0, contrast: 0 };
        let sum = &mut self.list[slot.index as usize];
        sum.length += border.length;
        sum.contrast = sum.contrast.wrapping_add(border.contrast);
        self.count += usize::from(is_new);
    }

    /// Moves each border to the `parents` of its regions, and drops those that now lie inside one.
    pub(super) fn follow(&mut self, parents: &[u32]) {
        let mut kept = 0;
        for index in 0..core::mem::take(&mut self.count) {
            let border = self.list[index];
            let regions = border.regions.map(|region| parents[region as usize]);
            self.list[kept] = Border { regions, ..border };
            kept += usize::from(regions[0] != regions[1]);
        }
        self.slots.fill(Slot::zeroed());
        for index in 0..kept {
            self.add(self.list[index]);
        }
    }
}
