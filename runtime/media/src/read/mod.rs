//! Frames from files, folders, pipes and network cameras, in the format that each has them in.

mod address;
mod bands;
mod bytes;
mod decoding;
mod folder;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod mjpeg;
mod network;
mod recording;
mod script;
mod slices;
mod stream;
mod y4m;

use std::{
    fs::{self, File},
    io::{self, Read},
    os::{fd::AsFd, unix::fs::FileTypeExt},
    path::Path,
    time::Duration,
};

use lenslet_core::{Error, Pace, Reading, Stop};
use lenslet_kernels::Size;
use lenslet_operators::payload::RawFrame;
use rustix::fs::{Mode, OFlags};

pub use address::{is_address, without_secrets};
pub use bands::Bands;

use self::{folder::Folder, network::Network, recording::Recording, stream::Stream};
use crate::{npy, picture::Kind};

/// The longest that a reader waits before it looks at the request to stop.
const TICK: Duration = Duration::from_millis(100);

/// How to read an input.
#[derive(Clone, Debug)]
pub struct Options {
    /// A wider or taller picture is refused, before memory is claimed for it.
    pub max_size: Size,
    /// More arguments for ffmpeg, which go before its `-i`.
    pub ffmpeg_args: Vec<String>,
    /// How long a network camera may send nothing before it is connected to afresh.
    pub stall: Duration,
    /// Ends every wait, and the stream with it.
    pub stop: Stop,
}

impl Default for Options {
    fn default() -> Self {
        let (max_size, stall) = (Size::new(4096, 4096), Duration::from_secs(10));
        Self { max_size, ffmpeg_args: Vec::new(), stall, stop: Stop::default() }
    }
}

/// An open input.
pub trait Reader: Send {
    /// How its frames relate to the clock.
    fn pace(&self) -> Pace;

    /// About how many frames it has, if that is cheap to know.
    fn length(&self) -> Option<u64>;

    /// Reads the next frame. A pipe or a camera with none ready says [`Reading::NotYet`] within about 100 ms.
    ///
    /// An error names the input and the place, and ends the stream.
    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error>;
}

/// Opens a file, a folder of pictures, an address such as `rtsp://…`, or standard input.
///
/// `-` is standard input as a recording, of which nothing is lost. `live:-` is standard input as a camera.
pub fn open(what: &str, options: &Options) -> Result<Box<dyn Reader>, Error> {
    match what {
        "" => Err(Error::input("the input is empty; name a video, a picture, a folder or an address")),
        "-" => open_standard_input(Pace::Recorded, options),
        "live:-" => open_standard_input(Pace::Live, options),
        _ if is_address(what) => Ok(Box::new(Network::open(what, options)?)),
        _ => open_path(Path::new(what), options),
    }
}

fn open_standard_input(pace: Pace, options: &Options) -> Result<Box<dyn Reader>, Error> {
    const NAME: &str = "standard input";
    if rustix::termios::isatty(io::stdin()) {
        return Err(Error::input("standard input is a terminal; pipe Y4M or MJPEG video into it"));
    }
    let file = io::stdin().as_fd().try_clone_to_owned().map_err(|error| unreadable(&error).at(NAME))?;
    Ok(Box::new(Stream::of_pipe(NAME.into(), file.into(), pace, options)))
}

fn open_path(path: &Path, options: &Options) -> Result<Box<dyn Reader>, Error> {
    let name = path.display().to_string();
    let failed = |error: io::Error| unreadable(&error).at(path.display());
    let metadata = fs::metadata(path).map_err(failed)?;
    if metadata.is_dir() {
        return Ok(Box::new(Folder::open(path, options)?));
    }
    if metadata.file_type().is_fifo() {
        // A plain `open` would wait for the writer, deaf to the request to stop.
        let pipe = rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        let pipe = pipe.map_err(|error| failed(error.into()))?;
        return Ok(Box::new(Stream::of_pipe(name, pipe.into(), Pace::Recorded, options)));
    }
    if !metadata.is_file() {
        return Err(Error::input("this is not a file, a folder or a pipe; check the path").at(name));
    }
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).map_err(failed)?;
    if start.is_empty() {
        return Err(Error::input("the file is empty; check that it was copied whole").at(name));
    }
    // Only its name tells MJPEG from a photograph with previews or a depth map after it.
    let is_mjpeg = Kind::of_content(&start) == Some(Kind::Jpeg) && Kind::of_name(path).is_none();
    let is_named_npy = path.extension().is_some_and(|extension| extension == "npy" || extension == "npz");
    if is_named_npy && !start.starts_with(npy::MAGIC) {
        return Err(Error::input(npy::NOT_NPY).at(name));
    }
    Ok(if is_mjpeg || start.starts_with(y4m::MAGIC) || start.starts_with(npy::MAGIC) {
        Box::new(Stream::of_file(name, File::open(path).map_err(failed)?, metadata.len(), options)?)
    } else if Kind::of_content(&start).is_some() {
        Box::new(Folder::of_one(path, options))
    } else {
        Box::new(Recording::open(path, options)?)
    })
}

pub(crate) fn unreadable(error: &io::Error) -> Error {
    Error::input(match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder; check the path".into(),
        io::ErrorKind::PermissionDenied => "this user may not read it; check its permissions".into(),
        _ => format!("cannot be read: {error}"),
    })
}

/// Frames a second, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rate {
    frames: u32,
    seconds: u32,
}

impl Rate {
    /// For inputs that have no clock.
    const ASSUMED: Self = Self { frames: 30, seconds: 1 };

    fn time_of(self, frame: u64) -> Duration {
        let nanos = u128::from(frame) * u128::from(self.seconds) * 1_000_000_000 / u128::from(self.frames);
        Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }
}
