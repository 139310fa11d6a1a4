//! Updating the keeper itself.
//!
//! The installed program is never replaced. It is always started first, and hands its process over to a renewed one in
//! the root. Each hand-over is a strike, which the renewed keeper clears once it has answered requests for a while.
//! After three strikes, or if it fails its checksum, the installed one does the work.

use std::{
    env, fs,
    io::{self, Read},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use crate::{
    cli,
    disk::{Disk, Real},
    protocol::Content,
};

const FOLDER: &str = "renewed";
const PROGRAM: &str = "lenslet-keeper";
const CHECKSUM: &str = "sha256";
const STRIKES: &str = "strikes";
const MAX_STRIKES: u32 = 3;
const PROOF: Duration = Duration::from_secs(30);

/// A renewed keeper finds the path of the installed one, and its own checksum, in these.
const INSTALLED: &str = "LENSLET_KEEPER_INSTALLED";
const RENEWED: &str = "LENSLET_KEEPER_RENEWED";

/// This keeper's checksum, if it is a renewed one.
pub(crate) fn checksum() -> Option<String> {
    env::var(RENEWED).ok()
}

/// Stores a keeper, if it is whole and runs on this box.
pub(crate) fn install(root: &Path, bytes: &mut dyn Read, content: &Content) -> io::Result<()> {
    let folder = root.join(FOLDER);
    let partial = folder.join("incoming");
    let written = Real.ensure_folder(&folder).and_then(|()| Real.write(&partial, bytes, true));
    let installed = written.and_then(|()| Real.sync(&partial)).and_then(|()| {
        let runs = || Command::new(&partial).arg("--version").stdout(Stdio::null()).status();
        if !Real.holds(&partial, content) || !runs()?.success() {
            return Err(io::Error::other("it is damaged, or does not run on this box"));
        }
        drop(fs::remove_file(folder.join(STRIKES)));
        Real.rename(&partial, &folder.join(PROGRAM))?;
        Real.replace(&folder.join(CHECKSUM), content.sha256.as_bytes())
    });
    installed.inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Becomes the renewed keeper, started in the folder `origin`. If there is one but this returns, it says why.
pub(crate) fn hand_over(root: &Path, origin: &Path) -> Option<String> {
    let folder = root.join(FOLDER);
    let wanted = Real.text(&folder.join(CHECKSUM)).ok().filter(|_| checksum().is_none())?;
    let Err(reason) = strike(&folder, &wanted).and_then(|()| -> Result<std::convert::Infallible, _> {
        let mut renewed = Command::new(folder.join(PROGRAM));
        renewed.args(env::args_os().skip(1)).current_dir(origin).env(RENEWED, &wanted);
        let error = env::current_exe().map_or_else(|error| error, |own| renewed.env(INSTALLED, own).exec());
        // The attempt has already changed the working folder.
        drop(env::set_current_dir(root));
        Err(format!("cannot be started: {error}"))
    });
    Some(reason)
}

/// Clears the strikes, if this is a renewed keeper that lasts and answers.
pub(crate) fn prove(root: &Path) {
    if checksum().is_some() {
        thread::sleep(PROOF);
        if cli::status().is_ok() {
            drop(fs::remove_file(root.join(FOLDER).join(STRIKES)));
        }
    }
}

/// Becomes the installed keeper, as it is at boot.
pub(crate) fn start_again(origin: &Path) -> io::Error {
    match env::var_os(INSTALLED).map_or_else(env::current_exe, |path| Ok(path.into())) {
        Ok(installed) => {
            Command::new(installed).args(env::args_os().skip(1)).current_dir(origin).env_remove(RENEWED).exec()
        }
        Err(error) => error,
    }
}

fn strike(folder: &Path, sha256: &str) -> Result<(), String> {
    let strikes = Real.text(&folder.join(STRIKES)).map_or(0, |text| text.parse().unwrap_or(MAX_STRIKES));
    if strikes >= MAX_STRIKES {
        return Err(format!("has failed {MAX_STRIKES} times"));
    }
    if !Real.open(&folder.join(PROGRAM)).and_then(Content::read).is_ok_and(|found| found.sha256 == sha256) {
        return Err("is damaged".into());
    }
    let counted = Real.replace(&folder.join(STRIKES), (strikes + 1).to_string().as_bytes());
    counted.map_err(|error| format!("cannot be put on trial: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewed_keeper_must_be_whole_and_run_and_has_three_chances() {
        let root = tempfile::tempdir().unwrap();
        let (folder, good, bad) = (root.path().join(FOLDER), &b"#!/bin/sh\n"[..], &b"#!/bin/sh\nexit 1\n"[..]);
        let put = |mut bytes: &[u8], promised: &[u8]| install(root.path(), &mut bytes, &Content::of(promised));
        assert!(put(bad, bad).is_err() && put(good, bad).is_err());
        assert!(Real.names(&folder).unwrap().is_empty());

        let start = || strike(&folder, &Content::of(good).sha256);
        put(good, good).unwrap();
        assert_eq!([(); 4].map(|()| start().is_ok()), [true, true, true, false]);
        put(good, good).unwrap();
        assert_eq!(start(), Ok(()));
        fs::write(folder.join(PROGRAM), bad).unwrap();
        assert_eq!(start(), Err("is damaged".into()));
    }
}
