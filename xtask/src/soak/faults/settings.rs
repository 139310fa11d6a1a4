//! Values that are changed, saved and read again. What costs time is put back, so that all samples are of the same work.

use std::{fs, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;

use super::Fault;
use crate::{
    brokers::site::wait_until,
    soak::{firmware::SETTINGS, http::entry, rig::Rig},
};

pub(super) const FAULTS: &[Fault] = &[
    Fault { name: "a function is switched", inflict: switch, longest_s: 5 },
    Fault { name: "a value is saved", inflict: save, longest_s: 0 },
    Fault { name: "new settings are read", inflict: reload, longest_s: 0 },
    Fault { name: "broken settings are read", inflict: reload_broken, longest_s: 0 },
];

fn stopped_after(rig: &Rig<'_>) -> Result<f64> {
    let values = rig.firmware.ask("GET /api/values", "")?;
    let counter = &entry(&values["operators"], "name", "counter")["functions"][0];
    entry(&counter["values"], "name", "stopped_after")["value"].as_f64().context("the counter has no `stopped_after`")
}

/// One that it does not have now.
fn other_value(rig: &Rig<'_>) -> Result<f64> {
    Ok(100.0 + (stopped_after(rig)? + 1.0) % 7.0)
}

/// Waits until the firmware has read `settings`, and logged these `words`.
fn hang_up(rig: &Rig<'_>, settings: &str, words: &str) -> Result<()> {
    let has_said = rig.firmware.listen();
    fs::write(rig.site.path(SETTINGS), settings)?;
    rig.firmware.process.signal(Signal::HUP)?;
    wait_until(&format!("the firmware says {words:?}"), || has_said(words))
}

fn switch(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let count = 25 + time.as_millis() % 100;
    rig.firmware
        .ask("PATCH /api/values", &format!(r#"{{"superpixels.function": "slic", "superpixels.count": {count}}}"#))?;
    thread::sleep(time);
    let values = rig.firmware.ask("POST /api/revert", "")?;
    ensure!(entry(&values["operators"], "name", "superpixels")["function"] != "slic", "the change was not undone");
    Ok(())
}

fn save(rig: &Rig<'_>, _: Duration) -> Result<()> {
    let value = other_value(rig)?;
    rig.firmware.ask("PATCH /api/values", &format!(r#"{{"counter.stopped_after": {value}}}"#))?;
    rig.firmware.ask("POST /api/save", "")?;
    let saved = fs::read_to_string(rig.site.path(SETTINGS))?;
    ensure!(saved.contains(&format!("stopped_after = {value}")), "{value} was not saved:\n{saved}");
    Ok(())
}

fn reload(rig: &Rig<'_>, _: Duration) -> Result<()> {
    let value = other_value(rig)?;
    hang_up(rig, &format!("[counter]\nstopped_after = {value}\n"), "settings read again")?;
    ensure!(stopped_after(rig)? == value, "the new value was not taken");
    Ok(())
}

fn reload_broken(rig: &Rig<'_>, _: Duration) -> Result<()> {
    let (before, good) = (stopped_after(rig)?, fs::read(rig.site.path(SETTINGS))?);
    for broken in ["[counter\n", "[counter]\nstopped_after = 99\nnonsense = 1\n"] {
        hang_up(rig, broken, "the settings stay as they were")?;
    }
    ensure!(stopped_after(rig)? == before, "broken settings changed a value");
    Ok(fs::write(rig.site.path(SETTINGS), good)?)
}
