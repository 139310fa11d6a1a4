//! The one pass over every pixel, which gives each to the nearest of the settled centres.

use fearless_simd::prelude::*;

use super::{
    colours::Colours,
    grid::{Centre, Grid, NOBODY},
};
use crate::{Size, scratch::Scratch, simd::vectorised, superpixels::runs::WORD};

/// How much nearer than a pixel's last owner another centre must be to take it: more than noise makes up.
pub(super) const LOYALTY: u16 = 64;
/// A window is walked in strips of so many rows, so that the next column finds their lines in the first cache.
const STRIP: usize = 24;

/// What the pass needs besides the owners.
pub(super) struct Claims<'a> {
    grid: Grid,
    thumbnail: Size,
    /// From each pixel to its nearest centre so far.
    distances: &'a mut [u16],
    /// The cost of each distance across, from the reach on the left to that on the right.
    column_costs: &'a [u16],
    /// The same from above to below.
    row_costs: &'a [u16],
}

impl<'a> Claims<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<u16>(size.area() + WORD)
            + Scratch::bytes::<u16>(2 * size.width + 1 + WORD)
            + Scratch::bytes::<u16>(2 * size.height + 1 + WORD)
    }

    /// For centres that have settled on a `thumbnail` of this size.
    pub(super) fn new(grid: Grid, thumbnail: Size, scratch: &mut Scratch<'a>) -> Self {
        let [column_costs, row_costs] = [0, 1].map(|axis| {
            let (costs, reach) = (scratch.take(2 * grid.reach[axis] + 1 + WORD), grid.reach[axis]);
            costs.iter_mut().enumerate().for_each(|(index, cost)| *cost = grid.cost(axis, index.abs_diff(reach)));
            &*costs
        });
        Self { grid, thumbnail, distances: scratch.take(grid.picture.area() + WORD), column_costs, row_costs }
    }

    /// Fills `owners`, which has [`WORD`] spare places.
    pub(super) fn assign(&mut self, simd: crate::Simd, colours: &Colours<'_>, centres: &[Centre], owners: &mut [u16]) {
        vectorised!(simd, |s| self.claim(s, colours, centres, None, owners));
    }

    /// The same, favouring the `earlier` owners by [`LOYALTY`].
    pub(super) fn reassign(
        &mut self,
        simd: crate::Simd,
        colours: &Colours<'_>,
        centres: &[Centre],
        earlier: &[u16],
        owners: &mut [u16],
    ) {
        vectorised!(simd, |s| self.claim(s, colours, centres, Some(earlier), owners));
    }

    #[inline(always)]
    fn claim<S: Simd>(
        &mut self,
        s: S,
        colours: &Colours<'_>,
        centres: &[Centre],
        earlier: Option<&[u16]>,
        owners: &mut [u16],
    ) {
        let (lanes, grid) = (S::u16s::LEN, &self.grid);
        // Equal lengths let one check of bounds serve all the planes.
        let length = owners.len();
        let (distances, earlier) = (&mut self.distances[..length], earlier.map(|earlier| &earlier[..length]));
        let planes = [&colours.0[0][..length], &colours.0[1][..length], &colours.0[2][..length]];
        let (never, toll) = (S::u16s::splat(s, u16::MAX), S::u16s::splat(s, LOYALTY));
        let mut cleared = 0;
        for (number, centre) in centres.iter().enumerate() {
            let position = grid.under(self.thumbnail, centre.position);
            let [columns, rows] = grid.window(position);
            // Rows are cleared as they are reached, so that a large picture is still in the cache when it is claimed.
            let reached = cleared.max(rows.end * grid.picture.width);
            owners[cleared..reached].fill(NOBODY);
            distances[cleared..reached].fill(u16::MAX);
            cleared = reached;

            let number = S::u16s::splat(s, number as u16);
            let [lightness, reddish, bluish] = centre.colour;
            let colour = [S::u16s::splat(s, lightness), S::u16s::splat(s, reddish), S::u16s::splat(s, bluish)];
            let row_costs = &self.row_costs[rows.start + grid.reach[1] - position[1]..][..rows.len()];
            for (top, row_costs) in rows.step_by(STRIP).zip(row_costs.chunks(STRIP)) {
                for x in columns.clone().step_by(lanes) {
                    let across = load(s, self.column_costs, x + grid.reach[0] - position[0]);
                    // Lanes past the window may lie in the next row. At this distance they claim nothing.
                    let inside = S::u16s::from_fn(s, |lane| lane as u16).simd_lt((columns.end - x).min(lanes) as u16);
                    let across = inside.select(across, never);
                    for (y, &down) in (top..).zip(row_costs) {
                        let place = y * grid.picture.width + x;
                        let mut distance = across.saturating_add(down);
                        for (plane, own) in planes.into_iter().zip(colour) {
                            // The square of a byte's difference fits, whatever its sign.
                            let difference = load_bytes(s, plane, place) - own;
                            distance = distance.saturating_add(difference * difference);
                        }
                        if let Some(earlier) = earlier {
                            let is_own = load(s, earlier, place).simd_eq(number);
                            distance = distance.saturating_add(is_own.select(S::u16s::splat(s, 0), toll));
                        }
                        let nearest = load(s, distances, place);
                        let owner = distance.simd_lt(nearest).select(number, load(s, owners, place));
                        distance.min(nearest).store_slice(&mut distances[place..place + lanes]);
                        owner.store_slice(&mut owners[place..place + lanes]);
                    }
                }
            }
        }
        owners[cleared..].fill(NOBODY);
    }
}

#[inline(always)]
fn load<S: Simd>(s: S, values: &[u16], place: usize) -> S::u16s {
    S::u16s::from_slice(s, &values[place..place + S::u16s::LEN])
}

#[inline(always)]
fn load_bytes<S: Simd>(s: S, bytes: &[u8], place: usize) -> S::u16s {
    let bytes = &bytes[place..place + S::u16s::LEN];
    S::u16s::from_fn(s, |lane| bytes[lane].into())
}
