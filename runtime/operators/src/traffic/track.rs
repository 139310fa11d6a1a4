//! One thing that is followed from frame to frame.

use super::bounds::{Bounds, length, step};

const TRAIL_POINTS: usize = 12;
/// How far down its box a vehicle's place is. The middle is in the air, and the bottom edge wavers with the shadow.
const PLACE: f32 = 0.65;

/// How a [`Track`]'s box was come by in this frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sight {
    /// It was seen whole, and alone.
    Clear,
    /// It is cut by the frame's border, or shares a box with another.
    Partial,
    /// It was not seen, and is where it is expected to be.
    Predicted,
}

/// Something that is followed from frame to frame.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    /// The same in every frame, and larger for a later track.
    pub id: u64,
    /// Where it is.
    pub bounds: Bounds,
    /// In pixels a second.
    pub velocity: [f32; 2],
    /// How well it was seen.
    pub sight: Sight,
    /// Whether it has gone far enough to be traffic. Leaves, captions and reflections stay where they are.
    pub has_travelled: bool,
    /// Its recent places, the oldest first.
    pub(super) trail: [[f32; 2]; TRAIL_POINTS],
}

impl Track {
    pub(super) fn new(id: u64, bounds: Bounds) -> Self {
        let trail = [bounds.at_height(PLACE); TRAIL_POINTS];
        Self { id, bounds, velocity: [0.0; 2], sight: Sight::Partial, has_travelled: false, trail }
    }

    /// The point that stands for it, in pixels.
    pub fn place(&self) -> [f32; 2] {
        self.bounds.at_height(PLACE)
    }

    /// Its places over the last second or so, the oldest first.
    pub fn trail(&self) -> impl Iterator<Item = [f32; 2]> + Clone {
        self.trail.into_iter().chain([self.place()])
    }

    pub(super) fn extend_trail(&mut self) {
        self.trail.rotate_left(1);
        self.trail[TRAIL_POINTS - 1] = self.place();
    }

    /// In its own sizes a second.
    pub(super) fn pace(&self) -> f32 {
        length(self.velocity) / self.bounds.size().max(1.0)
    }

    /// How far it has come along its trail, in its own sizes.
    pub(super) fn recent_travel(&self) -> f32 {
        length(step(self.trail[0], self.place())) / self.bounds.size().max(1.0)
    }
}
