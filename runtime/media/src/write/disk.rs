//! Output files: where they go, what to say when they cannot be written, and the room left for others.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
};

use lenslet_core::{Error, Setup, Value};

/// A sink whose `file` is this writes nothing.
pub(super) const OFF: &str = "off";

/// Where the sink's `file` is, or `None` if that is "off" or the run has no output folder. `suffix` ends the default name.
pub fn destination(setup: &Setup<'_>, file: &Value<String>, suffix: &str) -> Option<PathBuf> {
    let folder = Path::new(setup.run.out.as_ref()?);
    Some(match setup.values.get(file) {
        OFF => return None,
        "" => folder.join(format!("{}{suffix}", setup.name)),
        name => folder.join(name),
    })
}

/// Whether the sink keeps to the clock, and so must outlast the faults of its disk.
pub(crate) fn is_live(setup: &Setup<'_>) -> bool {
    !setup.recorded && !setup.run.lockstep
}

/// Creates or empties a file, and makes its folder if need be.
pub(super) fn create(path: &Path) -> io::Result<File> {
    open(path, true)
}

fn open(path: &Path, empties: bool) -> io::Result<File> {
    let create = || File::options().read(true).write(true).create(true).truncate(empties).open(path);
    create().or_else(|error| match path.parent() {
        Some(folder) if error.kind() == io::ErrorKind::NotFound => fs::create_dir_all(folder).and_then(|()| create()),
        _ => Err(error),
    })
}

/// A file's device and inode.
pub(super) type Identity = (u64, u64);

pub(super) fn identity(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
}

/// Why `path` cannot be written, and the remedy.
pub fn unwritable(path: &Path, error: &io::Error) -> Error {
    use io::ErrorKind::*;
    let error = match error.kind() {
        StorageFull | QuotaExceeded => Error::failed("the disk is full; free some space, or give another `--out`"),
        PermissionDenied => Error::input("this user may not write there; check the folder, or give another `--out`"),
        ReadOnlyFilesystem => Error::input("the disk is read-only; give another `--out`"),
        NotADirectory | AlreadyExists => Error::input("a file is where a folder should be; give another `--out`"),
        IsADirectory => Error::input("a folder has that name; set another `file`"),
        _ => Error::failed(error),
    };
    error.at(format_args!("cannot write {}", path.display()))
}

/// Keeps a little of the disk free, so that the system and the settings still have room.
#[derive(Default)]
pub(super) struct Floor {
    /// What may be written before the disk is asked again.
    allowance: u64,
}

impl Floor {
    /// Fails as a full disk does if `bytes` more in `file` would leave too little.
    pub(super) fn claim(&mut self, file: &File, bytes: u64) -> io::Result<()> {
        if bytes >= self.allowance {
            let room = room(file);
            if bytes >= room {
                self.allowance = 0;
                return Err(io::ErrorKind::StorageFull.into());
            }
            // Others write to the same disk, so look again soon.
            self.allowance = room.min(bytes + (256 << 10));
        }
        self.allowance -= bytes;
        Ok(())
    }
}

/// The capacity of the disk of `file`, and what is free. Some file systems, and pipes, report no capacity at all.
fn space(file: &File) -> (u64, u64) {
    rustix::fs::fstatvfs(file).map_or((0, 0), |disk| {
        (disk.f_blocks.saturating_mul(disk.f_frsize), disk.f_bavail.saturating_mul(disk.f_frsize))
    })
}

fn floor(capacity: u64) -> u64 {
    (capacity / 50).min(32 << 20)
}

/// The free bytes on the disk of `file`, above the floor that every sink leaves.
pub fn room(file: &File) -> u64 {
    let (capacity, free) = space(file);
    above_floor(capacity, free)
}

fn above_floor(capacity: u64, free: u64) -> u64 {
    if capacity == 0 { u64::MAX } else { free.saturating_sub(floor(capacity)) }
}

/// How much must be freed for `bytes` more on the disk of `file` to leave `spare` above the floor, for the other sinks.
/// On a small disk a tenth is spare enough.
pub(crate) fn shortfall(file: &File, bytes: u64, spare: u64) -> u64 {
    let (capacity, free) = space(file);
    if capacity == 0 { 0 } else { (bytes + floor(capacity) + spare.min(capacity / 10)).saturating_sub(free) }
}

