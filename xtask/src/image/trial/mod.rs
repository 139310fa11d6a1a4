//! Images in QEMU, built, flashed and updated with the commands that a user has.

mod power;
mod rig;
mod troubles;
mod vm;

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use lenslet_keeper::protocol::Status;

pub(crate) use self::power::power_trial;
use self::{
    rig::{CARD_BYTES, FIRST_COUNT, PATIENCE, Rig, TOKEN, verdict},
    vm::{Start, Vm},
};

/// Names the only boards to try, with commas between them.
const ONLY: &str = "LENSLET_BOARDS";
/// The low rate allows for a machine that is busy with other work.
const LENIENT: &str = "--trial 3 --min-rate 10";

pub(crate) fn trial(quick: bool) -> Result<()> {
    let (began, only) = (Instant::now(), std::env::var(ONLY).ok());
    let boards = ["x86-64", "arm64", "pi3"].into_iter().take(if quick { 1 } else { 3 });
    let boards: Vec<_> = boards.filter(|board| only.as_ref().is_none_or(|only| only.contains(board))).collect();
    ensure!(!boards.is_empty(), "{ONLY} leaves no board to try");
    for board in boards {
        let built_s = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
        let rig = Rig::new(board)?;
        Vm::start(&rig, Start::Whole)?.witness(|vm| {
            first_boot(vm, built_s)?;
            if board == "x86-64" {
                vm.plug_in_adapter()?;
                println!("  a USB network adapter that is plugged in later gets its driver and an address");
                updates(&rig, vm)?;
            }
            reboot(vm)?;
            // A Pi resets through its watchdog, which it lacks here.
            if board == "pi3" { Ok(()) } else { vm.await_end() }
        })?;
        if board == "x86-64" && !quick {
            troubles::mistaken_card(&rig)?;
            troubles::ruined_data(&rig)?;
        }
    }
    println!("The trial passed, in {} s", began.elapsed().as_secs());
    Ok(())
}

fn first_boot(vm: &mut Vm<'_>, built_s: u64) -> Result<()> {
    vm.await_road()?;
    println!("  it boots into the road pipeline, reading vivid");
    ensure!(vm.fetch("/api/graph", "not-the-token-of-a-trial")?.0 == 401, "the console takes any token");
    PATIENCE.wait_until("a picture comes", || Ok(vm.fetch("/snapshot.jpg", TOKEN)?.1.starts_with(&[0xff, 0xd8])))?;
    ensure!(vm.value("superpixels", "count")? == f64::from(FIRST_COUNT), "the image's settings are not in use");
    println!("  the console answers through a forwarded port, to the card's token alone");

    let data_kib: u64 = vm.run("df -k /data | awk '/^.dev/ { print $2 }'")?.parse()?;
    ensure!(data_kib << 10 > CARD_BYTES * 4 / 5, "the data partition does not fill the card");
    ensure!(vm.run("date +%s")?.parse::<u64>()? >= built_s, "the clock is before the build");
    vm.await_words("feeding the watchdog")?;
    let notices = vm.run("cat /etc/motd 2>/dev/null; true")?;
    ensure!(notices.is_empty(), "the box gives notice: {notices}");
    println!("  its data fills the card, its clock is not before the build, and its watchdog is fed");
    Ok(())
}

fn updates(rig: &Rig, vm: &mut Vm<'_>) -> Result<()> {
    verdict(rig.deploy("newer", &format!("{LENIENT} --set superpixels.count=50"))?, 0, "is live")?;
    // Vivid has no MJPEG.
    verdict(rig.deploy("road", "--trial 3 --set camera.format=MJPG")?, 1, "was rolled back")?;

    vm.clear();
    let crashing = rig.deploy("road", "--trial 600")?;
    vm.await_words("keeper: trying road")?;
    let on_trial = |status: Status| {
        status.running.filter(|run| run.ready && Some(&run.slot) == status.trial.as_ref().map(|slot| &slot.id))
    };
    let running = PATIENCE.wait_for("it is on trial", || Ok(on_trial(vm.status()?)))?;
    vm.run(&format!("kill -ABRT {}", running.pid))?;
    verdict(crashing, 1, "was rolled back")?;
    is_newer(vm)?;

    let keeper = vm.status()?.pid;
    vm.clear();
    vm.run(&format!("kill -KILL {keeper}"))?;
    is_newer(vm)?;
    println!("  a keeper that is killed is started again");
    Ok(())
}

/// Checks that the good update runs, with its settings.
fn is_newer(vm: &mut Vm<'_>) -> Result<()> {
    let name = vm.await_road()?.current.map(|slot| slot.name);
    ensure!(name.as_deref() == Some("newer") && vm.value("superpixels", "count")? == 50.0, "the update is lost");
    Ok(())
}

fn reboot(vm: &mut Vm<'_>) -> Result<()> {
    vm.run("reboot -d 1 >/dev/null 2>&1 &")?;
    for words in ["the keeper ended with 0", "the data partition is closed", "Restarting system"] {
        vm.await_words(words)?;
    }
    println!("  `reboot` stops it cleanly");
    Ok(())
}
