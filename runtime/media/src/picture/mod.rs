//! Still pictures as PNG, JPEG and PNM.

mod encode;
mod exact;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod huffman;
mod jpeg;
mod originals;
mod png;
mod pnm;
mod raster;

use std::path::Path;

use lenslet_core::Error;
use lenslet_kernels::{
    Size,
    convert::{Encoding, Format},
};
use lenslet_operators::payload::{RawFrame, RawLayout};

pub(crate) use encode::Packed;
pub(crate) use exact::decode_levels;
pub use jpeg::decode_jpeg;
pub use originals::keep_jpegs;
pub(crate) use raster::{Samples, npy_header};

/// A file format for pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Png,
    Jpeg,
    Pnm,
}

impl Kind {
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        Self::of_extension(path.extension()?.to_str()?)
    }

    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" | "jpe" | "jfif" => Some(Self::Jpeg),
            "pnm" | "ppm" | "pgm" | "pbm" => Some(Self::Pnm),
            _ => None,
        }
    }

    pub(crate) fn of_content(start: &[u8]) -> Option<Self> {
        match start {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, ..] => Some(Self::Jpeg),
            [b'P', b'1'..=b'6', next, ..] if next.is_ascii_whitespace() || *next == b'#' => Some(Self::Pnm),
            _ => None,
        }
    }
}

/// Decodes a picture of any [`Kind`], whatever its file is called.
pub(crate) fn decode(file: &[u8], max_size: Size, frame: &mut RawFrame) -> Result<(), Error> {
    match Kind::of_content(file) {
        Some(Kind::Png) => png::decode(file, max_size, frame).map_err(Error::input),
        Some(Kind::Jpeg) => decode_jpeg(file, max_size, frame),
        Some(Kind::Pnm) => pnm::decode(file, max_size, frame).map_err(Error::input),
        None => Err(Error::input("this is not a PNG, JPEG or PNM picture; remove or replace the file")),
    }
}

/// More than any picture of `max_size` takes up: 16-bit colour as text, and room for metadata.
pub(crate) fn max_file_bytes(max_size: Size) -> usize {
    max_size.area().saturating_mul(20).saturating_add(4 << 20)
}

pub(crate) fn check_size(size: Size, max_size: Size) -> Result<(), String> {
    if size.width == 0 || size.height == 0 {
        Err(format!("the header is damaged: it gives the size as {size}"))
    } else if !size.fits(max_size) {
        Err(format!("the picture is {size}, over the limit of {max_size}; raise `max_size`, or scale the input down"))
    } else {
        Ok(())
    }
}

fn full_range(format: Format, size: Size) -> RawLayout {
    RawLayout { format, encoding: Encoding::default(), size }
}
