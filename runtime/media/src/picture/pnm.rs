//! PBM, PGM and PPM, as text (`P1` to `P3`) and as bytes (`P4` to `P6`).

use lenslet_kernels::{Size, convert::Format};
use lenslet_operators::payload::RawFrame;

use super::{check_size, full_range};

/// Gives 8-bit grey or RGB. `file` must start with one of the six marks.
pub(super) fn decode(file: &[u8], max_size: Size, frame: &mut RawFrame) -> Result<(), String> {
    let (variant, mut text) = (file[1], Text { file, position: 2 });
    let size = Size::new(text.number()? as usize, text.number()? as usize);
    check_size(size, max_size)?;
    let white = if matches!(variant, b'1' | b'4') { 1 } else { text.number()? };
    if !(1..=65535).contains(&white) {
        return Err(text.damaged());
    }
    // What is not zero stays so, because it may be a mask.
    let scaled = |sample: u32| ((sample.min(white) * 255 + white / 2) / white).max(sample.min(1)) as u8;
    // In a bitmap, 1 is black.
    let ink = |is_set: bool| if is_set { 0 } else { 255 };
    let body = |length: usize| {
        let body = file.get(text.position + 1..).and_then(|body| body.get(..length));
        body.ok_or_else(|| format!("the PNM picture is cut short at byte {}", file.len()))
    };

    let format = if matches!(variant, b'3' | b'6') { Format::Rgb } else { Format::Grey };
    let samples = frame.write(full_range(format, size));
    match variant {
        b'1' => {
            for sample in samples {
                *sample = ink(text.digits(1)? != 0);
            }
        }
        b'2' | b'3' => {
            for sample in samples {
                *sample = scaled(text.number()?);
            }
        }
        b'4' => {
            let stride = size.width.div_ceil(8);
            for (row, bits) in samples.chunks_exact_mut(size.width).zip(body(stride * size.height)?.chunks(stride)) {
                for (x, sample) in row.iter_mut().enumerate() {
                    *sample = ink(bits[x / 8] & (0x80 >> (x % 8)) != 0);
                }
            }
        }
        _ if white == 255 => samples.copy_from_slice(body(samples.len())?),
        _ => {
            let width = if white < 256 { 1 } else { 2 };
            for (bytes, sample) in body(width * samples.len())?.chunks_exact(width).zip(samples) {
                *sample = scaled(bytes.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte)));
            }
        }
    }
    Ok(())
}

/// Numbers among white space and comments.
pub(super) struct Text<'a> {
    pub(super) file: &'a [u8],
    pub(super) position: usize,
}

impl Text<'_> {
    pub(super) fn number(&mut self) -> Result<u32, String> {
        self.digits(usize::MAX)
    }

    /// The next number, of at most `most` digits.
    fn digits(&mut self, most: usize) -> Result<u32, String> {
        let mut in_comment = false;
        while let Some(&byte) = self.file.get(self.position) {
            in_comment = byte == b'#' || (in_comment && !matches!(byte, b'\n' | b'\r'));
            if !in_comment && !byte.is_ascii_whitespace() {
                break;
            }
            self.position += 1;
        }
        let rest = &self.file[self.position..];
        let length = rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let number = str::from_utf8(&rest[..length]).ok().and_then(|digits| digits.parse().ok());
        self.position += length;
        number.ok_or_else(|| self.damaged())
    }

    pub(super) fn damaged(&self) -> String {
        format!("the PNM picture is cut short or damaged at byte {}", self.position)
    }
}
