//! The functions that carry streams to other boxes and to recordings.

use std::sync::LazyLock;

use lenslet::operators::travelling;
use lenslet_core::PayloadType;

use super::Entry;
use crate::compiler::exports::{self, Traveller};

macro_rules! travellers {
    ($($name:ident),+) => {
        vec![$(Traveller::of::<travelling::$name>(concat!("travelling::", stringify!($name)))),+]
    };
}

/// Frames come first, as they are a source's default `type`.
static BUILT_IN: LazyLock<Vec<Traveller>> = LazyLock::new(|| {
    travellers!(
        Frame,
        Count,
        Number,
        Mask,
        Labels,
        WideLabels,
        Floats,
        Flow,
        Disparity,
        Points,
        PointClusters,
        Segments,
        Clusters,
        RankedClusters,
        Lines,
        Pairs,
        Blobs,
        Regions,
        Activity,
        SpaceTimeEvent,
        Boxes,
        Tracks,
        Motions,
        Tally,
        BandU8,
        BandU16,
        BandF32,
        Motion,
        MotionEvent,
        Faces
    )
});

/// A project's functions may give built-in types, or the same type twice.
fn travellers() -> Vec<&'static Traveller> {
    let mut all: Vec<&Traveller> = Vec::new();
    for traveller in BUILT_IN.iter().chain(exports::travellers()) {
        if all.iter().all(|known| known.payload != traveller.payload) {
            all.push(traveller);
        }
    }
    all
}

pub(super) fn entries() -> Vec<Entry> {
    travellers().into_iter().flat_map(|traveller| traveller.entries.clone()).collect()
}

/// The types that can pass between boxes.
pub(in crate::compiler) fn travelling() -> Vec<PayloadType> {
    travellers().into_iter().map(|traveller| traveller.payload).collect()
}
