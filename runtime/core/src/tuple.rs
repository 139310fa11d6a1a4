//! What travels along an edge: a header and a counted handle, never the payload itself.

use core::{any::Any, time::Duration};

use crate::{graph::Pairing, sync::Counted};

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
pub(crate) type Handle = Counted<dyn Any + Send + Sync>;

/// All of a tuple but its payload.
///
/// It is plain words, and is never put in an enum: those are copied in uneven pieces, which stalls the processor for
/// longer than the rest of a step takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    pub(crate) sequence: u64,
    pub(crate) time_ns: u64,
    /// On the platform's clock, as is `sent_ns`.
    pub(crate) captured_ns: u64,
    /// Zero unless the tuple is traced. Only those are timed, or a very fast stream would do little but read clocks.
    pub(crate) sent_ns: u64,
    /// Spent within operators, if it is traced.
    pub(crate) busy_us: u32,
    /// Of the settings that came from outside the graph.
    pub(crate) generation: u32,
    /// Its row in its source's ledger of commands.
    pub(crate) commands: u32,
    pub(crate) source: u16,
    pub(crate) round: u16,
    /// One if a scatter dealt it to another branch, so that this one must not work on it at all.
    pub(crate) elsewhere: u64,
}

impl Mark {
    #[inline]
    pub(crate) fn header(&self) -> Header {
        let (time, generation) = (Duration::from_nanos(self.time_ns), self.generation.wrapping_add(self.commands));
        Header { source: self.source, sequence: self.sequence, time, generation }
    }

    /// Its place in its stream. A tuple that goes round a loop keeps its number.
    pub(crate) fn position(&self, pairing: Pairing) -> u128 {
        match pairing {
            Pairing::Sequence => u128::from(self.sequence) << 16 | u128::from(self.round),
            Pairing::Time(_) => self.time_ns.into(),
        }
    }
}

pub(crate) struct Tuple {
    pub(crate) mark: Mark,
    /// `None` tells joins that there is no result of this number.
    pub(crate) payload: Option<Handle>,
}
