//! An `ffmpeg` child process, which ends with its owner.
//!
//! Its log is read by whoever waits for its video, so it needs no thread and can never fill its pipe unnoticed.

use std::{
    ffi::OsString,
    io::{self, Read},
    os::{fd::AsFd, unix::process::CommandExt},
    path::Path,
    process::{Child, ChildStderr, Command, ExitStatus, Stdio},
    sync::OnceLock,
    time::{Duration, Instant},
};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

const MAX_LINE_BYTES: usize = 1024;
const MAX_COMPLAINT_BYTES: usize = 512;

/// A command for ffmpeg, with its log in the form that [`Ffmpeg`] reads.
pub(crate) fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", "repeat+level+info"]);
    command.env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("FFREPORT");
    // In a group of its own it does not hear Ctrl-C, so it is we who end it, in order.
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

/// Whether ffmpeg is 5.1 or later, which renamed options that we need. Fails with advice if it cannot be run.
pub(crate) fn is_recent() -> Result<bool, String> {
    static IS_RECENT: OnceLock<bool> = OnceLock::new();
    if let Some(&known) = IS_RECENT.get() {
        return Ok(known);
    }
    let status = command().args(["-fps_mode", "passthrough", "-version"]).stderr(Stdio::null()).status();
    let is_recent = status.map_err(cannot_run)?.success();
    Ok(*IS_RECENT.get_or_init(|| is_recent))
}

/// The options that make ffmpeg neither repeat nor drop a frame.
pub(crate) fn each_frame_once() -> Result<[&'static str; 2], String> {
    Ok([if is_recent()? { "-fps_mode" } else { "-vsync" }, "passthrough"])
}

/// Without the prefix, ffmpeg takes a colon in a name for a protocol, and a leading dash for an option.
pub(crate) fn file_argument(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

fn cannot_run(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "this needs ffmpeg, which is not on the PATH; install it \
            (`sudo apt install ffmpeg`, or `brew install ffmpeg`)"
            .into(),
        _ => format!("cannot run ffmpeg: {error}"),
    }
}

/// Waits until one of `files` is ready, a signal comes or `patience` is over.
pub(crate) fn wait_for(files: &mut [PollFd<'_>], patience: Duration) -> io::Result<()> {
    match poll(files, Timespec::try_from(patience).ok().as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Removes the secrets from a line. One that it leaves empty is passed over.
type Censor = Box<dyn Fn(&str) -> String + Send>;

/// A running ffmpeg. Dropping it kills it.
pub(crate) struct Ffmpeg {
    pub(crate) child: Child,
    /// `None` once ffmpeg has closed it.
    log: Option<ChildStderr>,
    line: Vec<u8>,
    /// The latest two errors, oldest first. The very last is often no more than "Conversion failed!".
    complaints: [String; 2],
    censor: Option<Censor>,
}

impl Ffmpeg {
    pub(crate) fn start(command: &mut Command) -> Result<Self, String> {
        let mut child = command.spawn().map_err(cannot_run)?;
        let (log, line) = (child.stderr.take(), Vec::with_capacity(MAX_LINE_BYTES));
        let complaints = [(); 2].map(|()| String::with_capacity(MAX_COMPLAINT_BYTES));
        Ok(Self { child, log, line, complaints, censor: None })
    }

    pub(crate) fn censor_with(&mut self, censor: impl Fn(&str) -> String + Send + 'static) {
        self.censor = Some(Box::new(censor));
    }

    /// Waits up to `patience` for `pipe` to be ready for `events`, and returns whether it is.
    ///
    /// All that ffmpeg logged before that has been given to `listen`.
    pub(crate) fn wait_for(
        &mut self,
        pipe: impl AsFd,
        events: PollFlags,
        patience: Duration,
        mut listen: impl FnMut(&str),
    ) -> io::Result<bool> {
        let pipe = PollFd::new(&pipe, events);
        let log = self.log.as_ref().map_or_else(|| pipe.clone(), |log| PollFd::new(log, PollFlags::IN));
        let mut files = [pipe, log];
        wait_for(&mut files, patience)?;
        let is_ready = !files[0].revents().is_empty();
        // The log's pipe holds no more than this, and an ffmpeg that only complains must not keep us here.
        for _ in 0..16 {
            if !self.read_log(Duration::ZERO, &mut listen)? {
                break;
            }
        }
        Ok(is_ready)
    }

    /// Waits for it to end by itself, and kills it if it has not within `patience`.
    pub(crate) fn finish(&mut self, patience: Duration) -> io::Result<ExitStatus> {
        let deadline = Instant::now() + patience;
        while self.log.is_some() {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                self.child.kill()?;
                break;
            };
            self.read_log(left, &mut |_| {})?;
        }
        self.child.wait()
    }

    pub(crate) fn has_complained(&self) -> bool {
        !self.complaints[1].is_empty()
    }

    /// Its latest errors, as the end of a sentence, or nothing.
    pub(crate) fn last_words(&self) -> String {
        match &self.complaints {
            [_, last] if last.is_empty() => String::new(),
            [earlier, last] if earlier.is_empty() => format!(" (ffmpeg: {last})"),
            [earlier, last] => format!(" (ffmpeg: {earlier}; {last})"),
        }
    }

    /// Returns whether there was anything to read.
    fn read_log(&mut self, patience: Duration, listen: &mut impl FnMut(&str)) -> io::Result<bool> {
        let Some(log) = &mut self.log else { return Ok(false) };
        let mut files = [PollFd::new(log, PollFlags::IN)];
        wait_for(&mut files, patience)?;
        if files[0].revents().is_empty() {
            return Ok(false);
        }
        let mut chunk = [0; 4096];
        let length = log.read(&mut chunk)?;
        if length == 0 {
            self.log = None;
        }
        for &byte in &chunk[..length] {
            if byte == b'\n' {
                self.end_line(listen);
            } else if self.line.len() < MAX_LINE_BYTES {
                self.line.push(byte);
            }
        }
        Ok(length > 0)
    }

    fn end_line(&mut self, listen: &mut impl FnMut(&str)) {
        let line = self.line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        listen(line);
        // A line that was cut may end in half a secret, which no censor would know.
        let is_safe = self.censor.is_none() || (line.len() == self.line.len() && line.len() < MAX_LINE_BYTES);
        if let Some(words) = complaint(line).filter(|_| is_safe) {
            let censored = self.censor.as_ref().map(|censor| censor(words));
            let words = censored.as_deref().unwrap_or(words);
            let words = &words[..words.floor_char_boundary(MAX_COMPLAINT_BYTES)];
            if !words.is_empty() && self.complaints[1] != words {
                self.complaints.swap(0, 1);
                self.complaints[1].clear();
                self.complaints[1].push_str(words);
            }
        }
        self.line.clear();
    }
}

/// The words of a line that reports a fault. Damaged packets get only a warning from ffmpeg.
pub(crate) fn complaint(line: &str) -> Option<&str> {
    let after = |level| Some(line.split_once(level)?.1.trim().trim_end_matches('.'));
    let words = after("[error] ").or_else(|| after("[fatal] "));
    words.or_else(|| after("[warning] ").filter(|words| words.contains("corrupt"))).filter(|words| !words.is_empty())
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
