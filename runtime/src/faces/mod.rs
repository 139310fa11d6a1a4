//! The functions for faces that read files. The rest are in `lenslet-operators`.

mod detect;
mod recognise;

use std::path::Path;

use lenslet_core::Error;
use lenslet_kernels::faces::Cascade;

pub use self::{detect::DetectFaces, recognise::RecogniseFaces};

/// Reads one of OpenCV's Haar cascades, for [`kernels::faces`](crate::kernels::faces).
pub fn read_cascade(path: impl AsRef<Path>) -> Result<Cascade, Error> {
    lenslet_media::faces::read_cascade(path.as_ref())
}
