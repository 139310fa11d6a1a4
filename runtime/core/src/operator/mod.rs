//! What the author of an operator writes: one of four traits, with a declaration from which the checks, the memory
//! budget and the reference page all derive.

mod about;
mod context;
mod ground;
mod inputs;
mod setup;
mod traits;

pub use about::{About, Needs};
pub use context::Context;
pub use ground::Ground;
pub use inputs::{Held, Input, Inputs};
pub use setup::{Run, Setup, Stop};
pub use traits::{Map, Outcome, Pace, Reading, Reduce, Sink, Source};
