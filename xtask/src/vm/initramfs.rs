//! The file system that a kernel starts with: a cpio archive.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

const FOLDER: u64 = 0o040_755;
const FILE: u64 = 0o100_000;
const LINK: u64 = 0o120_777;
const DEVICE: u64 = 0o020_600;

/// Everything in it is root's. An entry's folders are added before it.
pub(crate) struct Initramfs {
    path: PathBuf,
    archive: File,
    folders: BTreeSet<String>,
}

impl Initramfs {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let mut this = Self { path: path.into(), archive: File::create(path)?, folders: BTreeSet::new() };
        this.folder(".")?;
        Ok(this)
    }

    /// Copies a file in, as a program.
    pub(crate) fn add(&mut self, name: &str, source: &Path) -> Result<()> {
        self.write(name, 0o755, fs::read(source).with_context(|| format!("cannot read {}", source.display()))?)
    }

    pub(crate) fn write(&mut self, name: &str, permissions: u64, content: impl AsRef<[u8]>) -> Result<()> {
        self.entry(name, FILE | permissions, [0, 0], content.as_ref())
    }

    pub(crate) fn link(&mut self, name: &str, target: &str) -> Result<()> {
        self.entry(name, LINK, [0, 0], target.as_bytes())
    }

    /// A character device, by its major and minor number.
    pub(crate) fn device(&mut self, name: &str, numbers: [u64; 2]) -> Result<()> {
        self.entry(name, DEVICE, numbers, &[])
    }

    pub(crate) fn folder(&mut self, name: &str) -> Result<()> {
        if self.folders.insert(name.into()) { self.entry(name, FOLDER, [0, 0], &[]) } else { Ok(()) }
    }

    pub(crate) fn finish(mut self) -> Result<PathBuf> {
        self.entry("TRAILER!!!", 0, [0, 0], &[])?;
        Ok(self.path)
    }

    fn entry(&mut self, name: &str, mode: u64, [major, minor]: [u64; 2], content: &[u8]) -> Result<()> {
        let name = name.trim_start_matches('/');
        if let Some((folder, _)) = name.rsplit_once('/') {
            self.folder(folder)?;
        }
        let (links, size, name_size) = (1, content.len() as u64, name.len() as u64 + 1);
        let fields = [0, mode, 0, 0, links, 0, size, 0, 0, major, minor, name_size, 0];
        self.aligned(format!("070701{}{name}\0", fields.map(|field| format!("{field:08x}")).concat()).as_bytes())?;
        self.aligned(content)
    }

    fn aligned(&mut self, bytes: &[u8]) -> Result<()> {
        self.archive.write_all(bytes)?;
        let padding = self.archive.stream_position()?.wrapping_neg() % 4;
        Ok(self.archive.write_all(&[0; 3][..padding as usize])?)
    }
}
