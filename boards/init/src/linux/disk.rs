//! The disk that the image is on: its settings file and its data partition.
//!
//! The data partition is formatted before it is entered in the table, and that entry is one sector's write. So after a
//! power cut it is either not there and holds nothing, or whole. Once it is in the table it is never formatted again.

use std::{
    fs::{self, File, OpenOptions},
    io::{Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::Path,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    DATA, list,
    log::{notice, say},
    read, system,
};
use crate::{
    card, paths,
    table::{MIN_DATA_BYTES, Partition, Table},
};

/// A USB disk behind a hub takes some seconds to appear.
const PATIENCE: Duration = Duration::from_secs(60);
const BOOT: &str = "/boot";
const MAX_SETTINGS_BYTES: u64 = 64 << 10;

pub(super) struct Disk {
    device: String,
    table: Table,
}

impl Disk {
    /// Waits for the disk that has the image's signature.
    pub(super) fn find() -> Result<Self> {
        let signature = read(paths::SIGNATURE).parse()?;
        let look = |folder: &Path| {
            let mut disk = Self { device: format!("/dev/{}", folder.file_name()?.to_str()?), table: Table([0; _]) };
            File::open(&disk.device).and_then(|mut file| file.read_exact(&mut disk.table.0)).ok()?;
            (disk.table.signature() == Some(signature) && Path::new(&disk.partition(1)).exists()).then_some(disk)
        };
        let began = Instant::now();
        loop {
            if let Some(disk) = list("/sys/block").iter().find_map(|folder| look(folder)) {
                return Ok(disk);
            }
            ensure!(began.elapsed() < PATIENCE, "it was taken out, or its driver needs `lenslet image --module`");
            thread::sleep(Duration::from_millis(200));
        }
    }

    /// The FAT partition is never written, and is mounted only for this moment. So no power cut can harm it.
    pub(super) fn read_settings(&self) -> Result<Vec<u8>> {
        fs::write("/etc/fstab", format!("{} {BOOT} vfat noauto,flush 0 0\n", self.partition(1)))?;
        system::mount(&self.partition(1), BOOT, "vfat", libc::MS_RDONLY, "")?;
        let mut settings = Vec::new();
        let path = format!("{BOOT}/{}", card::FILE);
        // Windows hides the ending, and people type it again.
        let file = File::open(&path).or_else(|_| File::open(path + ".txt"));
        let outcome = file.and_then(|file| file.take(MAX_SETTINGS_BYTES).read_to_end(&mut settings));
        system::unmount(BOOT)?;
        outcome?;
        Ok(settings)
    }

    pub(super) fn mount_data(mut self) -> Result<()> {
        let data = self.partition(2);
        if self.table.is_new() {
            self.make_data()?;
        } else {
            ensure!(self.table.has_data(), "the card has partitions that are not Lenslet's; flash it again");
            repair(&data)?;
        }
        system::mount(&data, DATA, "ext4", libc::MS_NOATIME, "errors=remount-ro").context(data.clone())?;
        say(format_args!("keeping data on {data}"));
        Ok(())
    }

    fn make_data(&mut self) -> Result<()> {
        let mut file = OpenOptions::new().write(true).open(&self.device)?;
        let data = Partition::data(file.seek(SeekFrom::End(0))?);
        let data =
            data.with_context(|| format!("the disk has no {} MiB left after the image", MIN_DATA_BYTES >> 20))?;
        say(format_args!("making a data partition of {} MB", data.bytes() / 1_000_000));
        let (device, offset, kib) = (&self.device, data.offset_bytes(), data.bytes() >> 10);
        system::run(&format!(
            "mke2fs -q -F -t ext4 -T default -L lenslet-data -m 0 -J size=16 -E nodiscard,offset={offset} {device} {kib}k"
        ))?;
        file.sync_all()?;
        self.table.set(1, data);
        file.write_all_at(&self.table.0, 0)?;
        file.sync_all()?;
        system::run(&format!("blockdev --rereadpt {device}")).map(drop)
    }

    fn partition(&self, number: u8) -> String {
        let joint = if self.device.ends_with(|letter: char| letter.is_ascii_digit()) { "p" } else { "" };
        format!("{}{joint}{number}", self.device)
    }
}

/// It only replays the journal, unless the kernel has marked the file system as damaged.
fn repair(data: &str) -> Result<()> {
    /// Well within the time for booting. The watchdog would else end each repair, and ssh would never start.
    const LIMIT: Duration = Duration::from_secs(1200);
    let mut command = system::command("e2fsck");
    let (mut check, began) =
        (command.args(["-y", data]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
    while began.elapsed() < LIMIT {
        if let Some(status) = check.try_wait()? {
            if !matches!(status.code(), Some(0..=2)) {
                notice(format_args!("{data} is damaged beyond what e2fsck repairs"));
            }
            return Ok(());
        }
        thread::sleep(Duration::from_millis(50));
    }
    check.kill()?;
    bail!("e2fsck has not finished with {data} in 20 minutes; the card may be failing")
}
