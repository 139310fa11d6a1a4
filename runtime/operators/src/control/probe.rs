//! Finding out what a knob does, by rocking it. A steady drift adds to one stroke what it takes from the next.

use super::dial::Dial;

/// The strokes begin this wide, and double until their effect stands out from the noise.
const NARROWEST: f64 = 0.1;
const WIDEST: f64 = 0.8;
const STROKES_PER_WIDTH: u32 = 6;
const STROKES_AT_WIDEST: u32 = 64;

pub(super) enum Finding {
    /// Measure at this position next.
    Try(f64),
    /// The number changes by this much over the whole dial, at the rate of here.
    Slope(f64),
    NoEffect,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub(super) centre: f64,
    width: f64,
    /// The position and the number at the end of the last stroke.
    last: Option<(f64, f64)>,
    strokes: u32,
    slopes: f64,
    squares: f64,
}

impl Probe {
    pub(super) fn around(centre: f64, dial: Dial) -> Self {
        Self::of_width(centre, NARROWEST.max(1.5 * dial.notch(centre)).min(1.0), None)
    }

    fn of_width(centre: f64, width: f64, last: Option<(f64, f64)>) -> Self {
        Self { centre, width, last, strokes: 0, slopes: 0.0, squares: 0.0 }
    }

    /// Takes the `number` that was measured at `position`.
    pub(super) fn observe(&mut self, position: f64, number: f64) -> Finding {
        if let Some((from, before)) = self.last.replace((position, number)) {
            let slope = if position == from { 0.0 } else { (number - before) / (position - from) };
            (self.strokes, self.slopes, self.squares) =
                (self.strokes + 1, self.slopes + slope, self.squares + slope * slope);
        }
        if let Some(slope) = self.sure_slope() {
            return Finding::Slope(slope);
        }
        if self.width < WIDEST && self.strokes >= STROKES_PER_WIDTH {
            *self = Self::of_width(self.centre, (2.0 * self.width).min(WIDEST), self.last);
        } else if self.strokes >= STROKES_AT_WIDEST {
            return Finding::NoEffect;
        }
        let low = (self.centre - self.width / 2.0).clamp(0.0, 1.0 - self.width);
        Finding::Try(if position > low + self.width / 2.0 { low } else { low + self.width })
    }

    /// A t-test, stricter for few strokes. Neighbouring strokes share a measurement, so two count as one.
    fn sure_slope(&self) -> Option<f64> {
        let count = f64::from(self.strokes);
        let mean = self.slopes / count;
        let variance = (self.squares - count * mean * mean).max(0.0) / (count - 1.0);
        (self.strokes >= 4
            && mean.abs() > (4.0 + 1000.0 / (count * count * count)) * libm::sqrt(2.0 * variance / count))
        .then_some(mean)
    }
}
