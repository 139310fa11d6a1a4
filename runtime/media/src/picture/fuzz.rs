//! Any bytes, as a picture.

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Size;
use lenslet_operators::payload::{Frame, RawFrame};

use super::{Kind, Packed, check_size, decode, decode_levels, huffman};
use crate::fuzz::kit::{Parser, seeds};

const MAX_SIZE: Size = Size::new(48, 32);

pub(crate) const PNM: Parser = ("pictures/pnm", picture, || {
    seeds(["P1 2 2 0110", "P2\n# a\n2 1\n15\n3 15", "P3 1 1 65535 1 2 3", "P4 9 1\nab", "P5 2 1 1000\nabcd"])
        .into_iter()
        .chain(seeds(["Pf\n1 2\n-1.0\nabcdefgh"]))
        .chain(encoded(Kind::Pnm))
        .collect()
});
pub(crate) const PNG: Parser = ("pictures/png", picture, || encoded(Kind::Png));
pub(crate) const JPEG: Parser = ("pictures/jpeg", jpeg, || encoded(Kind::Jpeg));

/// Also as a camera's own file, which is sent on.
fn jpeg(file: &[u8]) -> bool {
    let mut complete = Vec::new();
    huffman::append_complete(file, &mut complete);
    assert!((file.len()..file.len() + 500).contains(&complete.len()));
    picture(file)
}

/// As a frame, and as a band.
fn picture(file: &[u8]) -> bool {
    let (mut frame, mut levels) = (RawFrame::with_shape(Shape::default()), Vec::new());
    let of_frame = decode(file, MAX_SIZE, &mut frame).ok().map(|()| frame.planes()[0].size().height);
    assert!(frame.layout().size.fits(MAX_SIZE));
    let of_band = decode_levels(file, &|size| check_size(size, MAX_SIZE), &mut levels).ok();
    assert!(of_band.is_none_or(|size| size.area() == levels.len() && of_frame.is_none_or(|rows| rows == size.height)));
    of_frame.is_some() || of_band.is_some()
}

/// In grey and in colour, coarse and fine.
fn encoded(kind: Kind) -> Vec<Vec<u8>> {
    let (size, mut packed) = (Size::new(9, 5), Packed::default());
    let files = [(true, 50), (false, 50), (false, 100)].map(|(is_grey, quality)| {
        let (mut frame, mut file) = (Frame::with_shape(Shape::picture(9, 5)), Vec::new());
        if is_grey {
            frame.write_grey(size).row_mut(1).fill(200);
        } else {
            frame.write_rgb(size).planes_mut()[0].row_mut(2).fill(200);
        }
        packed.copy_frame(&frame);
        packed.encode(kind, quality, &mut file).map(|()| file).unwrap()
    });
    files.into()
}
