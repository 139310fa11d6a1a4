//! Describing a graph, and working out how it will run. The plan compiler and the firmware share all of it, so what
//! `check` accepts is exactly what starts.

mod blueprint;
mod builder;
mod check;
mod expand;
mod flow;
pub(crate) mod function;
mod numbering;
mod plan;
mod routing;
mod settings;
mod sizing;
mod split;
mod steering;
mod stream;

pub use blueprint::{Blueprint, Edge, Node, Policy};
pub use builder::{Graph, Operator};
pub use check::{Problem, Site};
pub use function::{Function, Kind};
pub(crate) use numbering::Pairing;
pub use plan::{Place, Plan, Share};
pub use settings::Refusal;
pub(crate) use settings::Settings;
pub use split::Crossing;
pub(crate) use steering::Lever;
pub use stream::{Stream, Streams};
