//! The machine's only file system: a cpio archive of files in one folder.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub(super) struct Initramfs {
    path: PathBuf,
    archive: File,
}

impl Initramfs {
    pub(super) fn create(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), archive: File::create(path)? })
    }

    pub(super) fn add(&mut self, name: &str, source: &Path) -> Result<()> {
        let file = File::open(source).with_context(|| format!("cannot read {}", source.display()))?;
        self.entry(name, file.metadata()?.len(), file)
    }

    pub(super) fn finish(mut self) -> Result<PathBuf> {
        self.entry("TRAILER!!!", 0, io::empty())?;
        Ok(self.path)
    }

    fn entry(&mut self, name: &str, size: u64, mut content: impl Read) -> Result<()> {
        let (executable_file, links, name_size) = (0o100_755, 1, name.len() as u64 + 1);
        let fields = [0, executable_file, 0, 0, links, 0, size, 0, 0, 0, 0, name_size, 0];
        write!(self.archive, "070701{}{name}\0", fields.map(|field| format!("{field:08x}")).concat())?;
        self.align()?;
        io::copy(&mut content, &mut self.archive)?;
        self.align()
    }

    fn align(&mut self) -> Result<()> {
        let padding = self.archive.stream_position()?.wrapping_neg() % 4;
        Ok(self.archive.write_all(&[0; 3][..padding as usize])?)
    }
}
