//! Whether a camera still shows the view that its lines were drawn in, from one run to the next too.

use alloc::vec::Vec;

use lenslet_kernels::Size;

use super::{
    grid::Grid,
    shake::{Shake, steadied},
    view::View,
};
use crate::payload::Frame;

/// Between looks. All times here are in seconds.
const LOOK_INTERVAL: f32 = 0.25;
/// A view that differs for this long is not to be counted in, and after the next it is a new one. A lorry passes sooner.
const UNSTEADY_AFTER: f32 = 0.7;
const MOVED_AFTER: f32 = 2.0;
/// A new view is settled once it has held this long. Until then, more movement is part of the same move.
const SETTLED_AFTER: f32 = 5.0;
/// Younger edges may all be vehicles', as on an unlit road, and their going is no move.
const MIN_EDGE_AGE: f32 = 1.5;
/// A picture that is blank, or is back, for this long is news. An unlit road is blank between its vehicles.
const BLANK_AFTER: f32 = 5.0;
/// Landmarks follow the light through the day, but no faster than this, because each set is written to flash.
const LANDMARK_INTERVAL: f32 = 900.0;
/// The least difference between the brightest and the darkest cell of a picture that shows anything.
const MIN_CONTRAST: u16 = 8 * 16;

/// News of the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seen {
    Moved,
    /// Covered, dark or dazzled.
    Blank,
    /// No longer blank.
    Again,
    /// The landmarks have been renewed.
    Landmarks,
}

pub(crate) struct Aim {
    grid: Grid,
    view: View,
    shake: Shake,
    since_look: f32,
    since_landmarks: f32,
    unusual_for: f32,
    /// Since the camera last moved.
    settled_for: f32,
    is_blank: bool,
    /// What was last reported, and for how long that has been untrue.
    was_blank: (bool, f32),
}

impl Aim {
    pub(crate) fn landmark_bytes(bound: Size) -> usize {
        Grid::most_cells(bound)
    }

    pub(crate) fn bytes(bound: Size) -> usize {
        View::bytes(Grid::most_cells(bound))
    }

    pub(crate) fn scratch_bytes(bound: Size) -> usize {
        2 * Grid::working_bound(bound).area()
    }

    pub(crate) fn new(bound: Size) -> Self {
        Self {
            grid: Grid::default(),
            view: View::new(Grid::most_cells(bound)),
            shake: Shake::new(),
            since_look: LOOK_INTERVAL,
            since_landmarks: 0.0,
            unusual_for: 0.0,
            settled_for: 0.0,
            is_blank: false,
            was_blank: (false, 0.0),
        }
    }

    /// Whether the picture shows the usual view.
    pub(crate) fn is_steady(&self) -> bool {
        !self.is_blank && self.unusual_for < UNSTEADY_AFTER
    }

    /// Takes a `frame`, `seconds` after the last. The `landmarks` are those of an earlier run at first, if there was one,
    /// and are kept up to date within their capacity.
    pub(crate) fn look(
        &mut self,
        frame: &Frame,
        seconds: f32,
        scratch: &mut [u8],
        landmarks: &mut Vec<u8>,
    ) -> Option<Seen> {
        let grid = Grid::new(frame.size());
        if grid != self.grid {
            (self.grid, self.shake, self.unusual_for) = (grid, Shake::new(), 0.0);
            self.view.clear();
            if landmarks.len() == grid.cells() {
                self.view.recall(landmarks);
            }
        }
        // A blank picture is looked at again at once, so that the first headlights are counted.
        self.since_look += seconds;
        if self.since_look < LOOK_INTERVAL && !self.is_blank || grid.cells() == 0 {
            return None;
        }
        let seconds = core::mem::take(&mut self.since_look).min(2.0 * LOOK_INTERVAL);
        let (shrunk, moved) = scratch.split_at_mut(grid.picture.area() / (grid.factor * grid.factor));
        let picture = grid.working(frame.rgb().planes()[1], shrunk);

        let cells = (0..grid.rows).flat_map(|y| grid.sums(picture, y, |pixel| pixel).into_iter().take(grid.columns));
        let [darkest, brightest] = cells.fold([u16::MAX, 0], |[low, high], sum| [low.min(sum), high.max(sum)]);
        self.is_blank = brightest - darkest < MIN_CONTRAST;
        self.was_blank.1 = if self.is_blank == self.was_blank.0 { 0.0 } else { self.was_blank.1 + seconds };
        if self.was_blank.1 >= BLANK_AFTER {
            self.was_blank = (self.is_blank, 0.0);
            return Some(if self.is_blank { Seen::Blank } else { Seen::Again });
        } else if self.is_blank {
            return None;
        }

        let picture = steadied(picture, self.shake.measure(picture, seconds), moved);
        // A strange view is hardly learnt from, or it would be the usual one before it was reported.
        let weight = if self.unusual_for > 0.0 { 0.05 * seconds } else { seconds };
        if !self.view.recognises(grid, picture, weight, MIN_EDGE_AGE) {
            self.unusual_for += seconds;
            return (self.unusual_for >= MOVED_AFTER).then(|| self.start_again(landmarks)).flatten();
        }
        (self.unusual_for, self.settled_for) = (0.0, self.settled_for + seconds);
        self.since_landmarks += seconds;
        let is_first = landmarks.len() != grid.cells() && self.settled_for >= SETTLED_AFTER;
        let is_due = self.since_landmarks >= LANDMARK_INTERVAL;
        if is_first || is_due {
            self.since_landmarks = 0.0;
        }
        (is_first || is_due && !self.view.resembles(landmarks)).then(|| {
            landmarks.clear();
            landmarks.extend(self.view.landmarks().take(grid.cells()));
            Seen::Landmarks
        })
    }

    /// Only a view that had settled, and so has landmarks, can be moved from.
    fn start_again(&mut self, landmarks: &mut Vec<u8>) -> Option<Seen> {
        self.view.clear();
        (self.shake, self.unusual_for, self.settled_for) = (Shake::new(), 0.0, 0.0);
        let had_settled = !landmarks.is_empty();
        landmarks.clear();
        had_settled.then_some(Seen::Moved)
    }
}
