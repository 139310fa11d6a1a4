//! Firmware that runs on the demo scene, with its console on a free port.

use std::{
    fs::{self, File},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::console::client::Client;

/// It only turns a hang into a failure.
pub(super) const DEADLINE: Duration = Duration::from_secs(60);
pub(super) const TOKEN: &str = "a-token-for-the-trial";

pub(super) struct Running {
    pub(super) client: Client,
    process: Process,
    folder: TempDir,
}

struct Process(Child);

impl Running {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let log = folder.path().join("log");
        let mut command = Command::new(program);
        command.args(["--listen", "127.0.0.1:0"]).env("LENSLET_TOKEN", TOKEN).env("LENSLET_LOG", "info");
        let process = Process(command.current_dir(&folder).stdin(Stdio::null()).stderr(File::create(&log)?).spawn()?);

        let mut port = None;
        wait_until("the firmware prints its address", || {
            let text = fs::read_to_string(&log)?;
            let rest = text.split_once("http://127.0.0.1:").map_or("", |(_, rest)| rest);
            port = rest.split_once(|letter: char| !letter.is_ascii_digit()).map(|(digits, _)| digits.to_owned());
            Ok(port.is_some())
        })?;
        let client = Client::new(&port.unwrap_or_default(), Some(TOKEN.into()), DEADLINE)?;
        wait_until("it is healthy", || Ok(client.fetch("/healthz")?.0 == 200))?;
        Ok(Self { client, process, folder })
    }

    /// Its resident memory, without the pages of its file, which come and go.
    pub(super) fn memory_kb(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let figure = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB"));
        Ok(figure.context("the firmware has ended")?.parse()?)
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

pub(super) fn wait_until(what: &str, mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !condition()? {
        ensure!(began.elapsed() < DEADLINE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
