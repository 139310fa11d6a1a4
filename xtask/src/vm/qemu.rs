//! Emulated machines.

use std::{
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use super::{Apt, TARGET, cached};
use crate::{
    process::{Guard, answer, is_on_path},
    toolchain,
};

/// The guest's last line, if all went well.
const PASSED: &str = "PASSED";

pub(crate) struct Qemu {
    program: &'static str,
    /// The folder that it is unpacked in, unless it is the machine's own.
    root: Option<PathBuf>,
}

impl Qemu {
    pub(crate) fn for_pc() -> Result<Self> {
        Self::find("qemu-system-x86_64", "qemu-system-x86", "qemu")
    }

    pub(crate) fn for_arm() -> Result<Self> {
        Self::find("qemu-system-aarch64", "qemu-system-arm", "qemu-arm")
    }

    /// It is not installed, because apt may then remove other QEMU packages that are of another version.
    fn find(program: &'static str, package: &str, name: &str) -> Result<Self> {
        let is_debian = Path::new("/etc/debian_version").exists();
        ensure!(is_debian && toolchain::host()? == TARGET, "trials need Debian on x86-64; a container will do");
        if is_on_path(program) {
            return Ok(Self { program, root: None });
        }
        let fetch = || {
            cached(name, |folder| {
                let apt = Apt::new()?;
                apt.unpack(&apt.with_missing(package)?, folder).map(drop)
            })
        };
        let folder = fetch()?;
        if answer(Self { program, root: Some(folder.clone()) }.command().arg("--version")).is_none() {
            // It relied on a library that the machine has since lost.
            std::fs::remove_dir_all(folder)?;
        }
        Ok(Self { program, root: Some(fetch()?) })
    }

    pub(crate) fn command(&self) -> Command {
        let Some(root) = &self.root else { return Command::new(self.program) };
        let mut command = Command::new(root.join("usr/bin").join(self.program));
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
        let (machine, deadline) = (Machine::start(command)?, Instant::now() + limit);
        loop {
            match machine.line(deadline) {
                Ok(line) if line.trim() == PASSED => return Ok(()),
                Ok(line) => println!("{line}"),
                Err(RecvTimeoutError::Timeout) => {
                    bail!("the trial did not end within {} minutes", limit.as_secs() / 60)
                }
                Err(RecvTimeoutError::Disconnected) => bail!("the trial failed; the reason is above"),
            }
        }
    }
}

/// A running QEMU. Dropping it pulls the plug.
pub(crate) struct Machine {
    _process: Guard,
    lines: Receiver<String>,
}

impl Machine {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        let ((output, input), (sender, lines)) = (io::pipe()?, mpsc::channel());
        command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input);
        let process = Guard(command.spawn().context("cannot start QEMU")?);
        thread::spawn(move || {
            let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(line.trim_ascii_end()).into()))
        });
        Ok(Self { _process: process, lines })
    }

    /// The next line from the guest's serial port, or from QEMU itself.
    pub(crate) fn line(&self, deadline: Instant) -> Result<String, RecvTimeoutError> {
        self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    }
}
