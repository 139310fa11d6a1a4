//! Tuning beside a running stream, as a state machine that is given the time.

use core::time::Duration;

use super::{Bounds, Point, Search, Trial};

/// The pace of tuning.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// How long after a change the scores still tell of the values before it.
    pub settle: Duration,
    /// When a trial is over.
    pub bounds: Bounds,
    /// How many trials follow one another at first.
    pub trials: usize,
    /// After those, how long the best values are held between trials.
    pub rest: Duration,
}

/// Credits scores to the values that produced them, and says when to change those.
///
/// It never assumes that a command has arrived, or that nobody else sets the values: a trial is of whatever is in
/// force, and begins afresh when that changes.
#[derive(Debug)]
pub struct Tuner {
    search: Search,
    trials: usize,
    in_force: Point,
    since: Duration,
    trial: Trial,
    /// The best values, while they are being held.
    held: Option<Point>,
    has_begun: bool,
}

impl Tuner {
    /// Goes on with `search`, which has had this many `trials`.
    pub fn new(search: Search, trials: usize) -> Self {
        let (in_force, since, trial) = Default::default();
        Self { search, trials, in_force, since, trial, held: None, has_begun: false }
    }

    /// What it has learnt.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// How many trials have ended.
    pub fn trials(&self) -> usize {
        self.trials
    }

    /// Whether it last asked for the best values, and not for new ones.
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// Takes the `score` of a tuple of time `now`, which cost `busy` with the values `in_force`. Returns the values
    /// to command, when it is time for others.
    pub fn observe(
        &mut self,
        schedule: &Schedule,
        now: Duration,
        in_force: &Point,
        score: Option<f64>,
        busy: Duration,
    ) -> Option<Point> {
        if *in_force != self.in_force || now < self.since {
            (self.in_force, self.since, self.trial) = (in_force.clone(), now, Trial::default());
        }
        if !core::mem::replace(&mut self.has_begun, true)
            && let Some(best) = self.hold_best()
        {
            return Some(best);
        }
        let rests = self.held.as_ref() == Some(in_force) && self.trials >= schedule.trials;
        if now - self.since < if rests { schedule.rest.max(schedule.settle) } else { schedule.settle } {
            return None;
        }
        self.trial.add(score, busy);
        if !self.trial.is_over(schedule.bounds) {
            return None;
        }
        // A rest ends with a trial too, so values that were lucky, or that suited another hour, lose their lead.
        self.search.record(in_force, self.trial.score(schedule.bounds));
        (self.trials, self.since, self.trial) = (self.trials.saturating_add(1), now, Trial::default());
        self.held = None;
        let best = if self.trials >= schedule.trials && !rests { self.hold_best() } else { None };
        Some(best.unwrap_or_else(|| self.search.propose()))
    }

    fn hold_best(&mut self) -> Option<Point> {
        self.held = self.search.best().map(|best| best.point.clone());
        self.held.clone()
    }
}
