//! Scoring one set of values, within a bound on time.

use core::time::Duration;

/// When a trial is over: the thesis's n_max and t_max.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// It is complete with this many samples.
    pub samples: usize,
    /// It fails as soon as its samples have cost more than this together.
    pub time: Duration,
}

/// The samples of one set of values so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trial {
    samples: usize,
    scores: usize,
    sum: f64,
    time: Duration,
}

impl Trial {
    /// Adds a sample that cost `time`. A score that is missing or not finite stays out of the mean.
    pub fn add(&mut self, score: Option<f64>, time: Duration) {
        self.samples += 1;
        self.time = self.time.saturating_add(time);
        if let Some(score) = score.filter(|score| score.is_finite()) {
            self.scores += 1;
            self.sum += score;
        }
    }

    /// Whether it needs no more samples.
    pub fn is_over(&self, bounds: Bounds) -> bool {
        self.samples >= bounds.samples || self.time > bounds.time
    }

    /// Its mean score, unless it took too long or had no score at all.
    pub fn score(&self, bounds: Bounds) -> Option<f64> {
        Some(self.sum / self.scores as f64).filter(|mean| mean.is_finite() && self.time <= bounds.time)
    }
}
