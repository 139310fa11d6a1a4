//! What an init system and `modprobe` would do.

use std::{
    ffi::CString,
    fs::{self, File},
    io,
    path::PathBuf,
};

use anyhow::{Context, Result};
use rustix::{
    mount::{MountFlags, mount},
    system::{RebootCommand, finit_module, reboot, uname},
};

/// Mounts the kernel's file systems, and loads every module but the camera's driver.
pub(super) fn start() -> Result<()> {
    println!("Linux {}", uname().release().to_string_lossy());
    for (kind, folder) in [("devtmpfs", "/dev"), ("proc", "/proc"), ("sysfs", "/sys")] {
        fs::create_dir_all(folder)?;
        mount(kind, folder, kind, MountFlags::empty(), None)?;
    }
    let mut modules = modules()?;
    modules.pop();
    modules.into_iter().try_for_each(|module| load(module, ""))
}

pub(super) fn load_driver(options: &str) -> Result<()> {
    load(modules()?.pop().context("there is no driver")?, options)
}

pub(super) fn stop() {
    let _ = rustix::termios::tcdrain(io::stdout());
    let _ = reboot(RebootCommand::Restart);
}

fn modules() -> Result<Vec<PathBuf>> {
    let mut modules: Vec<_> = fs::read_dir("/")?.flatten().map(|entry| entry.path()).collect();
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "ko"));
    modules.sort();
    Ok(modules)
}

fn load(module: PathBuf, options: &str) -> Result<()> {
    finit_module(File::open(&module)?, &CString::new(options)?, 0)
        .with_context(|| format!("cannot load {}", module.display()))
}
