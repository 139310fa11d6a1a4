//! The figures of a finished run.

use alloc::{string::String, vec::Vec};

use super::Summary;
use crate::{Error, Kind};

/// Why tuples did not reach a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A live source had a newer one before the graph was ready.
    Stale,
    /// A sampled or latest edge had a newer one before its reader looked. That is what such edges are for.
    Skipped,
    /// A sink behind a live source could not keep up.
    Full,
    /// A join found no partner for it.
    Unpaired,
}

impl Reason {
    /// Its word in statistics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stale => "stale",
            Self::Skipped => "skipped",
            Self::Full => "full",
            Self::Unpaired => "unpaired",
        }
    }
}

/// The tuples that one edge dropped for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drops {
    /// The writer.
    pub from: String,
    /// The reader.
    pub to: String,
    /// Why.
    pub reason: Reason,
    /// How many.
    pub count: u64,
}

/// The figures of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct OperatorReport {
    /// Its label.
    pub name: String,
    /// The function that was active at the end.
    pub function: &'static str,
    /// That function's place in the algebra.
    pub kind: Kind,
    /// Its calls, or a source's tuples.
    pub count: u64,
    /// Items left out because a fixed capacity was full.
    pub overflows: u64,
    /// Tuples that a source lost or found broken, or that a sink failed to write.
    pub faults: u64,
    /// The processor time of a call.
    pub compute: Summary,
    /// From the arrival of its inputs to the call.
    pub wait: Summary,
    /// From capture to the end of the call. At a sink, that is the latency from end to end.
    pub latency: Summary,
}

/// What lanes hand over when they end.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Writers come before their readers.
    pub operators: Vec<OperatorReport>,
    /// Only edges that dropped something.
    pub drops: Vec<Drops>,
    /// What ended the run early.
    pub error: Option<Error>,
}

impl Report {
    /// The most tuples that any source gave.
    pub fn frames(&self) -> u64 {
        let sources = self.operators.iter().filter(|operator| matches!(operator.kind, Kind::Source | Kind::Receive));
        sources.map(|source| source.count).max().unwrap_or(0)
    }
}
