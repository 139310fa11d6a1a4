//! Getting cargo to build for another machine.
//!
//! rustup supplies a target's standard library where it can. Where it cannot, the library is compiled from its source.

use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, anyhow, bail};

use crate::{
    board::Board,
    process::{self, answer, is_on_path},
    tools::{self, Tool},
};

/// Rust's name for this machine.
pub(crate) fn host() -> Result<String> {
    ask_rustc(&["--print", "host-tuple"])
}

/// Rust's name for the system of `board`.
pub(crate) fn target(board: &Board) -> Result<String> {
    board.target.clone().map_or_else(host, Ok)
}

/// `cargo VERB --target TARGET`, with whatever that needs in place.
pub(crate) fn cargo(verb: &str, target: &str) -> Result<Command> {
    let mut cargo = process::cargo();
    cargo.args([verb, "--target", target]);
    if target == host()? {
        return Ok(cargo);
    }
    use_cross_compiler(&mut cargo, target)?;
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
    Ok(cargo)
}

/// The name of cargo's environment variable for `setting` of `target`.
pub(crate) fn variable(target: &str, setting: &str) -> String {
    format!("CARGO_TARGET_{}_{setting}", target.to_uppercase().replace('-', "_"))
}

/// What links for a target that is not this machine's.
pub(crate) enum Linker {
    /// The one that the user has named to cargo.
    Named(PathBuf),
    /// Debian's cross-compiler, and how the names of its programs begin.
    Debians(&'static Tool, &'static str),
    RustsOwn,
    /// With the remedy.
    Unknown(String),
}

impl Linker {
    pub(crate) fn of(target: &str) -> Self {
        let variable = variable(target, "LINKER");
        match (env::var_os(&variable), target) {
            (Some(program), _) => Self::Named(program.into()),
            (_, "aarch64-unknown-linux-gnu") => Self::Debians(&tools::ARM64_LINKER, "aarch64-linux-gnu"),
            (_, "x86_64-unknown-linux-gnu") => Self::Debians(&tools::X86_64_LINKER, "x86_64-linux-gnu"),
            _ if target.contains("-linux-") => Self::Unknown(format!("name a C cross-compiler in {variable}")),
            _ => Self::RustsOwn,
        }
    }
}

/// It also compiles the C of crates that have some, and its headers are those that bindgen reads.
fn use_cross_compiler(cargo: &mut Command, target: &str) -> Result<()> {
    let (compiler, sysroot) = match Linker::of(target) {
        Linker::Named(program) => {
            let sysroot = answer(Command::new(&program).arg("-print-sysroot"));
            (program, sysroot.filter(|folder| folder.len() > 1))
        }
        Linker::Debians(tool, prefix) => {
            let elsewhere = format!("a cross-compiler of your own can be named in {}", variable(target, "LINKER"));
            tool.ensure().map_err(|error| anyhow!("{error}; {elsewhere}"))?;
            (format!("{prefix}-gcc").into(), Some(format!("/usr/{prefix}")))
        }
        Linker::RustsOwn => return Ok(()),
        Linker::Unknown(remedy) => bail!("no linker is known for {target}; {remedy}"),
    };
    cargo.env(variable(target, "LINKER"), &compiler);
    let archiver = compiler.to_str().and_then(|name| Some(format!("{}ar", name.strip_suffix("gcc")?)));
    let headers = sysroot.map(|folder| format!("--sysroot={folder}"));
    for (name, value) in
        [("CC", compiler.to_str().map(String::from)), ("AR", archiver), ("BINDGEN_EXTRA_CLANG_ARGS", headers)]
    {
        // The user's own wins.
        let name = format!("{name}_{}", target.replace('-', "_"));
        cargo.envs(value.filter(|_| env::var_os(&name).is_none()).map(|value| (name, value)));
    }
    Ok(())
}

/// Rust's names for the extensions that firmware for `board` may use without asking.
pub(crate) fn features(board: &Board) -> Option<Vec<String>> {
    let (target, flags) = (target(board).ok()?, board.cpu_flags());
    let arguments = ["--print", "cfg", "--target", &target].into_iter().chain(flags.iter().map(String::as_str));
    let settings = ask_rustc(&arguments.collect::<Vec<_>>()).ok()?;
    Some(
        settings
            .lines()
            .filter_map(|line| Some(line.strip_prefix("target_feature=")?.trim_matches('"').into()))
            .collect(),
    )
}

/// Refuses a target or a processor that rustc does not know. It would only warn of the second, for every crate.
pub(crate) fn check(board: &Board, target: &str) -> Result<()> {
    let refuse = |what: &str, list: &str| {
        let message = format!("the board {} names {what}; pick one from `rustc --print {list}`", board.name);
        Err(lenslet::Error::input(message).into())
    };
    if !is_known(target) {
        return refuse(&format!("the unknown target `{target}`"), "target-list");
    }
    let Some(cpu) = &board.cpu else { return Ok(()) };
    let known = ask_rustc(&["--print", "target-cpus", "--target", target])?;
    if !known.lines().any(|line| line.split_whitespace().next() == Some(cpu)) {
        return refuse(&format!("the unknown processor `{cpu}`"), &format!("target-cpus --target {target}"));
    }
    Ok(())
}

pub(crate) fn is_known(target: &str) -> bool {
    ask_rustc(&["--print", "target-libdir", "--target", target]).is_ok()
}

fn ask_rustc(arguments: &[&str]) -> Result<String> {
    // An installed tool has no checkout before its first build.
    let folder = Some(crate::checkout()).filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let answer = answer(Command::new("rustc").current_dir(folder).args(arguments));
    answer.context("rustc does not answer; install Rust, and put it on the path")
}

pub(crate) fn has_library(target: &str) -> bool {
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
