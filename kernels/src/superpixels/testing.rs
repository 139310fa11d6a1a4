//! Pictures to segment, and the rules that all labels obey.

use alloc::{vec, vec::Vec};

use crate::{
    Rgb, Size,
    testing::{Noise, Padded, with_dirty_scratch},
};

/// Three planes with padded rows.
pub(super) struct Picture([Padded; 3]);

impl Picture {
    pub(super) fn from_fn(size: Size, mut colour: impl FnMut(usize, usize) -> [u8; 3]) -> Self {
        Self([0, 1, 2].map(|channel| Padded::from_fn(size, 3 + channel, |x, y| colour(x, y)[channel])))
    }

    /// Slanted blocks of random colours, `side` pixels wide, under noise.
    pub(super) fn blocks(size: Size, side: usize, seed: u64) -> Self {
        let mut grain = Noise(seed);
        Self::from_fn(size, |x, y| {
            let block = ((x + y / 3) / side * 1009 + y / side) as u64;
            let mut noise = Noise((seed ^ block).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            [(); 3].map(|()| noise.byte().saturating_add(grain.byte() % 16))
        })
    }

    /// The colour at `x`, `y`, or at the nearest pixel inside.
    pub(super) fn clamped(&self, x: isize, y: isize) -> [u8; 3] {
        let Size { width, height } = self.rgb().size();
        self.rgb().row((y.max(0) as usize).min(height - 1)).map(|row| row[(x.max(0) as usize).min(width - 1)])
    }

    pub(super) fn rgb(&self) -> Rgb<'_> {
        Rgb::new(self.0.each_ref().map(Padded::plane))
    }
}

/// The labels that `segment` gives, in raster order. Panics unless they are dense, connected and as many as it says.
pub(super) fn checked_labels(
    size: Size,
    scratch_bytes: usize,
    segment: impl FnOnce(crate::PlaneMut<'_, u16>, &mut [u8]) -> usize,
) -> Vec<u16> {
    let mut plane = Padded::from_fn(size, 5, |_, _| u16::MAX);
    let count = with_dirty_scratch(scratch_bytes, |scratch| segment(plane.plane_mut(), scratch));
    let labels = plane.pixels();
    let mut used = labels.clone();
    used.sort_unstable();
    used.dedup();
    assert!(used.into_iter().map(usize::from).eq(0..count), "the labels are not those from 0 to {count}");
    assert_eq!(flood(&labels, size).into_iter().max(), Some(count as u32 - 1), "a label is in two parts");
    labels
}

/// The number of each pixel's 4-connected area of equal `values`, in raster order.
pub(super) fn flood(values: &[u16], size: Size) -> Vec<u32> {
    let (mut areas, mut count) = (vec![None; size.area()], 0);
    for start in 0..size.area() {
        if areas[start].is_some() {
            continue;
        }
        let mut open = vec![(start % size.width, start / size.width)];
        while let Some((x, y)) = open.pop() {
            if x < size.width && y < size.height {
                let pixel = y * size.width + x;
                if values[pixel] == values[start] && areas[pixel].replace(count).is_none() {
                    open.extend([(x + 1, y), (x.wrapping_sub(1), y), (x, y + 1), (x, y.wrapping_sub(1))]);
                }
            }
        }
        count += 1;
    }
    areas.into_iter().flatten().collect()
}
