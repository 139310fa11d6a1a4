//! Every function that a config can name, with the Rust type behind it.

use lenslet::{operators::*, payload::*};
use lenslet_core::{Function, Ground, Payload};
use lenslet_operators::{
    lines::{Cluster, RankedCluster},
    road::{Activity, Pair},
};

/// A function for one set of input types. Entries that share a name differ in those.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) function: Function,
    /// Its type in `lenslet::operators`. Without one, it takes any stream and has a method of its own name.
    pub(super) rust: Option<&'static str>,
    /// A map that follows it within the same operator.
    pub(super) then: Option<Box<Entry>>,
}

impl Entry {
    pub(super) fn name(&self) -> &'static str {
        self.function.about.name
    }

    /// The function whose results the operator gives.
    pub(super) fn last(&self) -> &Function {
        self.then.as_ref().map_or(&self.function, |then| &then.function)
    }
}

macro_rules! entry {
    ($kind:ident $type:ident) => {
        Entry { function: Function::$kind::<$type>(), rust: Some(stringify!($type)), then: None }
    };
}

/// A sink for each of several payloads. Generated code leaves rustc to infer which.
macro_rules! sinks {
    ($sink:ident: $($payload:ty),+) => {
        [$(Entry { function: Function::sink::<$sink<$payload>>(), rust: Some(concat!(stringify!($sink), "<_>")), then: None }),+]
    };
}

/// In the order of the reference.
pub(super) fn catalogue() -> Vec<Entry> {
    let mut entries = vec![
        Entry { then: Some(Box::new(entry!(map Convert))), ..entry!(source Camera) },
        entry!(source Counter),
        entry!(map Pass),
        entry!(map ColourMerge),
        entry!(map Slic),
        entry!(map Segments),
        entry!(reduce ClusterLines),
        entry!(map Confidence),
        entry!(map MeanLines),
        entry!(map Pairs),
        entry!(map Perspective),
        entry!(reduce Codebook),
        entry!(map Blobs),
        entry!(reduce ActivityWindow),
        entry!(map RankByCoverage),
        entry!(map RankByDensity),
        entry!(map Overlay),
        entry!(map DrawLines),
        entry!(map DrawLabels),
        entry!(sink Video),
        entry!(sink Announce),
        entry!(sink Preview),
    ];
    entries.extend(sinks!(Pictures: Frame, Mask));
    entries.extend(sinks!(JsonLines: u64, List<Segment>, List<Line>, List<Pair>, List<Blob>, Regions));
    let for_any = [
        for_any::<u64>(),
        for_any::<Frame>(),
        for_any::<Labels>(),
        for_any::<Mask>(),
        for_any::<List<Segment>>(),
        for_any::<List<Cluster>>(),
        for_any::<List<RankedCluster>>(),
        for_any::<List<Line>>(),
        for_any::<List<Pair>>(),
        for_any::<List<Blob>>(),
        for_any::<Activity>(),
        for_any::<Regions>(),
    ];
    for function in 0..2 {
        entries.extend(for_any.iter().map(|functions| Entry { function: functions[function], rust: None, then: None }));
    }
    entries
}

/// The functions that take a stream of any type.
fn for_any<T: Payload>() -> [Function; 2] {
    [Function::copy::<T>(), Function::sink::<Ground<T>>()]
}
