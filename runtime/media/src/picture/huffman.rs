//! The standard Huffman tables, which many webcams leave out of their frames and many viewers then miss.

use std::{iter, ops::Range, sync::LazyLock};

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Size;
use lenslet_operators::payload::Frame;

use crate::write::JpegEncoder;

const TABLES: u8 = 0xc4;
const SCAN: u8 = 0xda;

/// Our own encoder writes just these.
static STANDARD: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (mut pixel, mut file) = (Frame::with_shape(Shape::picture(1, 1)), Vec::new());
    pixel.write_rgb(Size::new(1, 1));
    JpegEncoder::default().encode(&pixel, 50, &mut file).expect("a pixel can be encoded");
    segments(&file).filter(|&(marker, _)| marker == TABLES).flat_map(|(_, span)| &file[span]).copied().collect()
});

/// Appends the JPEG `file` to `bytes`, with the tables if it has none.
pub(super) fn append_complete(file: &[u8], bytes: &mut Vec<u8>) {
    match segments(file).find(|(marker, _)| [TABLES, SCAN].contains(marker)) {
        Some((SCAN, span)) => [&file[..span.start], &STANDARD, &file[span.start..]]
            .into_iter()
            .for_each(|part| bytes.extend_from_slice(part)),
        _ => bytes.extend_from_slice(file),
    }
}

/// Each marker of the file's head, with the place of its segment. Any number of 0xff may pad a marker.
fn segments(file: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> {
    let mut next = 2;
    iter::from_fn(move || {
        let start = next + file.get(next..)?.iter().take_while(|&&byte| byte == 0xff).count().checked_sub(1)?;
        let &[_, marker, high, low] = file[start..].first_chunk()?;
        next = start + 2 + usize::from(u16::from_be_bytes([high, low]));
        Some((marker, start..next))
    })
}

#[test]
fn a_frame_without_tables_gets_those_that_it_was_encoded_with() {
    use jpeg_encoder::{ColorType, Encoder};

    let mut whole = Vec::new();
    Encoder::new(&mut whole, 90).encode(&Vec::from_iter(0..192), 8, 8, ColorType::Rgb).unwrap();
    let spans = Vec::from_iter(segments(&whole).filter(|&(marker, _)| marker == TABLES).map(|(_, span)| span));
    let mut bare = whole.clone();
    bare.drain(spans[0].start..spans[3].end);
    for file in [&bare, &whole] {
        let mut complete = Vec::new();
        append_complete(file, &mut complete);
        assert_eq!(complete, whole);
    }
}
