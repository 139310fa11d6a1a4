//! Integral control that finds its own gain.
//!
//! An error that keeps its sign means that the gain is too low, and one that changes sign that it is too high. Runs of
//! one sign are judged against the recent ones, so the regular swings of a loop with lag die down.

use super::dial::Dial;

const GROWTH: f64 = 1.5;
const DECAY: f64 = 0.75;
/// Steps, as parts of the dial. The gain is not lowered once they are as small as the least.
const LEAST_STEP: f64 = 0.002;
const GREATEST_STEP: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Integrator {
    /// The step for an error of one. Its sign is that of the knob's effect.
    gain: f64,
    last_error: f64,
    usual_error: f64,
    /// The steps since the error changed sign.
    run: f64,
    usual_run: f64,
    /// How far those steps went.
    travel: f64,
}

impl Integrator {
    /// For a number that changes by roughly `slope` over the whole dial.
    pub(super) fn new(slope: f64) -> Self {
        Self { gain: 0.5 / slope, last_error: 0.0, usual_error: 0.0, run: 0.0, usual_run: 1.0, travel: 0.0 }
    }

    /// The next position, for a number that is `error` below its target. The position is all that it accumulates,
    /// and that stays on the dial, so nothing winds up.
    pub(super) fn step(&mut self, dial: Dial, position: f64, error: f64) -> f64 {
        let step = (self.gain * error).clamp(-GREATEST_STEP, GREATEST_STEP);
        let next = (position + step).clamp(0.0, 1.0);
        let notch = dial.notch(position);
        self.usual_error += (error.abs() - self.usual_error) / 4.0;
        if error * self.last_error < 0.0 {
            (self.run, self.travel, self.usual_run) = (0.0, 0.0, (self.usual_run + self.run) / 2.0);
            if self.gain.abs() * self.usual_error > LEAST_STEP.max(notch / 3.0) {
                self.gain *= DECAY;
            }
        }
        if next != position {
            (self.run, self.travel) = (self.run + 1.0, self.travel + step.abs());
            // Between two whole values the error cannot shrink, however right the gain is.
            let is_between = self.travel < notch && self.gain.abs() * self.usual_error > notch / 16.0;
            let is_slow = error.abs() > 0.6 * self.last_error.abs() && step.abs() < GREATEST_STEP / GROWTH;
            if self.run > self.usual_run && is_slow && !is_between {
                self.gain *= libm::pow(GROWTH, (2.0 / self.usual_run).min(1.0));
            }
        }
        self.last_error = error;
        next
    }
}
