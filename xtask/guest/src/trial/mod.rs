//! From boot to the verdict.

mod faults;
mod firmware;
mod kernel;
mod loopback;
mod pictures;
mod vivid;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};

const SECOND: Duration = Duration::from_secs(1);

pub(crate) fn run() {
    match named_trial() {
        Ok(()) => println!("PASSED"),
        Err(error) => println!("FAILED: {error:#}\nThe firmware's log:\n{}", firmware::log()),
    }
    kernel::stop();
}

fn named_trial() -> Result<()> {
    kernel::start()?;
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    if has("cameras") {
        faults::absent_at_boot()?;
        pictures::all(has("quick"))?;
        faults::all(has("quick"))
    } else if has("loopback") {
        loopback::all()
    } else {
        bail!("the kernel's command line names no trial")
    }
}

/// Waits until `happened`, and says how long that took.
fn wait_for(what: &str, limit: Duration, mut happened: impl FnMut() -> Result<bool>) -> Result<Duration> {
    let began = Instant::now();
    while !happened()? {
        ensure!(began.elapsed() < limit, "waited {limit:?} for {what}");
        sleep(Duration::from_millis(20));
    }
    Ok(began.elapsed())
}
