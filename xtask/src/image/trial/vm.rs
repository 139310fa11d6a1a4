//! An emulated box with the rig's card in it. It can reach nothing, and two ports of loopback reach it.

use std::{
    fs,
    io::Write,
    os::unix::net::UnixStream,
    path::PathBuf,
    process::Command,
    sync::mpsc::RecvTimeoutError,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use lenslet_keeper::protocol::Status;
use serde_json::Value;

use super::rig::{PATIENCE, Rig, TOKEN};
use crate::{
    console::client::Client,
    deploy::{
        ssh::{Options, Ssh},
        sshd,
    },
    image::debian::RELEASE,
    process,
    vm::{self, Apt, Machine, Qemu},
};

/// Each has other drivers for its disk and its network. The PC's processor is one that Linux does not slow down with
/// defences, which are dear to emulate.
const PC: &str = "-M q35 -global ICH9-LPC.noreboot=false -m 512 -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt \
    -device virtio-blk-pci,drive=card -device virtio-net-pci,netdev=net,romfile= -device qemu-xhci \
    -netdev user,id=spare,restrict=on,net=10.0.3.0/24";
const ARM: &str = "-M virt -m 512 -cpu cortex-a53 -device nvme,drive=card,serial=1 -device e1000,netdev=net,romfile= \
    -device i6300esb";
const PI: &str = "-M raspi3b -device sd-card,drive=card -device usb-net,netdev=net";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// As the board does, as far as QEMU can.
    Whole,
    /// With the card's kernel handed to QEMU, which is quicker.
    AtKernel,
}

pub(super) struct Vm<'a> {
    rig: &'a Rig,
    machine: Machine,
    console_port: u16,
    transcript: Vec<String>,
    ssh: Option<Ssh>,
}

impl<'a> Vm<'a> {
    pub(super) fn start(rig: &'a Rig, start: Start) -> Result<Self> {
        let (qemu, hardware, uefi) = match rig.board {
            "x86-64" => (Qemu::for_pc()?, PC, Some("ovmf/OVMF.fd")),
            "arm64" => (Qemu::for_arm()?, ARM, Some("qemu-efi-aarch64/QEMU_EFI.fd")),
            _ => (Qemu::for_arm()?, PI, None),
        };
        let mut command = qemu.command();
        command.args(["-accel", "tcg,thread=single", "-nodefaults", "-display", "none", "-serial", "stdio"]);
        command.args(["-no-reboot", "-rtc", "base=2001-01-01"]).args(hardware.split(' '));
        command.arg("-drive").arg(format!("id=card,if=none,format=raw,file={}", rig.card().display()));
        command.arg("-monitor").arg(format!("unix:{},server,nowait", rig.path("monitor").display()));
        drop(fs::remove_file(rig.path("writes")));
        command.args(["-trace", "virtio_blk_handle_write", "-D"]).arg(rig.path("writes"));
        match uefi.filter(|_| start == Start::Whole) {
            Some(file) => drop(command.arg("-bios").arg(uefi_folder()?.join(file))),
            None => hand_over_kernel(&mut command, rig, uefi.is_none())?,
        }

        let free = process::free_addresses(2)?;
        let (ssh_port, console_port) = (free[0].port(), free[1].port());
        let forwards = format!("hostfwd=tcp:127.0.0.1:{ssh_port}-:22,hostfwd=tcp:127.0.0.1:{console_port}-:8650");
        command.arg("-netdev").arg(format!("user,id=net,restrict=on,{forwards}"));
        // The first host key is remembered, and any other is refused.
        let config = "User root\nStrictHostKeyChecking accept-new\n".to_owned()
            + &sshd::client_config(&rig.path("key"), ssh_port);
        fs::write(rig.path("ssh_config"), config)?;
        Ok(Self { rig, machine: Machine::start(command)?, console_port, transcript: Vec::new(), ssh: None })
    }

    /// Whether its serial port has shown `words` by now.
    pub(super) fn has_said(&mut self, words: &str) -> Result<bool> {
        let is_running = self.listen();
        let has = self.transcript.iter().any(|line| line.contains(words));
        ensure!(has || is_running, "the machine stopped before it said `{words}`");
        Ok(has)
    }

    pub(super) fn await_words(&mut self, words: &str) -> Result<()> {
        PATIENCE.wait_until(&format!("it says `{words}`"), || self.has_said(words))
    }

    /// Forgets what it has said so far.
    pub(super) fn clear(&mut self) {
        self.listen();
        self.transcript.clear();
    }

    /// Waits for it to reset or to turn itself off, either of which ends QEMU.
    pub(super) fn await_end(&mut self) -> Result<()> {
        PATIENCE.wait_until("the machine stops", || Ok(!self.listen()))
    }

    /// Says whether it still runs.
    fn listen(&mut self) -> bool {
        loop {
            match self.machine.line(Instant::now()) {
                Ok(line) => self.transcript.push(line),
                Err(end) => return end == RecvTimeoutError::Timeout,
            }
        }
    }

