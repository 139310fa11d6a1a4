//! Laying a line across a road that has been found.

use lenslet_kernels::Size;

use super::Track;
use crate::{draw::polygon_spans, road::Regions};

/// The road is measured on a grid of this many cells each way.
const CELLS: usize = 100;
/// Its outline must have held for this many seconds, to within this share of its area.
const STEADY_SECONDS: f32 = 3.0;
const STEADY_SHARE: f32 = 0.1;
/// A line reaches this share of its length past each side, because tall vehicles lean out over the verge.
const MARGIN: f32 = 0.05;
/// Vehicles smaller than this share of the picture's height are too far off to say much.
const MIN_SIZE: f32 = 0.025;

/// What is known of the road while there is no line.
#[derive(Default)]
pub(super) struct Proposal {
    vehicles: usize,
    last_id: u64,
    /// How far vehicles have gone across the picture, and up or down it.
    travel: [f32; 2],
    area: f32,
    seconds_steady: f32,
}

impl Proposal {
    /// A line, once the `road` has settled and this many `vehicles` have shown which way it runs.
    pub(super) fn observe(
        &mut self,
        (tracks, picture): (&[Track], Size),
        road: Option<&Regions>,
        seconds: f32,
        vehicles: usize,
    ) -> Option<[[f32; 2]; 2]> {
        let is_near = |track: &&Track| track.bounds.size() >= MIN_SIZE * picture.height as f32;
        for track in tracks.iter().filter(|track| track.has_travelled).filter(is_near) {
            // Tracks come in order, so this misses a few vehicles but counts none twice.
            if track.id > self.last_id && track.recent_travel() >= 1.0 {
                (self.vehicles, self.last_id) = (self.vehicles + 1, track.id);
            }
            self.travel = [0, 1].map(|axis| self.travel[axis] + track.velocity[axis].abs() * seconds);
        }
        let area = road.map_or(0.0, Regions::area);
        if (area - self.area).abs() >= STEADY_SHARE * self.area {
            (self.area, self.seconds_steady) = (area, 0.0);
        }
        self.seconds_steady += seconds;
        let is_ready = self.vehicles >= vehicles && self.seconds_steady >= STEADY_SECONDS;
        // Perspective flattens a road, so even one that looks shallow is crossed by a level line.
        across(road.filter(|_| is_ready)?, self.travel[1] >= 0.4 * self.travel[0])
    }
}

/// A level or an upright line over the whole `road`, where vehicles are large but have room on both sides.
fn across(road: &Regions, is_level: bool) -> Option<[[f32; 2]; 2]> {
    // For each row, or each column, where the road begins and ends.
    let mut extents = [[CELLS, 0]; CELLS];
    for corners in road.polygons() {
        polygon_spans(corners, Size::new(CELLS, CELLS), |y, columns| {
            for [place, along] in columns.map(|x| if is_level { [y, x] } else { [x, y] }) {
                extents[place] = [extents[place][0].min(along), extents[place][1].max(along + 1)];
            }
        });
    }
    let mut places = (0..CELLS).filter(|&place| extents[place][1] > 0);
    let (first, last) = (places.next()?, places.next_back()?);
    let [best, least] =
        if is_level { [68, 35] } else { [50, 35] }.map(|percent| first + (last - first) * percent / 100);
    let cost = |&place: &usize| {
        // Where the road runs out of the side of the picture, some lanes are missing.
        let is_cut = extents[place][0] == 0 || extents[place][1] == CELLS;
        (is_cut, place.abs_diff(best))
    };
    let place = (least..=best.max(first + last - least)).filter(|&place| extents[place][1] > 0).min_by_key(cost)?;
    let [from, to] = extents[place];
    let margin = (MARGIN * (to - from) as f32) as usize + 1;
    let ends = [from.saturating_sub(margin), (to + margin).min(CELLS)];
    Some(ends.map(|end| if is_level { [end, place] } else { [place, end] }.map(|cell| cell as f32 / CELLS as f32)))
}
