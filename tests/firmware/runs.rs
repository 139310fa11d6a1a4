//! Building a firmware once, and running it in a folder of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use lenslet_settings::Document;
use serde_json::Value;
use tempfile::TempDir;
use xtask::{
    board::Board,
    compiler::{self, Pipeline},
    firmware::{self, Options},
};

pub(crate) const OPTIONS: Options = Options { cameras: false, must_be_static: false };

pub(crate) static ROAD: LazyLock<PathBuf> = LazyLock::new(|| build("configs/road.toml"));
pub(crate) static TRAFFIC: LazyLock<PathBuf> = LazyLock::new(|| build("configs/traffic.toml"));
pub(crate) static EVERYTHING: LazyLock<PathBuf> = LazyLock::new(|| build("tests/firmware/programs/everything.toml"));
pub(crate) static RELAY: LazyLock<PathBuf> = LazyLock::new(|| build("configs/relay.toml"));

pub(crate) fn build(config: &str) -> PathBuf {
    firmware::build(&compile(config), OPTIONS).unwrap()
}

pub(crate) fn compile(config: &str) -> Pipeline {
    let document = Document::read(&xtask::checkout().join(config)).unwrap();
    let pipeline = compiler::compile(&document, Board { cores: 2, ..Board::this_machine() });
    pipeline.unwrap_or_else(|rejection| panic!("{rejection}"))
}

/// The working folder of some runs, which write to `out` and `stats.json` in it.
pub(crate) struct Site(TempDir);

impl Site {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn command(&self, program: &Path, flags: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).args(["--out", "out", "--stats", "stats.json"]);
        command.args(flags.split_whitespace()).stdin(Stdio::null());
        command
    }

    /// The exit code and standard error.
    pub(crate) fn attempt(&self, program: &Path, flags: &str) -> (Option<i32>, String) {
        outcome(self.command(program, flags).output().unwrap())
    }

    /// Standard error of a run that must succeed.
    pub(crate) fn run(&self, program: &Path, flags: &str) -> String {
        let (code, messages) = self.attempt(program, flags);
        assert_eq!(code, Some(0), "{flags}: {messages}");
        messages
    }

    pub(crate) fn lines(&self, name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.read(name)).into_iter().map(Result::unwrap).collect()
    }

    pub(crate) fn stats(&self) -> Value {
        serde_json::from_slice(&self.read("stats.json")).unwrap()
    }

    pub(crate) fn operator(&self, name: &str) -> Value {
        self.stats()["operators"].as_array().unwrap().iter().find(|operator| operator["name"] == name).unwrap().clone()
    }

    /// Writes `clip.y4m`: grey frames of 64x48, at 25 a second.
    pub(crate) fn write_clip(&self, frames: usize) {
        let frame = [&b"FRAME\n"[..], &[90; 64 * 48]].concat();
        self.write("clip.y4m", [&b"YUV4MPEG2 W64 H48 F25:1 Cmono\n"[..], &frame.repeat(frames)].concat());
    }
}

pub(crate) fn outcome(output: Output) -> (Option<i32>, String) {
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

/// The deadline only turns a hang into a failure.
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
