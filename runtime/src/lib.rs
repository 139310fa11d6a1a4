//! A firmware-style runtime for smart cameras.
//!
//! The `lenslet` tool compiles a TOML pipeline into calls to this crate. The same calls can be written by hand, with
//! operators of your own beside those in [`operators`]:
//!
//! ```no_run
//! use lenslet::{About, Context, Graph, Map, Needs, Outcome, Shape, Value, Values, operators::*, payload::Frame};
//!
//! const LEVEL: Value<usize> = Value::whole("level", 200, [0, 255], "Green from here up counts as bright");
//!
//! struct Glare;
//!
//! impl Map for Glare {
//!     type Input<'a> = &'a Frame;
//!     type Output = u64;
//!     const ABOUT: About = About::new("glare", "Counts bright pixels").values(&[LEVEL.spec()]);
//!
//!     fn needs(_: &Values, _: &[Shape]) -> Needs {
//!         Needs::default()
//!     }
//!
//!     fn map(cx: &mut Context<'_>, frame: &Frame, count: &mut u64) -> Outcome {
//!         let ([_, green, _], level) = (frame.rgb().planes(), cx.get(&LEVEL) as u8);
//!         *count = green.rows().flatten().filter(|&&pixel| pixel >= level).count() as u64;
//!         Outcome::Ready
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let mut graph = Graph::new();
//!     let camera = graph.source::<Camera>("camera").then::<Convert>().set("size", [320, 240]).stream();
//!     let glare = graph.map::<Glare>("glare", camera).stream();
//!     graph.sink::<JsonLines<_>>("results", glare);
//!     lenslet::run(graph)
//! }
//! ```

mod brokers;
mod camera;
mod export;
mod faces;
mod firmware;
mod link;
mod motion;
mod nodes;
mod preview;
mod raster;
mod screen;
mod stereo;
mod traffic;
mod tune;

pub mod connector;
pub mod operators;
pub mod payload;

pub use firmware::run;
pub use lenslet_boards::host::Allocator;
pub use lenslet_core::{
    About, Binding, Context, Error, Figure, Filter, Graph, Header, Held, Input, Inputs, Knob, Map, Needs, Operator,
    Outcome, Pace, Partition, Payload, Reading, Reduce, Run, Setting, Setup, Shape, Sink, Source, Stop, Stream,
    Streams, Value, Values, View,
};
pub use lenslet_operators::wire::{Field, Wire};
pub use nodes::Nodes;
