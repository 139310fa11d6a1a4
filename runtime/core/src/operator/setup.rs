//! What a function learns when it is opened.

use alloc::{string::String, sync::Arc};
use core::sync::atomic::{AtomicBool, Ordering};

use crate::{Knob, Shape, Values};

/// The flags of one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Run {
    /// The folder that file sinks write to. Without one they discard.
    pub out: Option<String>,
    /// The folder for what the firmware learns and keeps.
    pub state: Option<String>,
    /// The date and time at which recordings begin, as the user wrote it. Only operators that label with it parse it.
    #[doc(hidden)]
    pub start: Option<String>,
    /// Each source ends after this many tuples.
    #[doc(hidden)]
    pub frames: Option<u64>,
    /// Recordings play this many more times after the first.
    pub replays: u32,
    /// Recordings are paced like cameras.
    #[doc(hidden)]
    pub realtime: bool,
    /// One thread runs the whole graph, in a fixed order.
    pub lockstep: bool,
    /// The request to end the run.
    pub stop: Stop,
    #[doc(hidden)]
    pub watched: Watched,
}

/// Whether a run can be looked into from outside. One that cannot pays nothing for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watched {
    /// It cannot.
    #[default]
    Never,
    /// It can, if a source keeps to the clock.
    IfLive,
    /// It can.
    Always,
}

/// The request to end a run: sources end, and what is under way is finished and flushed.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Asks every source to end.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// For a signal handler to set.
    #[doc(hidden)]
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }

    /// A source that blocks looks at this several times a second.
    #[inline]
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The surroundings of a function that is being opened or prepared.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setup<'a> {
    /// The operator's name in its graph.
    pub name: &'a str,
    /// Its values, with those of the command line applied.
    pub values: &'a Values,
    /// The shape of each of its inputs, as `needs` was given them.
    pub inputs: &'a [Shape],
    /// The flags of the run.
    pub run: &'a Run,
    /// What it can command.
    pub knobs: &'a [Knob],
    /// Whether it is known to be fed by recordings alone, whose time has nothing to do with the wall clock.
    pub recorded: bool,
}

impl<'a> Setup<'a> {
    /// For opening a function by hand, as its tests do. It has no inputs and no knobs.
    pub fn new(name: &'a str, values: &'a Values, run: &'a Run) -> Self {
        Self { name, values, inputs: &[], run, knobs: &[], recorded: false }
    }

    /// Sets [`Setup::inputs`].
    #[must_use]
    pub fn with_inputs(self, inputs: &'a [Shape]) -> Self {
        Self { inputs, ..self }
    }
}
