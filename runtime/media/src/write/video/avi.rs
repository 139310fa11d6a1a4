//! MJPEG in AVI, which nearly every player opens and which needs no ffmpeg.
//!
//! The header is brought up to date after each frame, so a file that is never finished lacks only its index.

use std::path::Path;

use lenslet_core::Error;
use lenslet_kernels::Size;

use super::{Shot, Track};
use crate::{
    picture::{Kind, Packed},
    write::disk::Appender,
};

const HEADER_BYTES: u64 = 224;
/// Where the tag `movi` is, from which the index counts.
const MOVIE_START: u64 = HEADER_BYTES - 4;
/// A chunk starts with a tag and a length.
const CHUNK_START_BYTES: usize = 8;
const INDEX_ENTRY_BYTES: u64 = 16;
/// Many players read no further into an AVI file.
const FULL_BYTES: u64 = 1 << 30;
const HAS_INDEX: u32 = 0x10;
const KEY_FRAME: u32 = 0x10;
const FRAME_TAG: u32 = tag(b"00dc");

const fn tag(name: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*name)
}

fn append_words(words: &[u32], record: &mut Vec<u8>) {
    record.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

pub(super) struct Avi {
    file: Appender,
    size: Size,
    picture: Packed,
    record: Vec<u8>,
    frames: u32,
    /// In frames per 1000 s.
    rate: u32,
    largest_frame: u32,
    movie_end: u64,
}

impl Avi {
    pub(super) fn create(path: &Path, size: Size) -> Result<Self, Error> {
        let (mut file, picture, record) = (Appender::create(path)?, Packed::default(), Vec::new());
        file.append(&[0; HEADER_BYTES as usize])?;
        let mut avi =
            Self { file, size, picture, record, frames: 0, rate: 30_000, largest_frame: 0, movie_end: HEADER_BYTES };
        avi.write_header(0)?;
        Ok(avi)
    }

    fn write_header(&mut self, flags: u32) -> Result<(), Error> {
        let Self { frames, rate, largest_frame, .. } = *self;
        let (width, height) = (self.size.width as u32, self.size.height as u32);
        let (frame_micros, codec) = (1_000_000_000 / rate, tag(b"MJPG"));
        let parts: [&[u32]; 7] = [
            &[tag(b"RIFF"), self.file.length() as u32 - 8, tag(b"AVI "), tag(b"LIST"), 192, tag(b"hdrl")],
            // AVIMAINHEADER
            &[tag(b"avih"), 56, frame_micros, 0, 0, flags, frames, 0, 1, largest_frame, width, height, 0, 0, 0, 0],
            &[tag(b"LIST"), 116, tag(b"strl")],
            // AVISTREAMHEADER
            &[tag(b"strh"), 56, tag(b"vids"), codec, 0, 0, 0, 1000, rate, 0, frames, largest_frame, u32::MAX, 0, 0],
            &[width | height << 16],
            // BITMAPINFOHEADER: one plane of 24 bits.
            &[tag(b"strf"), 40, 40, width, height, 1 | 24 << 16, codec, width.saturating_mul(3 * height), 0, 0, 0, 0],
            &[tag(b"LIST"), (self.movie_end - MOVIE_START) as u32, tag(b"movi")],
        ];
        self.record.clear();
        parts.iter().for_each(|words| append_words(words, &mut self.record));
        self.file.overwrite(0, &self.record)
    }
}

impl Track for Avi {
    fn add(&mut self, shot: Shot<'_>) -> Result<bool, Error> {
        self.record.clear();
        append_words(&[FRAME_TAG, 0], &mut self.record);
        self.picture.copy_frame(shot.frame);
        self.picture.encode(Kind::Jpeg, shot.quality, &mut self.record)?;
        let length = (self.record.len() - CHUNK_START_BYTES) as u32;
        self.record[4..CHUNK_START_BYTES].copy_from_slice(&length.to_le_bytes());
        self.record.resize(self.record.len().next_multiple_of(2), 0);

        let index_bytes = CHUNK_START_BYTES as u64 + INDEX_ENTRY_BYTES * u64::from(self.frames + 1);
        if self.movie_end + self.record.len() as u64 + index_bytes > shot.max_bytes {
            return Ok(false);
        }
        self.file.append(&self.record)?;
        (self.frames, self.rate) = (self.frames + 1, shot.mean_rate());
        (self.largest_frame, self.movie_end) = (self.largest_frame.max(length), self.file.length());
        self.write_header(0).map(|()| true)
    }

    fn is_full(&self) -> bool {
        self.movie_end >= FULL_BYTES
    }

    fn length(&self) -> u64 {
        self.file.length()
    }

    /// Makes the index by walking the file, so that memory does not grow with the recording.
    fn finish(&mut self) -> Result<(), Error> {
        self.record.clear();
        append_words(&[tag(b"idx1"), INDEX_ENTRY_BYTES as u32 * self.frames], &mut self.record);
        let mut chunk = HEADER_BYTES;
        for _ in 0..self.frames {
            let mut length = [0; 4];
            self.file.read_back(chunk + 4, &mut length)?;
            let length = u32::from_le_bytes(length);
            append_words(&[FRAME_TAG, KEY_FRAME, (chunk - MOVIE_START) as u32, length], &mut self.record);
            chunk += (CHUNK_START_BYTES as u64 + u64::from(length)).next_multiple_of(2);
            if self.record.len() >= 4096 {
                self.file.append_reserved(&self.record)?;
                self.record.clear();
            }
        }
        self.file.append_reserved(&self.record)?;
        self.write_header(HAS_INDEX)
    }
}
