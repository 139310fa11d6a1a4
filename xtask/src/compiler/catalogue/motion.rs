//! The functions for motion events and clips.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![entry!(reduce DetectMotion), entry!(reduce MotionEvents), entry!(map DrawMotion)];
    entries.extend(each!(sink JsonLines: Motion, MotionEvent));
    entries
}
