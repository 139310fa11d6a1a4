//! Running the firmware on each recording, and scoring what it wrote.

use std::{
    fs::{self, File},
    io::BufReader,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use lenslet::Error;
use lenslet_boards::host::Signals;
use lenslet_operators::tuner::{Bounds, Trial};
use tempfile::TempDir;

use super::{
    Flags,
    judge::{Judge, Method, RESULTS},
};
use crate::{
    compiler::Pipeline,
    firmware::{self, Options},
};

/// How often a running program is looked at.
const POLL: Duration = Duration::from_millis(3);

/// What came of one set of values.
pub(super) enum Verdict {
    Score(f64),
    Failed(Error),
    /// By a signal or by the time budget, before it was known.
    Stopped,
}

/// How a program ended.
enum End {
    /// Well, with this on standard output.
    Printed(String),
    Failed(Error),
    Killed,
}

pub(super) struct Rig<'a> {
    flags: &'a Flags,
    judge: Judge,
    settings: Option<&'a Path>,
    /// A copy, which a rebuild of the config meanwhile does not replace.
    program: PathBuf,
    work: TempDir,
    signals: Signals,
}

impl<'a> Rig<'a> {
    pub(super) fn build(
        pipeline: &Pipeline,
        judge: Judge,
        settings: Option<&'a Path>,
        flags: &'a Flags,
    ) -> Result<Self> {
        flags.input.iter().flat_map(|input| sources(input)).try_for_each(|source| check_recording(source, flags))?;
        let built = firmware::build(pipeline, Options { cameras: false, must_be_static: false })?;
        // The system's temporary folder may forbid programs.
        let work = tempfile::tempdir_in(firmware::home()?).context("cannot make a folder to work in")?;
        let (program, _) = firmware::install(&built, work.path(), "firmware")?;
        Ok(Self { flags, judge, settings, program, work, signals: Signals::catch(&lenslet::Stop::default())? })
    }

    /// The mean score over the recordings, with these `assignments`. Each recording is one sample of the trial.
    pub(super) fn evaluate(&self, assignments: &[String], deadline: Option<Instant>) -> Result<Verdict> {
        let limit = self.flags.limit.unwrap_or(Duration::MAX);
        let (bounds, mut trial) = (Bounds { samples: self.flags.input.len(), time: limit }, Trial::default());
        let (out, mut spent) = (self.work.path().join("out"), Duration::ZERO);
        let must_stop = || self.signals.ask_to_end() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        for (index, input) in self.flags.input.iter().enumerate() {
            // What an earlier run wrote must not be scored.
            drop(fs::remove_dir_all(&out));
            let began = Instant::now();
            let end = self
                .finish(self.firmware(input, assignments, &out), || must_stop() || spent + began.elapsed() > limit)?;
            let time = began.elapsed();
            spent += time;
            let score = match end {
                End::Printed(_) => self.score(index, &out, must_stop)?,
                End::Failed(error) => Err(error),
                End::Killed => Ok(None),
            };
            // Ctrl-C reaches the firmware too, which then ends early as if all were well.
            if must_stop() {
                return Ok(Verdict::Stopped);
            }
            match score {
                Ok(score) => trial.add(score, time),
                Err(error) => return Ok(Verdict::Failed(error.at(format_args!("on {input}")))),
            }
            if trial.is_over(bounds) {
                break;
            }
        }
        let too_slow = || {
            Verdict::Failed(Error::input(format!("the recordings took over {limit:?}; raise --limit to allow that")))
        };
        Ok(trial.score(bounds).map_or_else(too_slow, Verdict::Score))
    }

    fn firmware(&self, input: &str, assignments: &[String], out: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.env("LENSLET_LOG", "error").arg("--lockstep").arg("--out").arg(out);
        command.args(sources(input).into_iter().map(|source| format!("--input={source}")));
        command.args(self.flags.frames.map(|frames| format!("--frames={frames}")));
        command.args(self.settings.iter().flat_map(|file| [Path::new("--settings"), file]));
        command.args(self.judge.assignments.iter().chain(assignments).map(|assignment| format!("--set={assignment}")));
        command
    }

    /// Of the run on input `index`, or nothing if scoring was stopped.
    fn score(&self, index: usize, out: &Path, must_stop: impl Fn() -> bool) -> Result<Result<Option<f64>, Error>> {
        let script = match &self.judge.method {
            Method::Labels(labels) => {
                let results = File::open(out.join(RESULTS)).context("cannot read the firmware's results")?;
                return Ok(labels[index].score(BufReader::new(results), self.flags.settle).map(Some));
            }
            Method::Command(script) => script,
        };
        let mut command = Command::new("sh");
        command.arg("-c").arg(script).env("LENSLET_OUT", out).env("LENSLET_INPUT", &self.flags.input[index]);
        command.envs(self.flags.labels.get(index).map(|labels| ("LENSLET_LABELS", labels)));
        let score = match self.finish(command, must_stop)? {
            End::Printed(text) => last_number(&text).map(Some),
            End::Failed(error) => Err(error),
            End::Killed => Ok(None),
        };
        Ok(score.map_err(|error| error.at("--score")))
    }

    /// Runs `command` to its end, or until it `must_stop`. It prints into files, which cannot fill up as pipes do.
    fn finish(&self, mut command: Command, must_stop: impl Fn() -> bool) -> Result<End> {
        let [output, errors] = ["output", "errors"].map(|name| self.work.path().join(name));
        command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if must_stop() => return Ok(child.kill().and_then(|()| child.wait()).map(|_| End::Killed)?),
                None => thread::sleep(POLL),
            }
        };
        let text = String::from_utf8_lossy(&fs::read(if status.success() { output } else { errors })?).into_owned();
        Ok(match (status.code(), text.trim().trim_start_matches("error: ")) {
            (Some(0), _) => End::Printed(text),
            (_, "") => End::Failed(Error::failed(status)),
            (Some(2), message) => End::Failed(Error::input(message)),
            (_, message) => End::Failed(Error::failed(message)),
        })
    }
}

/// `left=A,right=B` feeds two sources.
fn sources(input: &str) -> Vec<&str> {
    let are_named = !Path::new(input).exists() && input.split(',').all(|source| source.contains('='));
    if are_named { input.split(',').collect() } else { vec![input] }
}

/// Scores can be compared only if every run sees the same frames.
fn check_recording(source: &str, flags: &Flags) -> Result<(), Error> {
    let what = source.split_once('=').filter(|_| !Path::new(source).exists()).map_or(source, |(_, what)| what);
    let problem = match Path::new(what) {
        path if path.is_file() || path.is_dir() => return Ok(()),
        _ if what.starts_with("demo:") && flags.frames.is_some() => return Ok(()),
        _ if what.starts_with("demo:") => "the demo never ends; add --frames 300",
        path if path.exists() || what == "-" || what.contains(':') => {
            "this cannot be played again; record it, and give the file"
        }
        _ => "there is no such file; check the path",
    };
    // An address may hold a password.
    Err(Error::input(problem).at(if what.contains("://") { "--input" } else { what }))
}

fn last_number(text: &str) -> Result<f64, Error> {
    let line = text.trim().lines().next_back().unwrap_or_default().trim();
    let number = line.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| Error::input(format!("its last line is {line:?}; make it print a number there")))
}
