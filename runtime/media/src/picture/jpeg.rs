//! JPEG, and so the frames of MJPEG.

use lenslet_core::Error;
use lenslet_kernels::{Size, convert::Format};
use lenslet_operators::payload::RawFrame;
use zune_jpeg::{
    JpegDecoder,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::{check_size, full_range, originals};

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// Decodes a JPEG picture into `frame`, as planes of YUV where a [`Format`] has them, else as grey or RGB.
///
/// The standard Huffman tables stand in for any that a camera left out, and padding after the picture is ignored.
/// A picture that is cut, damaged or over `max_size` is an error, after which `frame` holds nothing of use.
pub fn decode_jpeg(jpeg: &[u8], max_size: Size, frame: &mut RawFrame) -> Result<(), Error> {
    decode(jpeg, max_size, frame)?;
    frame.jpeg = originals::keep(jpeg, frame.layout().size);
    Ok(())
}

fn decode(jpeg: &[u8], max_size: Size, frame: &mut RawFrame) -> Result<(), Error> {
    // The size is checked below, for a better message. Unless it is strict, the decoder paints over damage.
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX).set_strict_mode(true);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = Size::new(width, height);
    check_size(size, max_size).map_err(Error::input)?;

    if let Some(format) = planar_format(&mut decoder, size) {
        let sizes = format.planes(size);
        let (luma, chroma) = frame.write(full_range(format, size)).split_at_mut(size.area());
        let (blue, red) = chroma.split_at_mut(sizes[1].area());
        let strides = sizes.map(|plane| plane.width);
        return decoder.raw_output().decode_into_planes_strided(&mut [luma, blue, red], &strides).map_err(damaged);
    }
    let (format, colours) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (Format::Grey, ColorSpace::Luma),
        _ => (Format::Rgb, ColorSpace::RGB),
    };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    decoder.decode_into(frame.write(full_range(format, size))).map_err(damaged)
}

/// The format whose planes are just those of the picture, if there is one.
fn planar_format(decoder: &mut Decoder<'_>, size: Size) -> Option<Format> {
    decoder.input_colorspace().filter(|&colours| colours == ColorSpace::YCbCr)?;
    let [planes @ .., _] = decoder.raw_output().layout()?;
    let sizes = planes.map(|plane| Size::new(plane.width, plane.height));
    [Format::Yuv444, Format::Yuv422, Format::Yuv420].into_iter().find(|format| format.planes(size) == sizes)
}

fn damaged(error: DecodeErrors) -> Error {
    let cause = error.to_string();
    Error::input(format!("the JPEG picture is cut short or damaged ({})", cause.trim().trim_matches('"')))
}
