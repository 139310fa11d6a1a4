//! Cameras, through Video4Linux2.
//!
//! All but `linux` is written against the traits in `device`, with the time passed in. So it builds anywhere, and is
//! tested against a strict fake of a driver. `linux` needs the feature `v4l2`, which needs libclang to build.

mod camera;
mod controls;
#[cfg_attr(not(all(feature = "v4l2", target_os = "linux")), allow(dead_code))]
mod device;
mod formats;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(all(feature = "v4l2", target_os = "linux"))]
mod linux;
mod listing;
mod modes;
mod notes;
mod queue;
mod select;
#[cfg(test)]
mod tests;
mod trouble;

use std::time::Duration;

use lenslet_core::Error;
use lenslet_kernels::Size;

pub use camera::Camera;
pub use controls::Controls;
pub use formats::FORMATS;
pub use select::names_device;

/// What is asked of a camera. It gets as near as it can, and the log says how near.
#[derive(Clone, Debug)]
pub struct Options {
    /// The size that its pictures will be scaled down to fit.
    pub size: Size,
    /// Frames a second.
    pub rate: f32,
    /// One of [`FORMATS`].
    pub format: String,
    /// No wider or taller mode is used.
    pub max_size: Size,
    /// How long it may give no good frame before it is opened afresh.
    pub stall: Duration,
}

/// Opens the camera that `input` names. One that is absent or busy is no error: reading waits for it.
pub fn open(input: &str, options: Options, controls: Controls<'_>) -> Result<Camera, Error> {
    Camera::open(system()?, input, options, controls)
}

/// Describes this machine's cameras to a person: their stable names, modes and controls.
pub fn list() -> Result<String, Error> {
    Ok(listing::describe(&*system()?))
}

fn system() -> Result<Box<dyn device::System>, Error> {
    #[cfg(all(feature = "v4l2", target_os = "linux"))]
    return Ok(Box::new(linux::Linux));
    #[cfg(all(not(feature = "v4l2"), target_os = "linux"))]
    return Err(Error::input("this firmware has no camera support; make it with `lenslet build`"));
    #[cfg(not(target_os = "linux"))]
    return Err(Error::input(
        "cameras are read only on Linux; pipe this one in as Y4M or MJPEG, with `--input live:-`",
    ));
}
