//! Playing a recording several times as one stream, whose clock runs on.

use std::{fs, time::Duration};

use lenslet_core::{Error, Pace, Reading};
use lenslet_media::read::{self, Options, Reader};
use lenslet_operators::payload::RawFrame;

pub(super) struct Replay {
    path: String,
    options: Options,
    reader: Box<dyn Reader>,
    replays_left: u32,
    /// When this playing began.
    offset: Duration,
    /// The time of this playing's last frame so far.
    last: Option<Duration>,
    /// Between the last two frames, and so between one playing and the next.
    interval: Duration,
}

impl Replay {
    pub(super) fn open(input: &str, options: Options, replays: u32) -> Result<Box<dyn Reader>, Error> {
        let reader = read::open(input, &options)?;
        if replays == 0 {
            return Ok(reader);
        }
        if input == "-" || !fs::metadata(input).is_ok_and(|found| found.is_file() || found.is_dir()) {
            return Err(Error::input("only a file or a folder can be played again; leave out --repeat"));
        }
        let (path, offset, interval) = (input.into(), Duration::ZERO, Duration::from_secs(1) / 30);
        Ok(Box::new(Self { path, options, reader, replays_left: replays, offset, last: None, interval }))
    }
}

impl Reader for Replay {
    fn pace(&self) -> Pace {
        self.reader.pace()
    }

    fn length(&self) -> Option<u64> {
        Some(self.reader.length()?.saturating_mul(u64::from(self.replays_left) + 1))
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        match (self.reader.read(frame)?, self.last) {
            (Reading::At(time), last) => {
                let time = self.offset.saturating_add(time);
                self.interval = last.map_or(self.interval, |last| time.saturating_sub(last));
                self.last = Some(time);
                Ok(Reading::At(time))
            }
            (Reading::End, Some(last)) if self.replays_left > 0 && !self.options.stop.is_requested() => {
                self.reader = read::open(&self.path, &self.options)?;
                self.replays_left -= 1;
                (self.offset, self.last) = (last.saturating_add(self.interval), None);
                self.read(frame)
            }
            (other, _) => Ok(other),
        }
    }
}
