//! The controllers, in loops around simulated pipelines.

mod budget;
mod hold;

use alloc::{collections::VecDeque, vec::Vec};
use core::time::Duration;

use lenslet_core::{Context, Error, Header, Knob, Run, Setting, Setup, Sink, Values};

use crate::testing::values;

/// Tuples a second.
const RATE: usize = 30;

fn knob(start: f32, range: [f32; 2]) -> Knob {
    Knob::new("plant.knob", range, start)
}

fn whole_knob(start: f32, range: [f32; 2]) -> Knob {
    let mut knob = knob(start, range);
    knob.is_whole = true;
    knob
}

/// A controller and its knobs.
struct Loop<C> {
    controller: C,
    values: Values,
    knobs: Vec<Knob>,
    /// The tuples that are under way when a command is given.
    delay: usize,
    /// When each lands, its knob and its value.
    commands: VecDeque<(usize, usize, f32)>,
    tuples: usize,
    moves: usize,
}

impl<C: Sink> Loop<C> {
    fn new(settings: &[(&str, Setting)], knobs: &[Knob], delay: usize) -> Result<Self, Error> {
        let values = values(&C::ABOUT, settings);
        let run = Run::default();
        let mut setup = Setup::new("controller", &values, &run);
        setup.knobs = knobs;
        let controller = C::open(&setup)?.unwrap();
        Ok(Self { controller, values, knobs: knobs.into(), delay, commands: VecDeque::new(), tuples: 0, moves: 0 })
    }

    fn feed(&mut self, input: C::Input<'_>, busy: Option<Duration>) {
        let header = Header::new(self.tuples as u64, Duration::from_secs(self.tuples as u64) / RATE as u32);
        let mut cx = Context::new(header, &self.values, &mut []).with_knobs(&self.knobs);
        if let Some(busy) = busy {
            cx = cx.with_busy(busy);
        }
        self.controller.write(&mut cx, input).unwrap();
        self.tuples += 1;
        let lands = self.tuples + self.delay;
        self.commands.extend((0..self.knobs.len()).filter_map(|index| Some((lands, index, cx.commanded(index)?))));
        while let Some(&(_, index, value)) = self.commands.front().filter(|command| command.0 <= self.tuples) {
            self.knobs[index].value = value;
            self.moves += 1;
            self.commands.pop_front();
        }
    }
}

/// Repeatable noise from -1 to 1.
struct Noise(u64);

impl Noise {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 40) as f64 / f64::from(1 << 23) - 1.0
    }
}
