//! Y4M, MJPEG or .npy, from a file or a pipe.

use std::{fs::File, time::Duration};

use lenslet_core::{Error, Pace, Reading};
use lenslet_kernels::Size;
use lenslet_operators::payload::RawFrame;

use super::{
    Options, Rate, Reader,
    bytes::{Bytes, Fault},
    mjpeg::{self, Piece, Splitter},
    slices::Slices,
    y4m::{self, Y4m},
};
use crate::{decode_jpeg, npy, picture::max_file_bytes};

enum Content {
    Y4m(Y4m),
    Mjpeg(Splitter),
    Npy(Slices),
}

pub(super) struct Stream {
    name: String,
    bytes: Bytes<File>,
    /// Unknown until a pipe's first bytes come.
    content: Option<Content>,
    pace: Pace,
    max_size: Size,
    length: Option<u64>,
    frames: u64,
    /// Where the latest frame began.
    start: u64,
    clock: Clock,
}

impl Stream {
    pub(super) fn of_pipe(name: String, pipe: File, pace: Pace, options: &Options) -> Self {
        let (bytes, max_size) = (Bytes::new(pipe, &options.stop), options.max_size);
        let clock = Clock { rate: Rate::ASSUMED, since: Duration::ZERO, ticks: 0 };
        Self { name, bytes, content: None, pace, max_size, length: None, frames: 0, start: 0, clock }
    }

    pub(super) fn of_file(name: String, file: File, file_bytes: u64, options: &Options) -> Result<Self, Error> {
        let mut stream = Self::of_pipe(name, file, Pace::Recorded, options);
        match stream.recognise() {
            Ok(content) => stream.content = Some(content),
            Err(fault) => fault.into_error(&stream.name).map_or(Ok(()), Err)?,
        }
        stream.length = match &stream.content {
            Some(Content::Y4m(video)) => Some(file_bytes.saturating_sub(stream.bytes.position()) / video.frame_bytes()),
            Some(Content::Npy(slices)) => Some(slices.left),
            _ => None,
        };
        Ok(stream)
    }

    fn recognise(&mut self) -> Result<Content, Fault> {
        let start = self.bytes.peek()?;
        // A pipe may have given a single byte so far.
        let could_be = |magic: &[u8]| start.iter().zip(magic).all(|(byte, expected)| byte == expected);
        if start.is_empty() {
            Err(Fault::Bad("it ended before any video came; check the program that feeds it".into()))
        } else if could_be(y4m::MAGIC) {
            Ok(Content::Y4m(Y4m::read_header(&mut self.bytes, self.max_size)?))
        } else if could_be(npy::MAGIC) {
            Ok(Content::Npy(Slices::read_header(&mut self.bytes, self.max_size)?))
        } else if could_be(&[mjpeg::MARKER, 0xd8]) || could_be(b"--") {
            Ok(Content::Mjpeg(Splitter::new(max_file_bytes(self.max_size))))
        } else {
            let remedy = "pipe it through `ffmpeg -i - -f yuv4mpegpipe -`, or give rpicam-vid `--codec mjpeg`";
            Err(Fault::Bad(format!("this is neither Y4M nor MJPEG; {remedy}")))
        }
    }

    fn next(&mut self, frame: &mut RawFrame) -> Result<Reading, Fault> {
        if !self.bytes.is_ready()? {
            return Ok(Reading::NotYet);
        }
        self.start = self.bytes.position();
        let rate = match &mut self.content {
            None => {
                self.content = Some(self.recognise()?);
                return self.next(frame);
            }
            Some(Content::Y4m(video)) => {
                if !video.read_frame(&mut self.bytes, frame)? {
                    return Ok(Reading::End);
                }
                video.rate
            }
            Some(Content::Npy(slices)) => {
                if !slices.read_frame(&mut self.bytes, frame)? {
                    return Ok(Reading::End);
                }
                Rate::ASSUMED
            }
            Some(Content::Mjpeg(splitter)) => {
                let decoded = match splitter.next(&mut self.bytes)? {
                    Piece::Picture(jpeg) => decode_jpeg(jpeg, self.max_size, frame),
                    Piece::Broken => Err(Error::input("the JPEG picture is damaged: it has no end")),
                    Piece::End => return Ok(Reading::End),
                };
                self.start = splitter.start;
                if let Err(error) = decoded {
                    return self.lose(&error);
                }
                Rate::ASSUMED
            }
        };
        self.frames += 1;
        Ok(if self.pace == Pace::Live { Reading::Aged(Duration::ZERO) } else { Reading::At(self.clock.tick(rate)) })
    }

    /// A camera goes on after a broken frame, but a recording is to be whole.
    fn lose(&mut self, error: &Error) -> Result<Reading, Fault> {
        if self.pace != Pace::Live {
            return Err(Fault::Bad(error.to_string()));
        }
        if self.frames == 0 {
            log::warn!("{}: {error}", self.name);
        }
        self.frames += 1;
        Ok(Reading::Lost(1))
    }
}

impl Reader for Stream {
    fn pace(&self) -> Pace {
        self.pace
    }

    fn length(&self) -> Option<u64> {
        self.length
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        self.next(frame).or_else(|fault| {
            let error = match self.content {
                None => fault.into_error(&self.name),
                Some(_) => fault.into_error(format!("{}, frame {} at byte {}", self.name, self.frames, self.start)),
            };
            error.map_or(Ok(Reading::End), Err)
        })
    }
}

/// Counts frames into time, with no drift, and no jump when the rate changes.
struct Clock {
    rate: Rate,
    since: Duration,
    ticks: u64,
}

impl Clock {
    fn tick(&mut self, rate: Rate) -> Duration {
        let time = self.since + self.rate.time_of(self.ticks);
        if rate != self.rate {
            *self = Self { rate, since: time, ticks: 0 };
        }
        self.ticks += 1;
        time
    }
}
