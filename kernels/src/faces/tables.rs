//! Tables of sums for a band of a level, from which any rectangle takes four entries.
//!
//! Entries wrap round, which differences do not mind. Where windows are two pixels apart, a row has its even columns
//! and then its odd ones, so that the same corner of neighbouring windows is always one load.

use fearless_simd::{Simd, prelude::*, u32x4};

use crate::{Size, scratch::Scratch};

/// The rows of a band in which windows start.
pub(super) const BAND: usize = 64;
/// The numbers in the widest vector.
const WIDEST: usize = 16;
/// A window with less than this standard deviation is not looked at.
const LEAST_DEVIATION: f64 = 10.0;

/// Where entries are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Layout {
    pub(super) window: Size,
    pub(super) stride: usize,
    pub(super) step: usize,
}

impl Layout {
    pub(super) const fn new(window: Size, width: usize, step: usize) -> Self {
        // An odd number of cache lines spreads a column over the cache.
        Self { window, stride: ((width + 4 * WIDEST).div_ceil(WIDEST) | 1) * WIDEST, step }
    }

    /// The entries of one table.
    pub(super) const fn length(&self) -> usize {
        (BAND + self.window.height + 1) * self.stride
    }

    /// From the entry of a window's top left corner to that of `x`, `y` in it.
    #[inline(always)]
    pub(super) fn offset(&self, x: usize, y: usize) -> usize {
        y * self.stride + if self.step == 2 { x % 2 * (self.stride / 2) + x / 2 } else { x }
    }
}

