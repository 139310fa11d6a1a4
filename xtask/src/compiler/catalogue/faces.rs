//! The functions for faces.

use lenslet::{operators::*, payload::Face};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries =
        vec![entry!(reduce DetectFaces), entry!(reduce RecogniseFaces), entry!(map BlurFaces), entry!(map DrawFaces)];
    entries.extend(each!(map Count: Face));
    entries
}
