//! Sharing out each frame's boxes among the tracks.
//!
//! A box is not always one vehicle. Several tracks may claim one, and each then keeps its size and its course within it.
//! One track may collect several, which are its pieces until they have stayed apart for a while.

use alloc::vec::Vec;

use super::{
    bounds::{Bounds, length, step},
    motion::{Edges, Motion},
    track::{Sight, Track},
};

/// Frames further apart than this many seconds show too different a scene.
pub(super) const MAX_GAP: f32 = 0.6;
/// Between the points of a trail, in seconds.
const TRAIL_SECONDS: f32 = 0.1;
/// A vehicle that has stopped fades into a background model. Its track waits this many seconds for it to move on.
const WAIT_SECONDS: f32 = 180.0;
/// A track of this age that has travelled is followed through a crowd. A younger one is given up there.
const ESTABLISHED_SECONDS: f32 = 0.3;
/// Such a track is predicted for this long without a box.
const UNSEEN_SECONDS: f32 = 0.6;
/// One that stays within a larger track for this long was part of it, or will not be found again.
const COVERED_SECONDS: f32 = 1.5;
/// Pieces that stay apart for this long are vehicles of their own.
const APART_SECONDS: f32 = 0.3;
/// A piece with less than this share of the main one's area is a mirror, a wheel or a scrap of shadow.
const RIVAL_SHARE: f32 = 0.25;
/// A track without a velocity is looked for as if it went this many of its sizes a second.
const FIRST_PACE: f32 = 6.0;
/// A box is near a track if either has this share in the other.
const NEAR_SHARE: f32 = 0.35;
/// A box with this share in a track is a piece of it.
const PIECE_SHARE: f32 = 0.6;
/// A track has travelled once it has gone this many of its sizes, and a few pixels.
const TRAVEL_SIZES: f32 = 0.7;
/// Slower than this many of its sizes a second, a vehicle stands.
pub(super) const STANDING: f32 = 0.15;

#[derive(Clone, Copy)]
struct Followed {
    track: Track,
    motion: Motion,
    origin: Bounds,
    /// Where it was predicted to be in this frame.
    expected: Bounds,
    seconds_old: f32,
    seconds_unseen: f32,
    seconds_standing: f32,
    seconds_in_pieces: f32,
    /// Within another track's box.
    seconds_covered: f32,
    seconds_since_trail: f32,
    /// The box that it claims in this frame, and how well that fits.
    claim: Option<(usize, f32)>,
    /// All round the other boxes that it collects in this frame.
    pieces: Option<Bounds>,
}

impl Followed {
    fn new(track: Track, motion: Motion) -> Self {
        Self {
            track,
            motion,
            origin: motion.bounds,
            expected: motion.bounds,
            seconds_old: 0.0,
            seconds_unseen: 0.0,
            seconds_standing: 0.0,
            seconds_in_pieces: 0.0,
            seconds_covered: 0.0,
            seconds_since_trail: 0.0,
            claim: None,
            pieces: None,
        }
    }

    /// Whether enough is known of it to follow it through a crowd.
    fn is_established(&self) -> bool {
        self.track.has_travelled && self.seconds_old >= ESTABLISHED_SECONDS
    }

    fn is_waiting(&self) -> bool {
        self.track.has_travelled && self.seconds_standing >= 1.0
    }

