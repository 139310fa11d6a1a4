//! Getting cargo to build for another machine.
//!
//! rustup supplies a target's standard library where it can. Where it cannot, the library is compiled from its source.

use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::{
    process::{self, answer, is_on_path},
    tools,
};

/// Rust's name for this machine.
pub(crate) fn host() -> Result<String> {
    ask_rustc(&["--print", "host-tuple"])
}

/// `cargo VERB --target TARGET`, with whatever that needs in place.
pub(crate) fn cargo(verb: &str, target: &str) -> Result<Command> {
    let mut cargo = process::cargo();
    cargo.args([verb, "--target", target]);
    if target == host()? {
        return Ok(cargo);
    }
    if !has_library(target) {
        eprintln!("Fetching Rust's library for {target}");
        answer(Command::new("rustup").args(["target", "add", target]));
    }
    if !has_library(target) {
        let sysroot = sysroot_with_source().with_context(|| format!("`rustup target add {target}` did not work"))?;
        let crates = if target.contains("-none") { "core,alloc" } else { "std,panic_abort" };
        // Compiling the library is an unstable feature of cargo. Clippy reads `SYSROOT`.
        cargo.env("RUSTC", sysroot.join("rustc")).env("SYSROOT", &sysroot).env("RUSTC_BOOTSTRAP", "1");
        cargo.arg(format!("-Zbuild-std={crates}"));
    }
    if let Some(processor) = target.strip_suffix("-unknown-linux-gnu") {
        use_cross_linker(&mut cargo, target, processor)?;
    }
    Ok(cargo)
}

/// The name of cargo's environment variable for `setting` of `target`.
pub(crate) fn variable(target: &str, setting: &str) -> String {
    format!("CARGO_TARGET_{}_{setting}", target.to_uppercase().replace('-', "_"))
}

fn use_cross_linker(cargo: &mut Command, target: &str, processor: &str) -> Result<()> {
    let linker = variable(target, "LINKER");
    match processor {
        _ if env::var_os(&linker).is_some() => return Ok(()),
        "aarch64" => tools::ARM64_LINKER.ensure()?,
        "x86_64" => tools::X86_64_LINKER.ensure()?,
        _ => bail!("no linker is known for {target}; name one in {linker}"),
    }
    cargo.env(linker, format!("{processor}-linux-gnu-gcc"));
    let headers = format!("--sysroot=/usr/{processor}-linux-gnu");
    cargo.env(format!("BINDGEN_EXTRA_CLANG_ARGS_{}", target.replace('-', "_")), headers);
    Ok(())
}

fn ask_rustc(arguments: &[&str]) -> Result<String> {
    let answer = answer(Command::new("rustc").current_dir(crate::checkout()).args(arguments));
    answer.context("rustc does not answer; install Rust, and put it on the path")
}

fn has_library(target: &str) -> bool {
    ask_rustc(&["--print", "target-libdir", "--target", target]).is_ok_and(|folder| Path::new(&folder).is_dir())
}

/// Where downloads are kept between checkouts.
pub(crate) fn cache() -> PathBuf {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("lenslet")
}

/// Cargo looks for the library's source in rustc's sysroot. This makes a second one, of links, that has it, with a
/// `rustc` that uses it.
fn sysroot_with_source() -> Result<PathBuf> {
    let version = ask_rustc(&["--version"])?.split(' ').nth(1).unwrap_or_default().to_owned();
    let (real, own) = (PathBuf::from(ask_rustc(&["--print", "sysroot"])?), cache().join(format!("sysroot-{version}")));
    let (libraries, wrapper) = (own.join("lib/rustlib"), own.join("rustc"));
    if wrapper.exists() {
        return Ok(own);
    }
    let source = match real.join("lib/rustlib/src") {
        installed if installed.is_dir() => installed,
        _ => fetch_source(&version)?,
    };
    drop(fs::remove_dir_all(&own));
    fs::create_dir_all(&libraries)?;
    symlink(source, libraries.join("src"))?;
    symlink(real.join("lib/rustlib").join(host()?), libraries.join(host()?))?;
    let script = format!("#!/bin/sh\nexec '{}/bin/rustc' --sysroot '{}' \"$@\"\n", real.display(), own.display());
    fs::write(&wrapper, script)?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    Ok(own)
}

fn fetch_source(version: &str) -> Result<PathBuf> {
    if !is_on_path("micromamba") {
        bail!("the library's source is not installed either; add the target, or install `rust-src` or micromamba");
    }
    let prefix = cache().join(format!("rust-src-{version}"));
    let mut create = Command::new("micromamba");
    create.args(["create", "--quiet", "--yes", "--no-deps", "--channel", "conda-forge", "--prefix"]).arg(&prefix);
    process::run(create.arg("--root-prefix").arg(cache().join("mamba")).arg(format!("rust-src={version}")))?;
    Ok(prefix.join("lib/rustlib/src"))
}
