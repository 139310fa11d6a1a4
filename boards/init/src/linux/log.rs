//! The box's own log, which is the kernel's: it is bounded, wears no flash, and shows on every screen and serial port.

use std::{
    fmt::Display,
    fs::{self, OpenOptions},
    io::{self, BufRead, BufReader, PipeWriter, Read, Write},
    thread,
};

/// The kernel refuses a longer message.
const MAX_LINE_BYTES: u64 = 900;
/// Shown at each login.
const NOTICES: &str = "/etc/motd";

/// The kernel's levels. The command line lets the first onto the screen.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Shown = 4,
    Kept = 6,
}

fn write(level: Level, text: impl Display) {
    let line = format!("<{}>{text}\n", level as u8);
    drop(fs::write("/dev/kmsg", &line.as_bytes()[..line.len().min(MAX_LINE_BYTES as usize)]));
}

pub(super) fn say(text: impl Display) {
    write(Level::Shown, format_args!("lenslet: {text}"));
}

/// Says something that a person should put right, and shows it to whoever logs in.
pub(super) fn notice(text: impl Display) {
    let line = format!("{text}\n");
    if !fs::read_to_string(NOTICES).unwrap_or_default().contains(&line) {
        let file = OpenOptions::new().append(true).create(true).open(NOTICES);
        drop(file.and_then(|mut file| file.write_all(line.as_bytes())));
    }
    say(text);
}

/// Gives notice if a step failed. The boot goes on whatever happens.
pub(super) fn attempt<T>(what: &str, outcome: Result<T, impl Display>) -> Option<T> {
    outcome.inspect_err(|error| notice(format_args!("cannot {what}: {error:#}"))).ok()
}

/// A pipe whose lines are logged. Services cannot write to the console itself, which fails on a box that has none.
pub(super) fn pipe(level: Level) -> io::Result<PipeWriter> {
    let (reader, writer) = io::pipe()?;
    let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
    thread::Builder::new().spawn(move || {
        while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
            write(level, String::from_utf8_lossy(line.trim_ascii_end()));
            line.clear();
        }
    })?;
    Ok(writer)
}
