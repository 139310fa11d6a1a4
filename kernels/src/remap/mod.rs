//! Resampling through a fixed map, as for undistortion.
//!
//! Vectors cannot gather bytes. But a lens bends gently, so eight neighbours in the result come from sixteen bytes of
//! two or three source rows, and a shuffle picks them out of those.

#[cfg(test)]
mod tests;

use alloc::vec::Vec;

use fearless_simd::{prelude::*, u8x16, u16x8};

use crate::{Plane, PlaneMut, Simd, Size, simd::vectorised};

/// The pixels of a block.
const LANES: usize = 8;
/// The bytes of a source row that one shuffle reaches.
const WINDOW: usize = 16;
/// Places are kept in 32nds of a pixel.
const BITS: u32 = 5;
const ONE: u16 = 1 << BITS;
/// A block that spans more source rows is quicker pixel by pixel.
const MOST_ROWS: u16 = 8;
/// The `down` of a pixel that comes from outside the source.
const OUTSIDE: u16 = u16::MAX;

/// Where neighbours in a row of the result come from.
#[derive(Clone, Copy, Debug)]
struct Block {
    /// The source pixel that their places are measured from.
    corner: [u16; 2],
    /// How many source rows they read, or 0 if they do not fit the window.
    rows: u16,
    across: [u16; LANES],
    down: [u16; LANES],
}

/// A place in the source for each pixel of the result, which has the same size. Sampling is bilinear.
#[derive(Clone, Debug)]
pub struct Remap {
    blocks: Vec<Block>,
    size: Size,
}

impl Remap {
    /// What [`Remap::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size) -> usize {
        bound.width.div_ceil(LANES) * bound.height * size_of::<Block>()
    }

    /// An empty map with room for pictures of up to `bound`.
    pub fn new(bound: Size) -> Self {
        Self { blocks: Vec::with_capacity(Self::heap_bytes(bound) / size_of::<Block>()), size: Size::default() }
    }

    /// The size of its pictures.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Makes it a map of `size`, in which pixel `x`, `y` comes from `place(x, y)`. Pixels are centred on whole numbers.
    /// What comes from outside the source, or from NaN, is black, as is what lies 2047 pixels from a near neighbour.
    ///
    /// Panics if `size` needs more room than it has, or has a side over 65535.
    pub fn fill(&mut self, size: Size, place: &dyn Fn(usize, usize) -> [f32; 2]) {
        let has_room = Self::heap_bytes(size) <= self.blocks.capacity() * size_of::<Block>();
        assert!(has_room && size.fits(Size::new(65535, 65535)), "the map has no room for {size}");
        self.size = size;
        self.blocks.clear();
        for y in 0..size.height {
            for start in (0..size.width).step_by(LANES) {
                let within = |lane| (start + lane < size.width).then(|| fixed(place(start + lane, y), size))?;
                self.blocks.push(Block::new(core::array::from_fn(within), size.width));
            }
        }
    }

    /// Resamples one plane. Panics unless both have the map's size.
    pub fn apply(&self, simd: Simd, source: Plane<'_>, mut result: PlaneMut<'_>) {
        assert!(source.size() == self.size && result.size() == self.size, "a plane is not of the map's size");
        vectorised!(simd, |s| {
            for (y, blocks) in self.blocks.chunks_exact(self.size.width.div_ceil(LANES).max(1)).enumerate() {
                let (whole, rest) = result.row_mut(y).as_chunks_mut();
                for (block, pixels) in blocks.iter().zip(whole) {
                    *pixels = if block.rows > 0 { block.shuffled(s, source) } else { block.picked(source) };
                }
                if let Some(block) = blocks.last().filter(|_| !rest.is_empty()) {
                    rest.copy_from_slice(&block.picked(source)[..rest.len()]);
                }
            }
        });
    }
}

/// A place in 32nds of a pixel, if it is on the picture.
fn fixed([x, y]: [f32; 2], size: Size) -> Option<[u32; 2]> {
    let along = |place: f32, side: usize| {
        let last = (side - 1) as f32;
        (place >= -0.5 && place <= last + 0.5).then(|| (place.clamp(0.0, last) * f32::from(ONE) + 0.5) as u32)
    };
    Some([along(x, size.width)?, along(y, size.height)?])
}

impl Block {
    fn new(places: [Option<[u32; 2]>; LANES], width: usize) -> Self {
        let least = |axis: usize| places.iter().flatten().map(|place| place[axis] >> BITS).min().unwrap_or(0);
        let (x, y) = (least(0).min(width.saturating_sub(WINDOW) as u32), least(1));
        let mut block = Self { corner: [x as u16, y as u16], rows: 1, across: [0; LANES], down: [OUTSIDE; LANES] };
        for (lane, place) in places.into_iter().enumerate() {
            let offsets = place.map(|place| [place[0] - (x << BITS), place[1] - (y << BITS)].map(u16::try_from));
            if let Some([Ok(across), Ok(down)]) = offsets
                && down != OUTSIDE
            {
                (block.across[lane], block.down[lane]) = (across, down);
                block.rows = block.rows.max(down.div_ceil(ONE) + 1);
            }
        }
        let is_narrow = block.across.iter().all(|across| usize::from(across.div_ceil(ONE)) < WINDOW);
        if !is_narrow || width < WINDOW || block.rows > MOST_ROWS {
            block.rows = 0;
        }
        block
    }

    #[inline(always)]
    fn shuffled<S: fearless_simd::Simd>(&self, s: S, source: Plane<'_>) -> [u8; LANES] {
        let ([x, y], one) = (self.corner.map(usize::from), u16x8::splat(s, ONE));
        let (across, down) = (u16x8::from_slice(s, &self.across), u16x8::from_slice(s, &self.down));
        // Each word picks a pixel and the next. Past the window's end the next has no weight, and may be any.
        let picks: u8x16<S> = (((across >> BITS) * 0x0101 + 0x0100) & 0x0f0f).bitcast();
        let (share, mut level, mut sum) = (across & (ONE - 1), u16x8::splat(s, 0), u16x8::splat(s, 128));
        for row in y..y + usize::from(self.rows) {
            let pairs: u16x8<S> = u8x16::from_slice(s, &source.row(row)[x..x + WINDOW]).swizzle_dyn(picks).bitcast();
            let blend = ((pairs & 0xff) * (one - share) + (pairs >> 8) * share + 2) >> 2;
            sum += blend * one.saturating_sub(down.max(level) - down.min(level));
            level += one;
        }
        let bytes: u8x16<S> = sum.bitcast();
        bytes.unzip_high(bytes).as_slice()[..LANES].try_into().unwrap_or_default()
    }

    /// The same, one pixel at a time.
    fn picked(&self, source: Plane<'_>) -> [u8; LANES] {
        let around = |corner: u16, offset: u16| {
            let (first, share) = (usize::from(corner) + usize::from(offset >> BITS), offset % ONE);
            [(first, ONE - share), (first + usize::from(share > 0), share)]
        };
        core::array::from_fn(|lane| {
            if self.down[lane] == OUTSIDE {
                return 0;
            }
            let [left, right] = around(self.corner[0], self.across[lane]);
            let blend = |row: &[u8]| (u16::from(row[left.0]) * left.1 + u16::from(row[right.0]) * right.1 + 2) >> 2;
            let [upper, lower] = around(self.corner[1], self.down[lane]).map(|(y, share)| blend(source.row(y)) * share);
            ((upper + lower + 128) >> 8) as u8
        })
    }
}
