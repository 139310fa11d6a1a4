//! The stream algebra: operators, the graphs made of them, and the lanes that run those graphs.
//!
//! It knows neither images nor an operating system. Internal to Lenslet: use what the `lenslet` crate re-exports.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod engine;
mod error;
mod graph;
mod operator;
mod payload;
mod stats;
#[allow(unsafe_code)]
mod sync;
mod tuple;
mod value;
mod view;

pub use engine::{
    Arrival, Border, Control, Dial, DialReading, DropDial, Export, Gauge, Import, Incoming, Insight, Lane, Look,
    Outgoing, Platform, Probe, Progress, Pulse, Started, SteeredDial, Turn, Waybill, start, start_within,
};
pub use error::Error;
pub use graph::{
    Blueprint, Crossing, Edge, Function, Graph, Kind, Node, Operator, Place, Plan, Policy, Problem, Refusal, Share,
    Site, Stream, Streams,
};
pub use operator::{
    About, Context, Filter, Ground, Held, Input, Inputs, Knob, MAX_KNOBS, Map, Needs, Outcome, Pace, Partition,
    Reading, Reduce, Rounds, Run, Setup, Sink, Source, Stop, Watched,
};
pub use payload::{Payload, PayloadType, Shape};
pub use stats::{Drops, OperatorReport, Reason, Report, Summary};
pub use sync::Parker;
pub use tuple::Header;
pub use value::{Binding, Domain, Figure, FromSetting, MAX_FIGURES, Setting, Value, ValueError, ValueSpec, Values};
pub use view::{PictureView, View};