    /// Runs `story`, and adds the machine's last words to its failure.
    pub(super) fn witness<T>(&mut self, story: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        story(self).inspect_err(|_| {
            self.listen();
            let lines = &self.transcript[self.transcript.len().saturating_sub(60)..];
            lines.iter().for_each(|line| eprintln!("| {}", line.replace(char::is_control, "")));
        })
    }

    /// What `script` prints on the box.
    pub(super) fn run(&mut self, script: &str) -> Result<String> {
        let options = Options { ssh_config: Some(self.rig.path("ssh_config")), never_ask: true };
        let mut tries = 0;
        if self.ssh.is_none() {
            // The forwarded ports lead to this address.
            ["the ssh host key is", "address 10.0.2.15/"].iter().try_for_each(|words| self.await_words(words))?;
        }
        while self.ssh.is_none() {
            tries += 1;
            match Ssh::connect("box", &options) {
                Err(_) if tries < 10 => thread::sleep(Duration::from_secs(2)),
                outcome => self.ssh = Some(outcome?),
            }
        }
        Ok(self.ssh.as_ref().context("there is no connection")?.run(script)?.trim().into())
    }

    pub(super) fn status(&mut self) -> Result<Status> {
        Ok(serde_json::from_str(&self.run("lenslet-keeper status --root /data/lenslet")?)?)
    }

    /// Waits until the road pipeline gives results for frames from vivid.
    pub(super) fn await_road(&mut self) -> Result<Status> {
        self.await_words("vivid")?;
        PATIENCE.wait_for("frames come", || {
            let status = self.status()?;
            let frames = status.running.as_ref().and_then(|run| run.sources.get("camera")).map(|source| source.frames);
            ensure!(status.failures == 0, "the firmware failed: {}", status.last_failure.unwrap_or_default());
            if frames < Some(3) {
                thread::sleep(Duration::from_millis(500));
                return Ok(None);
            }
            let (code, result) = self.fetch("/streams/road.json", TOKEN)?;
            Ok((code == 200 && String::from_utf8_lossy(&result).contains("regions")).then_some(status))
        })
    }

    /// The status and the body of one of the console's routes.
    pub(super) fn fetch(&self, route: &str, token: &str) -> Result<(u16, Vec<u8>)> {
        Client::new(&self.console_port.to_string(), Some(token.into()), PATIENCE.limit)?.fetch(route)
    }

    /// The value `name` of the active function of `operator`, as the running firmware has it.
    pub(super) fn value(&self, operator: &str, name: &str) -> Result<f64> {
        let values: Value = serde_json::from_slice(&self.fetch("/api/values", TOKEN)?.1)?;
        let named = |list: &Value, name: &Value| list.as_array()?.iter().find(|one| one["name"] == *name).cloned();
        let found = named(&values["operators"], &operator.into())
            .and_then(|operator| named(&operator["functions"], &operator["function"]))
            .and_then(|function| named(&function["values"], &name.into()));
        found.and_then(|found| found["value"].as_f64()).with_context(|| format!("there is no {operator}.{name}"))
    }

    /// Plugs a second network adapter into the PC.
    pub(super) fn plug_in_adapter(&mut self) -> Result<()> {
        let mut monitor = UnixStream::connect(self.rig.path("monitor"))?;
        monitor.write_all(b"device_add usb-net,netdev=spare\n")?;
        self.await_words("has the address 10.0.3.")
    }

    /// How many writes the PC has sent to its disk.
    pub(super) fn writes(&self) -> usize {
        fs::read_to_string(self.rig.path("writes")).unwrap_or_default().lines().count()
    }
}

/// QEMU does not run a Pi's own firmware, which would read the same files.
fn hand_over_kernel(command: &mut Command, rig: &Rig, is_pi: bool) -> Result<()> {
    command.arg("-kernel").arg(rig.take("vmlinuz")?).arg("-initrd").arg(rig.take("initrd")?);
    let line = if is_pi {
        command.arg("-dtb").arg(rig.take("bcm2837-rpi-3-b.dtb")?);
        // QEMU's stand-in for the Pi's watchdog has no timer, and resets as soon as it is armed.
        let line = fs::read_to_string(rig.take("cmdline.txt")?)?.replace("ttyS1", "ttyAMA0");
        format!("{} module_blacklist=bcm2835_wdt", line.trim())
    } else {
        let entry = fs::read_to_string(rig.take("loader/entries/lenslet.conf")?)?;
        let Some((_, options)) = entry.split_once("options ") else { bail!("the boot entry has no options") };
        options.into()
    };
    command.args(["-append", line.trim()]);
    Ok(())
}

fn uefi_folder() -> Result<PathBuf> {
    let packages = ["ovmf", "qemu-efi-aarch64"].map(String::from);
    let folder = vm::cached("uefi", |folder| Apt::of_release(RELEASE, "amd64")?.unpack(&packages, folder).map(drop))?;
    Ok(folder.join("usr/share"))
}
