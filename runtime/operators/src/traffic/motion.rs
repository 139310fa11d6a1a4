//! Where a box is, and where it is going.
//!
//! Each edge is measured or not by itself, because the frame's border and other vehicles hide some and leave others.

use super::bounds::Bounds;

/// Velocity is averaged over about this many seconds, and growth over the next.
const VELOCITY_SECONDS: f32 = 0.2;
const GROWTH_SECONDS: f32 = 0.5;
/// No vehicle grows or shrinks by more than this share a second.
const MAX_GROWTH: f32 = 1.5;

/// For each axis, whether the low and the high edge of a box are really the vehicle's.
pub(super) type Edges = [[bool; 2]; 2];

#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub(super) bounds: Bounds,
    /// Of the centre, in pixels a second.
    pub(super) velocity: [f32; 2],
    /// The share by which its sides grow in a second.
    growth: f32,
    /// How many measurements there have been.
    pub(super) sightings: u32,
}

impl Motion {
    pub(super) fn new(bounds: Bounds) -> Self {
        Self { bounds, velocity: [0.0; 2], growth: 0.0, sightings: 1 }
    }

    pub(super) fn halt(&mut self) {
        (self.velocity, self.growth) = ([0.0; 2], 0.0);
    }

    /// At a steady speed on the ground, size goes as one over the distance, and speed in the picture as its square.
    pub(super) fn predict(&mut self, seconds: f32) {
        let scale = 1.0 / (1.0 - self.growth * seconds).clamp(0.7, 1.5);
        let centre = self.bounds.moved(self.velocity.map(|speed| speed * seconds * scale)).centre();
        self.bounds = Bounds::around(centre, self.bounds.sides().map(|side| side * scale));
        self.velocity = self.velocity.map(|speed| speed * scale * scale);
        self.growth = (self.growth * scale).clamp(-MAX_GROWTH, MAX_GROWTH);
    }

    /// Takes `seen` for its box, `seconds` after the last measurement, and learns its motion from the true `edges`.
    pub(super) fn follow(&mut self, seen: Bounds, edges: Edges, seconds: f32) {
        let gain = |memory: f32| (seconds / (seconds + memory)).max(1.0 / self.sightings as f32);
        let (mut growth, sides) = (None::<f32>, self.bounds.sides());
        for axis in 0..2 {
            let (low, high) = (seen.low[axis] - self.bounds.low[axis], seen.high[axis] - self.bounds.high[axis]);
            // A piece that joins or leaves moves one edge alone, so the calmer edge is the truer.
            let is_jolt = (high - low).abs() > 2.0 + (0.1 + seconds) * sides[axis];
            let error = match edges[axis] {
                [true, true] if is_jolt => least(low, high),
                [true, true] => {
                    let grown = (high - low) / sides[axis].max(4.0);
                    growth = Some(growth.map_or(grown, |other| (other + grown) / 2.0));
                    (low + high) / 2.0
                }
                [true, false] => low,
                [false, true] => high,
                [false, false] => 0.0,
            };
            let most = if self.sightings < 4 { f32::MAX } else { 1.0 + (0.05 + seconds) * self.bounds.size() };
            self.velocity[axis] += gain(VELOCITY_SECONDS) * error.clamp(-most, most) / seconds;
        }
        self.growth += growth.unwrap_or(0.0) / (seconds + GROWTH_SECONDS);
        self.growth = self.growth.clamp(-MAX_GROWTH, MAX_GROWTH);
        (self.bounds, self.sightings) = (seen, self.sightings.saturating_add(1));
    }

    /// Keeps its size and stays within `group`, a box that it shares, of which it makes these `edges`. Where its
    /// own edges were not `known`, it is still coming into view, and reaches as far as the group.
    pub(super) fn follow_within(&mut self, group: Bounds, edges: Edges, known: Edges, seconds: f32) {
        let (mut seen, mut edges) = (self.bounds, edges);
        for axis in 0..2 {
            let (low, high) = (group.low[axis] - seen.low[axis], group.high[axis] - seen.high[axis]);
            // An edge that is far out belongs to something that has no track.
            let reach = 2.0 + 0.3 * seen.sides()[axis];
            edges[axis] = [edges[axis][0] && low > -reach, edges[axis][1] && high < reach];
            let [low, high] = match edges[axis] {
                [true, true] => [low, high],
                [true, false] => [low; 2],
                [false, true] => [high; 2],
                [false, false] => [low.max(0.0) + high.min(0.0); 2],
            };
            seen.low[axis] = if known[axis][0] { seen.low[axis] + low } else { group.low[axis] };
            seen.high[axis] = if known[axis][1] { seen.high[axis] + high } else { group.high[axis] };
        }
        self.follow(seen.intersection(group), edges, seconds);
    }
}

/// The one nearer to zero, or zero if it is between them.
fn least(a: f32, b: f32) -> f32 {
    0.0_f32.clamp(a.min(b), a.max(b))
}
