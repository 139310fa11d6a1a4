//! What a second worker adds, with the queue filled beforehand.

use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{Fleet, frame};
use crate::brokers::site::wait_until;

pub(super) const LEAST_GAIN: f64 = 1.6;
const LEAST_WORK_US: f64 = 50_000.0;
/// Enough that starting and connecting hardly count.
const FRAMES: usize = 400;
const TRIAL_ROUNDS: usize = 5_000_000;

impl Fleet {
    pub(super) fn measure_gain(&self) -> Result<f64> {
        self.write_clip("work.y4m", (0..FRAMES).map(frame))?;
        let (_, trial_us) = self.time(1, TRIAL_ROUNDS)?;
        let rounds = (TRIAL_ROUNDS as f64 * 1.15 * LEAST_WORK_US / trial_us) as usize;
        let ((one, work_us), (two, _)) = (self.time(1, rounds)?, self.time(2, rounds)?);
        println!(
            "At {:.0} ms a frame, one worker did {one:.1} a second and two {two:.1}: {:.2} times.",
            work_us / 1e3,
            two / one
        );
        ensure!(work_us >= LEAST_WORK_US, "a frame should be at least {LEAST_WORK_US} us of work");
        Ok(two / one)
    }

    /// Frames a second, from the workers' start to the last result, and the work on each.
    fn time(&self, workers: usize, rounds: usize) -> Result<(f64, f64)> {
        let (site, name) = (&self.site, format!("speed-{workers}-{rounds}"));
        let (frames, results) = (format!("--set frames.queue={name}"), format!("--set results.queue={name}-results"));
        site.run("filler", &self.camera, &format!("--input work.y4m {frames}"))?;
        let collector = site.start(&name, &self.collector, &results)?;
        collector.says("connected")?;
        let began = Instant::now();
        // Each has a core to itself, as it would a box.
        let flags =
            |core| format!("{frames} {results} --set toil.rounds={rounds} --cores {core} --stats toil{core}.json");
        let workers = (0..workers).map(|core| site.start(&format!("toiler{core}"), &self.toiler, &flags(core)));
        let workers = workers.collect::<Result<Vec<_>>>()?;
        wait_until("all frames are done", || site.count_lines(&format!("{name}/file.jsonl")) == FRAMES)?;
        let rate = FRAMES as f64 / began.elapsed().as_secs_f64();
        workers.into_iter().try_for_each(|worker| worker.stop().map(drop))?;
        let stats = site.lines("toil0.json");
        let mut operators = stats.iter().filter_map(|stats| stats["operators"].as_array()).flatten();
        let work_us =
            operators.find(|operator| operator["name"] == "toil").and_then(|it| it["compute_us"]["mean"].as_f64());
        Ok((rate, work_us.context("the worker wrote no statistics")?))
    }
}
