//! The few file operations that slots are made with, so that tests can cut the power between any two.

use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use crate::protocol::Content;

/// Nothing lasts through a power cut until it is synced: a file for its bytes, and a folder for its names.
pub(crate) trait Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;
    /// Only the owner may read it, since it may hold secrets.
    fn write(&self, path: &Path, bytes: &mut dyn Read, is_program: bool) -> io::Result<()>;
    fn sync(&self, path: &Path) -> io::Result<()>;
    /// Within one folder.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Its parent must exist.
    fn make_folder(&self, path: &Path) -> io::Result<()>;
    /// A file, or a folder with all that it holds.
    fn remove(&self, path: &Path) -> io::Result<()>;
    fn names(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn text(&self, path: &Path) -> io::Result<String> {
        io::read_to_string(self.open(path)?)
    }

    fn holds(&self, path: &Path, content: &Content) -> bool {
        self.open(path).and_then(Content::read).is_ok_and(|found| found == *content)
    }

    /// Makes `folder`, and those above it, to last.
    fn ensure_folder(&self, folder: &Path) -> io::Result<()> {
        match folder.parent() {
            Some(parent) if self.names(folder).is_err() => {
                self.ensure_folder(parent)?;
                self.make_folder(folder)?;
                self.sync(parent)
            }
            _ => Ok(()),
        }
    }

    /// After a power cut the file is as it was, or else whole.
    fn replace(&self, path: &Path, mut bytes: &[u8]) -> io::Result<()> {
        let partial = path.with_extension("partial");
        self.write(&partial, &mut bytes, false)?;
        self.sync(&partial)?;
        self.rename(&partial, path)?;
        self.sync(path.parent().unwrap_or(path))
    }
}

/// The operating system's.
#[derive(Clone, Copy)]
pub(crate) struct Real;

impl Disk for Real {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(path)?))
    }

    fn write(&self, path: &Path, bytes: &mut dyn Read, is_program: bool) -> io::Result<()> {
        let mode = if is_program { 0o700 } else { 0o600 };
        io::copy(bytes, &mut File::options().write(true).create(true).truncate(true).mode(mode).open(path)?).map(drop)
    }

    fn sync(&self, path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        if fs::symlink_metadata(path)?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }
}

/// What this user may still write on the disk of `folder`.
pub(crate) fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    let blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    Some(blocks.saturating_mul(disk.f_frsize))
}
