//! Asking the linker for a smaller program, where that is known to be safe.

use std::{env, io, path::Path, process::Command};

use crate::{process, sources};

/// `-Cforce-unwind-tables=no` leaves the tables of the C and Rust libraries, and of all that inlines them: 300 kB.
const DISCARD: &str = "SECTIONS { /DISCARD/ : { *(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;\n";

/// For rustc, when it links a static program for this machine. One that `may_unwind` has other people's code, which
/// could throw an exception or take a backtrace.
pub(super) fn arguments(script: &Path, may_unwind: bool) -> io::Result<Vec<String>> {
    let mut arguments = Vec::new();
    if libc_reads_packed_relocations() {
        arguments.push("-Clink-arg=-Wl,-z,pack-relative-relocs".into());
    }
    // Flags may name a linker that reads no scripts, and on ARM the start-up code refers to the tables.
    if !may_unwind && cfg!(all(target_os = "linux", target_arch = "x86_64")) && env::var_os("RUSTFLAGS").is_none() {
        sources::update(script, DISCARD)?;
        arguments.push(format!("-Clink-arg=-T{}", script.display()));
    }
    Ok(arguments)
}

/// They save about 150 kB, but a program that has them crashes at start with a glibc before 2.36.
fn libc_reads_packed_relocations() -> bool {
    let version = process::answer(Command::new("getconf").arg("GNU_LIBC_VERSION")).unwrap_or_default();
    let minor = version.strip_prefix("glibc 2.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor >= 36)
}
