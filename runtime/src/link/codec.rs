//! Payloads of any type to and from bytes, with frames as JPEG on request.

use std::any::Any;

use lenslet_core::{Binding, Error, Payload, PayloadType, Shape, Value, Values};
use lenslet_kernels::{
    Size,
    convert::{self, Format, Orientation, Picture},
};
use lenslet_link::{Description, Encoding};
use lenslet_media::{decode_jpeg, keep_jpegs, write::JpegEncoder};
use lenslet_operators::{
    payload::{Frame, RawFrame, RawLayout, bound},
    simd,
    wire::Wire,
};

pub(crate) const JPEG: Value<usize> =
    Value::whole("jpeg", 0, [0, 100], "Frames go as JPEG of this quality, or as their camera's own JPEG; 0 is raw")
        .binding(Binding::Start);

pub(crate) fn quality(values: &Values) -> Option<u8> {
    Some(values.get(&JPEG) as u8).filter(|&quality| quality > 0)
}

/// What a link says of a stream. Only frames can be JPEG; once one stream is, cameras keep their own for it.
pub(crate) fn describe(payload: PayloadType, shape: Shape, jpeg: bool, live: bool) -> Description {
    let encoding = if jpeg && payload == PayloadType::of::<Frame>() { Encoding::Jpeg } else { Encoding::Raw };
    if encoding == Encoding::Jpeg {
        keep_jpegs();
    }
    let shape = [shape.width, shape.height, shape.items, shape.length].map(|side| side as u32);
    Description { type_name: payload.name.into(), shape, encoding, live }
}

/// The encoder and decoder of one type, with their working memory.
pub struct Codec {
    pub(crate) payload: PayloadType,
    encode: fn(&dyn Any, &mut Vec<u8>),
    decode: fn(&mut dyn Any, &[u8], Shape) -> Result<(), Error>,
    /// If it is a picture that can be cut.
    pub(super) scissors: Option<Scissors>,
    jpeg: JpegEncoder,
    decoded: RawFrame,
    scratch: Vec<u8>,
}

/// The methods of [`Wire`] that make a region.
#[derive(Clone, Copy)]
pub(super) struct Scissors {
    pub(super) locates: bool,
    pub(super) make: fn(Shape) -> Box<dyn Any + Send>,
    pub(super) extent: fn(&dyn Any) -> Size,
    pub(super) locate: fn(&dyn Any, [f64; 4]) -> Option<[usize; 4]>,
    pub(super) cut: fn(&dyn Any, [usize; 4], &mut dyn Any),
}

impl Codec {
    /// That of `T`.
    pub fn of<T: Wire>() -> Self {
        const TYPED: &str = "a codec is given its own type";
        Self {
            payload: PayloadType::of::<T>(),
            encode: |payload, bytes| payload.downcast_ref::<T>().expect(TYPED).encode(bytes),
            decode: |payload, bytes, shape| payload.downcast_mut::<T>().expect(TYPED).decode(bytes, shape),
            scissors: T::CUTS.then_some(Scissors {
                locates: T::LOCATES,
                make: |shape| Box::new(T::with_shape(shape)),
                extent: |payload| payload.downcast_ref::<T>().expect(TYPED).extent(),
                locate: |payload, degrees| payload.downcast_ref::<T>().expect(TYPED).locate(degrees),
                cut: |whole, area, part| {
                    whole.downcast_ref::<T>().expect(TYPED).cut(area, part.downcast_mut().expect(TYPED));
                },
            }),
            jpeg: JpegEncoder::default(),
            decoded: RawFrame::with_shape(Shape::default()),
            scratch: Vec::new(),
        }
    }

    /// Appends `payload` to `bytes`: as JPEG if it is a frame and there is a `quality`.
    pub(crate) fn encode(&mut self, payload: &dyn Any, quality: Option<u8>, bytes: &mut Vec<u8>) -> Result<(), Error> {
        if let (Some(frame), Some(quality)) = (payload.downcast_ref::<Frame>(), quality) {
            let Some(own) = &frame.jpeg else { return self.jpeg.encode(frame, quality, bytes) };
            bytes.extend_from_slice(own);
            return Ok(());
        }
        (self.encode)(payload, bytes);
        Ok(())
    }

    /// Fills `payload`, which was made for `shape`.
    pub fn decode(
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
        frame.jpeg = self.decoded.jpeg.take();
        Ok(())
    }
}
