//! The disk that is to be erased, and every reason not to.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Seek, SeekFrom},
    os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use lenslet::Error;
use rustix::fs::{OFlags, major, minor};

use crate::console::terminal::size;

const SYSTEM_FOLDERS: [&str; 8] = ["/", "/boot", "/boot/efi", "/boot/firmware", "/efi", "/home", "/usr", "/var"];

pub(super) struct Target {
    pub(super) file: File,
    pub(super) bytes: u64,
    /// Its name and what is on it, for the question.
    pub(super) description: String,
}

impl Target {
    /// A whole disk that nothing uses, or a file that stands for one.
    pub(super) fn open(path: &Path, system: &System) -> Result<Self, Error> {
        let refuse = |cause: String| Error::input(format!("{} {cause}", path.display()));
        let unusable = |error: io::Error| {
            refuse(match error.kind() {
                io::ErrorKind::NotFound => "does not exist; `lsblk` lists the disks".into(),
                io::ErrorKind::PermissionDenied => "may not be written by this user; use sudo".into(),
                io::ErrorKind::ResourceBusy => "is in use; unmount it, or end the program that has it".into(),
                _ => format!("cannot be opened: {error}"),
            })
        };
        let facts = path.metadata().map_err(unusable)?;
        let contents = if facts.file_type().is_block_device() {
            system.examine(&format!("{}:{}", major(facts.rdev()), minor(facts.rdev()))).map_err(refuse)?
        } else if facts.is_file() {
            system.examine_file(&path.canonicalize().map_err(unusable)?).map_err(refuse)?
        } else {
            return Err(refuse("is not a disk; `lsblk` lists them".into()));
        };
        // With this the kernel refuses a disk that is in use in ways that cannot be seen from here.
        let exclusive = if facts.is_file() { 0 } else { OFlags::EXCL.bits() as i32 };
        let mut file =
            OpenOptions::new().read(true).write(true).custom_flags(exclusive).open(path).map_err(unusable)?;
        let bytes = file.seek(SeekFrom::End(0)).map_err(unusable)?;
        Ok(Self { file, bytes, description: format!("{}: {}, {contents}", path.display(), size(bytes)) })
    }

    pub(super) fn is(&self, other: &File) -> io::Result<bool> {
        let (own, other) = (self.file.metadata()?, other.metadata()?);
        Ok((own.dev(), own.ino()) == (other.dev(), other.ino()))
    }
}

/// The root under which `sys`, `proc` and `dev` are.
pub(super) struct System(pub(super) PathBuf);

impl System {
    pub(super) fn real() -> Self {
        Self("/".into())
    }

    /// Describes the block device `MAJOR:MINOR`, or says why it must not be erased.
    pub(super) fn examine(&self, number: &str) -> Result<String, String> {
        let disk = self.0.join("sys/dev/block").join(number).canonicalize();
        let disk =
            disk.map_err(|_| "is not in /sys, so nothing shows that it is unused; flash outside the container")?;
        if disk.join("partition").exists() {
            let whole = name(disk.parent().unwrap_or(&disk));
            return Err(format!("is a partition; name the whole disk, /dev/{whole}"));
        }
        let partitions: Vec<_> = list(&disk).into_iter().filter(|inner| inner.join("partition").exists()).collect();
        let parts = || [&disk].into_iter().chain(&partitions);
        let mut mounts = parts().flat_map(|part| self.mounts(part, 0));
        if let Some(folder) = mounts.find(|folder| SYSTEM_FOLDERS.contains(&folder.as_str())) {
            return Err(format!("is this machine's system disk, with {folder}; `lsblk` shows which is the card"));
        }
        parts().try_for_each(|part| self.check_unused(part))?;
        if read(&disk.join("ro")) == "1" {
            return Err("is read-only; slide the card's lock open".into());
        }
        if read(&disk.join("queue/logical_block_size")).parse().is_ok_and(|bytes: u32| bytes != 512) {
            return Err("has sectors of more than 512 bytes, so the image would not boot; take another disk".into());
        }

        let model = ["device/vendor", "device/model", "device/name", "loop/backing_file"];
        let model = model.map(|file| read(&disk.join(file))).join(" ");
        let is_removable = read(&disk.join("removable")) == "1"
            || read(&disk.join("device/type")) == "SD"
            || disk.iter().any(|bus| bus.as_encoded_bytes().starts_with(b"usb"));
        let mut text = format!("{} {}", if is_removable { "removable" } else { "NOT REMOVABLE" }, model.trim());
        for partition in &partitions {
            let bytes = 512 * read(&partition.join("size")).parse().unwrap_or(0);
            text += format!("\n  /dev/{}  {}  {}", name(partition), size(bytes), self.label(partition)).trim_end();
        }
        Ok(text)
    }

    pub(super) fn examine_file(&self, file: &Path) -> Result<String, String> {
        let is_backed = |disk: &PathBuf| Path::new(&read(&disk.join("loop/backing_file"))) == file;
        if let Some(disk) = list(&self.0.join("sys/block")).into_iter().find(is_backed) {
            return Err(format!("is in use as /dev/{}; name that, or detach it with `losetup -d`", name(&disk)));
        }
        if self.is_swap(file) { Err("is in use as swap; name another file".into()) } else { Ok("a file".into()) }
    }

    fn check_unused(&self, part: &Path) -> Result<(), String> {
        let device = format!("/dev/{}", name(part));
        if let Some(holder) = list(&part.join("holders")).first() {
            let holder = name(holder);
            return Err(format!(
                "is held by {holder}, as by LVM, RAID or encryption; if it is the card, close that first"
            ));
        }
        if let Some(folder) = self.mounts(part, 0).first() {
            return Err(format!("is mounted at {folder}; if it is the card, run `umount {device}` first"));
        }
        if self.is_swap(Path::new(&device)) {
            return Err(format!("is in use as swap; if it is the card, run `swapoff {device}` first"));
        }
        Ok(())
    }

    /// Where `part` is mounted, or anything that is built on it.
    fn mounts(&self, part: &Path, depth: usize) -> Vec<String> {
        let (number, device) = (read(&part.join("dev")), format!("/dev/{}", name(part)));
        let table = read(&self.0.join("proc/self/mountinfo"));
        let own = table.lines().filter_map(|line| {
            // Btrfs makes up its numbers, so the name counts too.
            let (fields, source) = (line.split(' ').collect::<Vec<_>>(), line.split(" - ").nth(1)?.split(' ').nth(1)?);
            (*fields.get(2)? == number || source == device).then_some(unescape(fields.get(4)?))
        });
        let holders = list(&part.join("holders")).into_iter().filter(|_| depth < 8);
        own.chain(holders.flat_map(|holder| self.mounts(&holder, depth + 1))).collect()
    }

    fn is_swap(&self, path: &Path) -> bool {
        let table = read(&self.0.join("proc/swaps"));
        table.lines().filter_map(|line| line.split_whitespace().next()).any(|swap| Path::new(&unescape(swap)) == path)
    }

    fn label(&self, partition: &Path) -> String {
        let is_its = |link: &PathBuf| link.read_link().is_ok_and(|device| name(&device) == name(partition));
        let link = list(&self.0.join("dev/disk/by-label")).into_iter().find(is_its);
        link.map_or(String::new(), |link| name(&link).replace("\\x20", " "))
    }
}

fn unescape(path: &str) -> String {
    path.replace("\\040", " ")
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// A mount's name need not be UTF-8, and must not hide the others.
fn read(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).trim().into()
}

fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
