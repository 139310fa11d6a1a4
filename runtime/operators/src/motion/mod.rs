//! Motion in zones, and the events that it makes.
//!
//! [`DetectMotion`] gives the state of every zone with each frame. [`Changes`] makes starts and ends of that.

mod detect;
mod events;
mod movement;
mod state;
#[cfg(test)]
mod tests;
mod watch;
mod wire;

pub use detect::DetectMotion;
pub use events::{Changes, MotionEvent};
pub use state::Motion;

pub use crate::draw::DrawMotion;

/// Left, top, width and height, in fractions of the frame.
type Area = [f32; 4];

/// The least area that holds both.
fn union(one: Area, other: Area) -> Area {
    let [left, top] = [0, 1].map(|axis| one[axis].min(other[axis]));
    let [right, bottom] = [0, 1].map(|axis| (one[axis] + one[axis + 2]).max(other[axis] + other[axis + 2]));
    [left, top, right - left, bottom - top]
}

/// To a ten-thousandth of the frame, for JSON.
fn rounded(area: Area) -> Area {
    area.map(|share| libm::roundf(share * 1e4) / 1e4)
}

/// To a millisecond, for JSON.
fn seconds(duration: core::time::Duration) -> f64 {
    duration.as_millis() as f64 / 1e3
}
