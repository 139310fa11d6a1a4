//! A measurement of the planner: what it gains from a second core, and how well it predicts that.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, Result, ensure};

use crate::{
    board::Board,
    compiler::{Pipeline, Profile},
    firmware::{self, Options},
    process,
};

const CONFIG: &str = "tests/firmware/programs/busy.toml";
const LEAST_SPEEDUP: f64 = 1.7;
const MOST_ERROR: f64 = 0.2;

pub(crate) fn trial(quick: bool) -> Result<()> {
    ensure!(Board::this_machine().cores >= 2, "this trial needs two cores");
    let (frames, rounds) = if quick { (300, 1) } else { (600, 5) };
    let work = tempfile::tempdir()?;
    let bench = Bench { folder: work.path(), frames };

    let single = bench.build(&plan(1)?, "single")?;
    bench.period_us(&single, "0", "profile")?;
    let pipeline = plan(2)?.with_profile(&Profile::read(&bench.folder.join("profile/stats.json"))?)?;
    println!("{}", pipeline.summary());
    let spread = bench.build(&pipeline, "spread")?;

    // The kinds of run take turns, so that a change in the machine's speed touches all alike.
    let mut periods_us = [const { Vec::new() }; 3];
    for _ in 0..rounds {
        periods_us[0].push(bench.period_us(&single, "0", "one")?);
        periods_us[1].push(bench.period_us(&spread, "0,1", "two")?);
        periods_us[2].push(bench.side_by_side_us(&single)?);
        let [one, two] = ["one", "two"].map(|run| fs::read(bench.folder.join(run).join("results.jsonl")));
        ensure!(one? == two?, "two cores gave other results than one");
    }
    let [one_us, two_us, apart_us] = periods_us.map(|mut periods_us| {
        periods_us.sort_by(f64::total_cmp);
        periods_us[rounds / 2]
    });

    let (speedup, ceiling, predicted_us) = (one_us / two_us, one_us / apart_us, pipeline.period_us());
    let error = predicted_us / two_us - 1.0;
    println!("Periods, as the median of {rounds} x {frames} frames. The results are identical.");
    println!("one core        {one_us:5.0} us");
    println!("two cores       {two_us:5.0} us  {speedup:.2}x as fast");
    println!("predicted       {predicted_us:5.0} us  {:+.0}%", 100.0 * error);
    println!("two runs apart  {apart_us:5.0} us  {ceiling:.2}x, which is this machine's ceiling");
    ensure!(speedup >= LEAST_SPEEDUP, "two cores should be {LEAST_SPEEDUP}x as fast; is the machine busy?");
    ensure!(error.abs() <= MOST_ERROR, "the prediction should be within {}%; is the machine busy?", 100.0 * MOST_ERROR);
    Ok(())
}

fn plan(cores: usize) -> Result<Pipeline> {
    firmware::plan_own(CONFIG, Board { cores, ..Board::this_machine() })
}

struct Bench<'a> {
    folder: &'a Path,
    frames: u32,
}

impl Bench<'_> {
    fn build(&self, pipeline: &Pipeline, name: &str) -> Result<PathBuf> {
        let options = Options { cameras: false, must_be_static: false };
        // Each plan has a project of its own, so a second trial seldom builds again.
        let origin = pipeline.config.with_extension(name);
        firmware::build_source(name, &origin, &pipeline.rust(), &pipeline.board, options)
    }

    /// Runs `program` with its results and statistics in the folder `name`.
    fn period_us(&self, program: &Path, cores: &str, name: &str) -> Result<f64> {
        let (out, mut command) = (self.folder.join(name), Command::new(program));
        drop(fs::remove_dir_all(&out));
        command.args(["--frames", &self.frames.to_string(), "--cores", cores, "--must-pin"]);
        command.arg("--out").arg(&out).arg("--stats").arg(out.join("stats.json"));
        process::run(command.env("LENSLET_LOG", "warn").stdin(Stdio::null()))?;
        let stats: serde_json::Value = serde_json::from_slice(&fs::read(out.join("stats.json"))?)?;
        Ok(stats["seconds"].as_f64().context("the statistics lack `seconds`")? * 1e6 / f64::from(self.frames))
    }

    /// The period of two runs together that share nothing but the machine.
    fn side_by_side_us(&self, program: &Path) -> Result<f64> {
        thread::scope(|scope| {
            let other = scope.spawn(|| self.period_us(program, "1", "right"));
            let (left_us, right_us) = (self.period_us(program, "0", "left")?, other.join().expect("it cannot panic")?);
            Ok(1.0 / (1.0 / left_us + 1.0 / right_us))
        })
    }
}
