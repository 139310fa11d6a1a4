//! A video file that ffmpeg decodes.

use std::{path::Path, time::Duration};

use lenslet_core::{Error, Pace, Reading};
use lenslet_operators::payload::RawFrame;

use super::{Options, Rate, Reader, bytes::Fault, decoding::Decoding};
use crate::ffmpeg;

/// How long ffmpeg may take to exit once it has closed its output.
const EXIT_TIME: Duration = Duration::from_secs(5);
/// The most frames that are still inside a decoder when its input ends.
const DECODER_DEPTH: u64 = 32;

pub(super) struct Recording {
    name: String,
    decoding: Decoding,
    length: Option<u64>,
    frames: u64,
    /// The first frame's time in the file, in microseconds.
    origin: Option<i64>,
    latest: Duration,
    has_warned: bool,
}

impl Recording {
    pub(super) fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        let name = path.display().to_string();
        let decoding = Decoding::start(&ffmpeg::file_argument(path), &[], true, options).map_err(|cause| {
            Error::input(format!("{cause}, or give Y4M, MJPEG, PNG, JPEG or PNM, which are read without it")).at(&name)
        })?;
        let mut recording =
            Self { name, decoding, length: None, frames: 0, origin: None, latest: Duration::ZERO, has_warned: false };
        match recording.decoding.read_header() {
            Ok(_) => {}
            Err(Fault::Cut) => recording.check_end()?,
            Err(fault) => fault.into_error(&recording.name).map_or(Ok(()), Err)?,
        }
        let facts = recording.decoding.facts();
        if facts.is_text {
            return Err(Error::input("this is text, not a video; check the path").at(recording.name));
        }
        recording.length =
            facts.duration.zip(facts.rate).map(|(time, rate)| (time.as_secs_f64() * rate).round() as u64);
        Ok(recording)
    }

    fn frame_time(&self) -> Duration {
        self.decoding.video.map_or(Rate::ASSUMED, |video| video.rate).time_of(1)
    }

    /// The time of the frame just read. It starts at zero and always advances, whatever the file says.
    fn next_time(&mut self) -> Duration {
        let stamp = self.decoding.facts().times.pop_front().flatten();
        let guess = if self.frames == 0 { Duration::ZERO } else { self.latest + self.frame_time() };
        let Some(stamp) = stamp else { return guess };
        let stated = self.origin.and_then(|origin| stamp.checked_sub(origin)?.try_into().ok());
        stated.map(Duration::from_micros).filter(|&time| time > self.latest).unwrap_or_else(|| {
            self.origin = Some(stamp.saturating_sub(guess.as_micros() as i64));
            guess
        })
    }

    /// Fails unless the output ended because the whole file was decoded.
    fn check_end(&mut self) -> Result<(), Error> {
        let ends_well = self.decoding.ffmpeg().finish(EXIT_TIME).is_ok_and(|status| status.success());
        // ffmpeg exits with success from a file that is cut, so see whether it fell short just after complaining.
        let reached = self.latest + 3 * self.frame_time();
        let falls_short = self.decoding.facts().duration.is_some_and(|duration| reached < duration);
        let ends_in_fault = self.decoding.facts().frames_since_fault.is_some_and(|frames| frames <= DECODER_DEPTH);
        let (name, frames, words) = (&self.name, self.frames, self.decoding.ffmpeg().last_words());
        if frames == 0 {
            Err(Error::input(format!("{name}: no video could be read; check that it is a whole video file{words}")))
        } else if !ends_well {
            Err(Error::input(format!("{name}, frame {frames}: ffmpeg failed here{words}")))
        } else if falls_short && ends_in_fault {
            Err(Error::input(format!("{name}, frame {frames}: the video is cut short or damaged here{words}")))
        } else {
            self.warn_of_damage();
            Ok(())
        }
    }

    fn warn_of_damage(&mut self) {
        if !self.has_warned && self.decoding.ffmpeg().has_complained() {
            self.has_warned = true;
            let words = self.decoding.ffmpeg().last_words();
            log::warn!("{}: the video is damaged at or soon after frame {}{words}", self.name, self.frames);
        }
    }
}

impl Reader for Recording {
    fn pace(&self) -> Pace {
        Pace::Recorded
    }

    fn length(&self) -> Option<u64> {
        self.length
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        match self.decoding.read_frame(frame) {
            Ok(true) => {
                self.warn_of_damage();
                self.latest = self.next_time();
                self.frames += 1;
                Ok(Reading::At(self.latest))
            }
            Ok(false) | Err(Fault::Cut) => self.check_end().map(|()| Reading::End),
            Err(fault) => {
                fault.into_error(format!("{}, frame {}", self.name, self.frames)).map_or(Ok(Reading::End), Err)
            }
        }
    }
}
