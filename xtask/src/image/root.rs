//! The file system that the box runs from, in RAM.

use std::{
    fs,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::Result;
use lenslet_init::paths;

use super::{debian::Debian, drivers::Drivers, site::Site};
use crate::vm::{Initramfs, files_under};

const PROGRAMS: [&str; 5] = ["bin/busybox", "bin/dropbearkey", "sbin/dropbear", "sbin/e2fsck", "sbin/mke2fs"];
/// What those link.
const LIBRARIES: &str = "libblkid.so.1 libc.so.6 libcom_err.so.2 libcrypt.so.1 libe2p.so.2 libext2fs.so.2 \
    libgmp.so.10 libresolv.so.2 libtomcrypt.so.1 libtommath.so.1 libuuid.so.1 libz.so.1";
const LINKS: [(&str, &str); 8] = [
    ("bin", "usr/bin"),
    ("sbin", "usr/bin"),
    ("usr/sbin", "bin"),
    ("lib", "usr/lib"),
    ("lib64", "usr/lib64"),
    ("var/run", "../run"),
    ("etc/mtab", "../proc/mounts"),
    // The kernel may ask for it before init has linked the other commands.
    ("usr/bin/modprobe", "busybox"),
];
const TEXTS: [(&str, &str); 4] = [
    // No password's hash is `*`.
    ("etc/passwd", "root:*:0:0:root:/root:/bin/sh\n"),
    ("etc/group", "root:*:0:\n"),
    ("etc/nsswitch.conf", "hosts: files dns\n"),
    // A box with no battery for its clock checks its disk in 1970.
    ("etc/e2fsck.conf", "[options]\nbroken_system_clock = true\n"),
];

pub(super) struct Root<'a> {
    pub(super) board: &'a str,
    pub(super) debian: &'a Debian,
    pub(super) drivers: &'a Drivers,
    pub(super) site: &'a Site,
    pub(super) keys: &'a [String],
    /// Init, the keeper and the firmware.
    pub(super) programs: [&'a Path; 3],
    /// The disk's.
    pub(super) signature: u32,
}

impl Root<'_> {
    pub(super) fn write(&self, file: &Path) -> Result<()> {
        let mut root = Initramfs::create(file)?;
        root.device("dev/console", [5, 1])?;
        root.device("dev/null", [1, 3])?;
        LINKS.iter().try_for_each(|(name, target)| root.link(name, target))?;
        TEXTS.iter().try_for_each(|(name, text)| root.write(name, 0o644, text))?;
        root.folder("boot")?;
        self.add_debian(&mut root)?;
        self.drivers.add_to(&mut root, self.debian)?;

        let names = [paths::INIT, paths::KEEPER, &format!("{}/firmware", paths::FACTORY)];
        names.iter().zip(self.programs).try_for_each(|(name, program)| root.add(name, program))?;
        let facts = [
            (paths::MARKER, self.board.into()),
            (paths::SIGNATURE, self.signature.to_string()),
            (paths::BUILT, SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().to_string()),
            (paths::HOSTNAME, self.site.hostname()),
            (&format!("{}/name", paths::FACTORY), self.site.name.clone()),
            (paths::KEYS, self.keys.join("\n")),
        ];
        facts.into_iter().try_for_each(|(name, text)| root.write(name, 0o644, text + "\n"))?;
        self.site.files.iter().try_for_each(|(name, content)| root.write(name, 0o600, content))?;
        root.finish().map(drop)
    }

    fn add_debian(&self, root: &mut Initramfs) -> Result<()> {
        let (debian, architecture) = (self.debian, self.debian.architecture);
        for program in PROGRAMS {
            root.add(&format!("usr/{}", program.trim_start_matches('s')), &debian.path(&format!("usr/{program}")))?;
        }
        let libraries = LIBRARIES.split(' ').map(|library| format!("{}/{library}", architecture.libraries));
        for name in libraries.chain([architecture.linker, "etc/mke2fs.conf"].map(String::from)) {
            root.add(&name, &debian.path(&name))?;
        }
        // Realtek's wired adapters, which most small PCs and USB dongles have, load these.
        for file in files_under(&debian.path("usr/lib/firmware/rtl_nic"))? {
            root.add(&file.strip_prefix(debian.path(""))?.to_string_lossy(), &file)?;
        }
        let authorities = files_under(&debian.path("usr/share/ca-certificates/mozilla"))?;
        let authorities = authorities.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
        root.write("etc/ssl/certs/ca-certificates.crt", 0o644, authorities.join("\n"))
    }
}
