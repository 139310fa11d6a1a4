//! Tuning values while the firmware runs.

mod memory;
mod state_file;
#[cfg(test)]
mod tests;

use std::{io::Write, time::Duration};

use lenslet_core::{About, Binding, Context, Error, Knob, Needs, Setup, Shape, Sink, Value, Values};
use lenslet_operators::tuner::{Bounds, Point, Scale, Schedule, Search, Tuner};

use self::memory::Memory;
pub(crate) use self::state_file::StateFile;

const SETTLE: Value<f32> =
    Value::number("settle", 30.0, [0.0, 86400.0], "Scores this soon after a change are ignored").unit("s");
const SAMPLES: Value<usize> = Value::whole("samples", 300, [1, 1_000_000], "How many scores are averaged in a trial");
const MAX_BUSY: Value<f32> = Value::number(
    "max_busy",
    0.0,
    [0.0, 60000.0],
    "Values that cost a tuple more than this are rejected; 0 for no limit",
)
.unit("ms");
const TRIALS: Value<usize> = Value::whole("trials", 40, [1, 1_000_000], "How many trials follow one another at first");
const REST: Value<f32> =
    Value::number("rest", 900.0, [0.0, 1e7], "After those, how long the best values are held between trials").unit("s");
const SEED: Value<usize> =
    Value::whole("seed", 0, [0, 1_000_000], "Another seed tries other values").binding(Binding::Start);

/// The state file as text, while it is read or written.
const FILE_BYTES: usize = 64 << 10;

/// Moves the values that it commands to where the numbers that it reads are highest.
///
/// What it learns is kept in the state folder, if the run has one.
pub struct Tune {
    name: String,
    tuner: Tuner,
    memory: Option<Memory>,
    /// Of the last tuple that was timed.
    busy: Duration,
    /// The values that the log last called the best.
    announced: Point,
}

impl Sink for Tune {
    type Input<'a> = Option<&'a f64>;
    const ABOUT: About =
        About::new("tune", "Tries settings of the values that it commands, and holds those that score highest")
            .values(&[SETTLE.spec(), SAMPLES.spec(), MAX_BUSY.spec(), TRIALS.spec(), REST.spec(), SEED.spec()])
            .commands()
            .blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(Search::HEAP_BYTES + FILE_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let mut memory = setup.run.state.as_ref().map(|folder| Memory::new(folder, setup.name, setup.knobs));
        let (findings, trials) = memory.as_mut().map(Memory::recall).unwrap_or_default();
        // A seed that stayed the same would propose the same values after every restart.
        let seed = ((trials as u64) << 20) ^ setup.values.get(&SEED) as u64;
        let mut search = Search::new(&setup.knobs.iter().map(scale).collect::<Vec<_>>(), seed);
        findings.into_iter().for_each(|finding| _ = search.restore(finding));
        let (name, tuner) = (setup.name.into(), Tuner::new(search, trials));
        // Findings taken over from a file that was set aside need a file of their own.
        memory.iter_mut().for_each(|memory| memory.keep(&tuner));
        Ok(Some(Self { name, tuner, memory, busy: Duration::ZERO, announced: Point::new() }))
    }

    fn write(&mut self, cx: &mut Context<'_>, score: Option<&f64>) -> Result<(), Error> {
        let (now, knobs, trials) = (cx.header().time, cx.knobs(), self.tuner.trials());
        let in_force = knobs.iter().map(|knob| widen(knob.value)).collect();
        self.busy = cx.busy().unwrap_or(self.busy);
        let Some(next) = self.tuner.observe(&schedule(cx), now, &in_force, score.copied(), self.busy) else {
            return Ok(());
        };
        next.iter().enumerate().for_each(|(index, &value)| cx.command(index, value as f32));
        if self.tuner.trials() > trials {
            let score = self.tuner.search().findings().last().and_then(|finding| finding.score);
            log::debug!("{}: trial {} of {} scored {score:.4?}", self.name, trials + 1, describe(knobs, &in_force));
            self.memory.iter_mut().for_each(|memory| memory.keep_now_and_then(&self.tuner));
        }
        if self.tuner.is_holding() && next != self.announced {
            log::info!("{}: the best of {} trials is {}", self.name, self.tuner.trials(), describe(knobs, &next));
            self.announced = next;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        self.memory.iter_mut().for_each(|memory| memory.keep(&self.tuner));
        Ok(())
    }
}

fn schedule(cx: &Context<'_>) -> Schedule {
    let (samples, max_busy) = (cx.get(&SAMPLES), f64::from(cx.get(&MAX_BUSY)) / 1e3);
    let time = if max_busy > 0.0 { Duration::from_secs_f64(max_busy * samples as f64) } else { Duration::MAX };
    let [settle, rest] = [SETTLE, REST].map(|value| Duration::from_secs_f32(cx.get(&value)));
    Schedule { settle, bounds: Bounds { samples, time }, trials: cx.get(&TRIALS), rest }
}

fn scale(knob: &Knob) -> Scale {
    match knob {
        Knob { is_choice: true, .. } => Scale::choice(knob.range[1] as usize + 1),
        Knob { is_whole: true, .. } => Scale::whole(knob.range.map(widen)),
        _ => Scale::number(knob.range.map(widen)),
    }
}

/// By way of its shortest decimal, so that 0.1 comes back from a knob as 0.1.
fn widen(value: f32) -> f64 {
    let mut text = [b' '; 24];
    let written = write!(&mut text[..], "{value:e}").ok();
    written.and_then(|()| str::from_utf8(&text).ok()?.trim_end().parse().ok()).unwrap_or(value.into())
}

fn describe(knobs: &[Knob], point: &Point) -> String {
    knobs.iter().zip(point).map(|(knob, value)| format!("{}={value}", knob.name)).collect::<Vec<_>>().join(" ")
}
