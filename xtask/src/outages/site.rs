//! The nodes of one config, each on its own host.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result};
use lenslet_link::Key;

use rustix::process::Signal;
use tempfile::TempDir;

use super::network::{HOSTS, Network, address};
use crate::{
    board::Board,
    firmware,
    process::{self, Guard, Patience},
};

pub(super) const PATIENCE: Patience = Patience { limit: Duration::from_secs(60), pause: Duration::from_millis(10) };

pub(super) struct Site<'a> {
    network: &'a Network,
    pub(super) programs: Vec<PathBuf>,
    running: [Option<Guard>; 3],
    folder: TempDir,
    /// How often each has been started.
    pub(super) starts: [usize; 3],
}

impl<'a> Site<'a> {
    pub(super) fn build(network: &'a Network, config: &str) -> Result<Self> {
        let pipeline = firmware::plan_own(config, Board { cores: 2, ..Board::this_machine() })?;
        let programs = firmware::build_each(&pipeline, firmware::Options { cameras: false, must_be_static: false })?;
        let folder = tempfile::tempdir()?;
        Key::generate()?.save(&folder.path().join("key"))?;
        let programs = programs.into_iter().map(|(_, program)| program).collect();
        Ok(Self { network, programs, folder, running: Default::default(), starts: [0; 3] })
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Where that start of `node` has its `log`, and by default its results.
    pub(super) fn folder_of(&self, node: usize, start: usize) -> PathBuf {
        self.path(format!("{}{start}", HOSTS[node]))
    }

    /// The first node has no address, as if it were behind NAT.
    pub(super) fn start(&mut self, node: usize, flags: &[&str]) -> Result<()> {
        self.starts[node] += 1;
        let own = self.folder_of(node, self.starts[node]);
        fs::create_dir(&own)?;
        let mut command = self.network.command(node);
        command.arg(&self.programs[node]).current_dir(self.folder.path()).arg("--out").arg(&own);
        command.args([1, 2].map(|host| format!("--set=nodes.{}.address={}", HOSTS[host], address(host))));
        command.arg("--set=nodes.key_file=key").args(flags).env("LENSLET_LOG", "debug");
        self.running[node] = Some(Guard(command.stdin(Stdio::null()).stderr(File::create(own.join("log"))?).spawn()?));
        Ok(())
    }

    pub(super) fn signal(&self, node: usize, signal: Signal) -> Result<()> {
        self.running[node].as_ref().context("it is not running")?.signal(signal)
    }

    /// Waits for `node` to end, and says whether it succeeded.
    pub(super) fn reap(&mut self, node: usize) -> Result<bool> {
        let child = self.running[node].as_mut().context("it is not running")?;
        Ok(PATIENCE.wait_for(&format!("`{}` ends", HOSTS[node]), || Ok(child.try_wait()?))?.success())
    }

    /// Its resident memory in kB, and its open files.
    pub(super) fn footprint(&self, node: usize) -> Result<(u64, usize)> {
        let id = self.running[node].as_ref().context("it is not running")?.id();
        let resident = process::memory_kb(id, "VmRSS").context("the node has ended")?;
        Ok((resident, fs::read_dir(format!("/proc/{id}/fd"))?.count()))
    }

    /// The ends of the newest logs.
    pub(super) fn logs(&self) -> String {
        let logs =
            (0..3).filter_map(|node| fs::read_to_string(self.folder_of(node, self.starts[node]).join("log")).ok());
        logs.map(|log| {
            log.lines().skip(log.lines().count().saturating_sub(12)).flat_map(|line| [line, "\n"]).collect::<String>()
        })
        .collect()
    }
}
