//! Which cells count as neighbours.

use alloc::vec::Vec;

use super::{
    grid::{Link, MAX_AXES},
    row::Reach,
};

/// The neighbours of a cell, among the 3×…×3 cells around it. Being neighbours is mutual.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Stencil {
    axes: usize,
    /// Whether a cell touches the next in its row.
    pub(super) joins_rows: bool,
    /// To earlier rows only, since the later ones link back.
    pub(super) links: Vec<Link>,
}

impl Stencil {
    /// Cells that differ on at most `rank` of the `axes`. Rank 1 joins faces, and a rank of `axes` corners too.
    ///
    /// Panics unless there are 1 to [`MAX_AXES`] axes.
    pub fn of_rank(axes: usize, rank: usize) -> Self {
        assert!((1..=MAX_AXES).contains(&axes), "a stencil has 1 to {MAX_AXES} axes");
        let mut links: Vec<Link> = Vec::new();
        let link = |down: u32, up: u32| {
            let has_spare = ((down | up).count_ones() as usize) < rank;
            Link { down, up, reach: if has_spare { Reach::ALL } else { Reach::LEVEL } }
        };
        for bit in (0..if rank == 0 { 0 } else { axes - 1 }).map(|axis| 1 << axis) {
            for index in 0..links.len() {
                if let Link { down, up, reach: Reach::ALL } = links[index] {
                    links.extend([link(down | bit, up), link(down, up | bit)]);
                }
            }
            links.push(link(bit, 0));
        }
        Self { axes, joins_rows: rank > 0, links }
    }

    /// From its 3×…×3 `cells` in raster order, which are not zero for a neighbour. Each brings the one opposite with
    /// it, and the centre does not matter. `None` unless there are 3, 9, 27… cells.
    pub fn from_cells(cells: &[u8]) -> Option<Self> {
        let axes = cells.len().checked_ilog(3).filter(|&axes| axes > 0 && 3usize.pow(axes) == cells.len())? as usize;
        let is_set = |index: usize| cells[index] != 0 || cells[cells.len() - 1 - index] != 0;
        let middle = cells.len() / 3 / 2;
        let links = (0..middle).filter_map(|row| {
            let with_digit =
                |digit| super::grid::bits((0..axes as u32 - 1).rev(), |place| row / 3usize.pow(place) % 3 == digit);
            let [behind, level, ahead] = [0, 1, 2].map(|x| is_set(3 * row + x));
            let reach = Reach { behind, level, ahead };
            (behind || level || ahead).then(|| Link { down: with_digit(0), up: with_digit(2), reach })
        });
        Some(Self { axes, joins_rows: is_set(3 * middle), links: links.collect() })
    }

    /// The number of axes.
    pub fn axes(&self) -> usize {
        self.axes
    }

    /// Takes the first axis as time. Gives the stencil within a slice, and the links to the slice before.
    pub(super) fn split_time(&self) -> (Self, Vec<Link>) {
        let links = |is_temporal: bool| {
            let chosen = self.links.iter().filter(|link| (link.down & 1 != 0) == is_temporal);
            chosen.map(|link| Link { down: link.down >> 1, up: link.up >> 1, reach: link.reach }).collect()
        };
        (Self { axes: self.axes - 1, joins_rows: self.joins_rows, links: links(false) }, links(true))
    }
}
