//! Files that get their names only when they are whole.

use std::{
    fs::{File, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use lenslet::Error;
use tempfile::NamedTempFile;

/// Until it is published it is `NAME.XXXXXX.partial`, and it is removed if it is dropped.
pub(super) struct Output {
    partial: NamedTempFile,
    path: PathBuf,
}

impl Output {
    /// Fails at once if the disk has no room for `bytes`.
    pub(super) fn create(path: &Path, bytes: u64) -> Result<Self, Error> {
        let refuse = |message: String| Error::input(message).at(path.display());
        let target = resolved(path);
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") || target.metadata().is_ok_and(|old| !old.is_file()) {
            return Err(refuse("this is not a file; name a file to write".into()));
        }
        let mut prefix = target.file_name().unwrap_or_default().to_owned();
        prefix.push(".");
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix).suffix(".partial").permissions(Permissions::from_mode(0o666));
        let partial = builder.tempfile_in(folder(&target)).map_err(|error| {
            refuse(format!("cannot be written ({}); check that its folder exists and is writable", error.kind()))
        })?;
        // Some network file systems give no sizes.
        let disk = rustix::fs::fstatvfs(partial.as_file()).ok().filter(|disk| disk.f_blocks > 0);
        if let Some(free) = disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)).filter(|&free| free < bytes) {
            let (needed, free) = (bytes.div_ceil(1_000_000), free / 1_000_000);
            return Err(refuse(format!("it needs {needed} MB, and its disk has {free} MB free; make room")));
        }
        Ok(Self { partial, path: target })
    }

    pub(super) fn file(&self) -> &File {
        self.partial.as_file()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

/// Gives all `outputs` their names, once all are on the disk and a last `check` has passed.
pub(super) fn publish(outputs: Vec<Output>, check: &dyn Fn() -> Result<()>) -> Result<()> {
    outputs.iter().try_for_each(|output| output.file().sync_all().with_context(|| cannot_write(&output.path)))?;
    check()?;
    outputs.into_iter().try_for_each(|Output { partial, path }| {
        partial.persist(&path).map(drop).map_err(|failure| failure.error).with_context(|| cannot_write(&path))
    })
}

/// Refuses to let one file take the place of another.
pub(super) fn check_distinct<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let mut seen = Vec::new();
    for path in paths {
        if seen.contains(&resolved(path)) {
            return Err(Error::input("this file is named twice; give each output a name of its own").at(path.display()));
        }
        seen.push(resolved(path));
    }
    Ok(())
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// With its links followed, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(folder(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}
