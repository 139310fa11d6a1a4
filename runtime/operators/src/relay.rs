//! Operators that do no work, for measuring the runtime itself and for trying out a graph's shape.

use core::time::Duration;

use lenslet_core::{
    About, Binding, Context, Error, Map, Needs, Outcome, Pace, Reading, Setup, Shape, Source, Value, Values,
};

const RATE: Value<f32> = Value::number("rate", 0.0, [0.0, 100_000.0], "Counts a second; 0 is as fast as they are read")
    .unit("Hz")
    .binding(Binding::Start);

/// Counts from 0, without end.
#[derive(Debug)]
pub struct Sequence {
    /// `None` if it is not paced.
    period_ns: Option<u64>,
}

impl Sequence {
    /// Unpaced counts are timed like a folder of pictures.
    const NOMINAL_PERIOD_NS: u64 = 1_000_000_000 / 30;
}

impl Source for Sequence {
    type Output = u64;
    const ABOUT: About = About::new("sequence", "Counts from 0, without end").values(&[RATE.spec()]);

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        let rate = f64::from(setup.values.get(&RATE));
        Ok(Self { period_ns: (rate > 0.0).then(|| (1e9 / rate) as u64) })
    }

    fn pace(&self) -> Pace {
        if self.period_ns.is_some() { Pace::Paced } else { Pace::Recorded }
    }

    fn read(&mut self, cx: &mut Context<'_>, count: &mut u64) -> Result<Reading, Error> {
        *count = cx.header().sequence;
        let period_ns = self.period_ns.unwrap_or(Self::NOMINAL_PERIOD_NS);
        Ok(Reading::At(Duration::from_nanos(count.saturating_mul(period_ns))))
    }
}

/// Passes a count on.
#[derive(Debug)]
pub struct Pass;

impl Map for Pass {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("pass", "Passes a count on");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(_: &mut Context<'_>, input: &u64, output: &mut u64) -> Outcome {
        *output = *input;
        Outcome::Ready
    }
}
