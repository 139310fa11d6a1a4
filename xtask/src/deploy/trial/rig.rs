//! The trial's folder, its sshd, and the tool as a user runs it. A box is a root folder behind that sshd.

use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use lenslet_keeper::protocol::{Running, Status};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{
    deploy::sshd::Sshd,
    process::{self, Logged, Patience},
};

pub(super) const PATIENCE: Patience = Patience { limit: Duration::from_secs(180), pause: Duration::from_millis(100) };

/// Stops the keepers when its input ends, so that none outlives even a trial that was killed. Without its program in
/// place, a keeper is not started again.
const JANITOR: &str = r#"read line
for root in root-*; do
    mv "$root/lenslet-keeper" janitor || continue
    pid=$(./janitor status --root "$root" | sed -n 's/^  "pid": \([0-9]*\).*/\1/p')
    kill "$pid" && while kill -0 "$pid"; do sleep 0.1; done
done"#;

pub(super) struct Rig {
    janitor: Child,
    pub(super) sshd: Sshd,
    folder: TempDir,
}

impl Rig {
    pub(super) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("lenslet trial ").tempdir()?;
        let sshd = Sshd::start(folder.path())?;
        let mut janitor = Command::new("sh");
        janitor.args(["-c", JANITOR]).current_dir(folder.path()).stdin(Stdio::piped()).stderr(Stdio::null());
        let rig = Self { janitor: janitor.process_group(0).spawn()?, sshd, folder };
        let (config, host) = (fs::read_to_string(&rig.sshd.config)?, Sshd::HOST);
        // The tool is given this by a relative path, since ssh does not quote it for a jump and the folder has spaces.
        rig.write("config", &format!("Host inner\nProxyJump {host}\n{config}"))?;
        // It builds as for this machine, and so shares the other trials' builds.
        rig.write("board.toml", "version = 1\ncores = 2\nmemory_mb = 1024\n")?;
        rig.write("environment", "LENSLET_FLAGS=--listen 127.0.0.1:0\n")?;
        Ok(rig)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.path(name), text)?)
    }

    /// Starts the tool in the folder. In `line`, `NAME.config` stands for one of the trial's configs.
    pub(super) fn start(&self, line: &str) -> Result<Logged> {
        let words = line.split(' ').map(|word| word.strip_suffix(".config").map_or(word.into(), config));
        let mut tool = process::outside_cargo(Command::new(env::current_exe()?));
        tool.args(words).args(["-F", "config"]).current_dir(self.folder.path());
        Logged::start(&mut tool, &format!("lenslet {line}"))
    }

    /// Runs the tool, which must exit with `code` and print all of `words`.
    pub(super) fn expect(&self, line: &str, code: i32, words: &[&str]) -> Result<String> {
        self.start(line)?.expect(code, words)
    }

    /// Asks the keeper in `root` itself, and not by ssh.
    pub(super) fn status(&self, root: &str) -> Result<Status> {
        let mut keeper = Command::new(self.path(root).join("lenslet-keeper"));
        let answer = process::answer(keeper.args(["status", "--root"]).arg(self.path(root)));
        Ok(serde_json::from_str(&answer.with_context(|| format!("no keeper runs in {root}"))?)?)
    }

    /// Waits until the slot that `choose` picks has given some frames, or has run for a while if it `is_blind`.
    pub(super) fn await_running(
        &self,
        root: &str,
        is_blind: bool,
        choose: impl Fn(&Status) -> Option<String>,
    ) -> Result<Running> {
        let look = || {
            let status = self.status(root).ok()?;
            let (id, running) = (choose(&status)?, status.running?);
            let has_frames = running.sources.values().any(|source| source.per_second > 0.0);
            (running.slot == id && running.ready && (has_frames || is_blind)).then_some(running)
        };
        PATIENCE.wait_for(&format!("the firmware in {root} runs"), || Ok(look()))
    }

    /// The settings of the current slot.
    pub(super) fn settings(&self, root: &str) -> Result<PathBuf> {
        Ok(self
            .path(root)
            .join("slots")
            .join(self.status(root)?.current.context("the box is empty")?.id)
            .join("settings.toml"))
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        // Waiting closes its input.
        drop(self.janitor.wait());
    }
}

pub(super) fn config(name: &str) -> String {
    format!("{}/xtask/src/deploy/trial/{name}.toml", crate::checkout().display())
}

pub(super) fn signal(pid: u32, signal: Signal) -> Result<()> {
    Ok(kill_process(Pid::from_raw(pid.try_into()?).context("there is no such process")?, signal)?)
}