/// A file that grows by whole records only.
pub(super) struct Appender {
    path: PathBuf,
    file: File,
    length: u64,
    floor: Floor,
}

impl Appender {
    pub(super) fn create(path: &Path) -> Result<Self, Error> {
        let file = create(path).map_err(|error| unwritable(path, &error))?;
        Ok(Self { path: path.into(), file, length: 0, floor: Floor::default() })
    }

    /// Opens or creates a file of lines, to add more. A last line that a power cut left unfinished is removed.
    pub(super) fn resume(path: &Path) -> Result<Self, Error> {
        let opened = open(path, false).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (length, file) = opened.map_err(|error| unwritable(path, &error))?;
        let mut appender = Self { path: path.into(), file, length, floor: Floor::default() };
        let (mut whole, mut block) = (length, [0; 4096]);
        while whole > 0 {
            let block = &mut block[..whole.min(4096) as usize];
            whole -= block.len() as u64;
            appender.read_back(whole, block)?;
            if let Some(end) = block.iter().rposition(|&byte| byte == b'\n') {
                whole += end as u64 + 1;
                break;
            }
        }
        if whole < length {
            log::warn!("{} ended in an unfinished line, which is removed", path.display());
        }
        appender.shorten(whole).map(|()| appender)
    }

    /// Drops all after `length`, and goes on from there.
    pub(super) fn shorten(&mut self, length: u64) -> Result<(), Error> {
        if length < self.length {
            self.file.set_len(length).map_err(|error| unwritable(&self.path, &error))?;
            self.length = length;
        }
        self.file.seek(SeekFrom::Start(self.length)).map(drop).map_err(|error| unwritable(&self.path, &error))
    }

    /// Whether its path still leads to it, and nobody else has changed its length. A pipe or a device has none.
    pub(super) fn is_in_place(&self) -> bool {
        let (Ok(own), Ok(found)) = (self.file.metadata(), fs::metadata(&self.path)) else { return false };
        (own.dev(), own.ino()) == (found.dev(), found.ino()) && (found.len() == self.length || !found.is_file())
    }

    pub(super) fn sync(&self) -> Result<(), Error> {
        self.file.sync_data().map_err(|error| unwritable(&self.path, &error))
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }

    /// Hands all of `record` to the system, or leaves the file as it was.
    pub(super) fn append(&mut self, record: &[u8]) -> Result<(), Error> {
        self.floor.claim(&self.file, record.len() as u64).map_err(|error| unwritable(&self.path, &error))?;
        self.append_reserved(record)
    }

    /// Like [`Appender::append`], but may go under the floor, as the end of a file must.
    pub(super) fn append_reserved(&mut self, record: &[u8]) -> Result<(), Error> {
        if let Err(error) = self.file.write_all(record) {
            // A pipe can do neither, and the first error is the one to report.
            let _ = self.file.set_len(self.length);
            let _ = rustix::fs::seek(&self.file, rustix::fs::SeekFrom::Start(self.length));
            return Err(unwritable(&self.path, &error));
        }
        self.length += record.len() as u64;
        Ok(())
    }

    pub(super) fn overwrite(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.file.write_all_at(bytes, offset).map_err(|error| unwritable(&self.path, &error))
    }

    pub(super) fn read_back(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.file.read_exact_at(bytes, offset).map_err(|error| unwritable(&self.path, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_is_in_proportion_on_small_disks() {
        assert_eq!(above_floor(64 << 30, 33 << 20), 1 << 20);
        assert_eq!(above_floor(64 << 30, 31 << 20), 0);
        assert_eq!(above_floor(1000, 500), 480);
        assert_eq!(above_floor(0, 0), u64::MAX);
    }

    #[test]
    fn more_than_the_disk_holds_is_refused_before_it_is_written() {
        let (file, mut floor) = (tempfile::tempfile().unwrap(), Floor::default());
        assert_eq!(floor.claim(&file, 1 << 62).unwrap_err().kind(), io::ErrorKind::StorageFull);
        floor.claim(&file, 1).unwrap();
    }
}
