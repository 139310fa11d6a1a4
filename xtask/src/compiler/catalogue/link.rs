//! The functions that carry streams to other boxes and to recordings.

use lenslet::payload::*;
use lenslet_core::PayloadType;

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    vec![]
}

/// The types that can pass between boxes.
pub(in crate::compiler) fn travelling() -> Vec<PayloadType> {
    vec![
        PayloadType::of::<u64>(),
        PayloadType::of::<f64>(),
        PayloadType::of::<Frame>(),
        PayloadType::of::<Mask>(),
        PayloadType::of::<Labels>(),
    ]
}
