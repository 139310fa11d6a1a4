//! The road firmware for 64-bit ARM, under emulation, beside that for this machine.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use lenslet_kernels::Size;
use lenslet_operators::draw::polygon_spans;

use serde_json::Value;

use crate::{
    board::Board,
    firmware::{self, Options},
    process, sources, tools,
};

const GRID: Size = Size::new(320, 240);
/// The least overlap (intersection over union) of the two machines' regions: in the mean, and in any one frame.
const LEAST_MEAN: f64 = 0.999;
const LEAST_IN_A_FRAME: f64 = 0.99;

pub(crate) fn arm_trial(quick: bool) -> Result<()> {
    tools::ARM64_EMULATOR.ensure()?;
    let build = |board| {
        let pipeline = firmware::plan_own("configs/road.toml", board)?;
        firmware::build(&pipeline, Options { cameras: true, must_be_static: true })
    };
    let (native, arm) = (build(Board::this_machine())?, build(Board::load("arm64")?)?);
    let (work, frames) = (tempfile::tempdir()?, if quick { 120 } else { 400 });

    let mut scenes = vec![("demo".to_owned(), PathBuf::from("demo:traffic"))];
    for scene in footage()?.into_iter().take(if quick { 1 } else { usize::MAX }) {
        scenes.push((scene.file_name().unwrap_or_default().to_string_lossy().into(), scene.join("clip.mp4")));
    }
    println!("{:28}{:>8}{:>11}{:>11}{:>14}{:>9}", "scene", "frames", "with road", "identical", "mean overlap", "least");
    let mut differing = Vec::new();
    for (name, input) in scenes {
        let mut emulator = Command::new("qemu-aarch64");
        // The oldest processor that a shipped board has.
        emulator.args(["-cpu", "cortex-a53"]).arg(&arm);
        let (theirs, simd) = run(emulator, &input, frames, work.path())?;
        ensure!(simd == "neon", "the ARM firmware ran at the level {simd}");
        let (ours, _) = run(Command::new(&native), &input, frames, work.path())?;
        ensure!(ours.len() == theirs.len(), "{name} gave {} frames here, and {} on ARM", ours.len(), theirs.len());

        let overlaps: Vec<_> = ours.iter().zip(&theirs).filter_map(|(one, other)| overlap(one, other)).collect();
        ensure!(!overlaps.is_empty(), "neither found a road in {name}, so there is nothing to compare");
        let identical = ours.iter().zip(&theirs).filter(|(one, other)| one == other).count();
        let mean = overlaps.iter().sum::<f64>() / overlaps.len() as f64;
        let least = overlaps.iter().copied().fold(1.0, f64::min);
        println!("{name:28}{:8}{:11}{identical:11}{mean:14.4}{least:9.4}", ours.len(), overlaps.len());
        differing.extend((mean < LEAST_MEAN || least < LEAST_IN_A_FRAME).then_some(name));
    }
    ensure!(differing.is_empty(), "the regions differ too much in {}", differing.join(", "));
    Ok(())
}

fn footage() -> Result<Vec<PathBuf>> {
    let Some(data) = sources::footage() else {
        eprintln!("skipped: LENSLET_DATA does not name the footage");
        return Ok(Vec::new());
    };
    tools::FFMPEG.ensure()?;
    let scenes = fs::read_dir(data.join("traffic")).context("LENSLET_DATA holds no traffic/")?;
    let mut scenes: Vec<_> = scenes.flatten().map(|scene| scene.path()).filter(|scene| scene.is_dir()).collect();
    scenes.sort();
    Ok(scenes)
}

/// A frame's polygons.
type Regions = Vec<Vec<[f32; 2]>>;

/// The regions of each frame, and the vector level.
fn run(mut firmware: Command, input: &Path, frames: usize, work: &Path) -> Result<(Vec<Regions>, Value)> {
    let out = tempfile::tempdir_in(work)?;
    let stats = out.path().join("stats.json");
    firmware.args(["--lockstep", "--frames", &frames.to_string(), "--input"]).arg(input);
    firmware.arg("--out").arg(out.path()).arg("--stats").arg(&stats);
    process::run(firmware.env("LENSLET_LOG", "warn").stdin(Stdio::null()).stdout(Stdio::null()))?;
    let lines = fs::read_to_string(out.path().join("road.jsonl"))?;
    let regions = |line| serde_json::from_value(serde_json::from_str::<Value>(line)?["regions"].take());
    let simd = serde_json::from_slice::<Value>(&fs::read(stats)?)?["simd"].take();
    Ok((lines.lines().map(regions).collect::<Result<_, _>>()?, simd))
}

/// `None` if both are empty.
fn overlap(one: &Regions, other: &Regions) -> Option<f64> {
    let mut pixels = vec![[false; 2]; GRID.area()];
    for (side, polygons) in [one, other].into_iter().enumerate() {
        for corners in polygons {
            polygon_spans(corners, GRID, |y, columns| columns.for_each(|x| pixels[y * GRID.width + x][side] = true));
        }
    }
    let either = pixels.iter().filter(|sides| sides.contains(&true)).count();
    (either > 0).then(|| pixels.iter().filter(|sides| **sides == [true; 2]).count() as f64 / either as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_is_intersection_over_union() {
        let band = |left, right| vec![vec![[left, 0.0], [right, 0.0], [right, 1.0], [left, 1.0]]];
        assert_eq!(overlap(&band(0.0, 0.75), &band(0.25, 1.0)), Some(0.5));
        assert_eq!((overlap(&band(0.0, 0.5), &vec![]), overlap(&vec![], &vec![])), (Some(0.0), None));
    }
}
