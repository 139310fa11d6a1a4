//! Holding the work on each frame under a budget.
//!
//! The knobs make one ladder, from their starting values at the top down to their cheapest. Each step down measures
//! what it saved, which says later whether the step back would fit.

use alloc::{string::String, vec::Vec};
use core::{marker::PhantomData, time::Duration};

use lenslet_core::{
    About, Binding, Context, Error, Knob, MAX_KNOBS, Needs, Payload, Setup, Shape, Sink, Value, Values,
};

use super::dial::{Dial, Wait};

const MAX_STEPS: usize = 16;

const LIMIT: Value<f32> =
    Value::number("limit", 30.0, [0.01, 60_000.0], "The time that a frame may spend in operators, up to here")
        .unit("ms");
const STEPS: Value<usize> =
    Value::whole("steps", 3, [1, MAX_STEPS], "The steps from a knob's start to its cheap end").binding(Binding::Start);
const CHEAPER: Value<String> = Value::choice(
    "cheaper",
    &["farther", "lower", "higher"],
    "The cheap end of each knob's range; `farther` is the one farther from its start",
)
.binding(Binding::Start);

/// Each decision rests on at least this long, and this many tuples.
const SPELL: Duration = Duration::from_millis(500);
const SPELL_TUPLES: u32 = 5;
/// The part of the limit that a step back must be expected to stay within.
const HEADROOM: f32 = 0.85;
/// The least and the most calm before a step back that should fit. It doubles each time that one fails.
const CALM: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(32)];
/// Likewise before one that should not fit, in case its saving was mismeasured. It grows fourfold with each in a row.
const RETRY: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(3600)];
/// A step back has failed if it is undone within this time.
const TRIAL: Duration = Duration::from_secs(10);

/// One step of one knob.
#[derive(Clone, Copy, Debug)]
struct Rung {
    knob: usize,
    above: f32,
    below: f32,
    /// The cost above it over the cost below it.
    ratio: f32,
}

/// The mean cost of the latest tuples.
#[derive(Clone, Copy, Debug, Default)]
struct Spell {
    began: Duration,
    tuples: u32,
    sum: f32,
}

impl Spell {
    /// The mean, if this tuple ends the spell.
    fn add(&mut self, time: Duration, cost: f32) -> Option<f32> {
        let began = if self.tuples == 0 { time } else { self.began };
        *self = Self { began, tuples: self.tuples + 1, sum: self.sum + cost };
        let mean = self.sum / self.tuples as f32;
        (self.tuples >= SPELL_TUPLES && time.abs_diff(began) >= SPELL).then(|| {
            *self = Self::default();
            mean
        })
    }
}

/// Steps its knobs, in their order, to cheaper values while frames take too long, and back when there is room.
#[derive(Debug)]
pub struct Budget<T> {
    ladder: Vec<Rung>,
    /// The rungs that it has gone down.
    depth: usize,
    wait: Wait,
    spell: Spell,
    /// The cost before a step down whose saving is not known yet.
    cost_above: Option<f32>,
    /// Since when a step back has looked likely to fit, and since when there has been any room.
    calm_since: [Option<Duration>; 2],
    stepped_back_at: Option<Duration>,
    calm: Duration,
    retry: Duration,
    has_warned: bool,
    payload: PhantomData<fn(&T)>,
}

