//! The range of one value, laid along 0 to 1 so that equal steps matter about equally.

use libm::{exp, floor, log, log10, pow, round};

/// A range whose ends are this many times apart is searched by ratios.
const WIDE: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Number,
    Whole,
    Choice,
}

/// What one value may be set to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    range: [f64; 2],
    kind: Kind,
}

impl Scale {
    /// Any number in `range`.
    pub fn number(range: [f64; 2]) -> Self {
        Self { range, kind: Kind::Number }
    }

    /// A whole number in `range`.
    pub fn whole(range: [f64; 2]) -> Self {
        Self { range, kind: Kind::Whole }
    }

    /// The index of one of `count` things that have no order.
    pub fn choice(count: usize) -> Self {
        Self { range: [0.0, count.saturating_sub(1) as f64], kind: Kind::Choice }
    }

    /// Whether `value` is on it.
    pub fn holds(&self, value: f64) -> bool {
        (self.range[0]..=self.range[1]).contains(&value) && (self.kind == Kind::Number || round(value) == value)
    }

    pub(super) fn is_choice(&self) -> bool {
        self.kind == Kind::Choice
    }

    /// Where `value` lies, from 0 to 1.
    pub(super) fn place(&self, value: f64) -> f64 {
        let [low, high] = self.ends();
        if high > low { (self.warp(value) - low) / (high - low) } else { 0.5 }
    }

    /// The value at `place`. A number has no more digits than a person would write.
    pub(super) fn value(&self, place: f64) -> f64 {
        let [low, high] = self.ends();
        let warped = low + place.clamp(0.0, 1.0) * (high - low);
        let value = self.log_offset().map_or(warped, |offset| exp(warped) - offset);
        let span = if self.log_offset().is_some() { value } else { 0.1 * (high - low) };
        let decimals = if self.kind == Kind::Number && span > 0.0 { 2.0 - floor(log10(span)) } else { 0.0 };
        let factor = pow(10.0, decimals.max(0.0));
        // Adding zero turns -0 into 0.
        (round(value * factor) / factor).clamp(self.range[0], self.range[1]) + 0.0
    }

    /// Each whole number owns the half step on either side of it, so that the ends are as likely as their neighbours.
    fn ends(&self) -> [f64; 2] {
        let margin = if self.kind == Kind::Number { 0.0 } else { 0.5 };
        [self.warp(self.range[0] - margin), self.warp(self.range[1] + margin)]
    }

    fn warp(&self, value: f64) -> f64 {
        self.log_offset().map_or(value, |offset| log(value + offset))
    }

    /// What is added before the logarithm is taken, if it is.
    fn log_offset(&self) -> Option<f64> {
        let offset = if self.kind == Kind::Whole { 1.0 } else { 0.0 };
        let [low, high] = self.range.map(|end| end + offset);
        (self.kind != Kind::Choice && low > 0.0 && high >= WIDE * low).then_some(offset)
    }
}
