//! Frames as a video file.

mod avi;
mod encoding;
mod plain;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use lenslet_core::{About, Binding, Context, Error, Needs, Payload, Setup, Shape, Sink, Value, Values};
use lenslet_kernels::Size;
use lenslet_operators::payload::Frame;

pub(super) use self::plain::append_yuv420;
use super::{
    QUALITY,
    disk::{self, Identity, unwritable},
    earlier::{EARLIER, Series, kept_bytes},
};
use crate::ffmpeg;

const FILE: Value<String> = Value::text(
    "file",
    "",
    "An .avi, .y4m or .mjpeg name, or with ffmpeg installed any other, such as .mp4; OPERATOR.avi if empty",
);
const QUOTA_MB: Value<f32> =
    Value::number("quota_mb", 1000.0, [0.01, 1e7], "Recording ends at this size, and the run goes on")
        .unit("MB")
        .binding(Binding::Start);

/// One frame on its way into a [`Track`].
#[derive(Clone, Copy)]
struct Shot<'a> {
    frame: &'a Frame,
    /// Since the track's first frame.
    time: Duration,
    /// How many frames the track holds already.
    index: u64,
    quality: u8,
    /// The most that the file may take up once it is finished.
    max_bytes: u64,
}

impl Shot<'_> {
    /// The track's mean rate so far, in frames per 1000 s.
    fn mean_rate(&self) -> u32 {
        let rate = if self.time.is_zero() { 30.0 } else { self.index as f64 / self.time.as_secs_f64() };
        (1e3 * rate).round().clamp(1.0, 1e8) as u32
    }
}

/// One file, whose frames are of one size.
trait Track: Send {
    /// Returns `false`, and adds nothing, if the file would grow too large.
    fn add(&mut self, shot: Shot<'_>) -> Result<bool, Error>;

    /// Whether its format can hold no more, or its encoder is due to be replaced.
    fn is_full(&self) -> bool {
        false
    }

    /// In bytes, as last seen.
    fn length(&self) -> u64;

    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Avi,
    Y4m,
    Mjpeg,
    Other,
}

impl Container {
    fn of(path: &Path) -> Result<Self, Error> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str().unwrap_or_default() {
            "avi" => Ok(Self::Avi),
            "y4m" => Ok(Self::Y4m),
            "mjpeg" | "mjpg" => Ok(Self::Mjpeg),
            "" => Err("the name does not tell the format; end it in .avi, .y4m, .mjpeg or .mp4".into()),
            "m3u8" | "mpd" => Err("a playlist's many files would escape `quota_mb`; end the name in .mp4".into()),
            _ => ffmpeg::is_recent().map(|_| Self::Other).map_err(|cause| cause + ", or end the name in .avi"),
        }
        .map_err(|cause: String| Error::input(cause).at(path.display()))
    }

    fn start(self, path: &Path, size: Size) -> Result<Box<dyn Track>, Error> {
        Ok(match self {
            Self::Avi => Box::new(avi::Avi::create(path, size)?),
            Self::Y4m => Box::new(plain::Y4m::create(path, size)?),
            Self::Mjpeg => Box::new(plain::Mjpeg::create(path)?),
            Self::Other => Box::new(encoding::Encoding::start(path, size)?),
        })
    }
}

/// The file that is being written.
struct Part {
    path: PathBuf,
    identity: Option<Identity>,
    track: Box<dyn Track>,
    size: Size,
    start: Duration,
    frames: u64,
}

impl Part {
    /// Whether it was removed, or lies hidden under a disk that has a file of its name.
    fn has_gone(&self) -> bool {
        disk::identity(&self.path).is_none_or(|found| Some(found) != self.identity)
    }
}

/// Writes a video at the pace of the frames' capture times.
///
/// When the frames change size, an AVI file is full, ffmpeg has died, or the file has gone, it goes on
/// in `NAME.part-2`, `NAME.part-3` and so on.
pub struct Video {
    path: PathBuf,
    container: Container,
    part: Option<Part>,
    parts: u32,
    /// What `quota_mb` leaves for this part and later ones. `None` once recording has ended.
    bytes_left: Option<u64>,
    /// What the videos of earlier runs may take, if they are kept.
    kept_bytes: Option<u64>,
}

