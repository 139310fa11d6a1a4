//! What the author of an operator writes: one trait, with a declaration from which the checks, the memory
//! budget and the reference page all derive.

mod about;
mod context;
mod ground;
mod inputs;
mod knob;
mod rounds;
mod setup;
mod traits;

pub use about::{About, Needs};
pub use context::Context;
pub use ground::Ground;
pub use inputs::{Held, Input, Inputs};
pub use knob::{Knob, MAX_KNOBS};
pub(crate) use rounds::MAX_ROUNDS;
pub use rounds::Rounds;
pub use setup::{Run, Setup, Stop, Watched};
pub use traits::{Filter, Map, Outcome, Pace, Partition, Reading, Reduce, Sink, Source};
