//! Tidying a mask: specks out, gaps bridged, holes filled.

pub(super) mod bits;
pub(super) mod regions;
#[cfg(test)]
mod tests;

use self::{
    bits::Bits,
    regions::{Crowded, Regions},
};
use crate::{Plane, PlaneMut, Simd, Size, scratch::Scratch, simd::vectorised};

/// How much to tidy, in pixels. The steps run in this order, and 0 turns one off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cleaning {
    /// 8-connected regions of fewer pixels are removed.
    pub min_area: usize,
    /// Gaps up to twice this wide are bridged, by a closing with a square.
    pub close_radius: usize,
    /// Holes of up to this many pixels are filled. What reaches the picture's edge is no hole.
    pub max_hole_area: usize,
}

impl Cleaning {
    /// The three steps, in their order.
    pub const fn new(min_area: usize, close_radius: usize, max_hole_area: usize) -> Self {
        Self { min_area, close_radius, max_hole_area }
    }

    /// With `seeds`, a region also needs one of those to stay.
    pub(super) fn apply(
        &self,
        bits: &mut Bits<'_>,
        seeds: Option<&Bits<'_>>,
        regions: &mut Regions<'_>,
    ) -> Result<(), Crowded> {
        let specks = regions.label(bits, true).map(|()| {
            regions.measure(|y, run| [run.len() as u32, seeds.map_or(1, |seeds| seeds.count_in(y, run)), 0, 0]);
            regions.paint(bits, false, |[area, seeds, ..]| (area as usize) < self.min_area || seeds == 0);
        });
        bits.close(self.close_radius);
        if self.max_hole_area > 0 {
            let Size { width, height } = bits.size;
            regions.label(bits, false)?;
            regions.measure(|y, run| {
                let is_open = y == 0 || y == height - 1 || run.start == 0 || run.end == width;
                [run.len() as u32, is_open.into(), 0, 0]
            });
            regions.paint(bits, true, |[area, open, ..]| open == 0 && area as usize <= self.max_hole_area);
        }
        specks
    }
}

/// The scratch that [`clean`] needs for masks of up to `bound`.
pub const fn clean_scratch_bytes(bound: Size) -> usize {
    Bits::scratch_bytes(bound) + Regions::scratch_bytes(bound)
}

/// Tidies `mask` in place. Any pixel that is not 0 counts as set, and comes out as 255.
///
/// Returns false if specks or holes were left because the mask is too finely divided: more than about one run in
/// 16 pixels. Panics if `scratch` is smaller than [`clean_scratch_bytes`].
#[must_use]
pub fn clean(simd: Simd, mut mask: PlaneMut<'_>, cleaning: Cleaning, scratch: &mut [u8]) -> bool {
    let (size, mut scratch) = (mask.size(), Scratch::new(scratch));
    if size.area() == 0 {
        return true;
    }
    let mut bits = Bits::take(&mut scratch, size);
    pack(simd, mask.as_plane(), &mut bits);
    let is_complete = cleaning.apply(&mut bits, None, &mut Regions::take(&mut scratch, size)).is_ok();
    unpack(simd, &bits, &mut mask);
    is_complete
}

pub(super) fn pack(simd: Simd, mask: Plane<'_>, bits: &mut Bits<'_>) {
    vectorised!(simd, |s| bits.pack(s, mask));
}

pub(super) fn unpack(simd: Simd, bits: &Bits<'_>, mask: &mut PlaneMut<'_>) {
    vectorised!(simd, |s| for y in 0..bits.size.height {
        bits.unpack(s, y, mask.row_mut(y));
    });
}
