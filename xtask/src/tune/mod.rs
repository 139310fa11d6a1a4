//! `lenslet tune`: runs one firmware on recordings with many values, and keeps the best in a settings file.

mod file;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod judge;
mod labels;
mod rig;
mod values;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use lenslet::{Error, Setting};
use lenslet_operators::tuner::{Point, Search};
use lenslet_settings::{Document, apply_file};

use self::{
    file::SettingsFile,
    judge::Judge,
    rig::{Rig, Verdict},
    values::Tunable,
};
use crate::compiler::Pipeline;

#[derive(Debug, Args)]
pub(crate) struct Flags {
    /// A recording to tune on; repeat it for more. Several sources: left=A,right=B
    #[arg(long, value_name = "CLIP", required = true)]
    input: Vec<String>,
    /// The true regions of each --input, in the same order
    #[arg(long, value_name = "FILE", required_unless_present = "score")]
    labels: Vec<PathBuf>,
    /// A shell command that reads the results in $LENSLET_OUT and prints a number; higher is better
    #[arg(long, value_name = "COMMAND")]
    score: Option<String>,
    /// A value to tune; repeat it for more [default: those given a range in the config]
    #[arg(long, value_name = "OPERATOR.KEY[=MIN..MAX]")]
    value: Vec<String>,
    /// The settings to start from [default: NAME.settings.toml beside the config, if there is one]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// A new file for the tuned settings [default: update those that it starts from]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How many sets of values to try; 0 only scores the start [default: 60, unless --time is given]
    #[arg(long, value_name = "N")]
    evaluations: Option<usize>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Reject values with which the recordings together take longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    limit: Option<Duration>,
    /// Read only this many frames of each recording
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Frames that the pipeline may take before it is held to the labels
    #[arg(long, value_name = "N", default_value_t = 100, conflicts_with = "score")]
    settle: u64,
    /// The json_lines operator to hold to the labels, if several write regions
    #[arg(long, value_name = "OPERATOR", conflicts_with = "score")]
    sink: Option<String>,
    /// Another seed tries other values
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0")
}

/// Tunes `pipeline`, with its progress on standard error. Returns the outcome, in words.
pub(crate) fn tune(pipeline: &Pipeline, flags: &Flags) -> Result<String> {
    let usual = pipeline.config.with_extension("settings.toml");
    let start = flags.settings.as_deref().or(usual.exists().then_some(&usual));
    let mut blueprint = pipeline.blueprint();
    if let Some(start) = start {
        apply_file(&mut blueprint, &Document::read(start)?)?;
    }
    let judge = Judge::new(&blueprint, flags)?;
    if flags.evaluations == Some(0) {
        return Ok(format!("{:.4}\n", score_start(&Rig::build(pipeline, judge, start, flags)?)?));
    }
    let tunables = values::choose(pipeline, &blueprint, &flags.value)?;
    let out = flags.out.as_deref().or(start).unwrap_or(&usual);
    let file = SettingsFile::check(out, start, &blueprint)?;

    let rig = Rig::build(pipeline, judge, start, flags)?;
    let began = Instant::now();
    let first = score_start(&rig)?;
    eprintln!("start  {first:.4}  {}", describe(&tunables, tunables.iter().map(|tunable| &tunable.start)));
    let best = climb(&rig, &tunables, first, began, flags, &file)?;
    Ok(outcome(&tunables, first, best, out))
}

fn score_start(rig: &Rig<'_>) -> Result<f64> {
    match rig.evaluate(&[], None)? {
        Verdict::Score(score) => Ok(score),
        Verdict::Failed(error) => Err(error.into()),
        Verdict::Stopped => Err(Error::failed("stopped before the first score; nothing was written").into()),
    }
}

/// The best score and its settings, if any beat the `first`. Each is saved as it is found, so no way of ending loses it.
fn climb(
    rig: &Rig<'_>,
    tunables: &[Tunable],
    first: f64,
    began: Instant,
    flags: &Flags,
    file: &SettingsFile,
) -> Result<Option<(f64, Vec<Setting>)>> {
    let mut search = Search::new(&tunables.iter().map(|tunable| tunable.scale).collect::<Vec<_>>(), flags.seed);
    if let Some(start) = tunables.iter().map(Tunable::start_number).collect::<Option<Point>>() {
        search.record(&start, Some(first));
    }
    let evaluations = flags.evaluations.or(flags.time.is_none().then_some(60));
    let deadline = flags.time.and_then(|time| began.checked_add(time));
    let (bar, mut best) = (progress_bar(evaluations), None);
    for evaluation in 1..=evaluations.unwrap_or(usize::MAX) {
        let highest = best.as_ref().map_or(first, |&(score, _)| score);
        bar.set_message(format!("{highest:.4}"));
        let point = search.propose();
        if search.findings().iter().any(|finding| finding.point == point) {
            bar.suspend(|| eprintln!("no untried values are left"));
            break;
        }
        let settings: Vec<_> = tunables.iter().zip(&point).map(|(tunable, &number)| tunable.setting(number)).collect();
        let assignments = tunables.iter().zip(&settings).map(|(tunable, setting)| tunable.assignment(setting));
        let (score, note) = match rig.evaluate(&assignments.collect::<Vec<_>>(), deadline)? {
            Verdict::Score(score) => (Some(score), format!("{score:.4}{}", if score > highest { '*' } else { ' ' })),
            Verdict::Failed(error) => (None, format!("failed ({error})")),
            Verdict::Stopped => break,
        };
        bar.suspend(|| eprintln!("{evaluation:5}  {note} {}", describe(tunables, &settings)));
        bar.inc(1);
        search.record(&point, score);
        // Runs in lockstep repeat exactly, so the highest score is no luck, and the model need not be asked.
        if let Some(score) = score.filter(|&score| score > highest) {
            file.save(tunables, &settings)?;
            best = Some((score, settings));
        }
    }
    bar.finish_and_clear();
    Ok(best)
}

/// Draws nothing unless standard error is a terminal.
fn progress_bar(evaluations: Option<usize>) -> ProgressBar {
    let (bar, template) = match evaluations {
        Some(count) => {
            (ProgressBar::new(count as u64), "[{bar:30}] {pos}/{len}, {eta} left, best {msg}; Ctrl-C keeps it")
        }
        None => (ProgressBar::no_length(), "{pos} tried in {elapsed}, best {msg}; Ctrl-C keeps it"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("both templates are valid").progress_chars("=> "))
}

fn describe<'a>(tunables: &[Tunable], settings: impl IntoIterator<Item = &'a Setting>) -> String {
    tunables.iter().zip(settings).map(|(tunable, setting)| tunable.assignment(setting)).collect::<Vec<_>>().join(" ")
}

fn outcome(tunables: &[Tunable], first: f64, best: Option<(f64, Vec<Setting>)>, out: &Path) -> String {
    let Some((score, settings)) = best else {
        return format!("nothing beat the start's score of {first:.4}, so nothing was written\n");
    };
    let change =
        |(tunable, setting): (&Tunable, _)| format!("  {} = {setting} (was {})\n", tunable.name(), tunable.start);
    let changes: String = tunables.iter().zip(settings).map(change).collect();
    format!("the score rose from {first:.4} to {score:.4}; {} now has\n{changes}", out.display())
}
