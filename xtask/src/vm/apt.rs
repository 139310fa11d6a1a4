//! Debian's packages, unpacked into a folder. Nothing is installed or removed, so this needs no root.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process::{self, answer};

/// The machine's own sources, keys and proxy, with fresh lists that are not the machine's.
pub(super) struct Apt(TempDir);

impl Apt {
    pub(super) fn new() -> Result<Self> {
        let apt = Self(tempfile::tempdir()?);
        fs::create_dir_all(apt.0.path().join("lists/partial"))?;
        process::run(apt.command("apt-get").args(["-qq", "--error-on=any", "update"]))?;
        Ok(apt)
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, home) = (Command::new(program), self.0.path().display());
        command.arg(format!("-oDir::State::Lists={home}/lists")).arg(format!("-oDir::Cache={home}"));
        command.env("LC_ALL", "C");
        command
    }

    /// The packages that `package` depends on directly.
    pub(super) fn dependencies(&self, package: &str) -> Result<Vec<String>> {
        let text = answer(self.command("apt-cache").args(["depends", package]));
        let text = text.with_context(|| format!("apt knows no {package}; trials need Debian's own packages"))?;
        Ok(text.lines().filter_map(|line| line.trim().strip_prefix("Depends: ")).map(String::from).collect())
    }

    /// `package`, and whatever it needs that the machine lacks.
    pub(super) fn with_missing(&self, package: &str) -> Result<Vec<String>> {
        let plan = answer(self.command("apt-get").args(["install", "--simulate", "--no-install-recommends", package]));
        let plan = plan.with_context(|| format!("apt finds no way to get {package}; install it by hand"))?;
        Ok(plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next()).map(String::from).collect())
    }

    pub(super) fn unpack(&self, packages: &[String], folder: &Path) -> Result<()> {
        let downloads = tempfile::tempdir_in(self.0.path())?;
        process::run(self.command("apt-get").args(["-qq", "download"]).args(packages).current_dir(&downloads))?;
        for archive in fs::read_dir(&downloads)? {
            process::run(Command::new("dpkg-deb").arg("--extract").arg(archive?.path()).arg(folder))?;
        }
        Ok(())
    }
}
