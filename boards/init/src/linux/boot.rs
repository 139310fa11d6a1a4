//! From the kernel to the running box, and back.

use std::{fs, thread, time::Duration};

use anyhow::Result;

use super::{
    CARD, DATA, KEPT, clock,
    disk::Disk,
    log::{Level, attempt, notice, say},
    read,
    services::Service,
    supervisor::Supervisor,
    system,
    watchdog::Watchdog,
};
use crate::{
    card::{self, Card},
    paths,
};

/// Enough to check a large data partition on a slow card.
const BOOT_LIMIT: Duration = Duration::from_secs(1800);
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(90);

pub(super) fn run() -> ! {
    mount_kernels_folders();
    say(format_args!("starting the image for {}", read(paths::MARKER)));
    attempt("link busybox's commands", system::run("busybox --install -s /usr/bin"));
    let watchdog = Watchdog::start(BOOT_LIMIT);
    // With no supervisor there is no box. The kernel answers the end of process 1 by starting again.
    let mut supervisor = Supervisor::new().expect("process 1 can take signals and make a socket");
    supervisor.add(Service::own("drivers", Level::Shown));

    let disk = attempt("find the disk that the image is on", Disk::find());
    let settings = disk.as_ref().and_then(|disk| attempt(&format!("read {}", card::FILE), disk.read_settings()));
    attempt("apply the card's settings", apply(&settings.unwrap_or_default()));
    if disk.and_then(|disk| attempt("mount the data partition", disk.mount_data())).is_none() {
        notice("running from RAM with the image's own firmware: updates and records will be lost at the next boot");
        attempt("make room in RAM", system::mount("tmpfs", DATA, "tmpfs", 0, "size=25%,mode=755"));
    }
    attempt("make a folder", fs::create_dir_all(KEPT));
    attempt("set the clock", clock::restore());

    supervisor.add(Service::own("network", Level::Kept));
    supervisor.add(Service::own("ssh", Level::Kept));
    supervisor.add(Service::own("clock", Level::Shown));
    let ending = supervisor.run(&watchdog);

    say("shutting down");
    watchdog.allow(SHUTDOWN_LIMIT);
    supervisor.stop();
    drop(clock::save());
    rustix::fs::sync();
    match system::unmount(DATA) {
        Ok(()) => say("the data partition is closed"),
        Err(_) => drop(system::mount("", DATA, "", libc::MS_REMOUNT | libc::MS_RDONLY, "")),
    }
    if ending != libc::RB_AUTOBOOT {
        watchdog.disarm();
    }
    loop {
        system::reboot(ending);
        thread::sleep(Duration::from_secs(1));
    }
}

fn mount_kernels_folders() {
    let folders = [
        ("devtmpfs", "/dev", ""),
        ("proc", "/proc", ""),
        ("sysfs", "/sys", ""),
        ("devpts", "/dev/pts", ""),
        ("tmpfs", "/run", "size=10%,mode=755"),
        ("tmpfs", "/tmp", "size=25%"),
    ];
    for (kind, folder, options) in folders {
        attempt(&format!("mount {folder}"), system::mount(kind, folder, kind, libc::MS_NOSUID, options));
    }
    attempt("make a folder", fs::create_dir("/run/lenslet"));
}

/// Leaves the card's settings where the services and the keeper look for them.
fn apply(settings: &[u8]) -> Result<()> {
    let card = Card::read(settings);
    // A file of something else has a mistake on every line.
    card.mistakes.iter().take(10).for_each(|mistake| notice(format_args!("{}: {mistake}", card::FILE)));
    system::write_secret(CARD, settings)?;
    system::write_secret("/run/lenslet/environment", card.environment())?;
    let name = card.hostname.unwrap_or_else(|| read(paths::HOSTNAME));
    for file in ["/proc/sys/kernel/hostname", paths::HOSTNAME] {
        fs::write(file, format!("{name}\n"))?;
    }
    Ok(fs::write("/etc/hosts", format!("127.0.0.1 localhost {name}\n::1 localhost\n"))?)
}
