//! Holding a number at a target.

use alloc::{format, string::String};
use core::time::Duration;

use lenslet_core::{About, Binding, Context, Error, Knob, Needs, Setup, Shape, Sink, Value, Values};

use super::{
    dial::{Dial, Wait},
    integrator::Integrator,
    probe::{Finding, Probe},
};

const TARGET: Value<f32> = Value::number("target", 0.0, [-1e9, 1e9], "What the number should be, on average");
const TOLERANCE: Value<f32> =
    Value::number("tolerance", 0.0, [0.0, 1e9], "The knob rests while the number is this near its target");
const EFFECT: Value<String> = Value::choice(
    "effect",
    &["auto", "raises", "lowers"],
    "What turning the knob up does; `auto` rocks it to find out",
)
.binding(Binding::Start);
const SETTLE: Value<f32> =
    Value::number("settle", 0.0, [0.0, 3600.0], "How long the number takes to follow the knob").unit("s");

/// The first and the longest stay at the end of the range before that is reported, and a learnt effect is doubted.
const DOUBT: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(600)];
/// The pause after a knob showed no effect.
const REST: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
enum Phase {
    Starting,
    Resting { since: Duration },
    Probing(Probe),
    Holding(Integrator),
}

/// Holds a number at a target by moving one knob, on which it must depend in one direction.
#[derive(Debug)]
pub struct Hold {
    phase: Phase,
    wait: Wait,
    /// Where it wants the knob, which may be between two whole values.
    position: f64,
    at_end_since: Option<Duration>,
    doubt_after: Duration,
}

impl Hold {
    /// Moves `position`, given a `number` that shows the last move.
    fn steer(&mut self, cx: &Context<'_>, knob: &Knob, number: f64) {
        let (dial, time, target) = (Dial::of(knob), cx.header().time, f64::from(cx.get(&TARGET)));
        let error = target - number;
        match &mut self.phase {
            Phase::Probing(probe) => match probe.observe(dial.position(knob.value), number) {
                Finding::Try(position) => self.position = position,
                Finding::Slope(slope) => {
                    (self.position, self.phase) = (probe.centre, Phase::Holding(Integrator::new(slope)))
                }
                Finding::NoEffect => {
                    log::warn!("{} has no clear effect on the number; set `effect`, or a longer `settle`", knob.name);
                    (self.position, self.phase) = (probe.centre, Phase::Resting { since: time });
                }
            },
            Phase::Resting { since } if time.abs_diff(*since) < REST => {}
            _ if error.abs() <= f64::from(cx.get(&TOLERANCE)) => self.at_end_since = None,
            Phase::Starting | Phase::Resting { .. } => {
                // A first guess: the dial spans a few times the number.
                let span = 3.0 * target.abs().max(number.abs());
                self.phase = match cx.get(&EFFECT) {
                    "raises" => Phase::Holding(Integrator::new(span)),
                    "lowers" => Phase::Holding(Integrator::new(-span)),
                    _ => Phase::Probing(Probe::around(self.position, dial)),
                };
                self.steer(cx, knob, number);
            }
            Phase::Holding(integrator) => {
                self.position = integrator.step(dial, self.position, error);
                if self.is_stuck(time) {
                    log::warn!(
                        "{} is at {}, the end of its range, and the number is {number}, not {target}",
                        knob.name,
                        knob.value
                    );
                    if cx.get(&EFFECT) == "auto" {
                        self.phase = Phase::Starting;
                    }
                }
            }
        }
    }

    /// True after a stay at the end of the range, which must be twice as long each time.
    fn is_stuck(&mut self, time: Duration) -> bool {
        let is_at_end = self.position == 0.0 || self.position == 1.0;
        self.at_end_since = is_at_end.then(|| self.at_end_since.unwrap_or(time));
        let is_stuck = self.at_end_since.take_if(|since| time.abs_diff(*since) >= self.doubt_after).is_some();
        if is_stuck {
            self.doubt_after = (2 * self.doubt_after).min(DOUBT[1]);
        }
        is_stuck
    }
}

impl Sink for Hold {
    type Input<'a> = &'a f64;
    const ABOUT: About = About::new("hold", "Holds a number at a target by moving one knob")
        .values(&[TARGET.spec(), TOLERANCE.spec(), EFFECT.spec(), SETTLE.spec()])
        .commands();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let [knob] = setup.knobs else {
            let count = setup.knobs.len();
            return Err(Error::input(format!("`hold` moves one knob, not {count}; list one in `options.commands`")));
        };
        let (position, doubt_after) = (Dial::of(knob).position(knob.start), DOUBT[0]);
        Ok(Some(Self { phase: Phase::Starting, wait: Wait::Over, position, at_end_since: None, doubt_after }))
    }

    fn write(&mut self, cx: &mut Context<'_>, &number: &f64) -> Result<(), Error> {
        let (time, settle) = (cx.header().time, Duration::from_secs_f32(cx.get(&SETTLE)));
        if !self.wait.is_over(cx.knobs(), time, settle) || !number.is_finite() {
            return Ok(());
        }
        let knob = &cx.knobs()[0];
        let (dial, old) = (Dial::of(knob), knob.value);
        if dial.value(self.position) != old {
            // Something else has set it.
            self.position = dial.position(old);
        }
        let before = self.position;
        self.steer(cx, knob, number);
        let new = dial.value(self.position);
        if self.position != before && new != old {
            cx.command(0, new);
            self.wait = Wait::Landing { index: 0, old, since: time };
        }
        Ok(())
    }
}
