//! A knob's range as positions from 0 to 1, and the wait for a command to show.

use core::time::Duration;

use lenslet_core::Knob;

/// A command that has not shown after this long was overruled.
const PATIENCE: Duration = Duration::from_secs(2);

/// A knob's range. One that is all above zero is spread by ratios, as thresholds and counts act.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dial {
    range: [f32; 2],
    is_whole: bool,
    by_ratios: bool,
}

impl Dial {
    pub(super) fn of(knob: &Knob) -> Self {
        Self { range: knob.range, is_whole: knob.is_whole || knob.is_choice, by_ratios: knob.range[0] > 0.0 }
    }

    pub(super) fn position(self, value: f32) -> f64 {
        let [min, max, value] = [self.range[0], self.range[1], value].map(|value| self.spread(value));
        if max > min { ((value - min) / (max - min)).clamp(0.0, 1.0) } else { 0.0 }
    }

    pub(super) fn value(self, position: f64) -> f32 {
        let [min, max] = self.range.map(|value| self.spread(value));
        let spread = min + position * (max - min);
        let value = if self.by_ratios { libm::exp(spread) } else { spread } as f32;
        if self.is_whole { libm::roundf(value) } else { value }.clamp(self.range[0], self.range[1])
    }

    /// The distance between neighbouring values near `position`: zero unless they are whole.
    pub(super) fn notch(self, position: f64) -> f64 {
        let below = self.value(position).min(self.range[1] - 1.0);
        if self.is_whole { self.position(below + 1.0) - self.position(below) } else { 0.0 }
    }

    fn spread(self, value: f32) -> f64 {
        if self.by_ratios { libm::log(value.into()) } else { value.into() }
    }
}

/// Tells the tuples that show the last command from those that were already under way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Wait {
    #[default]
    Over,
    /// Knob `index` still has its `old` value.
    Landing {
        index: usize,
        old: f32,
        since: Duration,
    },
    Settling {
        since: Duration,
    },
}

impl Wait {
    /// Whether the tuple of `time` came `settle` or more after the command took effect.
    pub(super) fn is_over(&mut self, knobs: &[Knob], time: Duration, settle: Duration) -> bool {
        if let Self::Landing { index, old, since } = *self
            && (knobs[index].value != old || time.abs_diff(since) >= PATIENCE)
        {
            *self = Self::Settling { since: time };
        }
        if matches!(*self, Self::Settling { since } if time.abs_diff(since) >= settle) {
            *self = Self::Over;
        }
        matches!(self, Self::Over)
    }
}
