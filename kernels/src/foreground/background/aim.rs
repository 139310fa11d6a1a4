//! Finding how far the camera has shaken, from where the background's edges are now.

use super::model::{Rival, Usual, place};
use crate::{Rgb, foreground::clean::bits::Bits};

/// The picture is cut into this many cells across and down. Each gives at most one anchor, so that no single
/// object can outvote the scene.
const CELLS: [usize; 2] = [16, 12];
const MIN_ANCHORS: usize = 24;
const MIN_CONTRAST: i32 = 14;
/// The farthest shake, in units of a 240th of the picture's height.
const REACH: isize = 14;
/// The support from which an edge is known to belong to the scene.
const PROVEN: u8 = 12;
/// Mean misfits: one that needs no search, one that needs no wide search, the worst that is believed, and one that
/// means another view. Unrelated pictures give about 0.85.
const EXACT: f32 = 0.2;
const CLOSE: f32 = 0.4;
const FOUND: f32 = 0.55;
const LOST: f32 = 0.72;

/// Two pixels across an edge of the background.
#[derive(Clone, Copy)]
struct Anchor {
    ends: [[u32; 2]; 2],
    contrast: i32,
    is_proven: bool,
}

impl Anchor {
    /// From 0 if the edge is at `shake` to 1 if it is gone.
    fn misfit(&self, picture: Rgb<'_>, shake: [isize; 2]) -> f32 {
        let luma = |[x, y]: [u32; 2]| {
            let x = (x as usize).saturating_add_signed(shake[0]).min(picture.size().width - 1);
            let [red, green, blue] =
                picture.row((y as usize).saturating_add_signed(shake[1]).min(picture.size().height - 1));
            (i32::from(red[x]) + 2 * i32::from(green[x]) + i32::from(blue[x])) / 4
        };
        let seen = luma(self.ends[1]) - luma(self.ends[0]);
        ((seen - self.contrast).abs() as f32 / seen.abs().max(self.contrast.abs()) as f32).min(1.0)
    }
}

/// The edges that the camera's aim is judged by.
#[derive(Clone, Default)]
pub(super) struct Anchors(heapless::Vec<Anchor, { CELLS[0] * CELLS[1] }>);

/// The pixels in a 240th of `height`.
fn unit(height: usize) -> usize {
    (height / 240).max(1)
}

impl Anchors {
    /// Picks a strong edge in each cell that is not `ignored`. One that is `hidden` now may well be in sight again soon,
    /// but proves nothing by its absence.
    pub(super) fn choose(&mut self, usual: &[Usual], rivals: &[Rival], hidden: &Bits<'_>, ignored: &Bits<'_>) {
        let (size, span) = (hidden.size, 3 * unit(hidden.size.height));
        let cell = [size.width.saturating_sub(span) / CELLS[0], size.height.saturating_sub(span) / CELLS[1]];
        let luma = |[x, y]: [usize; 2]| {
            let (block, at) = place(size, x, y);
            i32::from(usual[block].colour[0][at])
        };
        self.0.clear();
        for index in (0..CELLS[0] * CELLS[1]).filter(|_| cell[0].min(cell[1]) >= span) {
            let (column, row) = (index % CELLS[0], index / CELLS[0]);
            // Cells take turns to look along their middle row and their middle column.
            let (along, corner) = ((column + row) % 2, [column * cell[0], row * cell[1]]);
            let point = |by: usize| [0, 1].map(|axis| corner[axis] + if axis == along { by } else { cell[axis] / 2 });
            let pairs = (0..cell[along]).step_by(span - span / 3).map(|by| [point(by), point(by + span)]);
            let edges = pairs.map(|ends| (luma(ends[1]) - luma(ends[0]), ends));
            if let Some((contrast, ends)) =
                edges.max_by_key(|edge| edge.0.abs()).filter(|edge| edge.0.abs() >= MIN_CONTRAST)
                && let [x, y] = ends[0]
                && !ignored.get(x, y)
            {
                let (block, at) = place(size, x, y);
                let (ends, is_proven) =
                    (ends.map(|end| end.map(|at| at as u32)), rivals[block].support[at] >= PROVEN && !hidden.get(x, y));
                // There is room for every cell.
                let _ = self.0.push(Anchor { ends, contrast, is_proven });
            }
        }
    }

    /// Where the background is in `picture`, given where it was `last`. `None` if it is nowhere near.
    pub(super) fn shake(&self, picture: Rgb<'_>, last: [isize; 2]) -> Option<[isize; 2]> {
        if self.0.len() < MIN_ANCHORS {
            return Some([0, 0]);
        }
        let fit = |shake: [isize; 2], every: usize| {
            let anchors = self.0.iter().step_by(every);
            (anchors.clone().map(|anchor| anchor.misfit(picture, shake)).sum::<f32>() / anchors.len() as f32, shake)
        };
        let best_around = |[x, y]: [isize; 2], reach: isize, step: isize, every: usize| {
            let shakes = (-reach..=reach)
                .flat_map(|down| (-reach..=reach).map(move |right| [x + right * step, y + down * step]));
            shakes
                .map(|shake| fit(shake, every))
                .fold((f32::MAX, [x, y]), |best, next| if next.0 < best.0 { next } else { best })
        };
        let steady = fit([0, 0], 1);
        if steady.0 < EXACT {
            return Some([0, 0]);
        }
        let unit = unit(picture.size().height) as isize;
        let descend = |from: [isize; 2]| {
            let mut best = fit(from, 1);
            for _ in 0..2 * unit + 1 {
                let next = best_around(best.1, 1, 1, 1);
                if next.0 >= best.0 {
                    break;
                }
                best = next;
            }
            best
        };
        let mut best = descend(last);
        if best.0 > CLOSE {
            let rough = best_around([0, 0], REACH / 2, 2 * unit, self.0.len().div_ceil(2 * MIN_ANCHORS)).1;
            let far = descend(rough);
            best = if far.0 < best.0 { far } else { best };
        }
        if best.0 < FOUND && best.0 < 0.8 * steady.0 && best.1.iter().all(|by| by.abs() <= (REACH + 2) * unit) {
            return Some(best.1);
        }
        let proven = self.0.iter().filter(|anchor| anchor.is_proven);
        let (count, misfit) =
            (proven.clone().count(), proven.map(|anchor| anchor.misfit(picture, [0, 0])).sum::<f32>());
        (count < MIN_ANCHORS || best.0 < FOUND || misfit < LOST * count as f32).then_some([0, 0])
    }
}
