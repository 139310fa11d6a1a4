//! An ffmpeg that decodes one input to Y4M.
//!
//! Y4M has no place for each frame's time, the colour matrix or the length, so those are taken from ffmpeg's log,
//! where they appear before the frame does. If the log's wording ever changes, the Y4M header stands in.

use std::{
    collections::VecDeque,
    ffi::OsStr,
    io::{self, Read},
    process::{ChildStdout, Command, Stdio},
    time::Duration,
};

use lenslet_kernels::{Size, convert::Matrix};
use lenslet_operators::payload::RawFrame;
use rustix::event::PollFlags;

use super::{
    Options,
    bytes::{Bytes, Fault, Feed},
    script::{self, Script},
    y4m::Y4m,
};
use crate::ffmpeg::{self, Ffmpeg};

/// Video in one of these formats passes untouched, and any other becomes the nearest.
const FORMATS: &str = "format=yuv420p|yuvj420p|yuv422p|yuvj422p|yuv444p|yuvj444p|gray";
/// Logs each frame's time in microseconds, then spaces the frames so that no two round to one time on the way out.
const LOG_TIMES: &str = "settb=AVTB,showinfo=checksum=0,setpts=N*10/TB";

pub(super) struct Decoding {
    pub(super) bytes: Bytes<Output>,
    pub(super) video: Option<Y4m>,
    max_size: Size,
}

impl Decoding {
    /// `arguments` go before the user's own, which can so override them.
    pub(super) fn start(input: &OsStr, arguments: &[&str], log_times: bool, options: &Options) -> Result<Self, String> {
        let mut command = ffmpeg::command();
        command.args(arguments).args(&options.ffmpeg_args).arg("-i").arg(input);
        Self::run(command, log_times, options)
    }

    /// The `script` holds the user's arguments too.
    pub(super) fn start_script(script: &Script<'_>, options: &Options) -> Result<Self, String> {
        let (mut command, pipe) =
            (ffmpeg::command(), script.pipe().map_err(|error| format!("cannot make a pipe: {error}"))?);
        command.args(&script.arguments).args(["-i", script::INPUT]).stdin(pipe);
        Self::run(command, false, options)
    }

    fn run(mut command: Command, log_times: bool, options: &Options) -> Result<Self, String> {
        let filters = if log_times { format!("{FORMATS},{LOG_TIMES}") } else { FORMATS.into() };
        command.args(["-map", "0:V:0", "-vf", &filters]).args(ffmpeg::each_frame_once()?);
        command.args(["-flush_packets", "1", "-f", "yuv4mpegpipe", "pipe:1"]).stdout(Stdio::piped());
        let mut ffmpeg = Ffmpeg::start(&mut command)?;
        let pipe = ffmpeg.child.stdout.take().expect("its output is piped");
        // With room for a whole frame, ffmpeg decodes the next while we work. A refusal costs only speed.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
        let facts = Facts { times: VecDeque::with_capacity(1024), ..Facts::default() };
        let bytes = Bytes::new(Output { ffmpeg, pipe, facts }, &options.stop);
        Ok(Self { bytes, video: None, max_size: options.max_size })
    }

    pub(super) fn ffmpeg(&mut self) -> &mut Ffmpeg {
        &mut self.bytes.feed.ffmpeg
    }

    pub(super) fn facts(&mut self) -> &mut Facts {
        &mut self.bytes.feed.facts
    }

    /// Waits for the header and then the first byte of a frame, by when the log has described the video.
    pub(super) fn read_header(&mut self) -> Result<&mut Y4m, Fault> {
        let mut video = Y4m::read_header(&mut self.bytes, self.max_size)?;
        self.bytes.peek()?;
        video.layout.encoding.matrix = self.facts().matrix;
        Ok(self.video.insert(video))
    }

    /// Returns `false` at the end.
    pub(super) fn read_frame(&mut self, frame: &mut RawFrame) -> Result<bool, Fault> {
        if self.video.is_none() {
            self.read_header()?;
        }
        self.video.as_mut().map_or(Ok(false), |video| video.read_frame(&mut self.bytes, frame))
    }
}

/// Both of ffmpeg's pipes.
pub(super) struct Output {
    ffmpeg: Ffmpeg,
    pipe: ChildStdout,
    facts: Facts,
}

impl Feed for Output {
    fn read_within(&mut self, buffer: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        if !self.ffmpeg.wait_for(&self.pipe, PollFlags::IN, patience, |line| self.facts.learn(line))? {
            return Ok(None);
        }
        let length = self.pipe.read(buffer)?;
        // The read may have caught frames that were written since the wait, and their times must not come late.
        self.ffmpeg.wait_for(&self.pipe, PollFlags::IN, Duration::ZERO, |line| self.facts.learn(line))?;
        Ok(Some(length))
    }
}

/// What the log has told.
#[derive(Debug, Default)]
pub(super) struct Facts {
    pub(super) duration: Option<Duration>,
    /// The mean, in frames a second.
    pub(super) rate: Option<f64>,
    /// Of the frames that are on their way, in microseconds.
    pub(super) times: VecDeque<Option<i64>>,
    /// How many frames it has decoded since its latest complaint.
    pub(super) frames_since_fault: Option<u64>,
    /// The file is text, of which ffmpeg makes a film.
    pub(super) is_text: bool,
    matrix: Matrix,
}

impl Facts {
    pub(super) fn learn(&mut self, line: &str) {
        if ffmpeg::complaint(line).is_some() {
            self.frames_since_fault = Some(0);
        }
        let Some((origin, words)) = line.split_once("[info] ") else { return };
        let words = words.trim_start();
        if origin.contains("showinfo") && words.starts_with("n:") {
            let time = words.split_once(" pts:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
            self.times.push_back(time);
            self.frames_since_fault = self.frames_since_fault.map(|frames| frames + 1);
        } else if words.starts_with("Input #0, tty,") {
            self.is_text = true;
        } else if let Some(rest) = words.strip_prefix("Duration: ") {
            let mut parts = rest.split(',').next().unwrap_or_default().split(':');
            let seconds = parts.try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?));
            self.duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        } else if words.starts_with("Stream #") && words.contains("Video: wrapped_avframe") {
            // As in `yuv420p(tv, bt709/unknown/unknown)`, where the matrix comes before any slash.
            let names = |name| words.split([' ', '(']).any(|word| word.starts_with(name));
            let known = [("bt709", Matrix::Bt709), ("bt2020", Matrix::Bt2020)];
            self.matrix = known.into_iter().find(|(name, _)| names(*name)).map_or(Matrix::Bt601, |(_, matrix)| matrix);
        } else if words.starts_with("Stream #") && self.rate.is_none() {
            self.rate = words.split(", ").find_map(|part| part.strip_suffix(" fps")?.parse().ok());
        }
    }
}
