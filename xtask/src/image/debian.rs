//! What an image takes from Debian.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::vm::{self, Apt, Modules};

pub(super) const RELEASE: &str = "trixie";

/// Beside the kernel. `base-files` has the texts of the common licences.
const PACKAGES: &str = "base-files busybox ca-certificates dropbear-bin e2fsprogs firmware-realtek libblkid1 libc6 \
    libcom-err2 libcrypt1 libext2fs2t64 libgmp10 libtomcrypt1 libtommath1 libuuid1 systemd-boot-efi zlib1g";

/// The names that one processor goes by.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Architecture {
    /// Rust's.
    pub(super) target: &'static str,
    pub(super) debian: &'static str,
    pub(super) uefi: &'static str,
    pub(super) libraries: &'static str,
    /// Where programs look for their dynamic linker.
    pub(super) linker: &'static str,
}

pub(super) const ARCHITECTURES: [Architecture; 2] = [
    Architecture {
        target: "x86_64-unknown-linux-gnu",
        debian: "amd64",
        uefi: "x64",
        libraries: "usr/lib/x86_64-linux-gnu",
        linker: "usr/lib64/ld-linux-x86-64.so.2",
    },
    Architecture {
        target: "aarch64-unknown-linux-gnu",
        debian: "arm64",
        uefi: "aa64",
        libraries: "usr/lib/aarch64-linux-gnu",
        linker: "usr/lib/ld-linux-aarch64.so.1",
    },
];

/// The packages, unpacked in the user's cache.
pub(super) struct Debian {
    root: PathBuf,
    pub(super) architecture: Architecture,
    /// What `uname -r` prints.
    pub(super) kernel: String,
    pub(super) modules: Modules,
    /// A line for each package, which begins with its name.
    pub(super) packages: String,
    /// The paths that the kernel's built-in drivers would have as modules.
    built_in: String,
}

impl Debian {
    pub(super) fn fetch(architecture: Architecture, afresh: bool) -> Result<Self> {
        let name = architecture.debian;
        let fill = |folder: &Path| {
            let apt = Apt::of_release(RELEASE, name)?;
            let kernel = apt.kernel_release(name)?;
            let mut packages: Vec<_> = PACKAGES.split(' ').map(String::from).collect();
            packages.push(format!("linux-image-{kernel}"));
            packages.extend((name == "arm64").then(|| "raspi-firmware".into()));
            fs::write(folder.join("packages"), apt.unpack(&packages, folder)?.join("\n"))?;
            Ok(fs::write(folder.join("kernel"), kernel)?)
        };
        // The number changes with the list of packages.
        let root = vm::cached_afresh(&format!("image-1-{RELEASE}-{name}"), afresh, fill)?;
        let text = |name: &str| {
            fs::read_to_string(root.join(name)).with_context(|| format!("the cache has no {name}; use --refresh"))
        };
        let (kernel, packages) = (text("kernel")?, text("packages")?);
        let built_in = text(&format!("usr/lib/modules/{kernel}/modules.builtin"))?.replace('-', "_");
        let modules = Modules::under(&root.join("usr/lib/modules"))?;
        Ok(Self { root, architecture, kernel, modules, packages, built_in })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(super) fn device_tree(&self, name: &str) -> PathBuf {
        self.path(&format!("usr/lib/linux-image-{}/{name}", self.kernel))
    }

    pub(super) fn has_driver(&self, name: &str) -> bool {
        self.modules.has(name) || self.built_in.contains(&format!("/{}.ko\n", name.replace('-', "_")))
    }
}
