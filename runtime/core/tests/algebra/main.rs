//! Whole graphs of small operators, on real threads and in lockstep.

#[macro_use]
mod macros;

mod aged;
mod checks;
mod control;
mod faults;
mod feedback;
mod live;
mod operators;
mod random;
mod recorded;
mod rig;
mod thesis;
