//! Pictures as frames: all those of a folder, or one alone.

use std::{
    cmp::Ordering,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use lenslet_core::{Error, Pace, Reading, Stop};
use lenslet_kernels::Size;
use lenslet_operators::payload::RawFrame;

use super::{Options, Rate, Reader, unreadable};
use crate::picture::{self, Kind};

pub(super) struct Folder {
    paths: Vec<PathBuf>,
    next: usize,
    max_size: Size,
    stop: Stop,
    file: Vec<u8>,
}

impl Folder {
    pub(super) fn of_one(path: &Path, options: &Options) -> Self {
        Self::new(vec![path.into()], options)
    }

    pub(super) fn open(folder: &Path, options: &Options) -> Result<Self, Error> {
        let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
        let mut paths = list().map_err(|error| unreadable(&error).at(folder.display()))?;
        paths.sort_unstable_by(|a, b| natural_order(stem(a), stem(b)).then_with(|| a.cmp(b)));
        // Hidden files include the `._NAME.png` that a Mac leaves beside each picture.
        let is_picture =
            |path: &PathBuf| Kind::of_name(path).is_some() && !stem(path).starts_with(b".") && !path.is_dir();
        let (pictures, strays): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_picture);
        if pictures.is_empty() {
            let message = "the folder holds no PNG, JPEG or PNM pictures; name the folder that does, or a video file";
            return Err(Error::input(message).at(folder.display()));
        }
        if let [first, others @ ..] = &strays[..] {
            let others = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
            log::warn!("skipping what is not a picture: {}{others}", first.display());
        }
        Ok(Self::new(pictures, options))
    }

    fn new(paths: Vec<PathBuf>, options: &Options) -> Self {
        Self { paths, next: 0, max_size: options.max_size, stop: options.stop.clone(), file: Vec::new() }
    }
}

impl Reader for Folder {
    fn pace(&self) -> Pace {
        Pace::Recorded
    }

    fn length(&self) -> Option<u64> {
        Some(self.paths.len() as u64)
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        let Some(path) = self.paths.get(self.next).filter(|_| !self.stop.is_requested()) else {
            return Ok(Reading::End);
        };
        // A picture that is too large says so in its header, so there is no need to hold all of it.
        let max_bytes = picture::max_file_bytes(self.max_size) as u64;
        self.file.clear();
        File::open(path)
            .and_then(|file| file.take(max_bytes).read_to_end(&mut self.file))
            .map_err(|error| unreadable(&error))
            .and_then(|_| picture::decode(&self.file, self.max_size, frame))
            .map_err(|error| error.at(format_args!("{}, frame {}", path.display(), self.next)))?;
        self.next += 1;
        Ok(Reading::At(Rate::ASSUMED.time_of(self.next as u64 - 1)))
    }
}

pub(super) fn stem(path: &Path) -> &[u8] {
    path.file_stem().unwrap_or_default().as_encoded_bytes()
}

/// Compares numbers by their value, however long, and letters whatever their case.
pub(super) fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
    /// A number sorts among the other characters as `0` does, then by how many digits it has, then by those.
    fn keys(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|run| {
            if !run[0].is_ascii_digit() {
                return (run[0].to_ascii_lowercase(), 0, &run[..0]);
            }
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (b'0', digits.len(), digits)
        })
    }
    keys(a).cmp(keys(b))
}
