//! Sets of cells, a bit each, so that a whole row is shaped in one operation.

use super::grid::{Grid, MAX_SIDE};

/// Some of the cells of a [`Grid`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Area([u128; MAX_SIDE]);

impl Area {
    pub(super) const EMPTY: Self = Self([0; MAX_SIDE]);

    pub(super) fn from_fn(grid: Grid, mut holds: impl FnMut([usize; 2]) -> bool) -> Self {
        let mut area = Self::EMPTY;
        for (y, row) in area.0[..grid.rows].iter_mut().enumerate() {
            *row = (0..grid.columns).rev().fold(0, |row, x| row << 1 | u128::from(holds([x, y])));
        }
        area
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|row| row.count_ones() as usize).sum()
    }

    /// Cells outside every grid are in no area.
    pub(super) fn contains(&self, [x, y]: [usize; 2]) -> bool {
        x < MAX_SIDE && y < MAX_SIDE && self.0[y] >> x & 1 == 1
    }

    pub(super) fn insert(&mut self, [x, y]: [usize; 2]) {
        self.0[y] |= 1 << x;
    }

    /// The columns of its cells in row `y`, from the left.
    pub(super) fn row(&self, y: usize) -> impl Iterator<Item = usize> + use<> {
        let rest = |bits: u128| (bits != 0).then_some(bits);
        core::iter::successors(rest(self.0[y]), move |&bits| rest(bits & (bits - 1)))
            .map(|bits| bits.trailing_zeros() as usize)
    }

    /// Its cells, in raster order.
    pub(super) fn cells(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..MAX_SIDE).flat_map(|y| self.row(y).map(move |x| [x, y]))
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|y| self.0[y] | other.0[y]))
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|y| self.0[y] & other.0[y]))
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|y| self.0[y] & !other.0[y]))
    }

    pub(super) fn all(grid: Grid) -> Self {
        Self(core::array::from_fn(|y| if y < grid.rows { (1 << grid.columns) - 1 } else { 0 }))
    }

    /// With the eight neighbours of each cell.
    pub(super) fn dilated(&self, grid: Grid) -> Self {
        let grown = core::array::from_fn(|y| {
            let row = self.0[y.saturating_sub(1)] | self.0[y] | self.0[(y + 1).min(MAX_SIDE - 1)];
            row << 1 | row | row >> 1
        });
        Self(grown).and(&Self::all(grid))
    }

    /// Its cells whose neighbour to the left is not in it, and those whose neighbour to the right is not.
    pub(super) fn ends(&self) -> [Self; 2] {
        [Self(self.0.map(|row| row & !(row << 1))), Self(self.0.map(|row| row & !(row >> 1)))]
    }

    /// With its gaps of up to two cells filled.
    pub(super) fn closed(&self, grid: Grid) -> Self {
        let all = Self::all(grid);
        all.without(&all.without(&self.dilated(grid)).dilated(grid))
    }

    /// The cells that are in it with most of their neighbours, or surrounded by it.
    pub(super) fn smoothed(&self, grid: Grid) -> Self {
        let last = grid.columns.saturating_sub(1);
        let add = |[a, b, c]: [u128; 3]| [a ^ b ^ c, a & b | c & (a ^ b)];
        let smooth = core::array::from_fn(|y| {
            let rows = [y.saturating_sub(1), y, (y + 1).min(grid.rows.saturating_sub(1))].map(|y| self.0[y]);
            // Counts the nine in binary, with the border repeated outwards.
            let [ones, twos] = add(rows).map(|bits| add([bits << 1 | bits & 1, bits, bits >> 1 | bits & 1 << last]));
            let ([one, two], [other_two, four]) = (ones, twos);
            four & (one | two | other_two) | one & two & other_two
        });
        Self(smooth).and(&Self::all(grid))
    }

    /// Its parts, whose cells touch by their sides.
    pub(super) fn parts(&self) -> impl Iterator<Item = Self> + use<> {
        let mut rest = self.clone();
        core::iter::from_fn(move || {
            let mut part = Self::EMPTY;
            part.insert(rest.cells().next()?);
            let mut has_grown = true;
            while core::mem::take(&mut has_grown) {
                for y in (0..MAX_SIDE).chain((0..MAX_SIDE).rev()) {
                    let near = part.0[y.saturating_sub(1)] | part.0[y] | part.0[(y + 1).min(MAX_SIDE - 1)];
                    let row = runs_through(near & rest.0[y], rest.0[y]);
                    has_grown |= core::mem::replace(&mut part.0[y], row) != row;
                }
            }
            rest = rest.without(&part);
            Some(part)
        })
    }
}

/// The runs of ones in `row` that hold one of the `seeds`.
fn runs_through(mut seeds: u128, row: u128) -> u128 {
    loop {
        let grown = (seeds << 1 | seeds | seeds >> 1) & row;
        if grown == seeds {
            return seeds;
        }
        seeds = grown;
    }
}

#[cfg(test)]
mod tests {
    use lenslet_kernels::Size;

    use super::*;

    #[test]
    fn smoothing_is_a_majority_of_nine() {
        for grid in [Size::new(400, 400), Size::new(37, 23), Size::new(4, 4)].map(Grid::new) {
            let area = Area::from_fn(grid, |[x, y]| (x * 31 + y * 17 + x * y).pow(2) % 23 < 9);
            let near = |at: usize, shift: usize, side: usize| (at + shift).clamp(1, side) - 1;
            let expected = Area::from_fn(grid, |[x, y]| {
                (0..9).filter(|n| area.contains([near(x, n % 3, grid.columns), near(y, n / 3, grid.rows)])).count() >= 5
            });
            assert_eq!(area.smoothed(grid), expected);
        }
    }

    #[test]
    fn parts_join_by_sides_and_closing_bridges_two_cells() {
        let grid = Grid::new(Size::new(80, 80));
        assert_eq!(Area::from_fn(grid, |[x, y]| x == y).parts().count(), 20);
        let stripes = Area::from_fn(grid, |[x, _]| [3, 6, 10].contains(&x));
        assert!(stripes.closed(grid).parts().map(|part| part.len()).eq([80, 20]));
    }
}
