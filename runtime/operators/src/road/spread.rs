//! From the cells that vehicles were followed through to the whole road.
//!
//! A few seconds of traffic leave streaks. A lane goes on where its streak ends, and the road goes on beside it, for as
//! long as the ground looks the same or the foreground passes over it.
//!
//! On flat ground, a width in the picture is proportional to its depth below the horizon: a lane seen from 8 m up is
//! 0.45 of that depth wide. Widths here are such shares.

use lenslet_kernels::Point;

use super::{
    area::Area,
    grid::{Grid, middle},
    trails::Trails,
    vanishing::{AIM, Heading},
};

/// The widest gap between streaks that is road whatever it looks like.
const GAP: f32 = 0.3;
/// How far a vehicle's body reaches beyond its streak.
const BODY: f32 = 0.1;
/// How far paved ground beside the traffic is taken for a lane that happened to be empty.
const LANE: f32 = 0.45;
/// How far a lorry reaches above the ground.
const ROOF: f32 = 0.5;
/// How many cells of another colour may interrupt the road sideways: a marking.
const MARKING: usize = 2;
/// How many may interrupt a lane: a standing vehicle, or a shadow.
const VEHICLE: usize = 6;

/// How many cells `y` is below the horizon. One that is far above the frame is too uncertain to go by.
pub(super) fn depth(grid: Grid, vanishing_point: Point, y: f32) -> f32 {
    (y - vanishing_point.y).min(grid.rows as f32).max(2.0)
}

/// What is known of each cell.
pub(super) struct Evidence {
    pub(super) grid: Grid,
    /// Vehicles were followed through these.
    pub(super) driven: Area,
    /// The foreground passes over these.
    pub(super) swept: Area,
    /// These look like the driven ones.
    pub(super) paved: Area,
    /// In cells.
    pub(super) vanishing_point: Point,
}

impl Evidence {
    /// The cells that a `share` of the depth spans in row `y`.
    fn width(&self, share: f32, y: usize) -> usize {
        (share * depth(self.grid, self.vanishing_point, y as f32) + 0.5) as usize
    }

    /// The streaks, continued along their lanes and joined across them.
    pub(super) fn travelled(&self, trails: &Trails) -> Area {
        let (mut lanes, open) = (self.driven.clone(), self.swept.or(&self.paved));
        let rim = self.driven.and(&Area::all(self.grid).without(&self.driven).dilated(self.grid));
        for cell in rim.cells() {
            if Heading::of(trails, self.grid, cell).miss(self.vanishing_point) < AIM * AIM {
                let (from, to) = (middle(cell), self.vanishing_point);
                let distance = from.distance(to).max(1.0);
                let ahead = [(to.x - from.x) / distance, (to.y - from.y) / distance];
                // The far end is where a road bends out of line, so a lane is trusted less far that way.
                for (step, share) in [(ahead, 0.7), (ahead.map(|step| -step), 3.0)] {
                    let way = self.walk(cell, step, (share * distance) as usize, [&open, &self.driven], VEHICLE);
                    way.for_each(|cell| lanes.insert(cell));
                }
            }
        }

        let mut travelled = lanes.clone();
        for y in 0..self.grid.rows {
            for (left, right) in lanes.row(y).zip(lanes.row(y).skip(1)) {
                if right - left - 1 <= self.width(GAP, y) {
                    (left + 1..right).for_each(|x| travelled.insert([x, y]));
                }
            }
        }
        self.without_roofs(&self.widened(&travelled, BODY, &self.swept), &trails.busy(self.grid, &self.driven))
    }

    /// `area` without the verge that tall vehicles hide: a fringe on its upper side that is neither paved nor `busy`.
    fn without_roofs(&self, area: &Area, busy: &Area) -> Area {
        let mut roofs = Area::EMPTY;
        for [x, top] in area.cells().filter(|&[x, y]| y > 0 && !area.contains([x, y - 1])) {
            let mut column = (top..=top + self.width(ROOF, top)).take_while(|&y| area.contains([x, y]));
            if let Some(ground) = column.find(|&y| self.paved.contains([x, y]) || busy.contains([x, y])) {
                (top..ground).for_each(|y| roofs.insert([x, y]));
            }
        }
        area.without(&roofs)
    }

    /// The `travelled` cells and the paved ground beside them.
    pub(super) fn road(&self, travelled: &Area) -> Area {
        // Where ground far from the traffic looks paved too, as at night, looks are poor evidence.
        let all = Area::all(self.grid);
        let near = self.widened(travelled, LANE, &all);
        let far = self.widened(&near, LANE, &all).without(&near);
        let distinctness = 1.0 - far.and(&self.paved).len() as f32 / far.len().max(1) as f32;
        self.widened(travelled, LANE * distinctness * distinctness, &self.paved).closed(self.grid).smoothed(self.grid)
    }

    /// `area`, with up to a `share` more of `open` cells on either side.
    fn widened(&self, area: &Area, share: f32, open: &Area) -> Area {
        let mut widened = area.clone();
        for (ends, step) in area.ends().iter().zip([[-1.0, 0.0], [1.0, 0.0]]) {
            for cell in ends.cells() {
                self.walk(cell, step, self.width(share, cell[1]), [open, area], MARKING)
                    .for_each(|cell| widened.insert(cell));
            }
        }
        widened
    }

    /// The cells on a way from `cell`, for as many `steps` as it stays outside `known` and on `open` cells. It may
    /// cross `closed` others in a row.
    fn walk(
        &self,
        cell: [usize; 2],
        step: [f32; 2],
        steps: usize,
        [open, known]: [&Area; 2],
        closed: usize,
    ) -> impl Iterator<Item = [usize; 2]> {
        let (start, grid) = (middle(cell), self.grid);
        let at = move |count: usize| {
            grid.cell_at(Point::new(start.x + count as f32 * step[0], start.y + count as f32 * step[1]))
        };
        let mut reached = 0;
        for count in 1..=steps {
            match at(count) {
                Some(next) if next == cell || !known.contains(next) => {
                    if open.contains(next) {
                        reached = count;
                    } else if count - reached > closed {
                        break;
                    }
                }
                _ => {
                    reached = count;
                    break;
                }
            }
        }
        (1..=reached).filter_map(at)
    }
}
