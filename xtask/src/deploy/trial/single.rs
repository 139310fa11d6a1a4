//! Stories of one box.

use std::fs;

use anyhow::{Context, Result, ensure};
use lenslet_keeper::protocol::Status;
use rustix::process::Signal;

use super::{
    cable::Cable,
    rig::{PATIENCE, Rig, signal},
};

/// A camera that is not plugged in.
pub(super) const UNPLUGGED: &str = "/dev/video250";

/// The flags of a deploy to `root`. The low rate allows for a machine that is busy with other work.
fn to(root: &str, trial_s: u32) -> String {
    format!("--root {root} --board board.toml --environment environment --min-rate 10 --trial {trial_s}")
}

pub(super) fn current(status: &Status) -> Option<String> {
    Some(status.current.clone().filter(|_| status.trial.is_none())?.id)
}

fn on_trial(status: &Status) -> Option<String> {
    Some(status.trial.clone()?.id)
}

pub(super) fn good_updates(rig: &Rig) -> Result<()> {
    let (root, flags) = ("root-good", to("root-good", 2));
    let at = format!("box --root {root}");
    let settings = || anyhow::Ok(fs::read_to_string(rig.settings(root)?)?);
    rig.expect(&format!("status {at}"), 1, &["it has no keeper"])?;
    rig.expect("deploy box first.toml", 2, &["name a config and then a box"])?;
    rig.expect(
        &format!("deploy first.config box {flags} --set camera.rotate=90"),
        0,
        &["will not survive a reboot", "reads the demo", "is live"],
    )?;
    rig.expect(&format!("rollback {at}"), 1, &["no earlier firmware"])?;
    rig.expect(&format!("deploy first.config box {flags}"), 0, &["is unchanged"])?;
    rig.expect(
        &format!("deploy second.config box {flags} --set camera.flip=vertical"),
        0,
        &["second ", "this changes `camera.flip`", "is live"],
    )?;
    ensure!(settings()?.contains("rotate") && settings()?.contains("flip"), "the settings did not add up");
    rig.expect(&format!("status {at}"), 0, &["second ", "running", "camera ", "first ", "`camera` reads the demo"])?;

    let mut follower = rig.start(&format!("logs {at} --follow"))?;
    follower.await_line("has passed its trial")?;
    rig.expect(&format!("rollback {at}"), 0, &["this changes `camera.flip`", "is back on first "])?;
    follower.await_line("going back to first ")?;
    rig.expect(&format!("rollback {at}"), 1, &["gone back already"])?;
    ensure!(settings()?.contains("rotate") && !settings()?.contains("flip"), "the settings did not go back");
    rig.expect(&format!("logs {at}"), 0, &["keeper: trying second ", "console at"])?;

    let (there, here) = (rig.path(root).join("out"), rig.path("fetched/box"));
    fs::write(there.join("rows.csv"), "a\n")?;
    rig.expect(&format!("fetch {at} --out fetched"), 0, &[])?;
    fs::write(there.join("rows.2026-05-04.csv"), "a\nb\n")?;
    fs::write(there.join("rows.csv"), "c\n")?;
    rig.expect(&format!("fetch {at} --out fetched"), 0, &[])?;
    let (rows, put_away) = (fs::read(here.join("rows.csv"))?, fs::read(here.join("rows.2026-05-04.csv"))?);
    ensure!(rows == b"c\n" && put_away == b"a\nb\n" && !here.join(".replaced").exists(), "a rotation was not followed");
    let fetched = fs::read(here.join("demo-run/counts.jsonl"))?;
    ensure!(
        !fetched.is_empty() && fs::read(there.join("demo-run/counts.jsonl"))?.starts_with(&fetched),
        "the records differ"
    );
    Ok(())
}

