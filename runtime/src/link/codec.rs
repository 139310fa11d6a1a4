//! Payloads of any type to and from bytes, with frames as JPEG on request.

use std::any::Any;

use lenslet_core::{Error, Payload, PayloadType, Shape};
use lenslet_kernels::convert::{self, Format, Orientation, Picture};
use lenslet_link::{Description, Encoding};
use lenslet_media::{decode_jpeg, write::JpegEncoder};
use lenslet_operators::{
    payload::{Frame, RawFrame, RawLayout, bound},
    simd,
    wire::Wire,
};

/// What a link says of a stream. Only frames can be JPEG.
pub(crate) fn describe(payload: PayloadType, shape: Shape, jpeg: bool, live: bool) -> Description {
    let encoding = if jpeg && payload == PayloadType::of::<Frame>() { Encoding::Jpeg } else { Encoding::Raw };
    let shape = [shape.width, shape.height, shape.items, shape.length].map(|side| side as u32);
    Description { type_name: payload.name.into(), shape, encoding, live }
}

/// The encoder and decoder of one type, with their working memory.
pub(crate) struct Codec {
    pub(crate) payload: PayloadType,
    encode: fn(&dyn Any, &mut Vec<u8>),
    decode: fn(&mut dyn Any, &[u8], Shape) -> Result<(), Error>,
    jpeg: JpegEncoder,
    decoded: RawFrame,
    scratch: Vec<u8>,
}

impl Codec {
    pub(crate) fn of<T: Wire>() -> Self {
        const TYPED: &str = "a codec is given its own type";
        Self {
            payload: PayloadType::of::<T>(),
            encode: |payload, bytes| payload.downcast_ref::<T>().expect(TYPED).encode(bytes),
            decode: |payload, bytes, shape| payload.downcast_mut::<T>().expect(TYPED).decode(bytes, shape),
            jpeg: JpegEncoder::default(),
            decoded: RawFrame::with_shape(Shape::default()),
            scratch: Vec::new(),
        }
    }

    /// Appends `payload` to `bytes`: as JPEG if it is a frame and there is a `quality`.
    pub(crate) fn encode(&mut self, payload: &dyn Any, quality: Option<u8>, bytes: &mut Vec<u8>) -> Result<(), Error> {
        if let (Some(frame), Some(quality)) = (payload.downcast_ref(), quality) {
            return self.jpeg.encode(frame, quality, bytes);
        }
        (self.encode)(payload, bytes);
        Ok(())
    }

    /// Fills `payload`, which was made for `shape`.
    pub(crate) fn decode(
        &mut self,
        bytes: &[u8],
        encoding: Encoding,
        shape: Shape,
        payload: &mut dyn Any,
    ) -> Result<(), Error> {
        let (Encoding::Jpeg, Some(frame)) = (encoding, payload.downcast_mut::<Frame>()) else {
            return (self.decode)(payload, bytes, shape);
        };
        decode_jpeg(bytes, bound(shape), &mut self.decoded)?;
        let RawLayout { format, encoding, size } = self.decoded.layout();
        let picture = Picture::new(format, encoding, size, self.decoded.planes());
        self.scratch.resize(convert::scratch_bytes(size, size), 0);
        match format {
            Format::Grey => {
                convert::to_grey(simd(), picture, Orientation::UPRIGHT, frame.write_grey(size), &mut self.scratch)
            }
            _ => convert::to_rgb(simd(), picture, Orientation::UPRIGHT, frame.write_rgb(size), &mut self.scratch),
        }
        Ok(())
    }
}
