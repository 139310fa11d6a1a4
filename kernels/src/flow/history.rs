//! Whether a frame and the one before it can give a flow.

use crate::{Plane, Rgb, Size};

/// A frame with a shorter side has no room for a patch.
const LEAST_SIDE: usize = 16;
/// A frame is flat if no colour varies by more than this.
const FLAT: u8 = 2;

/// What came of a frame. Unless it is `Found`, every pixel of the flow is [`UNKNOWN`](super::UNKNOWN).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Estimate {
    /// The flow from the last frame to this one.
    Found,
    /// There is no earlier frame.
    FirstFrame,
    /// The last frame had another size.
    Resized,
    /// The frames are under 16 pixels wide or high.
    TooSmall,
    /// This frame or the last is all of one colour.
    Flat,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct History {
    bound: Size,
    /// The last frame's size, and its fault.
    last: Option<(Size, Option<Estimate>)>,
}

impl History {
    pub(super) fn new(bound: Size) -> Self {
        Self { bound, last: None }
    }

    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    pub(super) fn advance(&mut self, frame: Rgb<'_>) -> Estimate {
        let size = frame.size();
        assert!(size.fits(self.bound), "a {size} frame does not fit the bound of {}", self.bound);
        let fault = if size.width.min(size.height) < LEAST_SIDE {
            Some(Estimate::TooSmall)
        } else {
            frame.planes().into_iter().all(is_flat).then_some(Estimate::Flat)
        };
        match self.last.replace((size, fault)) {
            None => Estimate::FirstFrame,
            Some((last_size, _)) if last_size != size => Estimate::Resized,
            Some((_, last_fault)) => fault.or(last_fault).unwrap_or(Estimate::Found),
        }
    }

    /// Whether the last frame can be one of a pair.
    pub(super) fn is_usable(&self) -> bool {
        matches!(self.last, Some((_, None)))
    }
}

/// Stops at the first row that shows otherwise.
fn is_flat(plane: Plane<'_>) -> bool {
    let mut range = (u8::MAX, 0);
    plane.rows().all(|row| {
        range = row.iter().fold(range, |(low, high), &value| (low.min(value), high.max(value)));
        range.1 - range.0 <= FLAT
    })
}
