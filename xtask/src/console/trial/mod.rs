//! The console's trial: real firmware on the demo scene, seen by a browser, by other software and by a crowd.

mod browser;
mod crowd;
mod readers;
mod running;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::running::Running;
use crate::{board::Board, firmware};

pub(crate) fn trial(quick: bool) -> Result<()> {
    browser::prepare()?;
    browser::lint()?;
    let (traffic, motion) = (build("configs/traffic.toml")?, build("configs/motion.toml")?);
    browser::test(&[
        ("LENSLET_TRAFFIC", &traffic),
        ("LENSLET_MOTION", &motion),
        ("LENSLET_TUNED", &build("configs/road-tuned.toml")?),
    ])?;

    let running = Running::start(&traffic)?;
    let outcome = readers::check_metrics(&running).and_then(|()| readers::read_pictures(&running));
    outcome.and_then(|()| crowd::watch(&running, quick)).with_context(|| running.firmware.said())
}

/// As the firmware's tests build it, so that it is built once.
fn build(config: &str) -> Result<PathBuf> {
    let pipeline = firmware::plan_own(config, Board { cores: 2, ..Board::this_machine() })?;
    firmware::build(&pipeline, firmware::Options { cameras: false, must_be_static: false })
}
