//! YUV4MPEG2: a line that describes the video, then for each frame a line and the bare planes.
//!
//! The `y4m` crate keeps each frame in a buffer of its own and cannot tell a cut frame from the end, so it is not used.

use lenslet_kernels::{
    Size,
    convert::{Encoding, Format, Matrix, Range},
};
use lenslet_operators::payload::{RawFrame, RawLayout};

use super::{
    Rate,
    bytes::{Bytes, Fault, Feed},
};
use crate::picture::check_size;

pub(super) const MAGIC: &[u8] = b"YUV4MPEG2";
const FRAME: &[u8] = b"FRAME";
const MAX_LINE_BYTES: usize = 1024;

/// How the samples in the file differ from those of a [`RawFrame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Storage {
    Same,
    /// Two bytes each, of which this many bits are used.
    Deep(u32),
    /// U and V at a quarter of the width.
    Quarter,
    /// A fourth plane follows.
    Alpha,
}

/// What a header says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Y4m {
    pub(super) layout: RawLayout,
    pub(super) rate: Rate,
    storage: Storage,
    max_size: Size,
}

impl Y4m {
    pub(super) fn read_header(bytes: &mut Bytes<impl Feed>, max_size: Size) -> Result<Self, Fault> {
        let mut line = [0; MAX_LINE_BYTES];
        Self::parse(read_line(bytes, &mut line)?, max_size).map_err(Fault::Bad)
    }

    fn parse(line: &[u8], max_size: Size) -> Result<Self, String> {
        let line = String::from_utf8_lossy(line.strip_prefix(MAGIC).ok_or("this is not a Y4M header")?);
        let (mut size, mut rate, mut colours, mut range) = (Size::default(), Rate::ASSUMED, "420", None);
        for field in line.split_ascii_whitespace() {
            let number = |digits: &str| digits.parse::<u32>().map_err(|_| format!("the header has a bad `{field}`"));
            match field.split_at_checked(1).unwrap_or_default() {
                ("W", width) => size.width = number(width)? as usize,
                ("H", height) => size.height = number(height)? as usize,
                ("F", fraction) => {
                    let (frames, seconds) = fraction.split_once(':').unwrap_or((fraction, "1"));
                    // The format writes an unknown rate as 0:0.
                    if let (frames @ 1.., seconds @ 1..) = (number(frames)?, number(seconds)?) {
                        rate = Rate { frames, seconds };
                    }
                }
                ("C", name) => colours = name,
                ("X", "COLORRANGE=FULL") => range = Some(Range::Full),
                ("X", "COLORRANGE=LIMITED") => range = Some(Range::Limited),
                _ => {}
            }
        }
        check_size(size, max_size)?;
        let (format, storage) = colour_space(colours).ok_or_else(|| {
            format!("the colour space `{colours}` is unknown; convert the video with `ffmpeg -pix_fmt yuv420p`")
        })?;
        let range = range.unwrap_or(if format == Format::Grey { Range::Full } else { Range::Limited });
        let layout = RawLayout { format, encoding: Encoding { matrix: Matrix::Bt601, range }, size };
        Ok(Self { layout, rate, storage, max_size })
    }

    /// What a frame takes up in the file.
    pub(super) fn frame_bytes(&self) -> u64 {
        let Size { width, height } = self.layout.size;
        let samples = match self.storage {
            Storage::Same => self.layout.bytes(),
            Storage::Deep(_) => 2 * self.layout.bytes(),
            Storage::Quarter => (width + 2 * width.div_ceil(4)) * height,
            Storage::Alpha => 4 * width * height,
        };
        (FRAME.len() + 1 + samples) as u64
    }

    /// Returns `false` at the end. Videos that were joined end to end read as one, whatever their sizes.
    pub(super) fn read_frame(&mut self, bytes: &mut Bytes<impl Feed>, frame: &mut RawFrame) -> Result<bool, Fault> {
        let mut line = [0; MAX_LINE_BYTES];
        loop {
            if bytes.peek()?.is_empty() {
                return Ok(false);
            }
            match read_line(bytes, &mut line)? {
                line if line.starts_with(FRAME) => break,
                line if line.starts_with(MAGIC) => *self = Self::parse(line, self.max_size).map_err(Fault::Bad)?,
                _ => return Err(damaged()),
            }
        }
        let (samples, size) = (frame.write(self.layout), self.layout.size);
        match self.storage {
            Storage::Same => bytes.fill(samples)?,
            Storage::Deep(bits) => read_deep(bytes, samples, bits, self.layout.encoding.range)?,
            Storage::Quarter => read_quarter(bytes, samples, size)?,
            Storage::Alpha => {
                bytes.fill(samples)?;
                for start in (0..size.area()).step_by(MAX_LINE_BYTES) {
                    bytes.fill(&mut line[..MAX_LINE_BYTES.min(size.area() - start)])?;
                }
            }
        }
        Ok(true)
    }
}

fn damaged() -> Fault {
    Fault::Bad("the video is damaged here: no Y4M frame starts where one should".into())
}

fn colour_space(name: &str) -> Option<(Format, Storage)> {
    let families = [
        ("mono", Format::Grey),
        ("420", Format::Yuv420),
        ("411", Format::Yuv422),
        ("422", Format::Yuv422),
        ("444", Format::Yuv444),
    ];
    let (family, format) = families.into_iter().find(|(family, _)| name.starts_with(family))?;
    let storage = match (family, &name[family.len()..]) {
        ("411", "") => Storage::Quarter,
        ("411", _) => return None,
        ("444", "alpha") => Storage::Alpha,
        (_, "") | ("420", "jpeg" | "mpeg2" | "paldv") => Storage::Same,
        (_, depth) => Storage::Deep(depth.trim_start_matches('p').parse().ok().filter(|bits| (9..=16).contains(bits))?),
    };
    Some((format, storage))
}

fn read_line<'a>(bytes: &mut Bytes<impl Feed>, line: &'a mut [u8]) -> Result<&'a [u8], Fault> {
    for length in 0..line.len() {
        match bytes.byte()? {
            b'\n' => return Ok(&line[..length]),
            byte => line[length] = byte,
        }
    }
    Err(damaged())
}

fn read_deep(bytes: &mut Bytes<impl Feed>, samples: &mut [u8], bits: u32, range: Range) -> Result<(), Fault> {
    let mut pairs = [[0; 2]; 4096];
    for samples in samples.chunks_mut(pairs.len()) {
        bytes.fill(pairs[..samples.len()].as_flattened_mut())?;
        for (sample, pair) in samples.iter_mut().zip(&pairs) {
            let deep = u32::from(u16::from_le_bytes(*pair));
            // Limited range deepens by a shift, but full range stretches to the greatest value.
            let deep = if range == Range::Full { deep - (deep >> 8) } else { deep };
            // What is not zero stays so, because it may be a mask.
            *sample = ((deep + (1 << (bits - 9))) >> (bits - 8)).clamp(deep.min(1), 255) as u8;
        }
    }
    Ok(())
}

/// Reads 4:1:1 as 4:2:2.
fn read_quarter(bytes: &mut Bytes<impl Feed>, samples: &mut [u8], size: Size) -> Result<(), Fault> {
    let (luma, chroma) = samples.split_at_mut(size.area());
    bytes.fill(luma)?;
    for row in chroma.chunks_exact_mut(size.width.div_ceil(2)) {
        bytes.fill(&mut row[..size.width.div_ceil(4)])?;
        for x in (0..row.len()).rev() {
            row[x] = row[x / 2];
        }
    }
    Ok(())
}
