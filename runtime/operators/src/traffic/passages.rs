//! Deciding that a track has crossed a line, once.

use alloc::vec::Vec;
use core::time::Duration;

use super::{
    bounds::{Bounds, length, step},
    track::{Sight, Track},
};

/// A vehicle has crossed once it is this many of its sizes past the line, so that one which stands on it counts once.
const CLEAR_BY: f32 = 0.15;
/// This far from the line, it may count again: it can turn round, and at the horizon its track can pass to another.
const GONE_BY: f32 = 2.0;
/// How many passages can be undecided for each track, on average.
const OPEN_PER_TRACK: usize = 2;

/// A track's step over a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    /// As it was at the line.
    pub(super) track: Track,
    /// The line's place in its list.
    pub(super) line: usize,
    /// From 0 at the line's first end to 1 at its second.
    pub(super) position: f32,
    /// Whether it went to the right of someone who looks from the first end to the second.
    pub(super) rightwards: bool,
    pub(super) frame: u64,
    pub(super) time: Duration,
}

#[derive(Clone, Copy)]
struct Known {
    id: u64,
    place: [f32; 2],
    /// A bit for each line at which it has been counted.
    counted: u64,
}

/// What is known of each track at each of up to 64 lines.
pub(super) struct Passages {
    known: Vec<Known>,
    open: Vec<Passage>,
    pub(super) overflows: usize,
}

impl Passages {
    pub(super) const fn bytes(tracks: usize) -> usize {
        tracks * (size_of::<Known>() + OPEN_PER_TRACK * size_of::<Passage>())
    }

    pub(super) fn new(tracks: usize) -> Self {
        Self { known: Vec::with_capacity(tracks), open: Vec::with_capacity(OPEN_PER_TRACK * tracks), overflows: 0 }
    }

    pub(super) fn clear(&mut self) {
        self.known.clear();
        self.open.clear();
    }

    /// Drops the undecided passages, which may be the camera's doing. The tracks live on, and so must their counts.
    pub(super) fn interrupt(&mut self) {
        self.open.clear();
    }

    /// Carries what is known over to a new list of lines. `moved_to` gives the new place of each old line that remains.
    pub(super) fn renumber(&mut self, moved_to: impl Fn(usize) -> Option<usize>) {
        for known in &mut self.known {
            let counted = (0..64).filter(|line| known.counted >> line & 1 == 1);
            known.counted = counted.filter_map(&moved_to).fold(0, |bits, line| bits | 1 << line);
        }
        self.open.retain_mut(|passage| moved_to(passage.line).map(|line| passage.line = line).is_some());
    }

    /// Looks at one frame's `tracks`, and reports each passage that is now certain. The `lines` are in pixels.
    pub(super) fn observe(
        &mut self,
        tracks: &[Track],
        lines: &[[[f32; 2]; 2]],
        (frame, time): (u64, Duration),
        mut report: impl FnMut(&Passage),
    ) {
        let find = |id: u64| tracks.iter().find(|track| track.id == id);
        self.known.retain(|known| find(known.id).is_some());
        for track in tracks {
            let Some(known) = self.remember(track) else { continue };
            let (from, to) = (core::mem::replace(&mut self.known[known].place, track.place()), track.place());
            for (line, &ends) in lines.iter().enumerate() {
                let ([before, after], counted) = ([from, to].map(|at| beside(ends, at)), self.known[known].counted);
                if before.abs().min(after.abs()) >= GONE_BY * track.bounds.size() {
                    self.known[known].counted &= !(1 << line);
                }
                if (before > 0.0) == (after > 0.0) || counted >> line & 1 == 1 {
                    continue;
                }
                if let Some(undone) = self.open.iter().position(|open| (open.track.id, open.line) == (track.id, line)) {
                    self.open.remove(undone);
                    continue;
                }
                let position = along(ends, from) + (along(ends, to) - along(ends, from)) * before / (before - after);
                let passage = Passage { track: *track, line, position, rightwards: after > 0.0, frame, time };
                if !(0.0..=1.0).contains(&position) {
                } else if self.open.len() < self.open.capacity() {
                    self.open.push(passage);
                } else {
                    self.overflows += 1;
                }
            }
        }

        self.open.retain_mut(|passage| {
            let Some(track) = find(passage.track.id) else {
                if passage.is_credible() {
                    report(passage);
                }
                return false;
            };
            passage.track.has_travelled = track.has_travelled;
            if passage.track.sight == Sight::Predicted {
                passage.track.sight = track.sight;
            }
            let is_past = beside(lines[passage.line], track.place()).abs() >= CLEAR_BY * track.bounds.size();
            let is_certain = is_past && passage.is_credible();
            if is_certain {
                report(passage);
                self.known
                    .iter_mut()
                    .filter(|known| known.id == track.id)
                    .for_each(|known| known.counted |= 1 << passage.line);
            }
            !is_certain
        });
    }

    /// Reports those that were over the line when the stream ended.
    pub(super) fn finish(&mut self, report: impl FnMut(&Passage)) {
        self.open.iter().filter(|passage| passage.is_credible()).for_each(report);
        self.clear();
    }

    /// Its place in `known`. A track that is new here may have crossed before it was listed, so it starts from its trail.
    fn remember(&mut self, track: &Track) -> Option<usize> {
        self.known.iter().position(|known| known.id == track.id).or_else(|| {
            (self.known.len() < self.known.capacity()).then(|| {
                self.known.push(Known { id: track.id, place: track.trail[0], counted: 0 });
                self.known.len() - 1
            })
        })
    }
}

impl Passage {
    /// A track that was only predicted over the line, and never seen beyond it, may be nothing at all.
    fn is_credible(&self) -> bool {
        self.track.has_travelled && self.track.sight != Sight::Predicted
    }
}

/// How far `point` is to the right of a line, for someone who looks along it.
pub(super) fn beside([from, to]: [[f32; 2]; 2], point: [f32; 2]) -> f32 {
    let (line, offset) = (step(from, to), step(from, point));
    (line[0] * offset[1] - line[1] * offset[0]) / length(line).max(f32::MIN_POSITIVE)
}

/// Where `point` is along a line, from 0 at its first end to 1 at its second.
pub(super) fn along([from, to]: [[f32; 2]; 2], point: [f32; 2]) -> f32 {
    let (line, offset) = (step(from, to), step(from, point));
    (line[0] * offset[0] + line[1] * offset[1]) / (line[0] * line[0] + line[1] * line[1]).max(f32::MIN_POSITIVE)
}

/// The share of a line that a vehicle of these `bounds` covers, across its way.
pub(super) fn breadth([from, to]: [[f32; 2]; 2], bounds: Bounds) -> f32 {
    let (line, [width, height]) = (step(from, to), bounds.sides());
    length([line[0] * width, line[1] * height]) / (line[0] * line[0] + line[1] * line[1]).max(f32::MIN_POSITIVE)
}
