//! The firmware's process, with a small disk and an old monotonic clock where the machine allows those.

use std::{
    fs::{self, File},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rustix::time::{ClockId, clock_gettime};

use super::vitals::Vitals;
use crate::{
    brokers::site::{PASSWORD, Running, Site, USER, wait_until},
    process::answer,
};

/// 398 days, at which milliseconds, microseconds and nanoseconds all wrap in 32 bits.
pub(super) const CLOCKS_WRAP: Duration = Duration::from_millis(1 << 35);
const CLOCK_LEAD: Duration = Duration::from_secs(10);
pub(super) const CLIPS_QUOTA_BYTES: u64 = 2_000_000;
pub(super) const SETTINGS: &str = "settings.toml";

/// The aged stream begins at 23:53 by this date, so its records meet midnight in the first rounds.
const FLAGS: &str = "--start 2026-01-01T07:33:00Z --listen 127.0.0.1:0 --out disk/out --state disk/state \
    --stats stats.json --set tallies.key_file=link.key --set mqtt.device=soak \
    --set events.quota_mb=0.3 --set events.keep_free_mb=1";
const MOUNT: &str = "mount -t tmpfs -o size=32m soak disk";
/// The demo is unpaced only with a number of frames. This many for each second are out of reach, and yet end a
/// firmware whose trial was killed.
const MOST_FRAMES_A_SECOND: u64 = 50_000;

pub(super) struct Firmware {
    pub(super) process: Running,
    pub(super) console: String,
    pub(super) link: String,
    pub(super) has_own_disk: bool,
    pub(super) has_old_clock: bool,
    /// It leads into the firmware's mount namespace, and keeps the disk after the firmware has gone.
    disk: File,
}

impl Firmware {
    pub(super) fn start(site: &Site, program: &Path, broker_port: u16, time: Duration) -> Result<Self> {
        // A copy, so that later builds leave it alone.
        let (program, _) = crate::firmware::install(program, &site.path(""), "soak")?;
        fs::create_dir(site.path("disk"))?;
        fs::write(site.path(SETTINGS), "")?;

        let ahead_s = (CLOCKS_WRAP - CLOCK_LEAD).as_secs() as i64 - clock_gettime(ClockId::Monotonic).tv_sec;
        let clock = format!("--time --monotonic={ahead_s} --boottime={ahead_s}");
        // Before Linux 6.2, only a child would get the new clock.
        let clocks = format!("{clock} readlink /proc/self/ns/time /proc/self/ns/time_for_children");
        let clocks = answer(&mut site.command("unshare", &clocks));
        let has_old_clock = clocks.is_some_and(|both| both.split_once('\n').is_some_and(|(own, new)| own == new));
        let has_own_disk = answer(&mut site.command("unshare", &format!("--mount {MOUNT}"))).is_some();

        let mut words = Vec::new();
        if has_old_clock {
            words.push(format!("unshare {clock}"));
        } else {
            eprintln!("warning: the monotonic clock is not aged: that needs root, and Linux 6.2");
        }
        if has_own_disk {
            words.push(format!("unshare --mount sh -euc '{MOUNT}; exec \"$@\"' sh"));
        } else {
            eprintln!("warning: filling the disk is skipped: a mount namespace needs root");
        }
        let (frames, quota_mb) = (MOST_FRAMES_A_SECOND * time.as_secs(), CLIPS_QUOTA_BYTES as f64 / 1e6);
        words.push(format!("\"$0\" {FLAGS} --settings {SETTINGS} --frames {frames} --set clips.quota_mb={quota_mb}"));

        let mut command = site.command("sh", "-c");
        command.arg(format!("exec {}", words.join(" "))).arg(program);
        command.env("LENSLET_AGED", "1").env("LENSLET_LOG", "info").env_remove("LENSLET_TOKEN");
        command.env("LENSLET_MQTT_BROKER", format!("mqtt://{USER}@127.0.0.1:{broker_port}"));
        let mut process = site.spawn("firmware", command.env("LENSLET_MQTT_PASSWORD", PASSWORD))?;
        let console = address(&mut process, "console at http://")?;
        let link = address(&mut process, "publishing `tallies` on ")?;
        let disk = File::open(format!("/proc/{}/cwd/disk", process.child.id()))?;
        Ok(Self { process, console, link, has_own_disk, has_old_clock, disk })
    }

    pub(super) fn on_disk(&self, name: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{name}", self.disk.as_raw_fd()).into()
    }

    /// The files of a folder on its disk, in the order of their names.
    pub(super) fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.on_disk(folder)).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.sort();
        files
    }

    /// It is exact only while the firmware stands still.
    pub(super) fn clips_bytes(&self) -> u64 {
        self.files("out/clips").iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    pub(super) fn vitals(&self) -> Result<Vitals> {
        Vitals::of(self.process.child.id()).context("the firmware has ended")
    }

    /// Tells whether it has logged some words from now on.
    pub(super) fn listen(&self) -> impl Fn(&str) -> bool {
        let known = self.process.log().len();
        move |words| self.process.log().get(known..).is_some_and(|news| news.contains(words))
    }
}

/// The one that it logs after these `words`.
fn address(process: &mut Running, words: &str) -> Result<String> {
    let find = |log: String| Some(log.split_once(words)?.1.split_once(['/', '\n'])?.0.to_owned());
    wait_until("the firmware listens", || process.has_ended() || find(process.log()).is_some())?;
    ensure!(!process.has_ended(), "the firmware did not start");
    find(process.log()).context("the firmware logs no address")
}
