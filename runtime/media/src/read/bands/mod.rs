//! Rasters with their own numbers, from a picture, a .npy array, a folder of those, or some of a folder.

#[cfg(test)]
mod tests;

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use lenslet_core::Error;
use lenslet_kernels::Size;

use super::{
    folder::{natural_order, stem},
    unreadable,
};
use crate::{npy::Array, picture};

const EXTENSIONS: [&str; 5] = ["png", "pgm", "pnm", "pfm", "npy"];

/// Reads rasters one after another.
#[derive(Debug)]
pub struct Bands {
    paths: Vec<PathBuf>,
    max_size: Size,
    /// How many of the files have been begun.
    begun: usize,
    /// The array that is being read, and how many of its slices have been.
    array: Option<(Array, usize)>,
    file: Vec<u8>,
    levels: Vec<f32>,
}

impl Bands {
    /// About the most that it claims from the heap.
    pub const fn heap_bytes(max_size: Size) -> usize {
        10 * max_size.area()
    }

    /// `input` is a file, a folder, or a folder and a name with one `*` in it.
    pub fn open(input: &Path, max_size: Size) -> Result<Self, Error> {
        let pattern = input.file_name().and_then(|name| name.to_str()?.split_once('*')).filter(|_| !input.exists());
        let paths = match pattern {
            Some(pattern) => list(input.parent().filter(|path| *path != "").unwrap_or(".".as_ref()), pattern),
            None if input.is_dir() => list(input, ("", "")),
            None => fs::metadata(input).map(|found| Vec::from_iter(found.is_file().then(|| input.into()))),
        };
        let paths = paths.map_err(|error| unreadable(&error).at(input.display()))?;
        if paths.is_empty() {
            return Err(
                Error::input("there are no PNG, PGM, PFM or .npy files here; check the path").at(input.display())
            );
        }
        Ok(Self { paths, max_size, begun: 0, array: None, file: Vec::new(), levels: Vec::new() })
    }

    /// How many rasters there are, unless arrays would have to be opened to tell.
    pub fn length(&self) -> Option<u64> {
        (!self.paths.iter().any(|path| has_extension(path, "npy"))).then_some(self.paths.len() as u64)
    }

    /// Goes back to the first.
    pub fn rewind(&mut self) {
        (self.begun, self.array) = (0, None);
    }

    /// Hands the next raster's size and rows to `take`. Returns `false` at the end.
    pub fn read(&mut self, take: &mut impl FnMut(Size, &[f32]) -> Result<(), Error>) -> Result<bool, Error> {
        if self.array.is_none() {
            if self.begun == self.paths.len() {
                return Ok(false);
            }
            self.begun += 1;
            let path = &self.paths[self.begun - 1];
            self.array = has_extension(path, "npy").then(|| Array::open(path)).transpose()?.map(|array| (array, 0));
        }
        let taken = self.decode().and_then(|size| take(size, &self.levels));
        taken.map(|()| true).map_err(|error| error.at(self.paths[self.begun - 1].display()))
    }

    fn decode(&mut self) -> Result<Size, Error> {
        let limit = self.max_size;
        let check = |size: Size| match size.fits(limit) {
            true => picture::check_size(size, limit),
            false => Err(format!("the raster is {size}, over the limit of {limit}; raise `size` in the config")),
        };
        self.levels.clear();
        let Some((array, slice)) = self.array.take() else {
            self.file.clear();
            File::open(&self.paths[self.begun - 1])
                .and_then(|file| file.take(picture::max_file_bytes(limit) as u64).read_to_end(&mut self.file))
                .map_err(|error| unreadable(&error))?;
            return picture::decode_levels(&self.file, &check, &mut self.levels).map_err(Error::input);
        };
        let (slices, size) = match *array.shape() {
            [height, width] => (1, Size::new(width, height)),
            [slices, height, width] | [slices, height, width, 1] if slices > 0 => (slices, Size::new(width, height)),
            ref shape => {
                let remedy = "reshape it to [height, width] or [time, height, width]";
                return Err(Error::input(format!("the array's shape is {shape:?}; {remedy}")));
            }
        };
        check(size).map_err(Error::input)?;
        array.read_exactly(slice * size.area(), size.area(), &mut self.levels)?;
        self.array = (slice + 1 < slices).then_some((array, slice + 1));
        Ok(size)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The rasters of `folder` whose names begin and end so, in order.
fn list(folder: &Path, (start, end): (&str, &str)) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_named = !name.starts_with('.') && name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        is_named && EXTENSIONS.iter().any(|extension| has_extension(path, extension)) && path.is_file()
    });
    paths.sort_unstable_by(|a, b| natural_order(stem(a), stem(b)).then_with(|| a.cmp(b)));
    Ok(paths)
}
