//! Finding where each picture ends, in JPEG pictures that follow one another.
//!
//! Segments are skipped by their length, because a preview inside one has an end marker of its own.

use super::bytes::{Bytes, Fault, Feed};

pub(super) const MARKER: u8 = 0xff;
const START: u8 = 0xd8;
const END: u8 = 0xd9;

/// What [`Splitter::next`] found.
pub(super) enum Piece<'a> {
    Picture(&'a [u8]),
    /// A picture that broke off where the next began, or that never ended.
    Broken,
    End,
}

pub(super) struct Splitter {
    picture: Vec<u8>,
    max_bytes: usize,
    /// The start marker of the next picture has been read already.
    has_started: bool,
    /// Where the latest picture began.
    pub(super) start: u64,
}

impl Splitter {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { picture: Vec::new(), max_bytes, has_started: false, start: 0 }
    }

    /// Reads the next picture, past any padding.
    pub(super) fn next(&mut self, bytes: &mut Bytes<impl Feed>) -> Result<Piece<'_>, Fault> {
        if !std::mem::take(&mut self.has_started) && !find_start(bytes)? {
            return Ok(Piece::End);
        }
        self.start = bytes.position() - 2;
        self.picture.clear();
        self.picture.extend([MARKER, START]);
        while self.picture.len() <= self.max_bytes {
            let available = bytes.peek()?;
            let plain = available.iter().position(|&byte| byte == MARKER).unwrap_or(available.len());
            if plain > 0 {
                self.picture.extend_from_slice(&available[..plain]);
                bytes.consume(plain);
                continue;
            }
            let mut code = bytes.byte()?;
            while code == MARKER {
                code = bytes.byte()?;
            }
            self.picture.extend([MARKER, code]);
            match code {
                END => return Ok(Piece::Picture(&self.picture)),
                START => {
                    self.has_started = true;
                    break;
                }
                // An escaped 0xff, a reserved code or a restart marker: none has a length.
                0x00..=0xbf | 0xd0..=0xd7 => {}
                _ => self.copy_segment(bytes)?,
            }
        }
        Ok(Piece::Broken)
    }

    fn copy_segment(&mut self, bytes: &mut Bytes<impl Feed>) -> Result<(), Fault> {
        let length = [bytes.byte()?, bytes.byte()?];
        self.picture.extend(length);
        let body = self.picture.len();
        self.picture.resize(body + usize::from(u16::from_be_bytes(length)).saturating_sub(2), 0);
        bytes.fill(&mut self.picture[body..])
    }
}

fn find_start(bytes: &mut Bytes<impl Feed>) -> Result<bool, Fault> {
    let mut previous = 0;
    while !bytes.peek()?.is_empty() {
        let byte = bytes.byte()?;
        if [previous, byte] == [MARKER, START] {
            return Ok(true);
        }
        previous = byte;
    }
    Ok(false)
}
