//! Bootable images, and writing them to a card.
//!
//! An image is one FAT partition with Debian's kernel and a file system that runs from RAM. `boards/init` is its first
//! process. Nothing here needs root or mounts anything.

mod boot;
mod debian;
mod disk;
mod drivers;
#[cfg(target_os = "linux")]
mod flash;
mod keys;
mod root;
mod site;
mod trial;

use std::{
    hash::{BuildHasher, RandomState},
    path::PathBuf,
};

use anyhow::Result;
use lenslet::Error;

pub(crate) use self::trial::{power_trial, trial};
use self::{boot::Boot, debian::Debian, root::Root, site::Site};
use crate::{
    cli::{Target, print},
    compiler::Pipeline,
    console::terminal::size,
    firmware::{self, Options},
};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Build a config into a bootable image for each node
    Image {
        #[command(flatten)]
        target: Target,
        /// The folder for the images
        #[arg(long, value_name = "DIR", default_value = "out/image")]
        out: PathBuf,
        #[command(flatten)]
        flags: Box<Flags>,
    },
    /// Write an image to a card or a disk, and verify it
    Flash {
        /// A file from `lenslet image`
        image: PathBuf,
        /// The whole card or disk, such as /dev/sdb or /dev/mmcblk0
        device: PathBuf,
        /// Erase it without asking
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Flags {
    /// Public ssh keys that may log in as root [default: ~/.ssh/id_*.pub]
    #[arg(long, value_name = "FILE")]
    ssh_key: Vec<PathBuf>,
    /// Build in no ssh key. Nobody can log in or deploy until one is written on the card
    #[arg(long, conflicts_with = "ssh_key")]
    no_ssh_key: bool,
    /// The camera to read in place of the config's input, such as `camera:`
    #[arg(long, value_name = "[SOURCE=]WHAT")]
    input: Vec<String>,
    /// The card's lenslet.txt, with the box's name, address and console [default: examples]
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    /// The firmware's first settings
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// KEY=VALUE lines for the firmware's environment, such as a broker's password
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// Another file for the box, such as site.key=/etc/lenslet/site.key
    #[arg(long, value_name = "FILE=PATH")]
    file: Vec<String>,
    /// Another of the kernel's modules to load, with any options after its name
    #[arg(long, value_name = "NAME [OPTIONS]")]
    module: Vec<String>,
    /// Only this node's image
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Fetch Debian's newest packages, though others are cached
    #[arg(long)]
    refresh: bool,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Image { target, out, flags } => {
                if target.board.is_none() {
                    return Err(
                        Error::input("an image is for one board; give --board a name from `lenslet boards`").into()
                    );
                }
                build(&target.compile()?, &flags, &out).map(drop)
            }
            #[cfg(target_os = "linux")]
            Self::Flash { image, device, yes } => flash::run(&image, &device, yes),
            #[cfg(not(target_os = "linux"))]
            Self::Flash { .. } => Err(Error::input("flash needs Linux; write the image with any other imager").into()),
        }
    }
}

/// Returns the images. Whatever can be refused is, before anything is compiled.
fn build(pipeline: &Pipeline, flags: &Flags, out: &std::path::Path) -> Result<Vec<PathBuf>> {
    let board = &pipeline.board;
    let boot = Boot::of(board)?;
    let sites = Site::of_each_node(pipeline, flags)?;
    let debian = Debian::fetch(boot.architecture, flags.refresh)?;
    boot.check(&debian, board)?;
    let drivers = drivers::choose(&debian, &boot, &flags.module)?;
    let keys = if flags.no_ssh_key { Vec::new() } else { keys::read(&flags.ssh_key)? };
    disk::MTOOLS.ensure()?;

    let (init, keeper) = (firmware::build_servant("init", board)?, firmware::build_servant("keeper", board)?);
    let build = |site: &Site| {
        let options = Options { cameras: true, must_be_static: true };
        let firmware = firmware::build_source(&site.name, &pipeline.config, &site.rust, board, options)?;
        let (work, signature) = (tempfile::tempdir()?, RandomState::new().hash_one(()) as u32 | 1);
        let programs = [&init, &keeper, &firmware].map(PathBuf::as_path);
        let root =
            Root { board: &board.name, debian: &debian, drivers: &drivers, site, keys: &keys, programs, signature };
        let files = work.path().join("files");
        disk::gather(&files, &boot, &root)?;
        let image = work.path().join("image");
        disk::write(&image, &files, signature)?;
        let (file, bytes) = firmware::install(&image, out, &format!("{}.img", site.name))?;
        let (size, linux) = (size(bytes), &debian.kernel);
        print(&format!("{} ({size}, for {}, with Linux {linux})\n", file.display(), board.name))?;
        site.notes.iter().chain(&boot.note).for_each(|note| eprintln!("note: {note}"));
        Ok(file)
    };
    sites.iter().map(build).collect()
}

/// Says that no image can do the job, and what can.
fn cannot_serve(cause: impl std::fmt::Display) -> anyhow::Error {
    Error::input(format!("{cause}; install the board's own Linux, and use `lenslet deploy`")).into()
}

/// The bytes of a file that the user named.
fn read(file: &std::path::Path) -> Result<Vec<u8>, Error> {
    std::fs::read(file).map_err(|error| Error::input(format!("cannot read {}: {error}", file.display())))
}
