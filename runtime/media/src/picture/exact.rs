//! Grey pictures with the numbers that they hold, for bands: PNG, PGM and PFM. A float holds each of those exactly.

use std::io::Cursor;

use lenslet_kernels::Size;
use png::{BitDepth, Decoder, Transformations};

use super::{Kind, pnm::Text};

const FOR_FRAMES: &str = "read it with `camera`, and follow that with `to_u8`";

/// Appends the rows to `levels`, from the top, once `check` has passed their size.
pub(crate) fn decode_levels(
    file: &[u8],
    check: &dyn Fn(Size) -> Result<(), String>,
    levels: &mut Vec<f32>,
) -> Result<Size, String> {
    match (Kind::of_content(file), file) {
        (Some(Kind::Png), _) => decode_png(file, check, levels),
        (_, [b'P', b'2' | b'5' | b'f', ..]) => decode_portable(file, check, levels),
        (Some(_), _) | (_, [b'P', b'F', ..]) => Err(format!("this is no grey PNG, PGM or PFM picture; {FOR_FRAMES}")),
        (None, _) => Err("this is not a PNG, PGM, PFM or .npy file; remove or replace it".into()),
    }
}

fn decode_png(file: &[u8], check: &dyn Fn(Size) -> Result<(), String>, levels: &mut Vec<f32>) -> Result<Size, String> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(super::png::damaged)?;
    let size = Size::new(header.width as usize, header.height as usize);
    check(size)?;

    let mut reader = decoder.read_info().map_err(super::png::damaged)?;
    let (colours, depth) = reader.output_color_type();
    let (channels, width) = (colours.samples(), if depth == BitDepth::Sixteen { 2 } else { 1 });
    let mut bytes = vec![0; channels * width * size.area()];
    reader.next_frame(&mut bytes).map_err(super::png::damaged)?;
    let pixels = bytes.chunks_exact(channels * width);
    // Grey pictures are often stored with a palette, or with three equal colours.
    if channels >= 3 && pixels.clone().any(|pixel| pixel[..2 * width] != pixel[width..3 * width]) {
        return Err(format!("the picture is in colour, and a band has one channel; {FOR_FRAMES}"));
    }
    levels.extend(pixels.map(|pixel| big_endian(&pixel[..width])));
    Ok(size)
}

fn decode_portable(
    file: &[u8],
    check: &dyn Fn(Size) -> Result<(), String>,
    levels: &mut Vec<f32>,
) -> Result<Size, String> {
    let mut text = Text { file, position: 2 };
    let size = Size::new(text.number()? as usize, text.number()? as usize);
    check(size)?;
    let body = |start: usize, width: usize| {
        let body = file.get(start + 1..).and_then(|body| body.get(..width * size.area()));
        body.ok_or_else(|| format!("the picture is cut short at byte {}", file.len()))
    };
    match file[1] {
        b'f' => {
            let rest = file[text.position..].trim_ascii_start();
            let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
            let scale: f32 =
                str::from_utf8(word).ok().and_then(|word| word.parse().ok()).ok_or_else(|| text.damaged())?;
            // A negative scale means little-endian, and the rows go from the bottom up.
            let read = if scale < 0.0 { f32::from_le_bytes } else { f32::from_be_bytes };
            let rows = body(file.len() - rest.len() + word.len(), 4)?.rchunks(4 * size.width);
            rows.for_each(|row| levels.extend(row.as_chunks().0.iter().map(|&bytes| read(bytes))));
        }
        b'5' => {
            let width = if text.number()? < 256 { 1 } else { 2 };
            levels.extend(body(text.position, width)?.chunks_exact(width).map(big_endian));
        }
        _ => {
            text.number()?;
            (0..size.area()).try_for_each(|_| text.number().map(|level| levels.push(level as f32)))?;
        }
    }
    Ok(size)
}

fn big_endian(bytes: &[u8]) -> f32 {
    bytes.iter().fold(0, |sum: u16, &byte| sum << 8 | u16::from(byte)).into()
}
