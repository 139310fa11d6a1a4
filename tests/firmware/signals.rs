//! Signals, and operators that fail.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::Path,
    process::{Child, ChildStderr, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use xtask::{board::Board, firmware};

use crate::runs::{OPTIONS, ROAD, Site};

/// A firmware that runs until it is told to stop.
struct Running(Child, BufReader<ChildStderr>);

impl Running {
    fn start(site: &Site, flags: &str) -> Self {
        let mut child = site.command(&ROAD, flags).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap());
        let mut running = Self(child, log);
        running.expect("running");
        running
    }

    fn expect(&mut self, words: &str) {
        assert!(self.1.by_ref().lines().any(|line| line.unwrap().contains(words)), "it ended without `{words}`");
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    fn end(mut self, signal: Signal) {
        self.signal(signal);
        self.expect(" frames in ");
        assert_eq!(self.0.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn ctrl_c_and_sigterm_flush_and_succeed() {
    for signal in [Signal::INT, Signal::TERM] {
        let site = Site::new();
        let mut running = Running::start(&site, "");
        running.expect("road found");
        running.end(signal);
        assert_eq!(site.operator("road")["count"], site.lines("out/road.jsonl").len());
        let video = site.read("out/overlay.avi");
        assert_eq!(video[4..8], (video.len() as u32 - 8).to_le_bytes(), "the video was not finished");
    }
}

#[test]
fn a_silent_camera_does_not_delay_the_end() {
    let site = Site::new();
    Running::start(&site, "--input live:-").end(Signal::TERM);
    assert_eq!(site.stats()["frames"], 0);
}

#[test]
fn sighup_takes_up_good_settings_and_survives_bad_ones() {
    let site = Site::new();
    site.write("site.toml", "");
    let mut running = Running::start(&site, "--settings site.toml");
    for (settings, answer) in [
        ("superpixels.count = 9999", "the settings stay as they were"),
        ("superpixels.function = 'slic'\nresults.file = 'other'", "wait for the next start: results.file"),
    ] {
        site.write("site.toml", settings);
        running.signal(Signal::HUP);
        running.expect(answer);
    }
    let written = || fs::read_to_string(site.path("out/road.jsonl")).unwrap().lines().count();
    let at_change = written();
    while written() < at_change + 10 && running.0.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    running.end(Signal::TERM);
    assert_eq!(
        (&site.operator("superpixels")["function"], &site.stats()["allocations_after_start"]),
        (&"slic".into(), &0.into())
    );
}

#[test]
fn a_faulty_operator_is_named() {
    let source = include_str!("programs/faulty.rs");
    let program =
        firmware::build_source("faulty", Path::new("/faulty"), source, &Board::this_machine(), OPTIONS).unwrap();
    let site = Site::new();
    site.run(&program, "--frames 5 --set culprit.fault=allocate");
    assert_eq!(site.stats()["allocations_after_start"], 5);
    for (fault, words) in [("panic", "`culprit` panicked"), ("hang", "`culprit` hangs")] {
        let (code, message) = site.attempt(&program, &format!("--set culprit.fault={fault}"));
        assert!(code == Some(1) && message.contains(words), "{code:?}: {message}");
    }
}
