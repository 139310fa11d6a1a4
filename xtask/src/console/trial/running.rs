//! Firmware that runs on the demo scene, with its console on a free port.

use std::{path::Path, process::Command, time::Duration};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{
    console::client::Client,
    process::{self, Logged, Patience},
};

/// It only turns a hang into a failure.
pub(super) const DEADLINE: Duration = Duration::from_secs(60);
pub(super) const TOKEN: &str = "a-token-for-the-trial";

pub(super) struct Running {
    pub(super) client: Client,
    pub(super) firmware: Logged,
    _folder: TempDir,
}

impl Running {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let (folder, mut command) = (tempfile::tempdir()?, Command::new(program));
        command.args(["--listen", "127.0.0.1:0"]).env("LENSLET_TOKEN", TOKEN).env("LENSLET_LOG", "info");
        let mut firmware = Logged::start(command.current_dir(&folder), "the firmware")?;
        let port: String = firmware.await_line("http://127.0.0.1:")?.chars().take_while(char::is_ascii_digit).collect();
        let client = Client::new(&port, Some(TOKEN.into()), DEADLINE)?;
        let patience = Patience { limit: DEADLINE, pause: Duration::from_millis(100) };
        patience.wait_until("it is healthy", || Ok(client.fetch("/healthz")?.0 == 200))?;
        Ok(Self { client, firmware, _folder: folder })
    }

    /// Its resident memory, without the pages of its file, which come and go.
    pub(super) fn memory_kb(&self) -> Result<u64> {
        process::memory_kb(self.firmware.process.id(), "RssAnon").context("the firmware has ended")
    }
}
