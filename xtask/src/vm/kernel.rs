//! Debian's kernel, with one camera driver and the modules that it needs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use super::{apt::Apt, cached};
use crate::{process, tools};

pub(super) struct Kernel(PathBuf);

impl Kernel {
    pub(super) fn with_vivid() -> Result<Self> {
        Self::fetch("vivid", |_, _, _| Ok(()))
    }

    pub(super) fn with_loopback() -> Result<Self> {
        Self::fetch("v4l2loopback", build_loopback)
    }

    pub(super) fn image(&self) -> PathBuf {
        self.0.join("vmlinuz")
    }

    /// A folder of modules whose names sort in the order of loading. The driver is last.
    pub(super) fn modules(&self) -> PathBuf {
        self.0.join("modules")
    }

    /// `build` is given the kernel's release and the folder that it is unpacked in.
    fn fetch(driver: &str, build: fn(&Apt, &str, &Path) -> Result<()>) -> Result<Self> {
        let fill = |folder: &Path| {
            let (apt, root, kernel) = (Apt::new()?, tempfile::tempdir_in(folder)?, Self(folder.into()));
            let packages = apt.dependencies("linux-image-amd64")?;
            let release = packages.iter().find_map(|package| package.strip_prefix("linux-image-"));
            let release = release.context("linux-image-amd64 names no kernel")?;
            apt.unpack(&[format!("linux-image-{release}")], root.path())?;
            build(&apt, release, root.path())?;

            fs::copy(root.path().join(format!("boot/vmlinuz-{release}")), kernel.image())?;
            fs::create_dir(kernel.modules())?;
            let mut modules = Vec::new();
            add_module(driver, &files_under(root.path())?, &mut modules)?;
            for (place, (name, code)) in modules.iter().enumerate() {
                fs::write(kernel.modules().join(format!("{place:02}-{name}.ko")), code)?;
            }
            Ok(())
        };
        cached(&format!("linux-with-{driver}"), fill).map(Self)
    }
}

/// Debian has this module only as source.
fn build_loopback(apt: &Apt, release: &str, root: &Path) -> Result<()> {
    tools::MODULE_TOOLS.ensure()?;
    let headers = format!("linux-headers-{release}");
    let mut packages = apt.dependencies(&headers)?;
    packages.retain(|package| package.starts_with("linux-headers-") || package.starts_with("linux-kbuild-"));
    packages.extend([headers.clone(), "v4l2loopback-dkms".into()]);
    apt.unpack(&packages, root)?;

    let sources = root.join("usr/src");
    let makefile = sources.join(&headers).join("Makefile");
    fs::write(&makefile, fs::read_to_string(&makefile)?.replace("/usr/src", &sources.to_string_lossy()))?;
    let code = files_under(&sources)?.into_iter().find(|file| file.ends_with("v4l2loopback.c"));
    let module = code.context("v4l2loopback-dkms holds no source")?.with_file_name("");
    let mut make = Command::new("make");
    make.args(["--silent", "-C"])
        .arg(sources.join(headers))
        .arg(format!("M={}", module.components().as_path().display()));
    process::run(make.args(["CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"]))
}

/// Adds the module `name` after those that it depends on.
fn add_module(name: &str, files: &[PathBuf], modules: &mut Vec<(String, Vec<u8>)>) -> Result<()> {
    if modules.iter().any(|(added, _)| added == name) {
        return Ok(());
    }
    let find = |ending: &str| files.iter().find(|file| file.ends_with(format!("{name}{ending}")));
    let code = match find(".ko") {
        Some(file) => fs::read(file)?,
        None => {
            let file = find(".ko.xz").with_context(|| format!("the kernel has no module {name}"))?;
            let xz = Command::new("xz").arg("-dc").arg(file).output().context("cannot start xz; install xz-utils")?;
            ensure!(xz.status.success(), "cannot decompress {}", file.display());
            xz.stdout
        }
    };
    let depends = code.split(|&byte| byte == 0).find_map(|text| text.strip_prefix(b"depends="));
    for dependency in String::from_utf8_lossy(depends.unwrap_or_default()).split_terminator(',') {
        add_module(dependency, files, modules)?;
    }
    modules.push((name.into(), code));
    Ok(())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        files.extend(if entry.file_type()?.is_dir() { files_under(&entry.path())? } else { vec![entry.path()] });
    }
    Ok(files)
}
