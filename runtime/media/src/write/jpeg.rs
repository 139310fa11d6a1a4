//! Frames as JPEG, in memory.

use lenslet_core::Error;
use lenslet_operators::payload::Frame;

use crate::picture::{Kind, Packed};

/// Encodes one frame after another, in memory that it keeps.
#[derive(Default)]
pub struct JpegEncoder(Packed);

impl JpegEncoder {
    /// Appends `frame` to `bytes`. The `quality` is from 1 to 100.
    pub fn encode(&mut self, frame: &Frame, quality: u8, bytes: &mut Vec<u8>) -> Result<(), Error> {
        self.0.copy_frame(frame);
        self.0.encode(Kind::Jpeg, quality, bytes)
    }
}