impl<T> Budget<T> {
    /// The depth to be at, after a spell of this mean `cost`.
    fn judge(&mut self, time: Duration, cost: f32, limit: f32) -> usize {
        if let Some(above) = self.cost_above.take() {
            self.ladder[self.depth - 1].ratio = (above / cost).max(1.0);
        }
        if self.stepped_back_at.take_if(|at| time.abs_diff(*at) > TRIAL).is_some() {
            self.calm = CALM[0];
        }
        if cost > limit {
            self.calm_since = [None; 2];
            if self.depth == self.ladder.len() {
                if !core::mem::replace(&mut self.has_warned, true) {
                    log::warn!(
                        "a frame takes {cost:.1} ms of {limit} at the cheapest settings; raise `limit`, or widen a range"
                    );
                }
                return self.depth;
            }
            if self.stepped_back_at.take().is_some() {
                self.calm = (2 * self.calm).min(CALM[1]);
            }
            self.cost_above = Some(cost);
            return self.depth + 1;
        }
        let Some(rung) = self.ladder[..self.depth].last() else { return 0 };
        for (since, expected) in self.calm_since.iter_mut().zip([cost * rung.ratio, cost]) {
            *since = (expected <= HEADROOM * limit).then(|| since.unwrap_or(time));
        }
        self.retry = match self.calm_since.map(|since| since.map(|since| time.abs_diff(since))) {
            [Some(calm), _] if calm >= self.calm => RETRY[0],
            [None, Some(calm)] if calm >= self.retry => (4 * self.retry).min(RETRY[1]),
            _ => return self.depth,
        };
        (self.calm_since, self.stepped_back_at, self.has_warned) = ([None; 2], Some(time), false);
        self.depth - 1
    }
}

/// The steps of knob `index`. Those that round to the same value are one.
fn rungs(index: usize, knob: &Knob, values: &Values) -> impl Iterator<Item = Rung> + use<> {
    let (dial, [min, max], mut above) = (Dial::of(knob), knob.range, knob.start);
    let is_lower = match values.get(&CHEAPER) {
        "farther" => knob.start - min > max - knob.start,
        end => end == "lower",
    };
    let (start, end) = (dial.position(knob.start), if is_lower { 0.0 } else { 1.0 });
    let steps = if start == end { 0 } else { values.get(&STEPS) };
    (1..=steps).filter_map(move |step| {
        let below = dial.value(start + (end - start) * step as f64 / steps as f64);
        (below != above).then(|| Rung { knob: index, above: core::mem::replace(&mut above, below), below, ratio: 1.0 })
    })
}

impl<T: Payload> Sink for Budget<T> {
    type Input<'a> = &'a T;
    const ABOUT: About =
        About::new("budget", "Steps its knobs to cheaper values while frames take too long, and back after")
            .values(&[LIMIT.spec(), STEPS.spec(), CHEAPER.spec()])
            .commands();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(MAX_KNOBS * MAX_STEPS * size_of::<Rung>())
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let ladder: Vec<_> =
            setup.knobs.iter().enumerate().flat_map(|(index, knob)| rungs(index, knob, setup.values)).collect();
        if ladder.is_empty() {
            log::warn!("{}: every knob starts at its cheap end, so nothing can be saved; see `cheaper`", setup.name);
        }
        Ok(Some(Self {
            ladder,
            depth: 0,
            wait: Wait::Over,
            spell: Spell::default(),
            cost_above: None,
            calm_since: [None; 2],
            stepped_back_at: None,
            calm: CALM[0],
            retry: RETRY[0],
            has_warned: false,
            payload: PhantomData,
        }))
    }

    fn write(&mut self, cx: &mut Context<'_>, _: &T) -> Result<(), Error> {
        let (time, limit) = (cx.header().time, cx.get(&LIMIT));
        let Some(busy) = cx.busy().filter(|_| self.wait.is_over(cx.knobs(), time, Duration::ZERO)) else {
            return Ok(());
        };
        // One stall must not outweigh a whole spell.
        let Some(cost) = self.spell.add(time, (1e3 * busy.as_secs_f32()).min(4.0 * limit)) else { return Ok(()) };
        let depth = self.judge(time, cost, limit);
        if depth != self.depth {
            let Rung { knob: index, above, below, .. } = self.ladder[depth.min(self.depth)];
            let (knob, new) = (&cx.knobs()[index], if depth > self.depth { below } else { above });
            log::info!("a frame takes {cost:.1} ms of {limit}: {} goes from {} to {new}", knob.name, knob.value);
            (self.depth, self.wait) = (depth, Wait::Landing { index, old: knob.value, since: time });
            cx.command(index, new);
        }
        Ok(())
    }
}
