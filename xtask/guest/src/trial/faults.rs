//! A camera that fails, and comes back.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Result, ensure};

use super::{
    SECOND,
    firmware::Firmware,
    vivid::{self, MULTI_PLANAR, SINGLE_PLANAR, Vivid},
};

/// From a camera's return to its first result.
const RESUME: Duration = Duration::from_secs(2);

/// Leaves the driver loaded, with the cameras at `/dev/video0` and `/dev/video1`.
pub(super) fn absent_at_boot() -> Result<()> {
    let mut firmware = Firmware::start(SINGLE_PLANAR, "")?;
    firmware.expect_silence(5 * SECOND)?;
    firmware.expect_said("no such camera", 1)?;
    vivid::load(4)?;
    println!("ok: absent at boot; frames {:.2?} after it came", firmware.expect_frames(1, RESUME)?);

    vivid::remove()?;
    firmware.expect_silence(3 * SECOND)?;
    // This fails if a file or a mapping of the old camera is left.
    vivid::unload()?;
    vivid::load(0)?;
    println!("ok: removed, and back under another number; frames after {:.2?}", firmware.expect_frames(1, RESUME)?);
    firmware.expect_said("at /dev/video0", 1)?;
    firmware.stop().map(drop)
}

pub(super) fn all(quick: bool) -> Result<()> {
    busy()?;
    for (number, input, format) in [(0, SINGLE_PLANAR, "YUYV"), (1, MULTI_PLANAR, "NM12")] {
        println!("{input}, as {format}:");
        let start = || -> Result<_> {
            let mut firmware =
                Firmware::start(input, &format!("format = '{format}'\nstall = 1\ncontrols = 'brightness=140'"))?;
            firmware.expect_frames(10, 10 * SECOND)?;
            Ok(firmware)
        };
        stall(start()?, &Vivid::open(number)?)?;
        bad_buffers(start()?, &Vivid::open(number)?)?;
        queue_failures(start()?, &Vivid::open(number)?)?;
        unplugs(start()?, number, if quick { 5 } else { 100 })?;
    }
    Ok(())
}

fn busy() -> Result<()> {
    let mut rival = Command::new("/road").args(["--input", SINGLE_PLANAR]).stderr(Stdio::null()).spawn()?;
    std::thread::sleep(SECOND);
    let mut firmware = Firmware::start(SINGLE_PLANAR, "")?;
    firmware.expect_silence(3 * SECOND)?;
    firmware.expect_said("the camera is busy", 1)?;
    rival.kill()?;
    rival.wait()?;
    println!("ok: busy; frames {:.2?} after the other program ended", firmware.expect_frames(1, RESUME)?);
    firmware.stop().map(drop)
}

fn stall(mut firmware: Firmware, camera: &Vivid) -> Result<()> {
    camera.set(vivid::PERCENT_DROPPED, 100)?;
    firmware.expect_silence(12 * SECOND)?;
    firmware.expect_said("gave no frame", 1)?;
    camera.set(vivid::PERCENT_DROPPED, 0)?;
    println!("ok: a stall; frames {:.2?} after its end", firmware.expect_frames(1, RESUME)?);
    firmware.stop().map(drop)
}

fn bad_buffers(mut firmware: Firmware, camera: &Vivid) -> Result<()> {
    // More than the driver has, so each must have gone back.
    const SPOILT: u64 = 12;
    for _ in 0..SPOILT {
        camera.set(vivid::SPOIL_BUFFER, 1)?;
        firmware.expect_frames(4, RESUME)?;
    }
    firmware.expect_said("trying again", 0)?;
    let stats = firmware.stop()?;
    ensure!(stats.lost == SPOILT, "{SPOILT} buffers were spoilt, and {} counted", stats.lost);
    ensure!((1.0..500.0).contains(&stats.latency_ms), "a latency of {} ms is not believable", stats.latency_ms);
    println!("ok: {SPOILT} bad buffers dropped and counted");
    Ok(())
}

fn queue_failures(mut firmware: Firmware, camera: &Vivid) -> Result<()> {
    let mut slowest = Duration::ZERO;
    for at_reopen in [None, Some(vivid::REFUSE_BUFFERS), Some(vivid::REFUSE_TO_START), Some(vivid::REFUSE_TO_QUEUE)] {
        camera.set(vivid::BRIGHTNESS, 128)?;
        camera.set(vivid::FAIL_QUEUE, 1)?;
        std::thread::sleep(SECOND / 20);
        at_reopen.map(|fault| camera.set(fault, 1)).transpose()?;
        slowest = slowest.max(firmware.expect_frames(5, RESUME)?);
        ensure!(camera.get(vivid::BRIGHTNESS)? == 140, "it was not reopened, or its controls were not set again");
    }
    firmware.expect_said("failed to make buffers", 1)?;
    firmware.expect_said("failed to start", 1)?;
    println!("ok: 4 failures of the queue, 3 with a refusal at the reopen; frames within {slowest:.2?}");
    firmware.stop().map(drop)
}

fn unplugs(mut firmware: Firmware, number: u32, rounds: u32) -> Result<()> {
    let mut slowest = Duration::ZERO;
    let mut unplug = |firmware: &mut Firmware, round: u32| -> Result<()> {
        let camera = Vivid::open(number)?;
        camera.set(vivid::UNPLUG, 1)?;
        // Away for times that meet each step of the back-off.
        firmware.expect_silence(round * 7 % 30 * SECOND / 10)?;
        drop(camera);
        slowest = slowest.max(firmware.expect_frames(1, RESUME)?);
        firmware.expect_frames(1 + round as usize % 3, RESUME).map(drop)
    };
    // The heap reaches its working size in the first few.
    (0..5).try_for_each(|round| unplug(&mut firmware, round))?;
    let before = firmware.holdings()?;
    (0..rounds).try_for_each(|round| unplug(&mut firmware, round))?;
    let after = firmware.holdings()?;
    let is_level = (after.files, after.mappings) == (before.files, before.mappings) && after.data_kb <= before.data_kb;
    ensure!(is_level, "{rounds} unplugs leaked: {before:?}, then {after:?}");
    println!("ok: {rounds} unplugs; frames within {slowest:.2?}; {before:?}, then {after:?}");
    firmware.stop().map(drop)
}
