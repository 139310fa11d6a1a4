//! Trials of the road firmware against Linux's real camera drivers, in a virtual machine with no network.
//!
//! This side gathers a kernel, QEMU and the machine's files. The trials themselves are in `xtask/guest`, which is the
//! machine's first process.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{Initramfs, Qemu, TARGET, clip, kernel::Kernel};
use crate::{
    board::Board,
    firmware::{self, Options},
    process, toolchain,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trial {
    Cameras,
    Loopback,
}

impl Trial {
    pub(crate) fn run(self, quick: bool) -> Result<()> {
        let (qemu, began) = (Qemu::for_pc()?, Instant::now());
        let pipeline = firmware::plan_own("configs/road.toml", Board::this_machine())?;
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
