//! The emulated PC.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};

use super::{apt::Apt, cached};
use crate::process::{answer, is_on_path};

const PROGRAM: &str = "qemu-system-x86_64";
/// The guest's last line, if all went well.
const PASSED: &str = "PASSED";

/// The machine's own QEMU, or else the folder that one is unpacked in.
pub(super) struct Qemu(Option<PathBuf>);

impl Qemu {
    /// It is not installed, because apt may then remove other QEMU packages that are of another version.
    pub(super) fn find() -> Result<Self> {
        if is_on_path(PROGRAM) {
            return Ok(Self(None));
        }
        let fetch = || {
            cached("qemu", |folder| {
                let apt = Apt::new()?;
                apt.unpack(&apt.with_missing("qemu-system-x86")?, folder)
            })
        };
        let folder = fetch()?;
        if answer(Self(Some(folder.clone())).command().arg("--version")).is_none() {
            // It relied on a library that the machine has since lost.
            std::fs::remove_dir_all(folder)?;
        }
        Ok(Self(Some(fetch()?)))
    }

    fn command(&self) -> Command {
        let Some(root) = &self.0 else { return Command::new(PROGRAM) };
        let mut command = Command::new(root.join("usr/bin").join(PROGRAM));
        let libraries = ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"].map(|folder| root.join(folder));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(&libraries).unwrap_or_default());
        command.env("QEMU_MODULE_DIR", libraries[0].join("qemu"));
        command.arg("-L").arg(root.join("usr/share/qemu")).arg("-L").arg(root.join("usr/share/seabios"));
        command
    }

    /// Runs the guest with `arguments`, and shows what it prints.
    pub(super) fn boot(&self, kernel: &Path, initramfs: &Path, arguments: &[&str], limit: Duration) -> Result<()> {
        let mut command = self.command();
        // The guest's clock counts a nanosecond for each instruction and skips idle time. So its deadlines hold
        // however slow or busy this machine is.
        command.args(["-accel", "tcg", "-icount", "shift=0,sleep=off", "-cpu", "max", "-m", "1024"]);
        command.args(["-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"]);
        command.arg("-kernel").arg(kernel).arg("-initrd").arg(initramfs).arg("-append");
        command.arg(format!("console=ttyS0 loglevel=3 panic=-1 cryptomgr.notests -- {}", arguments.join(" ")));
        let mut machine = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("cannot start QEMU")?;

        let (console, (sender, lines)) = (machine.stdout.take().context("QEMU has no output")?, mpsc::channel());
        thread::spawn(move || {
            BufReader::new(console).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let deadline = Instant::now() + limit;
        let outcome = loop {
            match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line.trim_ascii() == PASSED.as_bytes() => break Ok(()),
                Ok(line) => println!("{}", String::from_utf8_lossy(line.trim_ascii_end())),
                Err(end) => break Err(end),
            }
        };
        machine.kill()?;
        machine.wait()?;
        match outcome {
            Ok(()) => Ok(()),
            Err(RecvTimeoutError::Timeout) => bail!("the trial did not end within {} minutes", limit.as_secs() / 60),
            Err(RecvTimeoutError::Disconnected) => bail!("the trial failed; the reason is above"),
        }
    }
}
