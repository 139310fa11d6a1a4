//! Remembering what was tried, and choosing what to try next.

use alloc::vec::Vec;

use super::{
    MAX_FINDINGS, MAX_VALUES, Point, Scale,
    dice::Dice,
    model::{Model, Place},
};

/// The places, taken at random and then around the best so far, at which the expected improvement is worked out.
const SCATTERED: usize = 100;
const NEARBY: usize = 200;
/// A new score for known values counts for at least one part in this many, because scenes change.
const MAX_VISITS: u32 = 4;

/// What is known of one set of values.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The values.
    pub point: Point,
    /// The mean of their trials, or nothing if the last one failed.
    pub score: Option<f64>,
    /// How many trials the mean stands for.
    pub visits: u32,
}

/// A search for the values with the highest score. It allocates only in [`Search::new`].
#[derive(Debug)]
pub struct Search {
    scales: heapless::Vec<Scale, MAX_VALUES>,
    /// Oldest first.
    findings: Vec<Finding>,
    model: Model,
    is_fitted: bool,
    dice: Dice,
    proposals: usize,
}

impl Search {
    /// All that it allocates.
    pub const HEAP_BYTES: usize = Model::HEAP_BYTES + MAX_FINDINGS * size_of::<Finding>();

    /// The same `seed` and scores give the same proposals. Panics if there are more than [`MAX_VALUES`] scales.
    pub fn new(scales: &[Scale], seed: u64) -> Self {
        Self {
            scales: scales.iter().copied().collect(),
            findings: Vec::with_capacity(MAX_FINDINGS),
            model: Model::new(scales),
            is_fitted: false,
            dice: Dice(seed),
            proposals: 0,
        }
    }

    /// What it remembers, oldest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Notes the `score` of a trial of `point`, or that it failed.
    pub fn record(&mut self, point: &Point, score: Option<f64>) {
        let known = self.findings.iter().find(|finding| finding.point == *point);
        let (score, visits) = match (score, known) {
            (Some(score), Some(&Finding { score: Some(mean), visits, .. })) => {
                let visits = visits.min(MAX_VISITS - 1) + 1;
                (Some(mean + (score - mean) / f64::from(visits)), visits)
            }
            _ => (score, 1),
        };
        self.restore(Finding { point: point.clone(), score, visits });
    }

    /// Takes in a finding of an earlier search. Returns `false`, and leaves it out, if it is off the scales.
    pub fn restore(&mut self, finding: Finding) -> bool {
        let fits = |(scale, &value): (&Scale, &f64)| scale.holds(value);
        if finding.point.len() != self.scales.len() || !self.scales.iter().zip(&finding.point).all(fits) {
            return false;
        }
        self.findings.retain(|known| known.point != finding.point);
        if self.findings.len() == MAX_FINDINGS {
            // The thesis forgets the worst, but then the model would lead straight back to it.
            let highest = self.highest();
            self.findings.remove(usize::from(highest == Some(0)));
        }
        self.findings.push(Finding { score: finding.score.filter(|score| score.is_finite()), ..finding });
        self.is_fitted = false;
        true
    }

    /// The finding that the model rates highest. Where scores are noisy, that is not just the luckiest one.
    pub fn best(&mut self) -> Option<&Finding> {
        self.favourite().map(|(index, _)| &self.findings[index])
    }

    /// The values to try next. They are new, unless hardly any are left.
    pub fn propose(&mut self) -> Point {
        self.proposals += 1;
        // Chance takes turns with the model, in place of an initial design, and later keeps it from one blind alley.
        let period = if self.findings.len() < 2 * self.scales.len() + 4 { 2 } else { 5 };
        let trusts_model = self.findings.len() >= 3 && !self.proposals.is_multiple_of(period);
        let promising = if trusts_model { self.most_promising() } else { None };
        promising.unwrap_or_else(|| self.at_random())
    }

    fn at_random(&mut self) -> Point {
        let mut point = self.anywhere();
        for _ in 0..SCATTERED {
            if self.is_known(&point) {
                point = self.anywhere();
            }
        }
        point
    }

    fn most_promising(&mut self) -> Option<Point> {
        let (favourite, to_beat) = self.favourite()?;
        let (mut best, mut highest) = (None, 0.0);
        for step in 0..SCATTERED + NEARBY {
            let point = match &best {
                _ if step < SCATTERED => self.anywhere(),
                Some(best) if step >= SCATTERED + NEARBY / 3 => self.near(best),
                _ => self.near(&self.findings[favourite].point.clone()),
            };
            let improvement = self.model.improvement(&place(&self.scales, &point), to_beat);
            if improvement > highest && !self.is_known(&point) {
                (best, highest) = (Some(point), improvement);
            }
        }
        best
    }

    fn anywhere(&mut self) -> Point {
        self.scales.iter().map(|scale| scale.value(self.dice.share())).collect()
    }

    /// Moves a few of the values, by anything from a hair to half of their range.
    fn near(&mut self, point: &Point) -> Point {
        let (dice, share) = (&mut self.dice, 3.0 / (self.scales.len() + 1) as f64);
        let reach = 0.5 * libm::exp(-4.0 * dice.share());
        let moved = self.scales.iter().zip(point).map(|(scale, &value)| match dice.share() < share {
            false => value,
            true if scale.is_choice() && dice.share() < 0.3 => scale.value(dice.share()),
            true => scale.value(scale.place(value) + reach * dice.nudge()),
        });
        moved.collect()
    }

    fn is_known(&self, point: &Point) -> bool {
        self.findings.iter().any(|finding| finding.point == *point)
    }

    fn scored(&self) -> impl Iterator<Item = (usize, f64)> {
        self.findings.iter().enumerate().filter_map(|(index, finding)| Some((index, finding.score?)))
    }

    fn highest(&self) -> Option<usize> {
        self.scored().reduce(first_highest).map(|(index, _)| index)
    }

    /// The index of the best finding, and its rating.
    fn favourite(&mut self) -> Option<(usize, f64)> {
        let worst = self.scored().map(|(_, score)| score).reduce(f64::min)?;
        if !core::mem::replace(&mut self.is_fitted, true) {
            // A failure counts as the worst score, which steers the search away from it.
            let observe = |finding: &Finding| (place(&self.scales, &finding.point), finding.score.unwrap_or(worst));
            self.model.fit(self.findings.iter().map(observe), &mut self.dice);
        }
        let rate = |index: usize| self.model.predict(&place(&self.scales, &self.findings[index].point)).0;
        self.scored().map(|(index, _)| (index, rate(index))).reduce(first_highest)
    }
}

fn first_highest(one: (usize, f64), other: (usize, f64)) -> (usize, f64) {
    if other.1 > one.1 { other } else { one }
}

fn place(scales: &[Scale], point: &Point) -> Place {
    core::array::from_fn(|index| scales.get(index).map_or(0.0, |scale| scale.place(point[index])))
}
