//! Folders of what has been fetched, which are kept between runs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::toolchain;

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

pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        files.extend(if entry.file_type()?.is_dir() { files_under(&entry.path())? } else { vec![entry.path()] });
    }
    files.sort();
    Ok(files)
}
