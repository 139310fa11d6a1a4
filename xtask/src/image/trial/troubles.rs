//! Later boots of the PC, after things have gone wrong.

use std::{
    fs::{self, OpenOptions},
    os::unix::fs::FileExt,
};

use anyhow::{Result, ensure};
use lenslet_init::table::BOOT;

use super::{
    is_newer,
    rig::{CARD_BYTES, PATIENCE, Rig, TOKEN},
    vm::{Start, Vm},
};

const CRASH: &str = "(sleep 1; echo c >/proc/sysrq-trigger) >/dev/null 2>&1 &";

fn usual_lines() -> String {
    format!("console = 0.0.0.0:8650\ntoken = {TOKEN}\ncamera = camera:\n")
}

/// The card gets a name, a colleague's key, a misspelt line, and the address of another network.
pub(super) fn mistaken_card(rig: &Rig) -> Result<()> {
    let key = fs::read_to_string(rig.make_key("colleague")?)?;
    let lines = format!("hostname = gate\nadress = 1\naddress = 10.9.9.9/24\ngateway = 10.9.9.1\nssh_key = {key}");
    rig.edit_card(&(lines + &usual_lines()))?;
    for ending in ["", ".pub"] {
        fs::rename(rig.path(&format!("key{ending}")), rig.path(&format!("owner{ending}")))?;
        fs::rename(rig.path(&format!("colleague{ending}")), rig.path(&format!("key{ending}")))?;
    }
    Vm::start(rig, Start::AtKernel)?.witness(|vm| {
        is_newer(vm)?;
        println!("  it keeps its update and its host key, and lets in a key from the card");
        let said = vm.run("hostname; cat /etc/motd")?;
        ensure!(said.starts_with("gate\n") && said.contains("line 2: ") && said.contains("10.9.9.1 did not"), "{said}");
        println!("  with a bad line and a wrong address on the card, it says so, and is reached by DHCP");
        vm.run(&format!("echo 0 >/proc/sys/kernel/panic; {CRASH}"))?;
        vm.await_words("end Kernel panic")?;
        vm.await_end()?;
        println!("  the watchdog resets a kernel that has stopped");
        Ok(())
    })
}

/// The data partition is replaced by something that is no file system, and that someone may yet want.
pub(super) fn ruined_data(rig: &Rig) -> Result<()> {
    let (remains, start) = (b"remains ".repeat(1 << 17), BOOT.offset_bytes() + BOOT.bytes());
    let card = OpenOptions::new().read(true).write(true).open(rig.card())?;
    card.set_len(start).and_then(|()| card.set_len(CARD_BYTES)).and_then(|()| card.write_all_at(&remains, start))?;
    rig.edit_card(&format!("address = 10.0.2.15/24\ngateway = 10.0.2.2\n{}", usual_lines()))?;
    fs::rename(rig.path("owner"), rig.path("key"))?;
    fs::rename(rig.path("owner.pub"), rig.path("key.pub"))?;
    // The host key was on that partition.
    fs::remove_file(rig.path("known_hosts"))?;
    Vm::start(rig, Start::AtKernel)?.witness(|vm| {
        ensure!(vm.await_road()?.current.is_some_and(|slot| slot.name == "road"), "this is not the image's firmware");
        ensure!(vm.run("cat /etc/motd")?.contains("running from RAM"), "it does not say that it runs from RAM");
        let has_route = "ip route | grep 'via 10.0.2.2' || true";
        PATIENCE.wait_until("it has a route", || Ok(!vm.run(has_route)?.is_empty()))?;
        vm.run("! pidof udhcpc")?;
        vm.run(CRASH)?;
        vm.await_words("Rebooting in")?;
        vm.await_end()
    })?;
    let mut found = vec![0; remains.len()];
    card.read_exact_at(&mut found, start)?;
    ensure!(found == remains, "the data partition was written to");
    println!("  with its data ruined it leaves that alone, and runs from RAM at a static address; a panic restarts it");
    Ok(())
}
