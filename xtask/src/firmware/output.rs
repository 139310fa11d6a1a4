//! What is made for a box: its name, and its file in the folder of `--out`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use lenslet::Error;

/// The words of `name` in lower case, with `joint` between them, as packages, units and hosts are named.
pub(crate) fn plain(name: &str, joint: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(joint).to_lowercase()
}

/// Copies `program` into `folder` as `name`, even over a running one. Returns the copy and its size.
pub fn install(program: &Path, folder: &Path, name: &str) -> Result<(PathBuf, u64)> {
    deliver(folder, name, |partial| fs::copy(program, partial))
}

/// Has `write` make a file, which gets its `name` in `folder` only once it is whole.
pub(crate) fn deliver<T>(
    folder: &Path,
    name: &str,
    write: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<(PathBuf, T)> {
    let (partial, file) = (folder.join(format!(".{name}.partial")), folder.join(name));
    let written = fs::create_dir_all(folder).and_then(|()| write(&partial));
    let outcome = written.and_then(|outcome| fs::rename(&partial, &file).map(|()| outcome)).map_err(|error| {
        drop(fs::remove_file(&partial));
        cannot_write(&file, &error)
    })?;
    Ok((file, outcome))
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot write {}: {error}; give --out another folder", path.display()))
}
