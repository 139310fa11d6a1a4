//! PNG.

use std::io::Cursor;

use lenslet_kernels::{Size, convert::Format};
use lenslet_operators::payload::RawFrame;
use png::{BitDepth, Decoder, DecodingError, Transformations};

use super::{check_size, full_range};

/// Gives 8-bit grey or RGB. Transparency is ignored. A 16-bit sample that is not zero stays so: it may be a mask's.
pub(super) fn decode(file: &[u8], max_size: Size, frame: &mut RawFrame) -> Result<(), String> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let size = Size::new(header.width as usize, header.height as usize);
    check_size(size, max_size)?;

    let mut reader = decoder.read_info().map_err(damaged)?;
    let channels = reader.output_color_type().0.samples();
    let (format, colours) = if channels < 3 { (Format::Grey, 1) } else { (Format::Rgb, 3) };
    let pixels = frame.write(full_range(format, size));
    let is_deep = reader.output_color_type().1 == BitDepth::Sixteen;
    if channels == colours && !is_deep {
        return reader.next_frame(pixels).map(drop).map_err(damaged);
    }
    let mut samples = vec![0; (channels * size.area()) << usize::from(is_deep)];
    reader.next_frame(&mut samples).map_err(damaged)?;
    for index in 0..if is_deep { channels * size.area() } else { 0 } {
        samples[index] = samples[2 * index].max(samples[2 * index + 1].min(1));
    }
    for (pixel, source) in pixels.chunks_exact_mut(colours).zip(samples.chunks_exact(channels)) {
        pixel.copy_from_slice(&source[..colours]);
    }
    Ok(())
}

pub(super) fn damaged(error: DecodingError) -> String {
    format!("the PNG picture is cut short or damaged ({error})")
}
