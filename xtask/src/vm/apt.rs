//! Debian's packages, unpacked into a folder. Nothing is installed or removed, so this needs no root.

use std::{env, fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{
    process::{self, answer, is_on_path},
    tools::Tool,
};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const KEYS: Tool = Tool {
    purpose: "to verify Debian's packages",
    packages: &["debian-archive-keyring"],
    is_present: || Path::new(KEYRING).exists(),
};
/// Names a mirror of Debian, for machines that use none themselves. With `-security` added it names that of the fixes.
const MIRROR: &str = "LENSLET_DEBIAN_MIRROR";

/// The machine's apt and proxy, with fresh lists that are not the machine's. It verifies the lists' signatures, and
/// each package's checksum.
pub(crate) struct Apt {
    home: TempDir,
    options: Vec<String>,
}

impl Apt {
    /// With the machine's own sources.
    pub(crate) fn new() -> Result<Self> {
        Self { home: tempfile::tempdir()?, options: Vec::new() }.updated()
    }

    /// With one release of Debian and its security fixes, for one architecture, whatever the machine runs.
    pub(crate) fn of_release(release: &str, architecture: &str) -> Result<Self> {
        ensure!(is_on_path("apt-get"), "Debian's packages are fetched with apt; use Debian, Ubuntu or a container");
        KEYS.ensure()?;
        let (home, (mirror, fixes)) = (tempfile::tempdir()?, mirrors()?);
        let source = |mirror: &str, suite: &str| {
            format!("deb [signed-by={KEYRING} target=Packages] {mirror} {suite} main non-free-firmware\n")
        };
        let fixes = fixes.map_or(String::new(), |fixes| source(&fixes, &format!("{release}-security")));
        if fixes.is_empty() {
            eprintln!("warning: apt has no source of Debian's security fixes, so these packages may lack some");
        }
        let sources = home.path().join("sources.list");
        fs::write(&sources, source(&mirror, release) + &fixes)?;
        let options = vec![
            format!("-oDir::Etc::SourceList={}", sources.display()),
            format!("-oAPT::Architecture={architecture}"),
            format!("-oAPT::Architectures={architecture}"),
            "-oDir::Etc::SourceParts=/dev/null".into(),
            "-oDir::Etc::Preferences=/dev/null".into(),
            "-oDir::Etc::PreferencesParts=/dev/null".into(),
            "-oDir::State::status=/dev/null".into(),
            "-oAPT::Default-Release=".into(),
            "-oAPT::Get::AllowUnauthenticated=false".into(),
            "-oAcquire::AllowInsecureRepositories=false".into(),
        ];
        Self { home, options }.updated()
    }

    fn updated(self) -> Result<Self> {
        fs::create_dir_all(self.home.path().join("lists/partial"))?;
        process::run(self.command("apt-get").args(["-qq", "--error-on=any", "update"]))?;
        Ok(self)
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, home) = (Command::new(program), self.home.path().display());
        command.arg(format!("-oDir::State::Lists={home}/lists")).arg(format!("-oDir::Cache={home}"));
        command.args(&self.options).env("LC_ALL", "C");
        command
    }

    /// What `uname -r` prints under the current kernel. Its package is `linux-image-RELEASE`.
    pub(crate) fn kernel_release(&self, architecture: &str) -> Result<String> {
        let packages = self.dependencies(&format!("linux-image-{architecture}"))?;
        let release = packages.iter().find_map(|package| package.strip_prefix("linux-image-"));
        release.map(String::from).with_context(|| format!("linux-image-{architecture} names no kernel"))
    }

    /// The packages that `package` depends on directly.
    pub(crate) fn dependencies(&self, package: &str) -> Result<Vec<String>> {
        let text = answer(self.command("apt-cache").args(["depends", package]));
        let text = text.with_context(|| format!("apt knows no {package}; trials need Debian's own packages"))?;
        Ok(text.lines().filter_map(|line| line.trim().strip_prefix("Depends: ")).map(String::from).collect())
    }

    /// `package`, and whatever it needs that the machine lacks.
    pub(crate) fn with_missing(&self, package: &str) -> Result<Vec<String>> {
        let plan = answer(self.command("apt-get").args(["install", "--simulate", "--no-install-recommends", package]));
        let plan = plan.with_context(|| format!("apt finds no way to get {package}; install it by hand"))?;
        Ok(plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next()).map(String::from).collect())
    }

    /// Returns a line for each, with its version and its source.
    pub(crate) fn unpack(&self, packages: &[String], folder: &Path) -> Result<Vec<String>> {
        const FORMAT: &str =
            "${Package} ${Version}, from the source ${source:Package}=${source:Version} ${Built-Using}";
        let (downloads, mut lines) = (tempfile::tempdir_in(self.home.path())?, Vec::new());
        process::run(self.command("apt-get").args(["-qq", "download"]).args(packages).current_dir(&downloads))?;
        for archive in fs::read_dir(&downloads)? {
            let archive = archive?.path();
            process::run(Command::new("dpkg-deb").arg("--extract").arg(&archive).arg(folder))?;
            lines.extend(answer(Command::new("dpkg-deb").args(["--show", "--showformat", FORMAT]).arg(archive)));
        }
        lines.sort();
        Ok(lines)
    }
}

/// Where Debian is, and its security fixes.
fn mirrors() -> Result<(String, Option<String>)> {
    if let Ok(mirror) = env::var(MIRROR) {
        return Ok((mirror.clone(), Some(format!("{}-security", mirror.trim_end_matches('/')))));
    }
    let query = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)", "Component: main"];
    let sources = answer(Command::new("apt-get").args(query)).unwrap_or_default();
    let find = |suite: &str, names: [&str; 2]| {
        let mut sources = sources.lines().filter_map(|line| line.split_once(' '));
        let is_debian =
            |address: &str| address.split('/').rfind(|part| !part.is_empty()).is_some_and(|last| names.contains(&last));
        sources.find(|(own, address)| own.ends_with(suite) && is_debian(address)).map(|(_, address)| address.to_owned())
    };
    // Only Debian's own archive has `-updates`.
    let mirror = ["-updates", ""].into_iter().find_map(|suite| find(suite, ["debian", "debian.list"]));
    let remedy = format!("set {MIRROR} to the address of one, which ends in /debian");
    let mirror = mirror.with_context(|| format!("this machine's apt uses no mirror of Debian; {remedy}"))?;
    Ok((mirror, find("-security", ["debian-security", "debian-security.list"])))
}
