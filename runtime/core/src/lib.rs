//! The stream algebra: operators, the graphs made of them, and the lanes that run those graphs.
//!
//! It knows neither images nor an operating system. Internal to Lenslet: use what the `lenslet` crate re-exports.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod error;
mod operator;
mod payload;
mod tuple;
mod value;

pub use error::Error;
pub use operator::{
    About, Context, Held, Input, Inputs, Map, Needs, Outcome, Pace, Reading, Reduce, Run, Setup, Sink, Source, Stop,
};
pub use payload::{Payload, PayloadType, Shape};
pub use tuple::Header;
pub use value::{Binding, Domain, Setting, Value, ValueError, ValueSpec, Values};
