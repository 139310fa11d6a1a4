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
//!
//! | To write | Start from |
//! | --- | --- |
//! | A function | [`Source`], [`Map`], [`Reduce`], [`Filter`] or [`Sink`], then [`export!`] |
//! | Its declaration | [`About`], [`Value`] and [`Needs`] |
//! | Its work on pixels | [`payload`], and [`kernels`] at the level that [`simd`] gives |
//! | A type of stream | [`Payload`], or [`payload::Item`] for a list; [`Wire`] if it is to travel |
//! | A way to a broker | [`connector`] |
//! | A graph | [`Graph`] and [`run`]; [`Nodes`] for several boxes |
//!
//! # Calling a kernel, and testing a function
//!
//! A function declares the scratch that its kernel needs. A test makes that memory itself, and calls it by hand:
//!
//! ```
//! use lenslet::{kernels::components, payload::*, *};
//!
//! struct Parts;
//!
//! impl Map for Parts {
//!     type Input<'a> = &'a Mask;
//!     type Output = u64;
//!     const ABOUT: About = About::new("parts", "Counts the connected parts of a mask");
//!
//!     fn needs(_: &Values, inputs: &[Shape]) -> Needs {
//!         Needs::default().scratch(components::find_scratch_bytes(bound(inputs[0])))
//!     }
//!
//!     fn map(cx: &mut Context<'_>, mask: &Mask, count: &mut u64) -> Outcome {
//!         *count = 0;
//!         components::find(simd(), mask.plane(), cx.scratch(), &mut |_| *count += 1);
//!         Outcome::Ready
//!     }
//! }
//!
//! let (shape, values) = (Shape::picture(4, 1), Values::defaults(&Parts::ABOUT));
//! let (mut mask, mut count) = (Mask::with_shape(shape), 0);
//! mask.write(bound(shape)).row_mut(0).copy_from_slice(&[255, 0, 255, 255]);
//!
//! let mut scratch = vec![0; Parts::needs(&values, &[shape]).scratch_bytes];
//! let outcome = Parts::map(&mut Context::new(Header::default(), &values, &mut scratch), &mask, &mut count);
//! assert_eq!((outcome, count), (Outcome::Ready, 2));
//! ```
//!
//! [`Values::set`] changes a value, [`Setup::new`] serves to open a source or a sink, and [`Held::new`] makes an input
//! that is kept.
//!
//! # What later releases keep
//!
//! Everything that has a page here keeps its name and its signature. Types may gain methods, traits may gain items that
//! have defaults, and what is marked non-exhaustive may gain fields or variants. Hidden items, types and traits with no
//! page, and Lenslet's other crates are internal, and may change.

#![forbid(unsafe_code)]

mod brokers;
mod camera;
mod export;
mod faces;
mod firmware;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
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

pub use faces::read_cascade;
pub use firmware::run;
pub use lenslet_boards::host::Allocator;
pub use lenslet_core::{
    About, Binding, Context, Error, Figure, Filter, Graph, Header, Held, Input, Inputs, Knob, Map, Needs, Operator,
    Outcome, Pace, Partition, Payload, Reading, Reduce, Run, Setting, Setup, Shape, Sink, Source, Stop, Stream,
    Streams, Value, ValueError, ValueSpec, Values, View,
};
#[doc(inline)]
pub use lenslet_kernels as kernels;
pub use lenslet_operators::{
    simd,
    wire::{Field, Wire},
};
pub use nodes::Nodes;
