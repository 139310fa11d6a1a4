//! The build folder of the install trial. It holds only what is built from the registry, so that all of Lenslet must
//! come from the installed tool.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{firmware, process, toolchain};

/// One of these is in the name of each file that is built from Lenslet's crates, a project or a generated package.
const OWN: [&str; 5] = ["lenslet", "xtask", "pipeline", "firmware-", "box-"];

/// Returns the folder, with copies of the registry's crates that the checkout has built already.
pub(super) fn prepare() -> Result<PathBuf> {
    let (home, release) = (firmware::home()?, format!("build/{}/release", toolchain::host()?));
    let builds = home.join("trial");
    forget_own_crates(&builds)?;
    let tool = home.with_file_name("debug");
    for (from, to) in
        [(tool, "host/debug"), (home.join("build/release"), "build/release"), (home.join(&release), &release)]
    {
        for part in [".fingerprint", "build", "deps"] {
            copy_others(&from.join(part), &builds.join("firmware").join(to).join(part))?;
        }
    }
    Ok(builds)
}

pub(super) fn forget_own_crates(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        match (is_own(&name), path.is_dir()) {
            (true, true) => fs::remove_dir_all(path)?,
            (true, false) => fs::remove_file(path)?,
            (false, true) => forget_own_crates(&path)?,
            (false, false) => {}
        }
    }
    Ok(())
}

/// Copies what `to` lacks, with its times, by which cargo finds it fresh. Test programs have no ending, and stay behind.
fn copy_others(from: &Path, to: &Path) -> Result<()> {
    let entries = fs::read_dir(from).into_iter().flatten().flatten();
    let names = entries
        .filter(|entry| entry.path().is_dir() || entry.path().extension().is_some())
        .map(|entry| entry.file_name());
    let names: Vec<_> = names.filter(|name| !is_own(&name.to_string_lossy()) && !to.join(name).exists()).collect();
    fs::create_dir_all(to)?;
    names.chunks(500).try_for_each(|names| {
        process::run(Command::new("cp").current_dir(from).args(["-pR", "--"]).args(names).arg(to))
    })
}

fn is_own(name: &str) -> bool {
    OWN.iter().any(|own| name.contains(own))
}
