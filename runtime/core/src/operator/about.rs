//! An operator's declaration of itself.

use crate::{Error, Shape, ValueSpec, Values};

/// The name, help, ports and values of a function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct About {
    /// What a config writes after `use`.
    pub name: &'static str,
    /// One line for the reference.
    pub help: &'static str,
    #[doc(hidden)]
    pub ports: &'static [&'static str],
    #[doc(hidden)]
    pub values: &'static [ValueSpec],
    #[doc(hidden)]
    pub blocks: bool,
    #[doc(hidden)]
    pub only_draws: bool,
    #[doc(hidden)]
    pub renumbers: bool,
    #[doc(hidden)]
    pub commands: bool,
    #[doc(hidden)]
    pub check: fn(&Values) -> Result<(), Error>,
}

impl About {
    /// A function called `name`, with no values.
    pub const fn new(name: &'static str, help: &'static str) -> Self {
        Self {
            name,
            help,
            ports: &[],
            values: &[],
            blocks: false,
            only_draws: false,
            renumbers: false,
            commands: false,
            check: |_| Ok(()),
        }
    }

    /// Names its inputs, in order. A lone input needs no name.
    #[must_use]
    pub const fn ports(self, ports: &'static [&'static str]) -> Self {
        Self { ports, ..self }
    }

    /// Lists what a user can set.
    #[must_use]
    pub const fn values(self, values: &'static [ValueSpec]) -> Self {
        Self { values, ..self }
    }

    /// Refuses values that do not go together. Firmware then neither starts with them nor saves them, but they can be
    /// set while it runs, on the way to others.
    #[must_use]
    pub const fn check(self, check: fn(&Values) -> Result<(), Error>) -> Self {
        Self { check, ..self }
    }

    /// It may block or allocate, so it gets a thread of its own.
    #[must_use]
    pub const fn blocks(self) -> Self {
        Self { blocks: true, ..self }
    }

    /// It only makes a picture for people, and is skipped while nothing shows or stores that.
    #[must_use]
    pub const fn only_draws(self) -> Self {
        Self { only_draws: true, ..self }
    }

    /// It may give several results for one input, so its results are numbered afresh.
    #[must_use]
    pub const fn renumbers(self) -> Self {
        Self { renumbers: true, ..self }
    }

    /// It steers values of other operators, which its graph names. See [`Context::command`](crate::Context::command).
    #[must_use]
    pub const fn commands(self) -> Self {
        Self { commands: true, ..self }
    }
}

/// The memory of a function, for the largest inputs and values that its config allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The largest result.
    pub output: Shape,
    /// Heap memory that it keeps from tuple to tuple.
    pub state_bytes: usize,
    /// Memory that it needs only while it runs, which all of a lane's operators share.
    pub scratch_bytes: usize,
    /// How many payloads of each input it keeps as [`Held`](crate::Held) between calls.
    pub holds: usize,
    /// How many more of them each of its results keeps.
    pub holds_per_result: usize,
}

impl Needs {
    /// Nothing but results of up to `shape`.
    pub const fn output(shape: Shape) -> Self {
        Self { output: shape, state_bytes: 0, scratch_bytes: 0, holds: 0, holds_per_result: 0 }
    }

    /// Sets [`Needs::state_bytes`].
    #[must_use]
    pub const fn state(self, state_bytes: usize) -> Self {
        Self { state_bytes, ..self }
    }

    /// Sets [`Needs::scratch_bytes`].
    #[must_use]
    pub const fn scratch(self, scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..self }
    }

    /// Sets [`Needs::holds`].
    #[must_use]
    pub const fn holds(self, holds: usize) -> Self {
        Self { holds, ..self }
    }

    /// Sets [`Needs::holds_per_result`].
    #[must_use]
    pub const fn holds_per_result(self, holds_per_result: usize) -> Self {
        Self { holds_per_result, ..self }
    }
}
