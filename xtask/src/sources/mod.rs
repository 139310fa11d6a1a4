//! Lenslet's own sources: live in a checkout, or carried inside an installed tool.

mod listing;

use std::{
    borrow::Cow,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use lenslet::Error;

use crate::toolchain;

/// Names and contents, in order. Empty unless the tool is installed.
static CARRIED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Tells the build script that the sources will stay where they are.
pub(crate) const VARIABLE: &str = "LENSLET_SOURCES";

pub(crate) fn are_carried() -> bool {
    !CARRIED.is_empty()
}

/// The sources that firmware is built with: those that the tool was built from, or an installed tool's copy in the
/// user's cache, which is unpacked at the first build.
pub fn checkout() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| match are_carried() {
        true => toolchain::cache().join(env!("CARGO_PKG_VERSION")),
        false => Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tool's crate lies among them").into(),
    });
    &FOLDER
}

/// The folder of footage that `LENSLET_DATA` names, for trials.
pub(crate) fn footage() -> Option<PathBuf> {
    std::env::var_os("LENSLET_DATA").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Makes sure that [`checkout`] holds this tool's sources.
pub(crate) fn prepare() -> Result<(), Error> {
    if are_carried() { unpack(checkout()) } else { Ok(()) }
}

/// The names of the files, relative to [`checkout`].
pub(crate) fn names() -> io::Result<Vec<String>> {
    if are_carried() { Ok(CARRIED.iter().map(|&(name, _)| name.into()).collect()) } else { listing::names(checkout()) }
}

pub(crate) fn read(name: &str) -> io::Result<Cow<'static, [u8]>> {
    match CARRIED.binary_search_by_key(&name, |(name, _)| name) {
        Ok(index) => Ok(CARRIED[index].1.into()),
        Err(_) => fs::read(checkout().join(name)).map(Cow::from),
    }
}

/// Makes `folder` a copy of the sources, which git ignores. What is built in it stays.
pub(crate) fn unpack(folder: &Path) -> Result<(), Error> {
    let copy = || {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join(".lock"))?;
        lock.lock()?;
        update(&folder.join(".gitignore"), "*\n")?;
        let names = names()?;
        for stale in listing::names(folder)?.iter().filter(|name| !names.contains(name)) {
            fs::remove_file(folder.join(stale))?;
        }
        names.iter().try_for_each(|name| update(&folder.join(name), read(name)?).map(drop))
    };
    copy().map_err(|error: io::Error| {
        let remedy = "check its permissions, and the room on its disk";
        Error::failed(format!("cannot unpack Lenslet's sources into {}: {error}; {remedy}", folder.display()))
    })
}

/// Leaves an unchanged file alone, so that cargo finds nothing to do. Says whether it changed.
pub(crate) fn update(file: &Path, content: impl AsRef<[u8]>) -> io::Result<bool> {
    let changed = fs::read(file).map_or(true, |before| before != content.as_ref());
    if changed {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(file, content)?;
    }
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_again_repairs_the_sources_and_touches_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        unpack(folder.path()).unwrap();
        let written = || path("Cargo.lock").metadata().unwrap().modified().unwrap();
        let before = written();
        for name in ["boards/pi4.toml", "runtime/src/stale.rs", "target/built"] {
            update(&path(name), "changed").unwrap();
        }
        unpack(folder.path()).unwrap();
        assert_eq!(fs::read(path("boards/pi4.toml")).unwrap(), *read("boards/pi4.toml").unwrap());
        assert!(!path("runtime/src/stale.rs").exists() && path("target/built").exists() && written() == before);
    }
}