pub(super) struct Tables<'a> {
    pub(super) layout: Layout,
    /// The table of upright sums, and then that of tilted ones.
    pub(super) sums: &'a mut [u32],
    squares: &'a mut [u32],
    /// At each window's entry, one over its area and its standard deviation; 0 if it is too flat.
    pub(super) gains: &'a mut [f32],
    /// A row of gains in the making.
    spreads: &'a mut [f64],
    /// The sums along the newest row, of its pixels and of their squares.
    lines: [&'a mut [u32]; 2],
    /// The sums of `lines[0]` along both diagonals, whose difference is the table of tilted sums.
    diagonals: Option<[&'a mut [u32]; 2]>,
}

impl<'a> Tables<'a> {
    pub(super) const fn bytes(layout: Layout, height: usize) -> usize {
        let rows = 2 * Scratch::bytes::<u32>(layout.stride) + 2 * Scratch::bytes::<u32>(layout.stride + height + 1);
        3 * Scratch::bytes::<u32>(layout.length())
            + Scratch::bytes::<f32>(BAND * layout.stride)
            + Scratch::bytes::<f64>(layout.stride)
            + rows
    }

    pub(super) fn take(scratch: &mut Scratch<'a>, layout: Layout, height: usize, has_tilted: bool) -> Self {
        let gains = scratch.take(BAND * layout.stride);
        // Lanes beyond the last window read these too, and some rubbish is slow to multiply.
        gains.fill(0.0);
        Self {
            layout,
            sums: scratch.take(2 * layout.length()),
            squares: scratch.take(layout.length()),
            gains,
            spreads: scratch.take(layout.stride),
            lines: [(); 2].map(|()| scratch.take(layout.stride)),
            diagonals: has_tilted.then(|| [(); 2].map(|()| scratch.take(layout.stride + height + 1))),
        }
    }

    /// Begins a level.
    pub(super) fn start(&mut self, step: usize) {
        self.layout.step = step;
        let (stride, tilted) = (self.layout.stride, self.layout.length());
        self.sums[..stride].fill(0);
        self.sums[tilted..][..stride].fill(0);
        self.squares[..stride].fill(0);
        self.diagonals.iter_mut().flatten().for_each(|diagonal| diagonal.fill(0));
    }

    /// Begins the next band, with the rows that it shares with this one.
    pub(super) fn scroll(&mut self) {
        let (upright, tilted) = self.sums.split_at_mut(self.layout.length());
        let tilted = self.diagonals.is_some().then_some(tilted);
        for table in [upright, &mut *self.squares].into_iter().chain(tilted) {
            table.copy_within(BAND * self.layout.stride..(BAND + self.layout.window.height) * self.layout.stride, 0);
        }
    }

    /// Makes the band's `row` from the one before it and the `pixels` between them, which are row `y` of the level.
    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, s: S, row: usize, y: usize, pixels: &[u32]) {
        let (layout, count, [line, squared]) = (self.layout, pixels.len() + 1, &mut self.lines);
        (line[0], squared[0]) = (0, 0);
        line[1..count].copy_from_slice(pixels);
        let mut before = [u32x4::splat(s, 0); 2];
        for (line, squared) in
            line.as_chunks_mut::<4>().0.iter_mut().zip(squared.as_chunks_mut::<4>().0).take(count.div_ceil(4))
        {
            let four = u32x4::from_slice(s, line);
            running(s, four, &mut before[0]).store_slice(line);
            running(s, four * four, &mut before[1]).store_slice(squared);
        }
        for (table, line) in [(&mut *self.sums, &**line), (&mut *self.squares, &**squared)] {
            let (above, below) = table[(row - 1) * layout.stride..].split_at_mut(layout.stride);
            lay_out(s, layout, line, count, Some(above), below);
        }
        if let Some([rising, falling]) = &mut self.diagonals {
            let back = falling.len() - layout.stride - y;
            let (rising, falling) = (&mut rising[y..][..count], &mut falling[back - 1..][..count]);
            for (sum, &more) in falling[1..].iter_mut().zip(&**line) {
                *sum = sum.wrapping_add(more);
            }
            for ((entry, rising), falling) in line.iter_mut().zip(rising).zip(falling) {
                *rising = rising.wrapping_add(*entry);
                *entry = rising.wrapping_sub(*falling);
            }
            lay_out(s, layout, line, count, None, &mut self.sums[layout.length() + row * layout.stride..]);
        }
    }

    /// Works out the gains of the first `count` windows that start in `row`.
    #[inline(always)]
    pub(super) fn weigh<S: Simd>(&mut self, s: S, row: usize, count: usize) {
        let (Layout { window: Size { width, height }, stride, .. }, layout) = (self.layout, self.layout);
        let [a, b, c, d] =
            [[1, 1], [width - 1, height - 1], [1, height - 1], [width - 1, 1]].map(|[x, y]| layout.offset(x, row + y));
        let (sums, squares, area) = (&*self.sums, &*self.squares, ((width - 2) * (height - 2)) as f64);
        let sums = [&sums[a..][..count], &sums[b..][..count], &sums[c..][..count], &sums[d..][..count]];
        let squares = [&squares[a..][..count], &squares[b..][..count], &squares[c..][..count], &squares[d..][..count]];
        for (x, spread) in self.spreads[..count].iter_mut().enumerate() {
            let inside = |[a, b, c, d]: [&[u32]; 4]| {
                f64::from(a[x].wrapping_add(b[x]).wrapping_sub(c[x]).wrapping_sub(d[x]) as i32)
            };
            *spread = area * inside(squares) - inside(sums) * inside(sums);
        }
        for spreads in self.spreads.chunks_exact_mut(S::f64s::LEN).take(count.div_ceil(S::f64s::LEN)) {
            (S::f64s::splat(s, 1.0) / S::f64s::from_slice(s, spreads).sqrt()).store_slice(spreads);
        }
        for (gain, &exact) in self.gains[row * stride..][..count].iter_mut().zip(&*self.spreads) {
            *gain = if area * f64::from(exact as f32) < 1.0 / LEAST_DEVIATION { exact as f32 } else { 0.0 };
        }
    }
}

/// The running sums of `four`, on top of the total `before` them, which moves on.
#[inline(always)]
fn running<S: Simd>(s: S, four: u32x4<S>, before: &mut u32x4<S>) -> u32x4<S> {
    let zero = u32x4::splat(s, 0);
    let pairs = four + zero.slide::<3>(four);
    let own = pairs + zero.slide::<2>(pairs);
    let sums = own + *before;
    *before += u32x4::splat(s, own[3]);
    sums
}

/// Puts at least `count` entries of `line` in their places in `row`, on top of those `above`.
#[inline(always)]
fn lay_out<S: Simd>(s: S, layout: Layout, line: &[u32], count: usize, above: Option<&[u32]>, row: &mut [u32]) {
    let lanes = S::u32s::LEN;
    for (index, pair) in line.chunks_exact(2 * lanes).take(count.div_ceil(2 * lanes)).enumerate() {
        let (first, second) = (S::u32s::from_slice(s, &pair[..lanes]), S::u32s::from_slice(s, &pair[lanes..]));
        let ((first, second), at, apart) = match layout.step {
            2 => (first.deinterleave(second), index * lanes, layout.stride / 2),
            _ => ((first, second), 2 * index * lanes, lanes),
        };
        for (mut entries, at) in [(first, at), (second, at + apart)] {
            if let Some(above) = above {
                entries += S::u32s::from_slice(s, &above[at..at + lanes]);
            }
            entries.store_slice(&mut row[at..at + lanes]);
        }
    }
}
