//! Any other format, through ffmpeg.
//!
//! Frames are sent in IVF, the simplest container that gives each its own time.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{ChildStdin, Stdio},
    time::{Duration, Instant},
};

use lenslet_core::Error;
use lenslet_kernels::Size;
use rustix::event::PollFlags;

use super::{Shot, Track, plain::append_yuv420};
use crate::{
    ffmpeg::{self, Ffmpeg},
    write::disk::{self, Floor, unwritable},
};

/// The usual clock of video, which divides evenly at the usual rates. MPEG-4 part 2 allows none above 65,535.
const TICKS_PER_SECOND: u32 = 60_000;
const FRAME_START_BYTES: usize = 12;
/// How long ffmpeg may take over one frame, or over the end of the file.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long after its failure another is started, on the stream's clock.
const REST: Duration = Duration::from_secs(30);

pub(super) struct Encoding {
    path: PathBuf,
    /// What ffmpeg writes, to watch it grow.
    file: File,
    length: u64,
    floor: Floor,
    ffmpeg: Ffmpeg,
    /// Closed to tell ffmpeg that the video is over.
    pipe: Option<ChildStdin>,
    record: Vec<u8>,
    next_tick: u64,
    /// The times of the first and the latest frame that ffmpeg failed to take.
    failing: Option<[Duration; 2]>,
}

impl Encoding {
    pub(super) fn start(path: &Path, size: Size) -> Result<Self, Error> {
        let failed = |cause: String| Error::failed(cause).at(path.display());
        let [Ok(width), Ok(height)] = [size.width, size.height].map(u16::try_from) else {
            return Err(failed(format!("frames of {size} are too large for a video")));
        };
        let file = disk::create(path).map_err(|error| unwritable(path, &error))?;

        let mut command = ffmpeg::command();
        command.args(["-f", "ivf", "-i", "pipe:0"]).stdin(Stdio::piped());
        // Most codecs need even sides.
        command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-colorspace", "smpte170m"]);
        command.args(ffmpeg::each_frame_once().map_err(failed)?);
        command.args(["-enc_time_base", &format!("1:{TICKS_PER_SECOND}"), "-flush_packets", "1"]);
        if path.extension().is_some_and(|end| ["mp4", "m4v", "mov"].iter().any(|name| end.eq_ignore_ascii_case(name))) {
            // In fragments it grows as it goes, and plays even if it is never finished.
            command.args(["-movflags", "empty_moov+delay_moov", "-frag_duration", "1000000"]);
        }
        let mut ffmpeg = Ffmpeg::start(command.arg("-y").arg(ffmpeg::file_argument(path))).map_err(failed)?;
        let pipe = ffmpeg.child.stdin.take().expect("its input is piped");
        rustix::io::ioctl_fionbio(&pipe, true).map_err(|error| failed(error.to_string()))?;

        let [width, height] = [width, height].map(u16::to_le_bytes);
        let [ticks, seconds] = [TICKS_PER_SECOND, 1].map(u32::to_le_bytes);
        let record = [&b"DKIF\0\0\x20\0I420"[..], &width, &height, &ticks, &seconds, &[0; 8]].concat();
        let (path, floor) = (path.into(), Floor::default());
        let mut encoding =
            Self { path, file, length: 0, floor, ffmpeg, pipe: Some(pipe), record, next_tick: 0, failing: None };
        encoding.send()?;
        Ok(encoding)
    }

    fn send(&mut self) -> Result<(), Error> {
        if self.try_to_send().is_ok() {
            return Ok(());
        }
        self.finish()?;
        Err(self.failure())
    }

    fn try_to_send(&mut self) -> io::Result<()> {
        let pipe = self.pipe.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        let (mut rest, deadline) = (&self.record[..], Instant::now() + PATIENCE);
        while !rest.is_empty() {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
            if self.ffmpeg.wait_for(&*pipe, PollFlags::OUT, left, |_| {})? {
                match pipe.write(rest) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    written => rest = &rest[written?..],
                }
            }
        }
        Ok(())
    }

    fn failure(&self) -> Error {
        Error::failed(format!("cannot write {}: ffmpeg failed{}", self.path.display(), self.ffmpeg.last_words()))
    }

    /// Returns how much the file has grown.
    fn measure(&mut self) -> u64 {
        let length = self.file.metadata().map_or(self.length, |metadata| metadata.len());
        length.saturating_sub(std::mem::replace(&mut self.length, length))
    }
}

impl Track for Encoding {
    fn add(&mut self, shot: Shot<'_>) -> Result<bool, Error> {
        let growth = self.measure();
        if self.length >= shot.max_bytes {
            return Ok(false);
        }
        self.floor.claim(&self.file, growth).map_err(|error| unwritable(&self.path, &error))?;

        let tick = self.next_tick.max((shot.time.as_secs_f64() * f64::from(TICKS_PER_SECOND)).round() as u64);
        // Matroska keeps only milliseconds, and no two frames may share one.
        self.next_tick = tick + u64::from(TICKS_PER_SECOND / 1000);
        self.record.resize(FRAME_START_BYTES, 0);
        append_yuv420(shot.frame, &mut self.record);
        let length = (self.record.len() - FRAME_START_BYTES) as u32;
        self.record[..4].copy_from_slice(&length.to_le_bytes());
        self.record[4..FRAME_START_BYTES].copy_from_slice(&tick.to_le_bytes());
        let sent = self.send();
        if sent.is_err() {
            self.failing = Some([self.failing.map_or(shot.time, |[first, _]| first), shot.time]);
        }
        sent.map(|()| true)
    }

    fn is_full(&self) -> bool {
        self.failing.is_some_and(|[first, latest]| latest.saturating_sub(first) >= REST)
    }

    fn length(&self) -> u64 {
        self.length
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.pipe = None;
        let has_succeeded = self.ffmpeg.finish(PATIENCE).is_ok_and(|status| status.success());
        self.measure();
        if has_succeeded { Ok(()) } else { Err(self.failure()) }
    }
}
