//! A PC that loses power during its first boot, and then again and again during updates.
//!
//! A whole update is measured first, and again whenever one ends before its cut. Half of the cuts fall at even shares
//! of its time, and half at even shares of its writes to the disk, which come in bursts that time alone would miss. The
//! last falls as the update is accepted.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use lenslet_init::table::{BOOT, Table};

use super::{
    LENIENT,
    rig::{FIRST_COUNT, PATIENCE, RATE, Rig, verdict},
    vm::{Start, Vm},
};
use crate::process::{Logged, Patience};

const MAX_UPDATES: u32 = 60;
const TRYING: &str = "keeper: trying";
const ACCEPTED: &str = "has passed its trial";

/// A firmware's name, and its `superpixels.count`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Version(&'static str, u32);

impl Version {
    /// A firmware that is in neither slot, so that all of it is sent, with a setting that no earlier one has had.
    fn next(self, update: u32) -> Self {
        let name = match self.0 {
            "road" => "newer",
            "newer" => "newest",
            _ => "road",
        };
        Self(name, FIRST_COUNT + update)
    }
}

/// How far an update has come since its upload began.
#[derive(Clone, Copy)]
struct Progress {
    time: Duration,
    writes: usize,
}

pub(crate) fn power_trial(quick: bool) -> Result<()> {
    let (began, cuts, rig) = (Instant::now(), if quick { 2 } else { 20 }, Rig::new("x86-64")?);
    if !quick {
        cut_first_boot(&rig)?;
    }
    let mut vm = Vm::start(&rig, Start::AtKernel)?;
    let mut version = Version("road", FIRST_COUNT);
    vm.witness(|vm| running(vm, &[version]))?;

    let (mut whole, mut updates, mut taken) = (None::<Progress>, 0, 0);
    for cut in 1..=cuts {
        let share = f64::from(cut) / f64::from(cuts);
        let (new, at, deploy) = loop {
            ensure!(updates < MAX_UPDATES, "updates keep ending before their cuts; try a quieter machine");
            updates += 1;
            let new = version.next(updates);
            let is_due = |now: Progress| match whole.filter(|_| cut < cuts) {
                None => false,
                Some(whole) if cut % 2 == 0 => now.time >= whole.time.mul_f64(share),
                Some(whole) => now.writes as f64 >= whole.writes as f64 * share,
            };
            let (at, deploy) = vm.witness(|vm| update_until(&rig, vm, new, is_due))?;
            if cut == cuts || is_due(at) {
                break (new, at, deploy);
            }
            vm.witness(|_| verdict(deploy, 0, "is live"))?;
            println!("  that whole update took {:.1} s and {} writes", at.time.as_secs_f64(), at.writes);
            (version, whole) = (new, Some(at));
        };
        let (was_tried, was_accepted) = (vm.has_said(TRYING)?, vm.has_said(ACCEPTED)?);
        drop((vm, deploy));
        // Before the last boot, since an emulated UEFI that has no flash keeps its variables on that partition.
        boot_partition_is_untouched(&rig)?;

        vm = Vm::start(&rig, if cut == cuts && !quick { Start::Whole } else { Start::AtKernel })?;
        // What the box has once called accepted, it must have.
        version = vm.witness(|vm| running(vm, &[new, version][..if was_accepted { 1 } else { 2 }]))?;
        taken += u32::from(version == new);
        let stage = ["before its trial", "on trial", "accepted"][usize::from(was_tried) + usize::from(was_accepted)];
        let (seconds, age) = (at.time.as_secs_f64(), if version == new { "new" } else { "old" });
        println!(
            "  cut {cut:2} at {seconds:4.1} s and {:3} writes, {stage}: the {age} firmware and settings",
            at.writes
        );
    }
    drop(vm);

    let (old, seconds) = (cuts - taken, began.elapsed().as_secs());
    println!(
        "The trial passed, in {seconds} s: after {cuts} cuts, {old} boots had the old firmware and {taken} the new"
    );
    Ok(())
}

fn boot_partition_is_untouched(rig: &Rig) -> Result<()> {
    let (image, start) = (fs::read(rig.path("road.img"))?, BOOT.offset_bytes());
    let mut found = vec![0; BOOT.bytes() as usize];
    File::open(rig.card())?.read_exact_at(&mut found, start)?;
    ensure!(found == image[start as usize..], "the FAT partition was written to");
    Ok(())
}

fn cut_first_boot(rig: &Rig) -> Result<()> {
    Vm::start(rig, Start::AtKernel)?.witness(|vm| {
        vm.await_words("making a data partition")?;
        watch(|| Ok(vm.writes() >= 3))
    })?;
    let mut table = Table([0; _]);
    File::open(rig.card())?.read_exact_at(&mut table.0, 0)?;
    println!(
        "  cut in the first boot, {} its data partition was whole",
        if table.is_new() { "before" } else { "once" }
    );
    Ok(())
}

/// Deploys `version`, and returns when `is_due` says so or the box accepts it.
fn update_until(
    rig: &Rig,
    vm: &mut Vm<'_>,
    version: Version,
    is_due: impl Fn(Progress) -> bool,
) -> Result<(Progress, Logged)> {
    vm.clear();
    let mut deploy = rig.deploy(version.0, &format!("{LENIENT} --set superpixels.count={}", version.1))?;
    deploy.await_line("sending")?;
    ensure!(!deploy.said().contains("(0.0 MB)"), "the box has this firmware already, so no upload would be cut");
    let (began, before) = (Instant::now(), vm.writes());
    let mut now = Progress { time: Duration::ZERO, writes: 0 };
    watch(|| {
        now = Progress { time: began.elapsed(), writes: vm.writes() - before };
        ensure!(
            !deploy.process.has_ended() || deploy.said().contains("is live"),
            "the deploy failed:\n{}",
            deploy.said()
        );
        Ok(is_due(now) || vm.has_said(ACCEPTED)?)
    })?;
    Ok((now, deploy))
}

/// Waits more closely than usual, so as to cut between one write and the next.
fn watch(has_come: impl FnMut() -> Result<bool>) -> Result<()> {
    Patience { pause: Duration::from_millis(1), ..PATIENCE }.wait_until("it is time for the cut", has_come)
}

/// Which of the `allowed` versions works on the box, with its own settings and with those of the image.
fn running(vm: &mut Vm<'_>, allowed: &[Version]) -> Result<Version> {
    let status = vm.await_road()?;
    ensure!(vm.has_said("keeping data on")? && status.damaged.is_empty(), "the data partition is damaged");
    ensure!(vm.value("camera", "rate")? == f64::from(RATE), "the image's settings are lost");
    let (name, count) = (status.current.context("no slot is current")?.name, vm.value("superpixels", "count")?);
    let found = allowed.iter().find(|version| version.0 == name && f64::from(version.1) == count);
    found.copied().with_context(|| format!("the box runs {name} with {count}, and not one of {allowed:?}"))
}
