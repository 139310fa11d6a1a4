//! Whole graphs of small operators, on real threads and in lockstep.

mod checks;
mod control;
mod faults;
mod live;
mod operators;
mod random;
mod recorded;
mod rig;
