//! `lenslet run`: building a config for this machine, and running it as one process for each node.

mod folder;
mod missing;
mod nodes;

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    process::{self, Command},
};

use anyhow::{Context, Result};

pub(crate) use self::missing::explain_missing;
use crate::{
    compiler::Pipeline,
    firmware::{self, Options},
};

/// With these, firmware only answers a question.
const QUESTIONS: [&str; 5] = ["--cameras", "--help", "-h", "--version", "-V"];

/// A single firmware replaces this process, so that signals and the exit code are its own.
pub(crate) fn run(pipeline: &Pipeline, flags: Vec<OsString>) -> Result<()> {
    let has = |wanted: &str| flags.iter().any(|flag| flag == wanted);
    let (is_question, is_check, is_lockstep) = (QUESTIONS.into_iter().any(has), has("--check"), has("--lockstep"));
    let arguments = with_defaults(pipeline, flags);
    let options = Options { cameras: firmware::reads_device(pipeline, &arguments), must_be_static: false };
    let programs = firmware::build_each(pipeline, options)?;
    if !is_question && !is_check {
        let [out, state] = ["--out", "--state"].map(|flag| values_of(flag, &arguments).pop().unwrap_or_default());
        eprintln!("Results go to {out}, and what it learns to {state}");
    }
    if pipeline.nodes().len() > 1 && !is_question && !is_lockstep {
        let status = nodes::run(&pipeline.nodes(), &programs, &arguments)?;
        process::exit(status.code().unwrap_or(1));
    }
    let (name, program) = &programs[0];
    let error = Command::new(program).arg0(name).args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}

/// The defaults come first, since the later of two equal flags wins.
fn with_defaults(pipeline: &Pipeline, mut flags: Vec<OsString>) -> Vec<OsString> {
    let settings = pipeline.config.with_extension("settings.toml");
    if settings.exists() {
        flags.splice(..0, ["--settings".into(), settings.into()]);
    }
    let out = values_of("--out", &flags).pop().map_or_else(|| folder::of(pipeline, &flags), Into::into);
    flags.splice(..0, ["--out".into(), out.clone().into(), "--state".into(), out.join("state").into()]);
    flags
}

/// What follows each `flag`, as the next argument or after `=`.
fn values_of(flag: &str, arguments: &[OsString]) -> Vec<String> {
    let (mut words, mut values) = (arguments.iter().map(|word| word.to_string_lossy()), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next().map(String::from)),
            rest => values.extend(rest.and_then(|rest| rest.strip_prefix('=')).map(String::from)),
        }
    }
    values
}

#[test]
fn the_state_follows_the_results_unless_it_is_given() {
    let pipeline = firmware::plan_own("configs/traffic.toml", crate::board::Board::this_machine()).unwrap();
    for (flags, state) in [("", "out/traffic/state"), ("--out a --out=b", "b/state"), ("--state c --out a", "c")] {
        let arguments = with_defaults(&pipeline, flags.split_whitespace().map(OsString::from).collect());
        assert_eq!(values_of("--state", &arguments).pop().unwrap(), state);
    }
}
