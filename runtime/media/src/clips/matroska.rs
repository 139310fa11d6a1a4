//! MJPEG in Matroska, written so that the file is whole after every frame.
//!
//! The segment has no stated size and no index, and each frame is a cluster of its own. Only the duration is filled in
//! at the end, over padding.

use std::{fs::File, io, os::unix::fs::FileExt, time::Duration};

use lenslet_kernels::Size;

const CLUSTER: [u8; 4] = [0x1f, 0x43, 0xb6, 0x75];
/// A cluster's bytes before its JPEG.
const LEAD_BYTES: usize = 23;
/// Where the padding for the duration is, and where the first frame is.
const DURATION_AT: u64 = 73;
const HEAD_BYTES: u64 = 198;
/// The largest JPEG whose cluster's size fits in four bytes.
pub(super) const MAX_JPEG_BYTES: usize = (1 << 28) - 2 * LEAD_BYTES;

fn size(bytes: usize) -> [u8; 4] {
    (1 << 28 | bytes as u32).to_be_bytes()
}

fn element(id: &[u8], content: &[u8]) -> Vec<u8> {
    [id, &size(content.len()), content].concat()
}

fn number(id: &[u8], number: usize) -> Vec<u8> {
    element(id, &(number as u32).to_be_bytes())
}

/// All that comes before the first frame.
fn head(picture: Size) -> Vec<u8> {
    let kind = [element(&[0x42, 0x82], b"matroska"), number(&[0x42, 0x87], 2), number(&[0x42, 0x85], 2)];
    let segment = [0x18, 0x53, 0x80, 0x67, 0x01, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
    let (scale_ns, padding) = (number(&[0x2a, 0xd7, 0xb1], 1_000_000), element(&[0xec], &[0; 9]));
    let info = [scale_ns, padding, element(&[0x4d, 0x80], b"Lenslet"), element(&[0x57, 0x41], b"Lenslet")];
    let video = [number(&[0xb0], picture.width), number(&[0xba], picture.height)];
    // Its number, its unique number, that it is video, and that it is not laced.
    let facts = [number(&[0xd7], 1), number(&[0x73, 0xc5], 1), number(&[0x83], 1), number(&[0x9c], 0)];
    let track = [facts.concat(), element(&[0x86], b"V_MJPEG"), element(&[0xe0], &video.concat())];
    [
        element(&[0x1a, 0x45, 0xdf, 0xa3], &kind.concat()),
        segment.into(),
        element(&[0x15, 0x49, 0xa9, 0x66], &info.concat()),
        element(&[0x16, 0x54, 0xae, 0x6b], &element(&[0xae], &track.concat())),
    ]
    .concat()
}

/// What comes before a JPEG of so many `bytes`: its cluster, the time, and the start of a key frame's simple block.
fn lead(time_ms: u32, bytes: usize) -> Vec<u8> {
    let time = [&[0xe7, 0x84][..], &time_ms.to_be_bytes()].concat();
    [&CLUSTER[..], &size(LEAD_BYTES - 8 + bytes), &time, &[0xa3], &size(4 + bytes), &[0x81, 0, 0, 0x80]].concat()
}

/// The whole frames of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub(super) bytes: u64,
    pub(super) frames: u32,
    last_ms: u32,
}

impl Extent {
    const HEAD: Self = Self { bytes: HEAD_BYTES, frames: 0, last_ms: 0 };

    /// Makes `record` the bytes that add a frame, and gives the extent with them.
    pub(super) fn with(self, picture: Size, time_ms: u32, jpeg: &[u8], record: &mut Vec<u8>) -> Self {
        record.clear();
        if self.frames == 0 {
            record.extend(head(picture));
        }
        // Players drop a frame whose time is not later.
        let last_ms = if self.frames == 0 { 0 } else { time_ms.max(self.last_ms + 1) };
        record.extend(lead(last_ms, jpeg.len()));
        record.extend(jpeg);
        Self { bytes: self.bytes + record.len() as u64, frames: self.frames + 1, last_ms }
    }

    /// Reads a file that may end anywhere, or in zeros.
    pub(super) fn of(file: &File) -> io::Result<Self> {
        let (length, mut whole) = (file.metadata()?.len(), Self::HEAD);
        while let Some(longer) = whole.next(file, length)? {
            whole = longer;
        }
        Ok(whole)
    }

    /// With one more frame of a `file` of this `length`, if that is whole.
    fn next(self, file: &File, length: u64) -> io::Result<Option<Self>> {
        let (mut start, mut end) = ([0; LEAD_BYTES], [0; 2]);
        if self.bytes + LEAD_BYTES as u64 > length {
            return Ok(None);
        }
        file.read_exact_at(&mut start, self.bytes)?;
        let word = |at: usize| u32::from_be_bytes([0, 1, 2, 3].map(|byte| start[at + byte]));
        let (last_ms, jpeg_bytes) = (word(10), (word(15) as usize % (1 << 28)).saturating_sub(4));
        let bytes = self.bytes + (LEAD_BYTES + jpeg_bytes) as u64;
        if bytes > length || start[..] != lead(last_ms, jpeg_bytes) {
            return Ok(None);
        }
        file.read_exact_at(&mut end, bytes - 2)?;
        Ok((end == [0xff, 0xd9]).then_some(Self { bytes, frames: self.frames + 1, last_ms }))
    }

    /// The last frame shows for as long as the others do on average.
    pub(super) fn seconds(self) -> f64 {
        (f64::from(self.last_ms) + f64::from(self.last_ms / self.frames.saturating_sub(1).max(1)).max(1.0)) / 1e3
    }

    /// Cuts `file` to these frames, and states their duration.
    pub(super) fn seal(self, file: &File) -> io::Result<()> {
        file.set_len(self.bytes)?;
        file.write_all_at(&element(&[0x44, 0x89], &(1e3 * self.seconds()).to_be_bytes()), DURATION_AT)?;
        file.sync_data()
    }
}

/// The time and the JPEG of each whole frame of a clip's video, which may still be growing.
pub fn frames(video: File) -> impl Iterator<Item = (Duration, Vec<u8>)> {
    let mut read = Extent::HEAD;
    std::iter::from_fn(move || {
        let start = read.bytes + LEAD_BYTES as u64;
        read = read.next(&video, video.metadata().ok()?.len()).ok()??;
        let mut jpeg = vec![0; (read.bytes - start) as usize];
        video.read_exact_at(&mut jpeg, start).ok()?;
        Some((Duration::from_millis(read.last_ms.into()), jpeg))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_is_as_the_constants_say() {
        let head = head(Size::new(8192, 1));
        let padding = head.windows(14).position(|bytes| bytes == element(&[0xec], &[0; 9]));
        assert_eq!((padding, head.len() as u64), (Some(DURATION_AT as usize), HEAD_BYTES));
        assert_eq!(lead(7, MAX_JPEG_BYTES).len(), LEAD_BYTES);
    }
}
