//! From a compiled pipeline to a program.
//!
//! Each config gets a small cargo project. All share one build folder, and nothing is optimised across crates, so
//! after the first build an edit recompiles only the wiring.

mod devices;
mod project;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub use self::devices::{camera_lister, reads_device};
use self::project::Project;
use crate::{board::Board, compiler::Pipeline, process, toolchain, tools};

/// How to build.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Options {
    /// With V4L2 capture, where the board runs Linux.
    pub cameras: bool,
    /// Without this, a machine that cannot link statically links as it can.
    pub must_be_static: bool,
}

/// Builds `pipeline` for its board, and returns the program's path inside the build folder.
pub fn build(pipeline: &Pipeline, options: Options) -> Result<PathBuf> {
    build_source(&pipeline.name, &pipeline.config, &pipeline.rust(), &pipeline.board, options)
}

/// Builds a program of the Rust `main`. Each `origin` has a project of its own.
pub fn build_source(name: &str, origin: &Path, main: &str, board: &Board, options: Options) -> Result<PathBuf> {
    let host = toolchain::host()?;
    let target = board.target.as_ref().unwrap_or(&host);
    let is_linux = target.contains("-linux-");
    let cameras = options.cameras && is_linux;
    if cameras {
        tools::LIBCLANG.ensure()?;
    }
    if is_linux && options.must_be_static && *target == host {
        tools::STATIC_LIBC.ensure()?;
    }

    let mut flags: Vec<_> = env::var("RUSTFLAGS").unwrap_or_default().split_whitespace().map(String::from).collect();
    if is_linux && (*target != host || (tools::STATIC_LIBC.is_present)()) {
        flags.push("-Ctarget-feature=+crt-static".into());
    }
    // A panic aborts, and a stripped program could name no frames of a backtrace.
    flags.extend(is_linux.then(|| "-Cforce-unwind-tables=no".into()));
    flags.extend(board.cpu.iter().map(|cpu| format!("-Ctarget-cpu={cpu}")));

    let home = home()?;
    let (projects, builds) = (home.join("projects"), home.join("build"));
    let project =
        Project::write(&projects, name, origin, main, cameras).context("cannot write the firmware's project")?;
    let mut cargo = toolchain::cargo("build", target)?;
    cargo.arg("--release").arg("--manifest-path").arg(&project.manifest).arg("--target-dir").arg(&builds);
    process::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    Ok(builds.join(target).join("release").join(project.package))
}

/// Where firmware is built.
pub(crate) fn home() -> Result<PathBuf> {
    let target =
        env::var_os("CARGO_TARGET_DIR").map_or_else(|| Ok(crate::checkout().join("target")), std::path::absolute)?;
    Ok(target.join("firmware"))
}

/// Copies `program` into `folder` as `name`, even over a running one. Returns the copy and its size.
pub fn install(program: &Path, folder: &Path, name: &str) -> Result<(PathBuf, u64)> {
    let (partial, file) = (folder.join(format!(".{name}.partial")), folder.join(name));
    let copied = fs::create_dir_all(folder).and_then(|()| fs::copy(program, &partial));
    let installed = copied.and_then(|bytes| fs::rename(&partial, &file).map(|()| bytes));
    let bytes = installed.map_err(|error| {
        drop(fs::remove_file(&partial));
        lenslet::Error::input(format!("cannot write {}: {error}; give --out another folder", file.display()))
    })?;
    Ok((file, bytes))
}
