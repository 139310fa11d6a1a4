//! What travels along an edge: a header and a counted handle, never the payload itself.

use alloc::sync::Arc;
use core::{any::Any, time::Duration};

/// Where and when a tuple began. Results keep the header of their first input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// Its source's place among the graph's sources.
    pub source: u16,
    /// Its number in the stream, from 0. Numbers that are missing were dropped.
    pub sequence: u64,
    /// The stream's own clock: a recording's time, or a camera's capture time since the run began.
    pub time: Duration,
    /// How many changes of settings came before it.
    pub generation: u32,
}

impl Header {
    /// A header of the first source, for calling an operator by hand.
    pub const fn new(sequence: u64, time: Duration) -> Self {
        Self { source: 0, sequence, time, generation: 0 }
    }
}

/// A share in one slot of a pool. Its type is checked where streams are joined, so the lanes need not be generic.
pub(crate) type Handle = Arc<dyn Any + Send + Sync>;

/// The platform's clock at two moments of a tuple's life, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trace {
    pub(crate) captured_ns: u64,
    pub(crate) sent_ns: u64,
}

/// All of a tuple but its payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub(crate) header: Header,
    /// Only traced tuples are timed: a very fast stream would otherwise spend its time reading clocks.
    pub(crate) trace: Option<Trace>,
}

#[derive(Clone)]
pub(crate) struct Tuple {
    pub(crate) mark: Mark,
    /// `None` tells joins that there is no result of this number.
    pub(crate) payload: Option<Handle>,
}
