//! Planes of floats with margins, so that vector loops need no tails and stencils no special borders.

use fearless_simd::{f32x8, prelude::*};

use crate::{Size, scratch::Scratch};

/// Every level works on vectors of this many floats and fuses no multiply, so all give the same bits.
pub(super) const LANES: usize = 8;
/// The pixels that can be read left and right of a row.
pub(super) const MARGIN: usize = 8;

pub(super) type Lanes = [f32; LANES];

/// Rows in their natural order, with a margin above and below too.
pub(super) type Plain<'a> = Grid<'a, 1>;
/// Each row holds its even pixels and then its odd ones, so that a vector has one colour of a chessboard. There is one
/// spare row above and one below.
pub(super) type Woven<'a> = Grid<'a, 2>;

#[inline(always)]
pub(super) fn load<S: Simd>(s: S, lanes: &Lanes) -> f32x8<S> {
    f32x8::load_array_ref(s, lanes)
}

/// The pixels of row `y` from column `x` that lie together in memory: all of a plain row, or half of a woven one.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) x: isize,
    pub(super) y: isize,
    pub(super) vectors: usize,
}

impl Run {
    #[inline(always)]
    pub(super) fn moved(self, right: isize, down: isize) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }

    /// The columns of the pixels in one vector of a woven run.
    #[inline(always)]
    pub(super) fn columns<S: Simd>(self, s: S, vector: usize) -> f32x8<S> {
        load(s, &[0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0]) + (self.x as i32 + (2 * LANES * vector) as i32) as f32
    }
}

pub(super) struct Grid<'a, const PHASES: usize> {
    data: &'a mut [f32],
    size: Size,
    /// From one run to the next.
    pitch: usize,
}

impl<'a, const PHASES: usize> Grid<'a, PHASES> {
    const SPARE_ROWS: usize = if PHASES == 1 { MARGIN } else { 1 };

    const fn pitch(size: Size) -> usize {
        size.width.div_ceil(PHASES * LANES) * LANES + 2 * MARGIN / PHASES
    }

    pub(super) const fn floats(size: Size) -> usize {
        LANES + (size.height + 2 * Self::SPARE_ROWS) * PHASES * Self::pitch(size)
    }

