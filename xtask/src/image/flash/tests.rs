//! No real disk is named here: only files, a loop device of the test's own, and a made-up `/sys`.

use std::{
    fs::{self, OpenOptions},
    os::unix::fs::{FileExt, OpenOptionsExt, symlink},
    path::PathBuf,
    process::Command,
};

use tempfile::TempDir;

use super::*;
use crate::{process::answer, sources::update};

const IMAGE_BYTES: usize = (9 << 20) + 512;
const CARD_BYTES: usize = 12 << 20;
const OLD: u8 = 0xee;
const NOBODY: Option<&[u8]> = None;

/// A folder, an image in it, and a card that is full of something else.
fn files() -> (TempDir, PathBuf, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let (image, card) = (folder.path().join("image"), folder.path().join("card"));
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(IMAGE_BYTES / 251 + 1);
    bytes[446..512].copy_from_slice(&[&[0; 64][..], &[0x55, 0xaa]].concat());
    fs::write(&image, &bytes[..IMAGE_BYTES]).unwrap();
    fs::write(&card, vec![OLD; CARD_BYTES]).unwrap();
    (folder, image, card)
}

fn holds(card: &Path, start: &[u8]) -> bool {
    fs::read(card).unwrap() == [start, &vec![OLD; CARD_BYTES - start.len()]].concat()
}

fn refusal(image: &Path, device: &Path) -> String {
    flash(image, device, NOBODY).unwrap_err().to_string()
}

#[test]
fn only_yes_writes() {
    let (_folder, image, card) = files();
    for answer in ["", "\n", "no\n", "y\n"] {
        assert!(flash(&image, &card, Some(answer.as_bytes())).is_err() && holds(&card, &[]));
    }
    flash(&image, &card, Some(&b"yes\r\n"[..])).unwrap();
    assert!(holds(&card, &fs::read(&image).unwrap()));
}

#[test]
fn mistaken_arguments_write_nothing() {
    let (folder, image, card) = files();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("small"), [OLD; 4096]).unwrap();
    fs::write(path("cut"), Table::new(1).0).unwrap();
    assert!(refusal(&image, &path("small")).contains("too small"));
    assert!(refusal(&image, &path("missing")).contains("does not exist") && !path("missing").exists());
    assert!(refusal(&image, folder.path()).contains("not a disk"));
    assert!(refusal(&image, &image).contains("one file"));
    assert!(refusal(&card, &image).contains("no disk image"));
    assert!(refusal(&path("cut"), &card).contains("cut short"));
    assert!(holds(&card, &[]) && fs::read(path("small")).unwrap() == [OLD; 4096]);
}

/// Detaches itself.
struct Loop(PathBuf);

impl Drop for Loop {
    fn drop(&mut self) {
        answer(Command::new("losetup").arg("--detach").arg(&self.0));
    }
}

#[test]
fn a_loop_device_is_written_and_read_back_past_the_cache() {
    let (_folder, image, card) = files();
    let Some(device) = answer(Command::new("losetup").args(["--find", "--show"]).arg(&card)) else {
        return eprintln!("skipped: making a loop device needs root");
    };
    let device = Loop(device.into());
    assert!(refusal(&image, &card).contains("in use as /dev/loop"));
    let exclusive = rustix::fs::OFlags::EXCL.bits() as i32;
    let rival = OpenOptions::new().read(true).custom_flags(exclusive).open(&device.0).unwrap();
    assert!(refusal(&image, &device.0).contains("is in use") && holds(&card, &[]));
    drop(rival);
    flash(&image, &device.0, NOBODY).unwrap();
    assert!(holds(&card, &fs::read(&image).unwrap()));

    // The medium loses a byte, while the kernel still remembers the right one.
    let (source, target) = (File::open(&image).unwrap(), Target::open(&device.0, &System::real()).unwrap());
    copy::write(&source, &target.file, IMAGE_BYTES as u64).unwrap();
    OpenOptions::new().write(true).open(&card).unwrap().write_all_at(&[255], 5_000_000).unwrap();
    let error = copy::verify(&source, &target.file, IMAGE_BYTES as u64).unwrap_err();
    assert!(error.to_string().contains("byte 5000000 "), "{error}");
}

/// What is said of the device `number`, on a machine with one card reader, after `changes` to its files.
fn examine(number: &str, changes: &[(&str, &str)]) -> Result<String, String> {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name.replace("DISK", "sys/devices/usb1/sdz"));
    let usual = [
        ("DISK/dev", "65:144"),
        ("DISK/device/model", "Card Reader  "),
        ("DISK/sdz1/dev", "65:145"),
        ("DISK/sdz1/partition", "1"),
        ("DISK/sdz1/size", "2000000"),
        ("proc/self/mountinfo", "20 1 65:14 / / rw - ext4 /dev/sdz14 rw"),
    ];
    for (name, text) in usual.iter().chain(changes) {
        update(&path(name), text).unwrap();
    }
    let links = [
        ("DISK", "sys/dev/block/65:144"),
        ("DISK/sdz1", "sys/dev/block/65:145"),
        ("dev/sdz1", "dev/disk/by-label/MY\\x20PHOTOS"),
    ];
    for (target, link) in links {
        fs::create_dir_all(path(link).parent().unwrap()).unwrap();
        symlink(path(target), path(link)).unwrap();
    }
    System(root.path().into()).examine(number)
}

#[test]
fn a_free_disk_is_shown_with_what_is_on_it() {
    assert_eq!(examine("65:144", &[]).unwrap(), "removable Card Reader\n  /dev/sdz1  1.0 GB  MY PHOTOS");
}

#[test]
fn a_disk_in_use_is_refused() {
    const MOUNTS: &str = "proc/self/mountinfo";
    const HOLDER: (&str, &str) = ("DISK/sdz1/holders/dm-0/dev", "253:0");
    let cases: [(&[(&str, &str)], &str); 9] = [
        (
            &[(MOUNTS, "30 1 65:145 / /media/MY\\040PHOTOS rw shared:1 - vfat /dev/sdz1 rw")],
            "mounted at /media/MY PHOTOS",
        ),
        (&[(MOUNTS, "30 1 65:144 / /mnt rw - vfat /dev/sdz rw")], "umount /dev/sdz`"),
        (&[(MOUNTS, "30 1 65:145 / / rw - ext4 /dev/root rw")], "system disk"),
        (&[(MOUNTS, "30 1 0:33 /@home /home rw - btrfs /dev/sdz1 rw")], "system disk"),
        (&[HOLDER, (MOUNTS, "30 1 253:0 / / rw - ext4 /dev/mapper/root rw")], "system disk"),
        (&[HOLDER], "held by dm-0"),
        (&[("proc/swaps", "Filename Type\n/dev/sdz1   partition")], "swapoff /dev/sdz1"),
        (&[("DISK/ro", "1")], "read-only"),
        (&[("DISK/queue/logical_block_size", "4096")], "would not boot"),
    ];
    for (changes, cause) in cases {
        assert!(examine("65:144", changes).unwrap_err().contains(cause), "{cause}");
    }
    assert!(examine("65:145", &[]).unwrap_err().ends_with("whole disk, /dev/sdz"));
    assert!(examine("65:160", &[]).unwrap_err().contains("not in /sys"));
}
