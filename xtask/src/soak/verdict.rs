//! The table at the end of a soak.

use anyhow::{Context, Result, ensure};
use lenslet_link::Header;
use serde_json::Value;

use super::{
    accounts::Crossing,
    firmware::{CLIPS_QUOTA_BYTES, CLOCKS_WRAP},
    flat::RULES,
    http::entry,
    rig::Ending,
    sample::Sample,
};

const COUNTS_WRAP: u64 = 1 << 32;
/// The demo scene has 59.
const LEAST_VEHICLES_IN_1000_FRAMES: f64 = 45.0;

pub(super) fn give(samples: &[Sample], ending: Ending, quick: bool) -> Result<()> {
    let Ending { exit, stats, tuples, has_old_clock, faults, most_clips_bytes, recorded, delivered } = ending;
    let Sample { seconds, frames, .. } = *samples.last().context("there are no samples")?;
    let (minutes, rate, rounds) = (seconds / 60.0, frames as f64 / seconds, samples.len());
    println!(
        "\n{frames} frames in {minutes:.1} minutes, {rate:.0} a second, with {faults} faults in {rounds} rounds\n"
    );

    let mut failures = Vec::new();
    let mut row = |name: &'static str, is_judged: bool, (holds, text): (bool, String)| {
        let word = match (is_judged, holds) {
            (false, _) => "not judged",
            (true, true) => "ok",
            (true, false) => "FAILS",
        };
        println!("{name:32}{word:12}{text}");
        failures.extend((is_judged && !holds).then_some(name));
    };
    for rule in &RULES {
        let levels = rule.apply(samples);
        let text = format!("from {:.1} to {:.1}, within {:.1}", levels.early, levels.late, levels.limit);
        row(rule.name, rule.shows_soon || !quick, (levels.is_flat(), text));
    }
    let (crossings, allocations) = (recorded.crossings(), &stats["allocations_after_start"]);
    let told = |outcome: Result<String>| (outcome.is_ok(), outcome.unwrap_or_else(|error| error.to_string()));
    row("Exit on SIGTERM", true, (exit == Some(0), exit.map_or("by a signal".into(), |code| code.to_string())));
    row("Allocations in lanes", true, (allocations == 0, allocations.to_string()));
    row("Counts", true, told(counts_wrapped(tuples, &stats)));
    row("Stream's clock", true, wrapped(tuples.map(|header| header.time_ns)));
    // It was set to begin before its wrap.
    row("Monotonic clock", has_old_clock, wrapped([CLOCKS_WRAP.as_nanos() as u64 - 1, tuples[1].captured_ns]));
    row("Vehicles in 1000 frames", true, told(counts_alike(&crossings, tuples[1].sequence)));
    row("MQTT against the records", true, told(delivered.check(&crossings)));
    let clips = format!("at most {most_clips_bytes} of {CLIPS_QUOTA_BYTES} bytes");
    row("Clips", true, ((1..=CLIPS_QUOTA_BYTES).contains(&most_clips_bytes), clips));
    ensure!(failures.is_empty(), "the soak fails on: {}", failures.join("; "));
    Ok(())
}

fn wrapped([first_ns, last_ns]: [u64; 2]) -> (bool, String) {
    let wrap_ns = CLOCKS_WRAP.as_nanos() as u64;
    let beyond_s = (last_ns as f64 - wrap_ns as f64) / 1e9;
    ((first_ns..last_ns).contains(&wrap_ns), format!("ended {beyond_s:.0} s beyond 2^35 ms"))
}

fn counts_wrapped([first, last]: [Header; 2], stats: &Value) -> Result<String> {
    let (from, to) = (first.generation, last.generation);
    ensure!((first.sequence..last.sequence).contains(&COUNTS_WRAP) && to < from, "{first:?} to {last:?} is no wrap");
    let frames = stats["frames"].as_u64().filter(|&frames| frames > last.sequence);
    let frames = frames.with_context(|| format!("the statistics have {} frames, after {last:?}", stats["frames"]))?;
    for name in ["tracker", "counter"] {
        let count = &entry(&stats["operators"], "name", name)["count"];
        ensure!(count == frames, "`{name}` counted {count} of {frames} frames");
    }
    Ok(format!("frames from {} to {frames}, generations from {from} to {to}", first.sequence))
}

/// In the first quarter of the frames from the first vehicle to the `end`, and in the last.
fn counts_alike(crossings: &[Crossing], end: u64) -> Result<String> {
    let start = crossings.first().context("no vehicle was counted")?.frame;
    let quarter = end.saturating_sub(start) / 4;
    let count = |from: u64| crossings.iter().filter(|it| (from..from + quarter).contains(&it.frame)).count() as f64;
    let [early, late] = [start, end - quarter].map(count);
    let [from, to] = [early, late].map(|vehicles| 1000.0 * vehicles / quarter as f64);
    // Traffic comes by chance, so two counts differ by about the root of one.
    let are_alike = (late - early).abs() <= 0.02 * early + 4.0 * early.sqrt();
    let text = format!("from {from:.1} to {to:.1}");
    ensure!(are_alike && from.min(to) >= LEAST_VEHICLES_IN_1000_FRAMES, "{text}");
    Ok(text)
}