    pub(super) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<f32>(Self::floats(size))
    }

    /// What is in `data` already.
    pub(super) fn over(data: &'a mut [f32], size: Size) -> Self {
        Self { data, size, pitch: Self::pitch(size) }
    }

    /// A grid whose pixels are to be filled. All else is zero, since zero times a stray NaN would spread.
    pub(super) fn take(size: Size, scratch: &mut Scratch<'a>) -> Self {
        let grid = Self::over(scratch.take(Self::floats(size)), size);
        let (first, last) = (grid.index(0, 0), grid.index(0, size.height as isize));
        grid.data[..first].fill(0.0);
        grid.data[last..].fill(0.0);
        for run in grid.data[first..last].chunks_exact_mut(grid.pitch) {
            run[size.width / PHASES..].fill(0.0);
        }
        grid
    }

    #[inline(always)]
    pub(super) fn size(&self) -> Size {
        self.size
    }

    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        PHASES * self.pitch
    }

    #[inline(always)]
    pub(super) fn index(&self, x: isize, y: isize) -> usize {
        let run = (y + Self::SPARE_ROWS as isize) as usize * PHASES + x.rem_euclid(PHASES as isize) as usize;
        (LANES + run * self.pitch).wrapping_add_signed(x.div_euclid(PHASES as isize))
    }

    #[inline(always)]
    pub(super) fn data(&self) -> &[f32] {
        self.data
    }

    #[inline(always)]
    pub(super) fn data_mut(&mut self) -> &mut [f32] {
        self.data
    }

    #[inline(always)]
    pub(super) fn at(&self, x: usize, y: usize) -> f32 {
        self.data[self.index(x as isize, y as isize)]
    }

    /// The run that starts at column `phase` of row `y`.
    #[inline(always)]
    pub(super) fn run(&self, phase: usize, y: usize) -> Run {
        Run { x: phase as isize, y: y as isize, vectors: self.size.width.div_ceil(PHASES * LANES) }
    }

    #[inline(always)]
    pub(super) fn runs(&self) -> impl Iterator<Item = Run> + use<PHASES> {
        let vectors = self.run(0, 0).vectors;
        (0..self.size.height * PHASES).map(move |run| Run {
            x: (run % PHASES) as isize,
            y: (run / PHASES) as isize,
            vectors,
        })
    }

    #[inline(always)]
    pub(super) fn read(&self, run: Run) -> &[Lanes] {
        &self.data[self.index(run.x, run.y)..].as_chunks().0[..run.vectors]
    }

    /// Vector `i` of a run.
    #[inline(always)]
    pub(super) fn vector<S: Simd>(&self, s: S, run: Run, i: usize) -> f32x8<S> {
        f32x8::from_slice(s, &self.data[self.index(run.x, run.y) + i * LANES..][..LANES])
    }

    #[inline(always)]
    pub(super) fn write(&mut self, run: Run) -> &mut [Lanes] {
        let start = self.index(run.x, run.y);
        &mut self.data[start..].as_chunks_mut().0[..run.vectors]
    }

    /// Repeats the ends of row `y` for `reach` pixels, at most [`MARGIN`].
    #[inline(always)]
    pub(super) fn extend_row(&mut self, y: usize, reach: usize) {
        let last = self.size.width - 1;
        let (left, right) = (self.at(0, y), self.at(last, y));
        for step in 1..=reach as isize {
            let (before, after) = (self.index(-step, y as isize), self.index(last as isize + step, y as isize));
            (self.data[before], self.data[after]) = (left, right);
        }
    }

    /// Fills the margins with the nearest pixel.
    pub(super) fn extend(&mut self) {
        (0..self.size.height).for_each(|y| self.extend_row(y, MARGIN));
        let (stride, last) = (self.stride(), self.size.height as isize - 1);
        for step in 1..=Self::SPARE_ROWS as isize {
            for (from, to) in [(0, -step), (last, last + step)] {
                let [from, to] = [from, to].map(|y| self.index(-(MARGIN as isize), y));
                self.data.copy_within(from..from + stride, to);
            }
        }
    }
}

impl Plain<'_> {
    #[inline(always)]
    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.data[self.index(0, y as isize)..][..self.size.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let start = self.index(0, y as isize);
        &mut self.data[start..][..self.size.width]
    }
}

impl Woven<'_> {
    #[inline(always)]
    pub(super) fn set_row(&mut self, y: usize, row: &[f32]) {
        let start = self.index(0, y as isize);
        let (even, odd) = self.data[start..].split_at_mut(self.pitch);
        let (pairs, rest) = row.as_chunks::<2>();
        for ((even, odd), pair) in even.iter_mut().zip(odd).zip(pairs) {
            [*even, *odd] = *pair;
        }
        even[pairs.len()..][..rest.len()].copy_from_slice(rest);
    }

    #[inline(always)]
    pub(super) fn get_row(&self, y: usize, row: &mut [f32]) {
        let (even, odd) = self.data[self.index(0, y as isize)..].split_at(self.pitch);
        let (pairs, rest) = row.as_chunks_mut::<2>();
        for ((even, odd), pair) in even.iter().zip(odd).zip(&mut *pairs) {
            *pair = [*even, *odd];
        }
        rest.copy_from_slice(&even[pairs.len()..][..rest.len()]);
    }

    /// A run to write, and its neighbours to the left, right, top and bottom.
    #[inline(always)]
    pub(super) fn with_neighbours(&mut self, run: Run) -> (&mut [Lanes], [&[Lanes]; 4]) {
        let (start, length, stride) = (self.index(run.x, run.y), run.vectors * LANES, self.stride());
        let (before, rest) = self.data.split_at_mut(start);
        let (own, after) = rest.split_at_mut(length);
        let beside = if run.x == 0 { &after[self.pitch - length - 1..] } else { &before[start - self.pitch..] };
        let (above, below, count) = (&before[start - stride..], &after[stride - length..], run.vectors);
        let neighbours = [
            &beside.as_chunks().0[..count],
            &beside[1..].as_chunks().0[..count],
            &above.as_chunks().0[..count],
            &below.as_chunks().0[..count],
        ];
        (&mut own.as_chunks_mut().0[..count], neighbours)
    }
}
