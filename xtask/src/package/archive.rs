//! Tarballs and Debian's archives, whose bytes depend only on what is put in them.

use std::{collections::BTreeMap, io, path::Path};

use flate2::{Compression, write::GzEncoder};
use tar::{EntryType, Header};

#[derive(Clone)]
pub(super) struct File {
    /// Relative.
    pub(super) path: String,
    pub(super) mode: u32,
    pub(super) bytes: Vec<u8>,
}

impl File {
    pub(super) fn plain(path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.trim_start_matches('/').into(), mode: 0o644, bytes: bytes.into() }
    }

    pub(super) fn program(path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { mode: 0o755, ..Self::plain(path, bytes) }
    }

    pub(super) fn under(self, folder: &str) -> Self {
        Self { path: format!("{folder}/{}", self.path), ..self }
    }
}

/// `files` and their folders, in order, all root's and of one `time`.
pub(super) fn tar_gz(files: &[File], time: u64) -> io::Result<Vec<u8>> {
    let mut entries = BTreeMap::new();
    for file in files {
        let folders = Path::new(&file.path).ancestors().skip(1).filter(|folder| *folder != "");
        entries.extend(folders.map(|folder| (folder, None)));
        entries.insert(Path::new(&file.path), Some(file));
    }
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, file) in entries {
        let (mut header, bytes) = (Header::new_gnu(), file.map_or(&[][..], |file| &file.bytes));
        header.set_entry_type(if file.is_some() { EntryType::Regular } else { EntryType::Directory });
        header.set_mode(file.map_or(0o755, |file| file.mode));
        header.set_size(bytes.len() as u64);
        header.set_mtime(time);
        header.set_uid(0);
        header.set_gid(0);
        header.set_username("root")?;
        header.set_groupname("root")?;
        tar.append_data(&mut header, path, bytes)?;
    }
    tar.into_inner()?.finish()
}

pub(super) fn deb(control: &[File], data: &[File], time: u64) -> io::Result<Vec<u8>> {
    let (control, data, mut archive) = (tar_gz(control, time)?, tar_gz(data, time)?, ar::Builder::new(Vec::new()));
    for (name, bytes) in [("debian-binary", &b"2.0\n"[..]), ("control.tar.gz", &control), ("data.tar.gz", &data)] {
        let mut header = ar::Header::new(name.into(), bytes.len() as u64);
        header.set_mode(0o100_644);
        header.set_mtime(time);
        archive.append(&header, bytes)?;
    }
    archive.into_inner()
}
