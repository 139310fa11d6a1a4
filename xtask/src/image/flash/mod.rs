//! `lenslet flash`: writing an image over a whole disk.

mod copy;
mod target;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{self, BufRead, Read},
    path::Path,
};

use anyhow::Result;
use lenslet::Error;
use lenslet_init::table::{Partition, Table};

use self::target::{System, Target};
use crate::{cli::print, console::terminal::size};

pub(super) fn run(image: &Path, device: &Path, is_sure: bool) -> Result<()> {
    flash(image, device, (!is_sure).then(|| io::stdin().lock()))?;
    print(&format!("{} holds {}, and reads back the same\n", device.display(), image.display()))
}

/// Asks first, if there is anyone to give `answers`.
fn flash(image: &Path, device: &Path, answers: Option<impl BufRead>) -> Result<()> {
    let (source, bytes) = open_image(image)?;
    // It stays open from here, so it cannot be mounted or swapped for another while the question waits.
    let target = Target::open(device, &System::real())?;
    if target.is(&source)? {
        return Err(Error::input("the image and the device are one file; name the card second").into());
    }
    if target.bytes < bytes {
        let (device, has, needs) = (device.display(), size(target.bytes), size(bytes));
        return Err(Error::input(format!(
            "{device} is too small: it holds {has}, and the image is {needs}; take a larger one"
        ))
        .into());
    }
    eprintln!("This erases all of {}", target.description);
    if Partition::data(target.bytes).is_none() {
        eprintln!("warning: it leaves no room for a data partition, so the box will keep no update and no record");
    }
    if let Some(mut answers) = answers {
        eprint!("Type yes to go on: ");
        let mut answer = String::new();
        answers.read_line(&mut answer)?;
        if !answer.trim().eq_ignore_ascii_case("yes") {
            return Err(Error::failed("nothing was written; answer yes, or give --yes").into());
        }
    }
    let failed = |error| Error::failed(format!("{}: {error}; try another card or reader", device.display()));
    copy::write(&source, &target.file, bytes).map_err(failed)?;
    Ok(copy::verify(&source, &target.file, bytes).map_err(failed)?)
}

fn open_image(path: &Path) -> Result<(File, u64), Error> {
    let refuse = |cause: &dyn std::fmt::Display| Error::input(cause).at(path.display());
    let facts = path.metadata().map_err(|error| refuse(&error))?;
    if !facts.is_file() {
        return Err(refuse(&"this is no file; name the image first, and the device second"));
    }
    let (mut file, mut table) = (File::open(path).map_err(|error| refuse(&error))?, Table([0; _]));
    if file.read_exact(&mut table.0).is_err() || table.signature().is_none() {
        return Err(refuse(&"this is no disk image; make one with `lenslet image`, or unpack it if it is compressed"));
    }
    if facts.len() < table.end_bytes() {
        return Err(refuse(&"the image is cut short; copy it again"));
    }
    Ok((file, facts.len()))
}
