//! From a compiled pipeline to a program.
//!
//! Each config gets a small cargo package. All share one build folder, and nothing is optimised across crates, so
//! after the first build an edit recompiles only the wiring.

pub(crate) mod carry;
mod devices;
mod inputs;
mod linking;
mod manifest;
mod output;
mod package;

use std::{
    env, io,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};
use lenslet_settings::Document;

pub use self::output::install;
pub(crate) use self::{
    devices::{lacks_cameras, list_cameras, reads_device},
    inputs::Input,
    manifest::has_clients,
    output::{cannot_write, deliver, plain},
    package::{Package, quoted},
};
use crate::{
    board::Board,
    compiler::{self, Pipeline},
    process, project, sources, toolchain, tools,
};

/// How to build.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Options {
    /// With V4L2 capture, where the board runs Linux.
    pub cameras: bool,
    /// Without this, a machine that cannot link statically links as it can. A board that is `dynamic` overrides it.
    pub must_be_static: bool,
}

/// Plans one of Lenslet's own configs, whose path starts from the checkout.
pub(crate) fn plan_own(config: &str, board: Board) -> Result<Pipeline> {
    Ok(compiler::compile(&Document::read(&crate::checkout().join(config))?, board)?)
}

/// Builds a program for each node of `pipeline`, and returns their names and their paths inside the build folder.
pub fn build_each(pipeline: &Pipeline, options: Options) -> Result<Vec<(String, PathBuf)>> {
    let build = |(name, rust): (String, String)| {
        build_source(&name, &pipeline.config, &rust, &pipeline.board, options).map(|program| (name, program))
    };
    pipeline.programs().into_iter().map(build).collect()
}

/// Builds all of `pipeline` as one program, and returns its path inside the build folder.
pub fn build(pipeline: &Pipeline, options: Options) -> Result<PathBuf> {
    build_source(&pipeline.name, &pipeline.config, &pipeline.rust(), &pipeline.board, options)
}

/// Builds a program of the Rust `main`. Each `origin` has a package of its own for each kind of board.
pub fn build_source(name: &str, origin: &Path, main: &str, board: &Board, options: Options) -> Result<PathBuf> {
    sources::prepare()?;
    let cameras =
        options.cameras && board.target.as_ref().map_or(cfg!(target_os = "linux"), |target| target.contains("-linux-"));
    if cameras {
        tools::LIBCLANG.ensure()?;
    }
    let identity = (path::absolute(origin)?, cameras, processor(board)?, board.cores, board.slow_cores, board.dynamic);
    let (package, project) = (Package::new(&home()?, "firmware", name, identity), project::hosted());
    package
        .write(main, &manifest::of_firmware(main, cameras, project), project)
        .context("cannot write the firmware's package")?;
    compile(package, board, options, project.is_some() || has_clients(main))
}

/// Builds the `main` of the crate in `boards/NAME` as a static program, and returns its path inside the build folder.
pub fn build_servant(name: &str, board: &Board) -> Result<PathBuf> {
    sources::prepare()?;
    let main = format!("fn main() -> std::process::ExitCode {{\n    lenslet_{name}::main()\n}}\n");
    let package = Package::new(&home()?, "box", name, processor(board)?);
    package.write(&main, &manifest::of_servant(name), None).context("cannot write a package")?;
    compile(package, &Board { dynamic: false, ..board.clone() }, Options { cameras: false, must_be_static: true }, true)
}

/// The manifest of the package that a `program` inside the build folder was built from.
pub(crate) fn manifest_of(program: &Path) -> Result<PathBuf> {
    Ok(Package::named(&home()?, program.file_name().unwrap_or_default().to_string_lossy().into()).manifest())
}

/// What rustc is told of `board`. Boards that agree in it share their builds, whatever their names.
fn processor(board: &Board) -> Result<(String, Vec<String>)> {
    Ok((toolchain::target(board)?, board.cpu_flags()))
}

fn compile(package: Package, board: &Board, options: Options, may_unwind: bool) -> Result<PathBuf> {
    let (host, target) = (toolchain::host()?, &toolchain::target(board)?);
    toolchain::check(board, target)?;
    let is_linux = target.contains("-linux-");
    if is_linux && !board.dynamic && options.must_be_static && *target == host {
        tools::STATIC_LIBC.ensure()?;
    }

    let mut flags: Vec<_> = env::var("RUSTFLAGS").unwrap_or_default().split_whitespace().map(String::from).collect();
    if is_linux && !board.dynamic && (*target != host || (tools::STATIC_LIBC.is_present)()) {
        flags.push("-Ctarget-feature=+crt-static".into());
    }
    // A panic aborts, and a stripped program could name no frames of a backtrace.
    flags.extend(is_linux.then(|| "-Cforce-unwind-tables=no".into()));
    flags.extend(board.cpu_flags());

    let builds = home()?.join("build");
    let mut cargo = toolchain::cargo("rustc", target)?;
    cargo.arg("--release").arg("--manifest-path").arg(package.manifest()).arg("--target-dir").arg(&builds);
    // A dynamic program meets the box's libc, whose age is unknown. A static one for ARM has no relocations to pack.
    if *target == host && !board.dynamic {
        cargo.arg("--").args(linking::arguments(&home()?.join("discard.ld"), may_unwind)?);
    }
    // Standard output may be the firmware's stream.
    process::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).stdout(io::stderr()))?;
    Ok(builds.join(target).join("release").join(package.name))
}

/// Where firmware is built.
pub(crate) fn home() -> Result<PathBuf> {
    home_of(crate::checkout())
}

/// Where it is built from the copy of the sources in `sources`.
pub(crate) fn home_of(sources: &Path) -> Result<PathBuf> {
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| Ok(sources.join("target")), path::absolute)?;
    Ok(target.join("firmware"))
}
