//! `cargo xtask trial fuzz`: libFuzzer on each parser. docs/fuzzing.md describes it.

mod outcome;
#[cfg(any(test, fuzzing))]
pub(crate) mod parsers;

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Mutex,
    thread,
};

use anyhow::{Context, Result, ensure};
use lenslet_settings::suggest;

use self::outcome::Outcome;
use crate::{
    checkout,
    process::{self, answer, is_on_path},
    tools::Tool,
};

const CPP: Tool = Tool { purpose: "to build libFuzzer", packages: &["g++"], is_present: || is_on_path("c++") };
/// Of processor time, for each parser.
const MINUTES: u32 = 10;
const QUICK_SECONDS: f64 = 5.0;
/// The fuzzer itself limits each input's processor time. The timeout here is for one that waits, and uses none.
const FLAGS: &str = "-rss_limit_mb=512 -malloc_limit_mb=512 -timeout=3600 -report_slow_units=3600 -max_len=8192 \
                     -len_control=20 -entropic_scale_per_exec_time=1 -print_final_stats=1 -print_funcs=0";

/// Fuzzes the targets or single parsers that are named, or else all.
pub(crate) fn trial(quick: bool, only: &[String]) -> Result<()> {
    let minutes = env::var("LENSLET_FUZZ_MINUTES").map_or(Ok(MINUTES), |minutes| minutes.parse());
    let minutes = minutes.context("LENSLET_FUZZ_MINUTES is no length; give whole minutes")?;
    let seconds = if quick { QUICK_SECONDS } else { 60.0 * f64::from(minutes) };
    let home = checkout().join("target/fuzz");
    let fuzzer = build(&home)?;
    let listed = answer(Command::new(&fuzzer).env_remove("LENSLET_FUZZ")).context("the fuzzer does not start")?;
    let parsers = choose(listed.lines().collect(), only)?;

    println!("{}", outcome::HEADING);
    let waiting = Mutex::new(parsers.into_iter());
    let work = || {
        let jobs = std::iter::from_fn(|| waiting.lock().ok()?.next());
        let outcomes = jobs.map(|parser| fuzz(&fuzzer, &home, parser, seconds));
        outcomes.inspect(|outcome| outcome.iter().for_each(|row| println!("{row}"))).collect::<Result<Vec<_>>>()
    };
    let outcomes = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("it only waits")).collect::<Result<Vec<_>>>()
    })?;
    let findings: Vec<_> = outcomes.into_iter().flatten().filter_map(|outcome| outcome.finding).collect();
    ensure!(findings.is_empty(), "docs/fuzzing.md says what to do with these findings:\n{}", findings.join("\n"));
    Ok(())
}

fn build(home: &Path) -> Result<PathBuf> {
    CPP.ensure()?;
    let package = checkout().join("tests/fuzz");
    // So that its dependencies are the very ones that firmware has.
    fs::copy(checkout().join("Cargo.lock"), package.join("Cargo.lock"))?;
    let (mut cargo, target) = (process::cargo(), home.join("build"));
    cargo.args(["build", "--example", "fuzzer", "--manifest-path"]).arg(package.join("Cargo.toml"));
    process::run(cargo.arg("--target-dir").arg(&target).env("RUSTC", package.join("instrument")))?;
    Ok(target.join("debug/examples/fuzzer"))
}

/// Those of the `parsers` that `only` names, singly or by their target.
fn choose<'a>(mut parsers: Vec<&'a str>, only: &[String]) -> Result<Vec<&'a str>> {
    let target = |parser: &'a str| parser.split_once('/').map_or(parser, |(target, _)| target);
    let is_named = |parser: &'a str, name: &String| parser == name || target(parser) == name;
    parsers.sort_unstable();
    let mut targets: Vec<_> = parsers.iter().copied().map(target).collect();
    targets.dedup();
    for name in only {
        let known = if name.contains('/') { &parsers } else { &targets };
        ensure!(known.contains(&name.as_str()), "there is no `{name}` to fuzz; {}", suggest(name, known));
    }
    parsers.retain(|parser| only.is_empty() || only.iter().any(|name| is_named(parser, name)));
    Ok(parsers)
}

/// It goes on from the corpus that earlier runs have left.
fn fuzz(fuzzer: &Path, home: &Path, parser: &str, seconds: f64) -> Result<Outcome> {
    let folder = home.join(parser);
    let (corpus, log) = (folder.join("corpus"), folder.join("log"));
    fs::create_dir_all(&corpus)?;
    // Many parsers read files, and some wait for the disk.
    let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    let mut command = Command::new(fuzzer);
    command.args(FLAGS.split(' ')).arg(format!("-artifact_prefix={}/", folder.display())).arg(&corpus);
    command.env("LENSLET_FUZZ", parser).env("LENSLET_FUZZ_SECONDS", seconds.to_string());
    command.env("LENSLET_FUZZ_SEEDS", &corpus).env("TMPDIR", scratch.path());
    let status =
        command.stdin(Stdio::null()).stderr(File::create(&log)?).status().context("cannot start the fuzzer")?;
    let finding = (!status.success()).then(|| format!("{parser}: see the end of {}", log.display()));
    Ok(Outcome::read(parser, seconds, &String::from_utf8_lossy(&fs::read(log)?), finding))
}

#[test]
fn parsers_are_chosen_singly_or_by_their_target() {
    let of = |only: &[&str]| choose(vec!["b/x", "a/y", "a/x"], &Vec::from_iter(only.iter().map(|&name| name.into())));
    assert_eq!(of(&[]).unwrap(), ["a/x", "a/y", "b/x"]);
    assert_eq!(of(&["a/y", "b"]).unwrap(), ["a/y", "b/x"]);
    assert!(of(&["c"]).unwrap_err().to_string().contains("no `c` to fuzz"));
}
