//! The files of faces: cascades, galleries, and the pictures that those are made from.

mod cascade;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod gallery;
#[cfg(test)]
mod tests;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

pub use gallery::encode_gallery;
use lenslet_core::Error;
use lenslet_kernels::{Size, faces::Cascade};
use lenslet_operators::{faces::Gallery, payload::RawFrame};

use crate::{picture, read::unreadable};

/// Where Debian's and Ubuntu's opencv-data put the cascade for faces from the front.
pub const FRONTAL_CASCADE: &str = "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml";

/// Reads one of OpenCV's Haar cascades.
pub fn read_cascade(path: &Path) -> Result<Cascade, Error> {
    let remedy = "run `sudo apt-get install opencv-data`, or name another of OpenCV's Haar cascades as `cascade`";
    load(path, "cascade", cascade::MAX_BYTES, remedy, cascade::parse)
}

/// Reads what [`encode_gallery`] made.
pub fn read_gallery(path: &Path) -> Result<Gallery, Error> {
    load(
        path,
        "gallery",
        gallery::MAX_BYTES,
        "check the path, or make one with `lenslet enroll FOLDER`",
        gallery::parse,
    )
}

/// Reads a PNG, JPEG or PNM picture of up to `max_size` into `frame`.
pub fn read_picture(path: &Path, max_size: Size, frame: &mut RawFrame) -> Result<(), Error> {
    let decode = |file: &[u8]| picture::decode(file, max_size, frame).map_err(|error| error.to_string());
    load(path, "picture", picture::max_file_bytes(max_size), "check the path", decode)
}

fn load<T>(
    path: &Path,
    what: &str,
    max_bytes: usize,
    remedy: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, String>,
) -> Result<T, Error> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => Error::input(format!("there is no such {what}; {remedy}")),
        _ => unreadable(&error),
    };
    let read = || {
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() || metadata.len() > max_bytes as u64 {
            return Err(Error::input(format!("a {what} is a file of up to {} MiB; {remedy}", max_bytes >> 20)));
        }
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(max_bytes as u64).read_to_end(&mut bytes)).map_err(failed)?;
        parse(&bytes).map_err(Error::input)
    };
    read().map_err(|error| error.at(path.display()))
}