    /// The box that fits it best. Without a velocity, or after a gap, it looks further afield.
    fn choose(&self, boxes: &[Bounds], frame: Bounds) -> Option<(usize, f32)> {
        let expected = self.motion.bounds.intersection(frame);
        let doubt = if self.motion.sightings < 3 { FIRST_PACE } else { 1.0 } * self.seconds_unseen.min(0.25);
        let margin = 1.0 + doubt * expected.size();
        let fits = boxes.iter().map(|seen| {
            let (seen_wide, wide) = (seen.widened(margin), expected.widened(margin));
            let is_near = wide.share_in(seen_wide).max(seen_wide.share_in(wide)) >= NEAR_SHARE;
            if is_near && seen.is_sound() { wide.overlap(seen_wide) } else { 0.0 }
        });
        fits.enumerate().filter(|&(_, fit)| fit > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn has_ended(&self, frame: Bounds) -> bool {
        let patience = match self.is_established() {
            _ if self.is_waiting() => WAIT_SECONDS,
            true => UNSEEN_SECONDS,
            false => 0.15,
        };
        self.seconds_unseen > patience
            || self.seconds_covered > COVERED_SECONDS
            || self.motion.bounds.share_in(frame) < 0.2
    }
}

/// Every track, from its first box to its last.
pub(super) struct Following {
    all: Vec<Followed>,
    next_id: u64,
    /// The tracks that could not begin, for lack of room.
    pub(super) overflows: usize,
}

impl Following {
    pub(super) const fn bytes(capacity: usize) -> usize {
        capacity * size_of::<Followed>()
    }

    pub(super) fn new(capacity: usize) -> Self {
        Self { all: Vec::with_capacity(capacity), next_id: 1, overflows: 0 }
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
    }

    /// Those that have been seen often enough to have a velocity, in the order of their `id`.
    pub(super) fn tracks(&self) -> impl Iterator<Item = Track> {
        self.all.iter().filter(|one| one.motion.sightings >= 3).map(|one| one.track)
    }

    /// Follows the tracks into the `boxes` of a `frame` that was taken `seconds` after the last.
    pub(super) fn advance(&mut self, boxes: &[Bounds], frame: Bounds, seconds: f32) {
        if seconds > MAX_GAP {
            self.clear();
        }
        for one in &mut self.all {
            one.motion.predict(seconds);
            one.expected = one.motion.bounds;
            (one.seconds_old, one.seconds_unseen) = (one.seconds_old + seconds, one.seconds_unseen + seconds);
            (one.claim, one.pieces) = (one.choose(boxes, frame), None);
        }
        let known = self.all.len();
        for (index, &seen) in boxes.iter().enumerate() {
            self.settle_claims(index, seen, frame);
        }
        for (index, &seen) in boxes.iter().enumerate() {
            if seen.is_sound() && self.claimants(index).next().is_none() && !self.collect(seen, known) {
                self.begin(Followed::new(Track::new(0, seen), Motion::new(seen)));
            }
        }
        for index in 0..known {
            self.measure(index, boxes, frame, seconds);
        }
        for one in &mut self.all[..known] {
            conclude(one, seconds);
        }
        self.all.retain(|one| !one.has_ended(frame));
    }

    fn claimants(&self, index: usize) -> impl Iterator<Item = &Followed> + Clone {
        self.all.iter().filter(move |one| one.claim.is_some_and(|(claimed, _)| claimed == index))
    }

    fn begin(&mut self, mut one: Followed) {
        if self.all.len() == self.all.capacity() {
            self.overflows += 1;
            return;
        }
        (one.track.id, self.next_id) = (self.next_id, self.next_id + 1);
        self.all.push(one);
    }

    /// Leaves a box to the track that fits it best, and to the established ones that are mostly inside it.
    fn settle_claims(&mut self, index: usize, seen: Bounds, frame: Bounds) {
        let merit =
            |one: &Followed| one.claim.map_or(0.0, |(_, fit)| fit) * if one.is_established() { 3.0 } else { 1.0 };
        let Some(best) = self.claimants(index).max_by(|a, b| merit(a).total_cmp(&merit(b))) else { return };
        let best = best.track.id;
        for one in self.all.iter_mut().filter(|one| one.track.id != best) {
            let shares = one.is_established() && one.motion.bounds.intersection(frame).share_in(seen) >= 0.5;
            one.claim.take_if(|(claimed, _)| *claimed == index && !shares);
        }
    }

    /// Gives a box that no track claims to the one that it is a piece of, if there is one.
    fn collect(&mut self, piece: Bounds, known: usize) -> bool {
        let share = |one: &Followed| piece.share_in(one.motion.bounds.widened(1.0 + 0.1 * one.motion.bounds.size()));
        let owners = self.all[..known].iter_mut().filter(|one| one.claim.is_some() && share(one) >= PIECE_SHARE);
        let owner = owners.max_by(|a, b| share(a).total_cmp(&share(b)));
        owner.map(|one| one.pieces = Some(one.pieces.map_or(piece, |pieces| pieces.union(piece)))).is_some()
    }

    fn measure(&mut self, index: usize, boxes: &[Bounds], frame: Bounds, seconds: f32) {
        let mut one = self.all[index];
        let Some((claimed, _)) = one.claim else {
            self.all[index].track.sight = Sight::Predicted;
            return;
        };
        let mut seen = boxes[claimed];
        let is_rival = |pieces: &Bounds| pieces.area() >= RIVAL_SHARE * seen.area() && pieces.share_in(seen) < 0.5;
        let rival = one.pieces.filter(is_rival);
        one.seconds_in_pieces =
            if rival.is_some() { one.seconds_in_pieces + seconds } else { (one.seconds_in_pieces - seconds).max(0.0) };
        match rival {
            Some(rival) if one.seconds_in_pieces >= APART_SECONDS => {
                self.begin(part_of(&one, rival));
                one = part_of(&one, seen);
            }
            _ => seen = one.pieces.map_or(seen, |pieces| pieces.union(seen)),
        }

        let mut edges = inner_edges(seen, frame);
        let others = self.claimants(claimed).filter(|other| other.track.id != one.track.id).map(|other| other.expected);
        let (own, elapsed) = (one.expected, core::mem::take(&mut one.seconds_unseen).max(1e-3));
        let is_covered = others.clone().any(|other| other.area() > own.area() && own.share_in(other) >= 0.8);
        if let Some(rest) = others.reduce(Bounds::union) {
            for (axis, [low, high]) in edges.iter_mut().enumerate() {
                (*low, *high) = (*low && own.low[axis] <= rest.low[axis], *high && own.high[axis] >= rest.high[axis]);
            }
            one.seconds_covered = if is_covered { one.seconds_covered + seconds } else { 0.0 };
            one.motion.follow_within(seen, edges, inner_edges(one.track.bounds, frame), elapsed);
            one.track.sight = Sight::Partial;
        } else if one.is_waiting() && seen.overlap(one.motion.bounds) < 0.5 {
            // What is left of a vehicle as it fades, or something that passes it, must not carry its track away.
            (one.track.sight, one.seconds_unseen) = (Sight::Predicted, elapsed);
        } else {
            one.motion.follow(seen, edges, if one.is_waiting() { seconds.max(1e-3) } else { elapsed });
            one.seconds_covered = 0.0;
            one.track.sight = if edges == [[true; 2]; 2] { Sight::Clear } else { Sight::Partial };
        }
        self.all[index] = one;
    }
}

/// The edges of `bounds` that are not just where the `frame` ends.
fn inner_edges(bounds: Bounds, frame: Bounds) -> Edges {
    let inner = frame.widened(-1.0);
    [0, 1].map(|axis| [bounds.low[axis] > inner.low[axis], bounds.high[axis] < inner.high[axis]])
}

/// A track for one of the vehicles that `whole` turned out to be. It has come the same way.
fn part_of(whole: &Followed, part: Bounds) -> Followed {
    let (mut one, offset) = (*whole, step(whole.motion.bounds.centre(), part.centre()));
    one.track.trail = one.track.trail.map(|at| [at[0] + offset[0], at[1] + offset[1]]);
    (one.track.bounds, one.motion.bounds, one.expected) = (part, part, part);
    one.origin = one.origin.moved(offset);
    Followed { seconds_in_pieces: 0.0, seconds_unseen: 0.0, claim: None, pieces: None, ..one }
}

fn conclude(one: &mut Followed, seconds: f32) {
    let bounds = one.motion.bounds;
    (one.track.bounds, one.track.velocity) = (bounds, one.motion.velocity);
    if one.track.sight != Sight::Predicted {
        one.seconds_standing = if one.track.pace() < STANDING { one.seconds_standing + seconds } else { 0.0 };
        // A box that only swells has one corner that stays.
        let corners = length(step(one.origin.low, bounds.low)).min(length(step(one.origin.high, bounds.high)));
        let far = (TRAVEL_SIZES * bounds.size().min(one.origin.size())).max(4.0);
        one.track.has_travelled |= one.motion.sightings >= 4 && corners >= far;
    } else if one.is_waiting() {
        one.motion.halt();
    }
    one.seconds_since_trail += seconds;
    if one.seconds_since_trail >= TRAIL_SECONDS {
        one.seconds_since_trail %= TRAIL_SECONDS;
        one.track.extend_trail();
    }
}
