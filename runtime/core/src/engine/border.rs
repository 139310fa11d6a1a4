//! What a box needs of the link to others. The core knows no network, so the platform implements these.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::Any;

use super::ledger::Orders;
use crate::{Crossing, Error, sync::cell};

/// All that travels with a payload from box to box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Waybill {
    /// See [`Header`](crate::Header).
    pub sequence: u64,
    /// On the stream's own clock.
    pub time_ns: u64,
    /// On the platform's clock of the box that holds the waybill.
    pub captured_ns: u64,
    /// Spent within operators so far.
    pub busy_us: u32,
    /// Its source's place among the graph's sources.
    pub source: u16,
    /// How often it has come round a loop.
    pub round: u16,
    /// Whether a scatter dealt it to another branch.
    pub elsewhere: bool,
    /// On arrival: how many tuples before it will never come.
    pub missed: u64,
    /// The number of the commands that it is under.
    pub commands: u32,
    /// Those commands: a value for each of the graph's knobs, or nothing.
    pub knobs: Vec<f32>,
}

/// The sending end of a [`Crossing`].
pub trait Export: Send {
    /// Sends a tuple, and may wait for room. Says whether more are wanted.
    fn send(&mut self, waybill: &Waybill, payload: Option<&dyn Any>) -> Result<bool, Error>;

    /// Ends the stream.
    fn close(&mut self);
}

/// What an [`Import`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// The waybill and the payload are filled in.
    Tuple,
    /// The waybill is that of a tuple with no result.
    NoResult,
    /// This many tuples will never arrive.
    Lost(u64),
    /// Nothing came for a while.
    NotYet,
    /// The stream is over.
    End,
}

/// The receiving end of a [`Crossing`].
pub trait Import: Send {
    /// Waits a short time for the next tuple.
    fn receive(&mut self, waybill: &mut Waybill, payload: &mut dyn Any) -> Result<Arrival, Error>;

    /// Takes no more.
    fn close(&mut self);
}

/// A box's way to the others.
pub trait Border {
    /// Tells the others whether each of this box's sources is live, and learns that of the sources `abroad`, as far
    /// as is known. If `must_know`, it waits to hear of at least one.
    fn paces(&mut self, own: &[(&str, bool)], abroad: &[&str], must_know: bool) -> Vec<Option<bool>>;

    /// Opens the sending end.
    fn export(&mut self, crossing: &Crossing, live: bool) -> Result<Box<dyn Export>, Error>;

    /// Opens the receiving end.
    fn import(&mut self, crossing: &Crossing, live: bool) -> Result<Box<dyn Import>, Error>;
}

/// The commands of an operator on this box, for a source on another.
pub struct Outgoing {
    /// The operator.
    pub commander: String,
    pub(super) orders: cell::Reader<Orders>,
}

impl Outgoing {
    /// A value for each of its knobs, if any has moved since the last call. Those that never have are NaN.
    pub fn take(&mut self) -> Option<Orders> {
        self.orders.take()
    }
}

/// The commands of an operator on another box, for a source on this one.
pub struct Incoming {
    /// The operator.
    pub commander: String,
    pub(super) orders: cell::Writer<Orders>,
    /// Of each of its knobs.
    pub(super) knobs: Vec<crate::Knob>,
}

impl Incoming {
    /// Takes what [`Outgoing::take`] gave.
    pub fn put(&mut self, values: &[f32]) {
        let mut orders = [f32::NAN; crate::MAX_KNOBS];
        for ((order, &value), knob) in orders.iter_mut().zip(values).zip(&self.knobs) {
            *order = if value.is_nan() { value } else { knob.fit(value) };
        }
        self.orders.put(orders);
    }
}
