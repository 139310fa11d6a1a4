//! The functions for motion.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![entry!(reduce DetectMotion), entry!(reduce MotionEvents), entry!(map DrawMotion)]
}
