//! The values of other operators that a function steers.

use alloc::string::String;

/// The most that one operator can steer.
pub const MAX_KNOBS: usize = 16;

/// A live value, or a choice of function, that a graph lets one operator command.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Knob {
    /// As `OPERATOR.KEY`.
    pub name: String,
    /// The least and the greatest that it takes, as narrowed in the graph.
    pub range: [f32; 2],
    /// Whether it takes only whole numbers.
    pub is_whole: bool,
    /// Whether it is a place in a list of functions or choices, or a flag.
    pub is_choice: bool,
    /// Its setting when the run began.
    pub start: f32,
    /// The last command that came before this tuple, or else `start`. A change from outside the graph does not show.
    pub value: f32,
}

impl Knob {
    /// One that takes any number in `range` and stands at `start`, for a test.
    pub fn new(name: &str, range: [f32; 2], start: f32) -> Self {
        Self { name: name.into(), range, is_whole: false, is_choice: false, start, value: start }
    }

    /// The nearest that it takes.
    pub(crate) fn fit(&self, value: f32) -> f32 {
        (if self.is_whole { libm::roundf(value) } else { value }).clamp(self.range[0], self.range[1])
    }
}
