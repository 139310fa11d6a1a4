//! Connected components from runs of set pixels, in one pass that remembers only the row above.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use crate::{Plane, Point, Simd, Size, scratch::Scratch, simd::vectorised};

/// Set pixels that touch by a side or a corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    /// The number of pixels.
    pub area: u32,
    /// Left, top, width and height of the box around them.
    pub bounds: [u32; 4],
    /// The mean of their centres.
    pub centroid: Point,
}

/// A run, and a node of the union-find forest. A root holds the totals of its component so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    /// Of x and y at the pixels' centres, doubled to be whole.
    sums: [u64; 2],
    start: u32,
    end: u32,
    parent: u32,
    area: u32,
    /// Left and top.
    min: [u32; 2],
    /// Just past the right and the bottom.
    max: [u32; 2],
}

impl Run {
    fn new(index: usize, start: u32, end: u32, y: u32) -> Self {
        let area = end - start;
        let sums = [start + end, 2 * y + 1].map(|doubled| u64::from(doubled) * u64::from(area));
        Self { sums, start, end, parent: index as u32, area, min: [start, y], max: [end, y + 1] }
    }

    fn absorb(&mut self, other: Self) {
        self.area += other.area;
        for axis in 0..2 {
            self.sums[axis] += other.sums[axis];
            self.min[axis] = self.min[axis].min(other.min[axis]);
            self.max[axis] = self.max[axis].max(other.max[axis]);
        }
    }

    fn component(&self) -> Component {
        let ([left, top], [right, bottom]) = (self.min, self.max);
        let [x, y] = self.sums.map(|sum| sum as f32 / (2.0 * self.area as f32));
        Component { area: self.area, bounds: [left, top, right - left, bottom - top], centroid: Point::new(x, y) }
    }
}

/// The scratch that [`find`] needs for masks of up to `bound`.
pub const fn scratch_bytes(bound: Size) -> usize {
    Scratch::bytes::<Run>(2 * bound.width.div_ceil(2))
}

/// Calls `found` with each 8-connected component of the non-zero pixels, in the order in which they end.
///
/// Panics if `scratch` is shorter than [`scratch_bytes`].
pub fn find(simd: Simd, mask: Plane<'_>, scratch: &mut [u8], found: &mut dyn FnMut(Component)) {
    let runs = Scratch::new(scratch).take(2 * mask.size().width.div_ceil(2));
    vectorised!(simd, |s| scan(s, mask, runs, found));
}

#[inline(always)]
fn scan<S: fearless_simd::Simd>(s: S, mask: Plane<'_>, runs: &mut [Run], found: &mut dyn FnMut(Component)) {
    let mut above = 0..0;
    for y in 0..mask.size().height + 1 {
        // Rows take the two halves of `runs` in turn. One more, empty row ends what is still open.
        let first = y % 2 * (runs.len() / 2);
        let row = if y < mask.size().height { mask.row(y) } else { &[] };
        let here = first..split(s, row, y as u32, runs, first);
        let mut candidate = above.start;
        for index in here.clone() {
            let Run { start, end, .. } = runs[index];
            while candidate < above.end && runs[candidate].end < start {
                candidate += 1;
            }
            let mut touching = candidate;
            while touching < above.end && runs[touching].start <= end {
                // The newest run becomes the root, so nothing in this row points into the row above.
                let root = root(runs, touching);
                if root != index {
                    runs[root].parent = index as u32;
                    runs[index].absorb(runs[root]);
                }
                touching += 1;
            }
        }
        for index in above {
            if runs[index].parent as usize == index {
                found(runs[index].component());
            }
        }
        above = here;
    }
}

#[inline(always)]
fn root(runs: &mut [Run], start: usize) -> usize {
    let mut root = start;
    while runs[root].parent as usize != root {
        root = runs[root].parent as usize;
    }
    let mut index = start;
    while index != root {
        index = core::mem::replace(&mut runs[index].parent, root as u32) as usize;
    }
    root
}

/// Writes the runs of `row` from `runs[next]` on, and returns the index after the last.
#[inline(always)]
fn split<S: fearless_simd::Simd>(s: S, row: &[u8], y: u32, runs: &mut [Run], mut next: usize) -> usize {
    let mut open = None;
    for x in (0..row.len() + 1).step_by(64) {
        let bits = set_bits(s, &row[x..]);
        let mut changes = bits ^ (bits << 1 | u64::from(open.is_some()));
        while changes != 0 {
            let at = x as u32 + changes.trailing_zeros();
            changes &= changes - 1;
            match open.take() {
                None => open = Some(at),
                Some(start) => {
                    runs[next] = Run::new(next, start, at, y);
                    next += 1;
                }
            }
        }
    }
    next
}

/// A bit for each of the first 64 `pixels` that is set.
#[inline(always)]
fn set_bits<S: fearless_simd::Simd>(s: S, pixels: &[u8]) -> u64 {
    let (mut padded, mut bits) = ([0; 64], 0);
    let pixels: &[u8; 64] = pixels.first_chunk().unwrap_or_else(|| {
        padded[..pixels.len()].copy_from_slice(pixels);
        &padded
    });
    for (index, vector) in pixels.chunks_exact(S::u8s::LEN).enumerate() {
        bits |= S::u8s::from_slice(s, vector).simd_ne(S::u8s::splat(s, 0)).to_bitmask() << (index * S::u8s::LEN);
    }
    bits
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Noise, Padded, seeded, sizes, with_dirty_scratch};

    fn flood_fill(mut pixels: Vec<u8>, Size { width, height }: Size) -> Vec<Component> {
        let mut components = Vec::new();
        while let Some(seed) = pixels.iter().position(|&pixel| pixel != 0) {
            let (mut members, mut waiting) = (Vec::new(), vec![[seed % width, seed / width]]);
            while let Some([x, y]) = waiting.pop() {
                if x < width && y < height && core::mem::take(&mut pixels[y * width + x]) != 0 {
                    members.push([x as u32, y as u32]);
                    waiting.extend((0..9).map(|n| [(x + n % 3).wrapping_sub(1), (y + n / 3).wrapping_sub(1)]));
                }
            }
            let along = |axis: usize| members.iter().map(move |member| member[axis]);
            let [left, top] = [0, 1].map(|axis| along(axis).min().unwrap());
            let [right, bottom] = [0, 1].map(|axis| along(axis).max().unwrap() + 1);
            let [x, y] = [0, 1].map(|axis| along(axis).map(|at| at as f32 + 0.5).sum::<f32>() / members.len() as f32);
            let bounds = [left, top, right - left, bottom - top];
            components.push(Component { area: members.len() as u32, bounds, centroid: Point::new(x, y) });
        }
        components
    }

    fn sorted(mut components: Vec<Component>) -> Vec<Component> {
        components.sort_by_key(|component| (component.bounds, component.area));
        components
    }

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn every_level_equals_a_flood_fill(
            size in prop_oneof![sizes(150, 20), Just(Size::new(128, 5))], padding in 0..5usize, gaps: u8, seed: u64,
        ) {
            let mut noise = Noise(seed);
            let mask = Padded::from_fn(size, padding, |_, _| noise.byte().saturating_sub(gaps));
            let expected = sorted(flood_fill(mask.pixels(), size));
            for simd in Simd::available() {
                let mut found = Vec::new();
                let mut keep = |one| found.push(one);
                with_dirty_scratch(scratch_bytes(size), |scratch| find(simd, mask.plane(), scratch, &mut keep));
                prop_assert_eq!(&sorted(found), &expected, "{}", simd.name());
            }
        }
    }
}
