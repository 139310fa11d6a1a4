//! Debian's kernel, with one camera driver and the modules that it needs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use super::{Apt, Modules, cached, files_under};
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
            let release = &apt.kernel_release("amd64")?;
            apt.unpack(&[format!("linux-image-{release}")], root.path())?;
            build(&apt, release, root.path())?;

            fs::copy(root.path().join(format!("boot/vmlinuz-{release}")), kernel.image())?;
            fs::create_dir(kernel.modules())?;
            for (place, module) in Modules::under(root.path())?.with_needs([driver])?.iter().enumerate() {
                fs::write(kernel.modules().join(format!("{place:02}-{}.ko", module.name)), module.code()?)?;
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
