//! The soak: one firmware, started aged and run unpaced, through round after round of faults. See docs/soak.md.

mod accounts;
mod faults;
mod firmware;
mod flat;
mod http;
mod relay;
mod rig;
mod sample;
mod subscriber;
mod verdict;
mod vitals;

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use self::{rig::Rig, sample::Sample};
use crate::brokers::site::{Site, build};

const MINUTES: u32 = 45;
const FRAMES: u64 = 1_000_000;
/// Enough for all that began aged to wrap.
const QUICK: (Duration, u64) = (Duration::from_secs(15), 12_000);
/// The rule needs one of warm-up, and one for each third.
const LEAST_ROUNDS: usize = 4;

pub(crate) fn trial(quick: bool) -> Result<()> {
    if !cfg!(target_os = "linux") {
        eprintln!("warning: the soak is skipped: it watches the firmware through Linux's /proc");
        return Ok(());
    }
    let length = if quick { QUICK } else { full_length()? };
    let (program, mut site) = (build("xtask/src/soak/soak.toml")?, Site::new()?);
    let kept = crate::firmware::home()?.with_file_name(if quick { "soak-quick" } else { "soak" });
    fs::create_dir_all(&kept)?;

    let outcome = Rig::new(&mut site, &program, length.0).and_then(|rig| {
        let samples = go_round(&rig, length, quick, &kept.join("samples.csv"))?;
        Ok((samples, rig.finish()?))
    });
    for name in ["firmware.log", "stats.json"] {
        drop(fs::copy(site.path(name), kept.join(name)));
    }
    println!("The samples, and the firmware's log and statistics, are in {}.", kept.display());
    let (samples, ending) = outcome.with_context(|| site.logs())?;
    verdict::give(&samples, ending, quick)
}

fn full_length() -> Result<(Duration, u64)> {
    let minutes = env::var("LENSLET_SOAK_MINUTES").map_or(Ok(MINUTES), |minutes| minutes.parse());
    let minutes = u64::from(minutes.context("LENSLET_SOAK_MINUTES is no length; give whole minutes")?);
    Ok((Duration::from_secs(60 * minutes).max(QUICK.0), (FRAMES * minutes / u64::from(MINUTES)).max(QUICK.1)))
}

/// Until both the `time` and the `frames` are reached. Returns a sample for each round.
fn go_round(rig: &Rig<'_>, (time, frames): (Duration, u64), quick: bool, file: &Path) -> Result<Vec<Sample>> {
    let (began, mut file) = (Instant::now(), File::create(file)?);
    writeln!(file, "{}", Sample::COLUMNS)?;
    let (fresh, mut samples, mut shown_minute) = (Sample::take(rig, began, None)?, Vec::new(), 0);
    loop {
        let round = samples.len();
        let sample = faults::inflict(rig, round, quick).and_then(|()| Sample::take(rig, began, Some(&fresh)));
        let sample = sample.with_context(|| format!("in round {round}, after {:.0?}", began.elapsed()))?;
        writeln!(file, "{}", sample.row())?;
        if sample.seconds as u64 / 60 > shown_minute {
            shown_minute = sample.seconds as u64 / 60;
            println!("{sample}");
        }
        samples.push(sample);
        if began.elapsed() >= time && sample.frames >= frames && samples.len() >= LEAST_ROUNDS {
            return Ok(samples);
        }
    }
}