impl Sink for Video {
    type Input<'a> = &'a Frame;
    const ABOUT: About = About::new("video", "Records a video")
        .values(&[FILE.spec(), QUOTA_MB.spec(), QUALITY.spec(), EARLIER.spec()])
        .blocks();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        // A copy for the encoder, what that makes of it, and the rows that it works on.
        Needs::default().state(2 * Frame::heap_bytes(inputs[0]) + 64 * inputs[0].width)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let Some(path) = disk::destination(setup, &FILE, ".avi") else { return Ok(None) };
        let container = Container::of(&path)?;
        let bytes_left = Some((f64::from(setup.values.get(&QUOTA_MB)) * 1e6) as u64);
        let video =
            Self { path, container, part: None, parts: 0, bytes_left, kept_bytes: kept_bytes(setup, &QUOTA_MB) };
        // A recording should fail before any work is done. A live run tries again with each frame.
        if !disk::is_live(setup) {
            video.put_away()?;
            disk::create(&video.path).map_err(|error| unwritable(&video.path, &error))?;
        }
        Ok(Some(video))
    }

    fn write(&mut self, cx: &mut Context<'_>, frame: &Frame) -> Result<(), Error> {
        let (size, now) = (frame.size(), cx.header().time);
        if self.part.as_ref().is_some_and(|part| part.size != size || part.track.is_full() || part.has_gone()) {
            self.finish_part()?;
        }
        let Some(max_bytes) = self.bytes_left else { return Ok(()) };
        let part = match &mut self.part {
            Some(part) => part,
            None => {
                let path = self.path_of(self.parts);
                self.put_away()?;
                let track = self.container.start(&path, size)?;
                if self.parts > 0 {
                    log::info!("the video goes on in {}", path.display());
                }
                self.parts += 1;
                self.part.insert(Part { identity: disk::identity(&path), path, track, size, start: now, frames: 0 })
            }
        };
        let (time, quality) = (now.saturating_sub(part.start), cx.get(&QUALITY) as u8);
        if part.track.add(Shot { frame, time, index: part.frames, quality, max_bytes })? {
            part.frames += 1;
            return Ok(());
        }
        log::warn!("{} has reached `quota_mb`, so it ends before frame {}", self.path.display(), cx.header().sequence);
        self.bytes_left = None;
        self.finish_part()
    }

    fn close(&mut self) -> Result<(), Error> {
        if self.parts == 0 && self.path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            // No frame came, and an empty file is no video.
            fs::remove_file(&self.path).map_err(|error| unwritable(&self.path, &error))?;
        }
        self.finish_part()
    }
}

impl Video {
    /// Where the part goes that has so many `before` it.
    fn path_of(&self, before: u32) -> PathBuf {
        if before == 0 {
            return self.path.clone();
        }
        let [stem, extension] = [self.path.file_stem(), self.path.extension()].map(Option::unwrap_or_default);
        self.path.with_file_name(format!("{}.part-{}.{}", stem.display(), before + 1, extension.display()))
    }

    /// Keeps what an earlier run wrote where the next parts go, and older videos until they fill the quota.
    fn put_away(&self) -> Result<(), Error> {
        let Some(quota_bytes) = self.kept_bytes else { return Ok(()) };
        let later = (self.parts + 1..).map(|before| self.path_of(before)).take_while(|path| path.exists());
        let length = |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
        let found: Vec<_> = [self.path_of(self.parts)].into_iter().chain(later).filter(|one| length(one) > 0).collect();
        if found.is_empty() {
            return Ok(());
        }
        let (series, mut newer_bytes) = (Series::beside(&self.path), found.iter().map(|one| length(one)).sum::<u64>());
        for number in series.put_away(&found)?.into_iter().rev() {
            // Only what is newer counts, or a run of a few seconds would cost a full video.
            if newer_bytes < quota_bytes {
                newer_bytes += series.bytes(number);
            } else {
                series.delete(number);
            }
        }
        Ok(())
    }

    fn finish_part(&mut self) -> Result<(), Error> {
        let Some(mut part) = self.part.take() else { return Ok(()) };
        let finished = part.track.finish();
        self.bytes_left = self.bytes_left.map(|left| left.saturating_sub(part.track.length()));
        // An encoder that keeps failing must not leave an empty file each time. One that is out of sight may be full.
        self.parts -= u32::from(finished.is_err() && part.path.metadata().is_ok_and(|file| file.len() == 0));
        finished
    }
}
