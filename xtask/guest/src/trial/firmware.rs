//! The road firmware, seen from outside.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Command},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{SECOND, wait_for};

const LOG: &str = "/log";
const SETTINGS: &str = "/settings.toml";
const STATS: &str = "/out/stats.json";
pub(super) const RESULTS: &str = "/out/road.jsonl";
pub(super) const PICTURE: &str = "/out/picture.ppm";

pub(super) fn log() -> String {
    fs::read_to_string(LOG).unwrap_or_default()
}

/// Runs a second firmware to its end. Returns its exit code and all that it printed.
pub(super) fn answer(arguments: &[&str]) -> Result<(Option<i32>, String)> {
    let output = Command::new("/road").args(arguments).output()?;
    Ok((output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()))
}

pub(super) struct Firmware {
    process: Child,
    results: Option<BufReader<File>>,
    frames: usize,
}

/// What a process has, and could leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Holdings {
    pub(super) files: usize,
    pub(super) mappings: usize,
    /// What is claimed. What is resident would also count spare frames, whenever they are first used.
    pub(super) data_kb: usize,
}

pub(super) struct Stats {
    pub(super) frames: u64,
    pub(super) lost: u64,
    /// From capture to the road, the median.
    pub(super) latency_ms: f64,
}

impl Firmware {
    /// `settings` are TOML, for the camera.
    pub(super) fn start(input: &str, settings: &str) -> Result<Self> {
        drop(fs::remove_dir_all("/out"));
        fs::write(SETTINGS, format!("[camera]\n{settings}"))?;
        let mut command = Command::new("/road");
        command.args(["--input", input, "--settings", SETTINGS, "--out", "/out", "--stats", STATS]);
        command.args(["--set", "snapshot.file=picture.ppm", "--set", "snapshot.interval=0.1"]);
        // With no spare pages and no caches of freed blocks, the heap is level unless something leaks.
        command.env("GLIBC_TUNABLES", "glibc.malloc.top_pad=0:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0");
        Ok(Self { process: command.stderr(File::create(LOG)?).spawn()?, results: None, frames: 0 })
    }

    pub(super) fn change(&self, settings: &str) -> Result<()> {
        fs::write(SETTINGS, format!("[camera]\n{settings}"))?;
        Ok(kill_process(Pid::from_child(&self.process), Signal::HUP)?)
    }

    /// How many results it has written.
    pub(super) fn frames(&mut self) -> Result<usize> {
        if let Some(status) = self.process.try_wait()? {
            bail!("the firmware ended: {status}");
        }
        self.results = self.results.take().or_else(|| File::open(RESULTS).ok().map(BufReader::new));
        self.frames += self.results.as_mut().map_or(0, |results| results.lines().count());
        Ok(self.frames)
    }

    /// Waits for `count` more results, and says how long they took.
    pub(super) fn expect_frames(&mut self, count: usize, limit: Duration) -> Result<Duration> {
        let wanted = self.frames()? + count;
        wait_for("frames", limit, || Ok(self.frames()? >= wanted))
    }

    /// Checks that it lives, and gives nothing for `time` after the frames that were under way.
    pub(super) fn expect_silence(&mut self, time: Duration) -> Result<()> {
        sleep(SECOND / 3);
        let before = self.frames()?;
        sleep(time);
        ensure!(self.frames()? == before, "frames came from a camera that gives none");
        Ok(())
    }

    pub(super) fn expect_said(&self, words: &str, times: usize) -> Result<()> {
        let said = || log().matches(words).count();
        wait_for(&format!("\"{words}\" in the log"), 2 * SECOND, || Ok(said() >= times))?;
        ensure!(said() == times, "the log says \"{words}\" {} times, not {times}", said());
        Ok(())
    }

    /// The least of several looks, because sinks open files for a moment.
    pub(super) fn holdings(&self) -> Result<Holdings> {
        let folder = format!("/proc/{}", self.process.id());
        let look = |_| -> Result<_> {
            sleep(Duration::from_millis(37));
            let status = fs::read_to_string(format!("{folder}/status"))?;
            let data_kb =
                status.split_once("VmData:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
            Ok(Holdings {
                files: fs::read_dir(format!("{folder}/fd"))?.count(),
                mappings: fs::read_to_string(format!("{folder}/maps"))?.lines().count(),
                data_kb: data_kb.context("no VmData")?,
            })
        };
        let looks = (0..5).map(look).collect::<Result<Vec<_>>>()?;
        looks.into_iter().min_by_key(|look| (look.files, look.mappings, look.data_kb)).context("no looks")
    }

    pub(super) fn stop(mut self) -> Result<Stats> {
        kill_process(Pid::from_child(&self.process), Signal::TERM)?;
        wait_for("the firmware to stop", 2 * SECOND, || Ok(self.process.try_wait()?.is_some()))?;
        ensure!(self.process.wait()?.success(), "the firmware failed as it stopped");
        let stats: Value = serde_json::from_slice(&fs::read(STATS)?)?;
        ensure!(stats["allocations_after_start"] == 0, "a lane allocated");
        let operators = stats["operators"].as_array().context("the statistics list no operators")?;
        let find = |key: &str, word: &str| operators.iter().find(|operator| operator[key] == word);
        let read = || {
            Some(Stats {
                frames: stats["frames"].as_u64()?,
                lost: find("kind", "source")?["faults"].as_u64()?,
                latency_ms: find("name", "road")?["latency_us"]["p50"].as_f64()? / 1000.0,
            })
        };
        read().context("the statistics lack a figure")
    }
}
