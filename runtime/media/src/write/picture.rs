//! The payloads that can be written as picture files, and the formats that suit each.

use lenslet_core::{Error, Payload};
use lenslet_operators::{
    payload::{Disparity, Floats, Flow, Frame, Labels, Mask, WideLabels},
    raster::Band,
};

use crate::picture::{Kind, Packed, Samples};

/// What [`Pictures`](super::Pictures) can write: a [`Frame`], a [`Mask`] as white on black, or a raster's own numbers.
pub trait Picture: Payload {
    /// Its formats' extensions, the default first.
    #[doc(hidden)]
    const EXTENSIONS: &'static [&'static str];

    #[doc(hidden)]
    fn copy_to(&self, copy: &mut Copied);

    #[doc(hidden)]
    fn encode(copy: &Copied, _quality: u8, file: &mut Vec<u8>) -> Result<(), Error> {
        copy.samples.encode(copy.extension, file)
    }
}

/// A picture on its way to a file.
#[derive(Default)]
pub struct Copied {
    extension: &'static str,
    packed: Packed,
    samples: Samples,
}

impl Copied {
    pub(super) fn new(extension: &'static str) -> Self {
        Self { extension, ..Self::default() }
    }
}

impl Picture for Frame {
    const EXTENSIONS: &'static [&'static str] = &["png", "jpg", "pnm"];

    fn copy_to(&self, copy: &mut Copied) {
        copy.packed.copy_frame(self);
    }

    fn encode(copy: &Copied, quality: u8, file: &mut Vec<u8>) -> Result<(), Error> {
        copy.packed.encode(Kind::of_extension(copy.extension).unwrap_or(Kind::Png), quality, file)
    }
}

impl Picture for Mask {
    const EXTENSIONS: &'static [&'static str] = &["png", "jpg", "pnm", "npy"];

    fn copy_to(&self, copy: &mut Copied) {
        if copy.extension == "npy" { copy.samples.copy(self.plane(), "|u1", 1) } else { copy.packed.copy_mask(self) }
    }

    fn encode(copy: &Copied, quality: u8, file: &mut Vec<u8>) -> Result<(), Error> {
        if copy.extension == "npy" { copy.samples.encode("npy", file) } else { Frame::encode(copy, quality, file) }
    }
}

macro_rules! exact {
    ($($type:ty: $extensions:expr, $descr:literal, $channels:literal;)+) => {$(
        impl Picture for $type {
            const EXTENSIONS: &'static [&'static str] = &$extensions;

            fn copy_to(&self, copy: &mut Copied) {
                copy.samples.copy(self.plane(), $descr, $channels);
            }
        }
    )+};
}

exact! {
    Labels: ["png", "npy"], "<u2", 1;
    WideLabels: ["npy"], "<u4", 1;
    Floats: ["pfm", "npy"], "<f4", 1;
    Disparity: ["pfm", "npy"], "<f4", 1;
    Flow: ["flo", "npy"], "<f4", 2;
    Band<u8>: ["png", "npy"], "|u1", 1;
    Band<u16>: ["png", "npy"], "<u2", 1;
    Band<f32>: ["pfm", "npy"], "<f4", 1;
}
