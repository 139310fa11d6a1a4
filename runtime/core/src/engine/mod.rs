//! Running a [`Plan`](crate::Plan).
//!
//! [`start`] claims all memory and returns lanes, which the platform gives a thread each. A lane is a list of stages;
//! a stage is one node, and the maps fused to it, with the ends of its edges.
//! A stream ends when its writer drops its end of an edge.

mod age;
mod border;
mod control;
mod crossing;
mod edge;
mod funnel;
mod fused;
mod gauge;
mod identity;
mod inlets;
mod insight;
mod lane;
mod ledger;
mod meter;
mod outlets;
mod platform;
mod probe;
mod pulse;
mod source;
mod staffing;
mod stage;
mod start;
mod tuning;
mod wiring;

pub use border::{Arrival, Border, Export, Import, Incoming, Outgoing, Waybill};
pub use control::Control;
pub use gauge::Gauge;
pub use insight::{Dial, DialReading, DropDial, Insight, SteeredDial};
pub use lane::{Lane, Turn};
pub use platform::Platform;
pub use probe::{Look, Probe};
pub use pulse::{Progress, Pulse};
pub use start::{Started, start, start_within};
