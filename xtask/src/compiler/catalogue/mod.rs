//! Every function that a config can name, with the Rust type behind it.

use lenslet::{operators::*, payload::*};
use lenslet_core::{Function, Ground, PayloadType};
use lenslet_operators::{
    lines::{Cluster, RankedCluster},
    road::Pair,
};

use super::{exports, interned};

/// A function for one set of input types. Entries that share a name differ in those.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) function: Function,
    /// Its type in `lenslet::operators`. Without one, the builder has a method of its name.
    pub(super) rust: Option<&'static str>,
    /// Whether its first port takes any type. Until [`Entry::reading`], counts stand in.
    pub(super) reads_any: bool,
    /// A map that follows it within the same operator.
    pub(super) then: Option<Box<Entry>>,
}

impl Entry {
    pub(super) fn name(&self) -> &'static str {
        self.function.about.name
    }

    /// The same for a first input of `payload`, if it reads any. It can be checked and sized, but not run.
    pub(super) fn reading(&self, payload: Option<PayloadType>) -> Self {
        let mut entry = self.clone();
        if let Some(payload) = payload.filter(|_| self.reads_any) {
            entry.function.inputs = interned::ports(&[&[payload], &self.function.inputs[1..]].concat());
            entry.function.output = if self.function.kind.hands_on() { Some(payload) } else { self.function.output };
        }
        entry
    }

    /// Whether its ports are of just these `types`.
    pub(super) fn reads(&self, types: &[Option<PayloadType>]) -> bool {
        self.function.inputs.iter().copied().map(Some).eq(types.iter().copied())
    }

    /// The function whose results the operator gives.
    pub(super) fn last(&self) -> &Function {
        self.then.as_ref().map_or(&self.function, |then| &then.function)
    }
}

macro_rules! entry {
    ($kind:ident $type:ident) => {
        Entry { function: Function::$kind::<$type>(), rust: Some(stringify!($type)), reads_any: false, then: None }
    };
}

/// A function that is generic over the type of its first input.
macro_rules! any {
    ($kind:ident $type:ident) => {
        Entry {
            function: Function::$kind::<$type<u64>>(),
            rust: Some(concat!(stringify!($type), "<_>")),
            reads_any: true,
            then: None,
        }
    };
}

/// A function for each of several types that its input is made of. Generated code leaves rustc to infer which.
macro_rules! each {
    ($kind:ident $type:ident: $($part:ty),+) => {
        [$(Entry { function: Function::$kind::<$type<$part>>(), rust: Some(concat!(stringify!($type), "<_>")), reads_any: false, then: None }),+]
    };
}

// After the macros, which they use.
mod brokers;
mod components;
mod faces;
mod flow;
mod foreground;
mod link;
mod motion;
mod raster;
mod records;
mod stereo;
mod superpixels;
mod traffic;

pub(super) use link::travelling;

/// Entries of one name stand together.
pub(super) fn catalogue() -> Vec<Entry> {
    let mut entries = vec![
        Entry { then: Some(Box::new(entry!(map Convert))), ..entry!(source Camera) },
        entry!(source Sequence),
        entry!(map Pass),
        entry!(map Segments),
        entry!(map Edges),
        entry!(reduce ClusterLines),
        entry!(map Confidence),
        entry!(map MeanLines),
        entry!(map Pairs),
        entry!(map Perspective),
        entry!(reduce ActivityWindow),
        entry!(map RankCoverage),
        entry!(map RankDensity),
        entry!(map Contrast),
        entry!(sink Tune),
        entry!(map Draw),
        entry!(map Beside),
        entry!(map DrawLines),
        entry!(map DrawLabels),
        entry!(sink Video),
        entry!(sink Announce),
        entry!(sink Preview),
    ];
    let families = [
        superpixels::entries,
        foreground::entries,
        components::entries,
        motion::entries,
        traffic::entries,
        faces::entries,
        stereo::entries,
        flow::entries,
        raster::entries,
        link::entries,
        brokers::entries,
    ];
    entries.extend(families.iter().flat_map(|family| family()));
    entries.extend(each!(sink Pictures: Frame, Mask, Labels, WideLabels, Floats, Disparity, Flow));
    entries.extend(each!(sink StdoutPictures: Frame, Mask, Labels));
    entries.extend(records::entries());
    entries.extend(each!(map Count: Segment, Cluster, RankedCluster, Line, Pair, Blob));
    entries.extend([entry!(sink Hold), any!(sink Budget), any!(filter RateLimit), any!(filter When)]);
    entries.extend(each!(reduce SlidingWindow: u64, f64, Frame, Mask, Regions, List<Blob>));
    entries.extend(each!(reduce TumblingWindow: u64, f64, Frame, Mask, Regions, List<Blob>));
    entries.extend([each!(map Mean: u64, f64), each!(map Min: u64, f64), each!(map Max: u64, f64)].concat());
    entries.push(entry!(map MeanFrame));
    entries.extend([Entry { rust: None, ..any!(sink Ground) }, any!(filter Rounds)]);
    let routing = [Function::copy, Function::add, Function::scatter, Function::merge, Function::delay];
    let routing = routing.map(|function| function(PayloadType::of::<u64>()));
    entries.extend(routing.map(|function| Entry { function, rust: None, reads_any: true, then: None }));
    entries.retain(|entry| exports::functions().iter().all(|own| own.name() != entry.name()));
    entries.extend(exports::functions().iter().cloned());
    let names: Vec<_> = entries.iter().map(Entry::name).collect();
    entries.sort_by_cached_key(|entry| names.iter().position(|name| *name == entry.name()));
    entries
}