pub(super) fn bad_updates(rig: &Rig) -> Result<()> {
    let (root, cable) = ("root-bad", Cable::to(rig.sshd.port)?);
    let deploy = |config: &str, trial_s, rest: &str| {
        format!("deploy {config}.config box:{} {}{rest}", cable.port, to(root, trial_s))
    };
    rig.expect(&deploy("first", 2, ""), 0, &["is live"])?;
    let good = rig.await_running(root, false, current)?.slot;
    let is_back = || {
        let is_good = rig.await_running(root, false, current)?.slot == good;
        ensure!(is_good && fs::read_dir(rig.path(root).join("slots"))?.count() == 1, "a bad update stayed");
        Ok(())
    };

    let missing = " --set camera.input=/nowhere/clip.y4m";
    rig.expect(&deploy("second", 2, missing), 1, &["rolled back: it exited with 2", "| error: ", "runs first "])?;
    is_back()?;

    // It crashes after a good start, while the cable is out. The tool hears of it when the cable is back.
    let mut run = rig.start(&deploy("second", 600, ""))?;
    run.await_line("on trial")?;
    let doomed = rig.await_running(root, false, on_trial)?.pid;
    rig.expect(&deploy("second", 2, ""), 1, &["another deploy is under way"])?;
    cable.plug(false);
    signal(doomed, Signal::KILL)?;
    is_back()?;
    cable.plug(true);
    run.expect(1, &["rolled back: it was killed by signal 9"])?;

    // It has no frames, and nobody is there to see that.
    let mut run = rig.start(&deploy("second", 3, &format!(" --set camera.input={UNPLUGGED}")))?;
    run.await_line("on trial")?;
    cable.plug(false);
    drop(run);
    is_back()?;
    rig.expect(&format!("status box --root {root}"), 0, &["rolled back: `camera` gave 0.0 frames a second"]).map(drop)
}

pub(super) fn no_camera(rig: &Rig) -> Result<()> {
    let (root, flags) = ("root-blind", to("root-blind", 2));
    rig.expect(&format!("deploy first.config inner {flags} --set camera.input={UNPLUGGED}"), 0, &["is live"])?;
    let keeper = rig.status(root)?.pid;
    rig.expect(
        &format!("deploy second.config inner {flags} --renew-keeper"),
        0,
        &["renewing", "is live", "has 0.0 frames", "warning: it is installed, but gets no frames", "no such camera"],
    )?;
    ensure!(fs::read_link(format!("/proc/{keeper}/exe"))?.ends_with("renewed/lenslet-keeper"), "the old keeper runs");

    rig.write("no-settings.toml", "version = 1\n")?;
    rig.expect(&format!("deploy second.config inner {flags} --settings no-settings.toml"), 2, &["now read the demo"])?;

    rig.write("short-token", "LENSLET_TOKEN=s3cret\n")?;
    let refused = flags.replace("--environment environment", "--environment short-token");
    let said =
        rig.expect(&format!("deploy second.config inner {refused}"), 1, &["LENSLET_TOKEN", "the box is as it was"])?;
    ensure!(!said.contains("s3cret"), "a secret was shown");
    rig.expect(&format!("status inner --root {root}"), 0, &["no frames from `camera`", "no such camera"]).map(drop)
}

pub(super) fn accidents(rig: &Rig) -> Result<()> {
    let root = "root-accidents";
    rig.expect(&format!("deploy first.config box {}", to(root, 2)), 0, &["is live"])?;
    let first = rig.await_running(root, false, current)?.slot;
    let run = rig.start(&format!("deploy second.config box {}", to(root, 600)))?;
    rig.await_running(root, false, on_trial)?;
    signal(rig.status(root)?.pid, Signal::KILL)?;
    run.expect(1, &["restarted during the trial", "runs first "])?;

    rig.expect(&format!("deploy second.config box {}", to(root, 2)), 0, &["is live"])?;
    let firmware = rig.settings(root)?.with_file_name("firmware");
    let mut bytes = fs::read(&firmware)?;
    *bytes.last_mut().context("the firmware is empty")? ^= 1;
    fs::remove_file(&firmware).and_then(|()| fs::write(&firmware, bytes))?;
    signal(rig.await_running(root, false, current)?.pid, Signal::KILL)?;
    rig.await_running(root, false, |_| Some(first.clone()))?;
    rig.expect(&format!("status box --root {root}"), 0, &["a slot is damaged"]).map(drop)
}

pub(super) fn detection(rig: &Rig) -> Result<()> {
    let (own, other) =
        if cfg!(target_arch = "x86_64") { ("for x86-64", "pi4") } else { ("building first for", "x86-64") };
    let deploy = "deploy first.config box --root root-detected --environment environment";
    rig.expect(&format!("{deploy} --board {other}"), 2, &["but the box is"])?;
    rig.expect(deploy, 0, &[own, "on trial for 45 s", "is live"]).map(drop)
}

pub(super) fn hang(rig: &Rig) -> Result<()> {
    let root = "root-good";
    let hung = rig.await_running(root, false, current)?.pid;
    signal(hung, Signal::STOP)?;
    let other = || rig.status(root).ok()?.running.filter(|running| running.pid != hung);
    PATIENCE.wait_for("the firmware is replaced", || Ok(other()))?;
    rig.await_running(root, false, current)?;
    rig.expect(&format!("logs box --root {root}"), 0, &["it hung"]).map(drop)
}
