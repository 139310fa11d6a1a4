//! Trials of the road firmware against Linux's real camera drivers, in a virtual machine with no network.
//!
//! This side gathers a kernel, QEMU and the machine's files. The trials themselves are in `xtask/guest`, which is the
//! machine's first process. Images are made and booted with the same parts.

mod apt;
mod clip;
mod initramfs;
mod kernel;
mod modules;
mod qemu;

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use lenslet_settings::Document;

use self::kernel::Kernel;
pub(crate) use self::{
    apt::Apt,
    initramfs::Initramfs,
    modules::{Module, Modules, files_under},
    qemu::{Machine, Qemu},
};
use crate::{
    board::Board,
    checkout, compiler,
    firmware::{self, Options},
    process, toolchain,
};

const TARGET: &str = "x86_64-unknown-linux-gnu";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trial {
    Cameras,
    Loopback,
}

impl Trial {
    pub(crate) fn run(self, quick: bool) -> Result<()> {
        let (qemu, began) = (Qemu::for_pc()?, Instant::now());
        let pipeline =
            compiler::compile(&Document::read(&checkout().join("configs/road.toml"))?, Board::this_machine())?;
        let road = firmware::build(&pipeline, Options { cameras: true, must_be_static: true })?;

        let work = tempfile::tempdir()?;
        let mut files = Initramfs::create(&work.path().join("initramfs"))?;
        files.add("init", &guest()?)?;
        files.add("road", &road)?;
        let (name, kernel) = match self {
            Self::Cameras => ("cameras", Kernel::with_vivid()?),
            Self::Loopback => {
                for file in clip::prepare(work.path(), &road, quick)? {
                    files.add(&file.file_name().unwrap_or_default().to_string_lossy(), &file)?;
                }
                ("loopback", Kernel::with_loopback()?)
            }
        };
        for module in fs::read_dir(kernel.modules())? {
            let module = module?;
            files.add(&module.file_name().to_string_lossy(), &module.path())?;
        }

        let (rounds, minutes) = if quick { ("quick", 15) } else { ("full", 60) };
        qemu.boot(&kernel.image(), &files.finish()?, &[name, rounds], Duration::from_secs(60 * minutes))?;
        println!("The trial passed, in {} s", began.elapsed().as_secs());
        Ok(())
    }
}

fn guest() -> Result<PathBuf> {
    let builds = firmware::home()?.join("guest");
    let mut cargo = toolchain::cargo("build", TARGET)?;
    cargo.args(["--release", "--package", "lenslet-guest", "--examples", "--target-dir"]).arg(&builds);
    process::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static"))?;
    Ok(builds.join(TARGET).join("release/examples/lenslet-guest"))
}

/// The folder `name` in the user's cache, which `fill` makes if it is not there. An interrupted one is never used.
pub(crate) fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    cached_afresh(name, false, fill)
}

/// As [`cached`], but `again` replaces what is there, once the new one is whole.
pub(crate) fn cached_afresh(name: &str, again: bool, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = std::path::absolute(toolchain::cache().join("vm"))?;
    let (folder, partial) = (cache.join(name), cache.join(format!("{name}.partial")));
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    if again || !folder.exists() {
        eprintln!("Fetching {name} into {}", folder.display());
        drop(fs::remove_dir_all(&partial));
        fs::create_dir(&partial)?;
        fill(&partial)?;
        let old = tempfile::tempdir_in(&cache)?;
        drop(fs::rename(&folder, old.path().join(name)));
        fs::rename(&partial, &folder)?;
    }
    Ok(folder)
}
