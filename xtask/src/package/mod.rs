//! Packages for a box, and the doctor that says whether it can run them.

mod archive;
mod arm;
mod carried;
mod contents;
mod copyright;
mod doctor;
mod label;
mod trial;
pub(crate) mod unit;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

#[cfg(any(test, fuzzing))]
pub(crate) use self::doctor::fuzz::FACTS;
pub(crate) use self::{arm::arm_trial, trial::trial};
use self::{carried::Carried, contents::Contents, label::Label};
use crate::{
    cli::{Target, print},
    compiler::Pipeline,
    console::terminal::size,
    firmware::{self, Options},
};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Build a config into a .deb and a tarball for each node, with a systemd service
    Package {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        flags: Flags,
    },
    /// Check that this machine can build firmware, and that a box can run it. Nothing is changed
    Doctor(doctor::Command),
}

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Flags {
    /// The folder for the packages
    #[arg(long, value_name = "DIR", default_value = "out/packages")]
    out: PathBuf,
    /// Its name on the box [default: the config's]
    #[arg(long)]
    name: Option<String>,
    /// Its version [default: from the time of the build]
    #[arg(long)]
    version: Option<String>,
    /// Leave out camera support, which needs libclang to build
    #[arg(long)]
    no_cameras: bool,
    /// Link to the box's shared libraries, as a vendor's library may need
    #[arg(long)]
    dynamic: bool,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Package { target, flags } => {
                let mut pipeline = target.compile()?;
                pipeline.board.dynamic |= flags.dynamic;
                package(&pipeline, &flags).map(drop)
            }
            Self::Doctor(command) => command.run(),
        }
    }
}

/// Writes and returns the .deb and the tarball of each node.
fn package(pipeline: &Pipeline, flags: &Flags) -> Result<Vec<[PathBuf; 2]>> {
    // All that can be refused is, before the long build.
    let (board, nodes) = (&pipeline.board, pipeline.nodes());
    let mut programs = Vec::new();
    for (index, (program, rust)) in pipeline.programs().into_iter().enumerate() {
        let name = flags.name.as_ref().map_or(program.clone(), |name| program.replacen(&pipeline.name, name, 1));
        let label = Label::new(&name, flags.version.as_deref(), board)?;
        let node = nodes.get(index).copied();
        let carried = Carried::gather(pipeline, node, &rust, &contents::carried_folder(&label.name))?;
        programs.push((program, label, carried, node));
    }
    fs::create_dir_all(&flags.out).map_err(|error| firmware::cannot_write(&flags.out, &error))?;

    let mut written = Vec::new();
    for (program, mut label, carried, node) in programs {
        let options = Options { cameras: !flags.no_cameras, must_be_static: true };
        // With other paths in it, it is another program than that of `build`.
        let origin = if carried.files.is_empty() { pipeline.config.clone() } else { pipeline.config.join(&label.name) };
        let built = firmware::build_source(&program, &origin, &carried.rust, board, options)?;
        label.date_by(&built, carried.changed_s)?;
        let copyright = copyright::of(&built, board)?;
        let contents =
            Contents::new(pipeline, node, label, &built, &carried, copyright).context("cannot read what was built")?;

        let stem = contents.label.file_stem();
        let deb = write(&flags.out, &format!("{stem}.deb"), &contents.deb()?)?;
        written.push([deb, write(&flags.out, &format!("{stem}.tar.gz"), &contents.tarball()?)?]);
        carried.expected.iter().try_for_each(|note| print(&format!("The box must have {note}.\n")))?;
        contents.advice.iter().try_for_each(|advice| print(&format!("{advice}\n")))?;
    }
    Ok(written)
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let (file, ()) = firmware::deliver(folder, name, |partial| fs::write(partial, bytes))?;
    print(&format!("{} ({})\n", file.display(), size(bytes.len() as u64)))?;
    Ok(file)
}
