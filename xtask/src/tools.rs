//! Programs and libraries beyond Rust: finding them, and installing them where that needs no password.

use std::{env, fs, io, path::Path, process::Command};

use anyhow::{Result, bail};

use crate::process::{self, answer, is_on_path};

/// Something to have on the machine.
pub(crate) struct Tool {
    /// What it is for, to follow "is needed".
    pub(crate) purpose: &'static str,
    /// Debian's packages.
    pub(crate) packages: &'static [&'static str],
    pub(crate) is_present: fn() -> bool,
}

pub(crate) const FFMPEG: Tool =
    Tool { purpose: "to test reading and writing video", packages: &["ffmpeg"], is_present: || is_on_path("ffmpeg") };

pub(crate) const IP: Tool =
    Tool { purpose: "to make network namespaces", packages: &["iproute2"], is_present: || is_on_path("ip") };

pub(crate) const LIBCLANG: Tool = Tool {
    purpose: "to build camera support (`build --no-cameras` does without)",
    packages: &["libclang-dev"],
    is_present: has_libclang,
};

pub(crate) const STATIC_LIBC: Tool = Tool {
    purpose: "to link a static program",
    packages: &["libc6-dev"],
    is_present: || answer(Command::new("cc").arg("-print-file-name=libc.a")).is_some_and(|path| path.starts_with('/')),
};

pub(crate) const ARM64_LINKER: Tool = Tool {
    purpose: "to link for 64-bit ARM",
    packages: &["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"],
    is_present: || is_on_path("aarch64-linux-gnu-gcc") && Path::new("/usr/aarch64-linux-gnu/include").is_dir(),
};

pub(crate) const X86_64_LINKER: Tool = Tool {
    purpose: "to link for 64-bit PCs",
    packages: &["gcc-x86-64-linux-gnu", "libc6-dev-amd64-cross"],
    is_present: || is_on_path("x86_64-linux-gnu-gcc") && Path::new("/usr/x86_64-linux-gnu/include").is_dir(),
};

pub(crate) const ARM64_EMULATOR: Tool =
    Tool { purpose: "to run ARM tests", packages: &["qemu-user"], is_present: || is_on_path("qemu-aarch64") };

pub(crate) const MODULE_TOOLS: Tool = Tool {
    purpose: "to build a kernel module",
    packages: &["gcc", "make", "libelf1"],
    is_present: || {
        is_on_path("gcc") && is_on_path("make") && Path::new("/usr/lib/x86_64-linux-gnu/libelf.so.1").exists()
    },
};

impl Tool {
    /// Installs it if it is missing, or else says how to.
    pub(crate) fn ensure(&self) -> Result<()> {
        if (self.is_present)() {
            return Ok(());
        }
        let (packages, purpose) = (self.packages.join(" "), self.purpose);
        if let Some(apt) = apt() {
            eprintln!("Installing {packages}, needed {purpose}");
            let install = || {
                let mut install = apt();
                install.args(["install", "--yes", "--no-install-recommends", "--no-remove"]).args(self.packages);
                install
            };
            // The lists at hand usually do. A machine may have none yet, or old ones.
            if answer(&mut install()).is_none() {
                drop(process::run(apt().arg("update")));
                process::run(&mut install())?;
            }
        }
        if !(self.is_present)() {
            bail!("{packages} is needed {purpose}; run `sudo apt-get install {packages}`, or your system's equivalent");
        }
        Ok(())
    }
}

/// Makes commands that run apt as root, if there is apt and no password is needed.
fn apt() -> Option<impl Fn() -> Command> {
    let is_root = answer(Command::new("id").arg("-u")).is_some_and(|id| id == "0");
    let allowed = is_on_path("apt-get") && (is_root || answer(Command::new("sudo").args(["-n", "true"])).is_some());
    allowed.then_some(move || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]);
        command.stdin(std::process::Stdio::null()).stdout(io::stderr());
        command
    })
}

/// Looks where distributions put it, and for its own headers, without which it cannot read the kernel's.
fn has_libclang() -> bool {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let named =
        |path: &Path, start: &str| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start));
    let versioned = entries(Path::new("/usr/lib")).filter(|path| named(path, "llvm")).map(|path| path.join("lib"));
    let folders: Vec<_> = versioned.chain(["/usr/lib", "/usr/lib64", "/usr/local/lib"].map(Into::into)).collect();
    let has_library = folders.iter().any(|folder| entries(folder).any(|path| named(&path, "libclang.so")));
    let mut versions = folders.iter().flat_map(|folder| entries(&folder.join("clang")).collect::<Vec<_>>());
    env::var_os("LIBCLANG_PATH").is_some()
        || (has_library && versions.any(|path| path.join("include/stddef.h").exists()))
}
