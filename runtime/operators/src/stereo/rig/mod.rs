//! The geometry of calibrated cameras, in OpenCV's conventions: x right, y down, z ahead, and pixels centred on whole
//! numbers. Matrices are lists of rows.

mod align;
mod lens;
mod rectifier;

pub use align::align;
pub use lens::{Distortion, Lens};
use lenslet_kernels::Size;
use nalgebra::{Matrix3, Vector3};
pub use rectifier::Rectifier;

/// A real camera, and the ideal one that its pictures are redrawn for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    /// Of the pictures that it was calibrated with.
    pub size: Size,
    /// The real camera.
    pub lens: Lens,
    /// Turns a direction of the real camera into one of the ideal camera.
    pub rotation: [[f64; 3]; 3],
    /// Of the ideal camera, across and down, in pixels.
    pub focal: [f64; 2],
    /// Where its optical axis meets the picture.
    pub centre: [f64; 2],
    /// How far it stands to the right of the left camera, in the calibration's unit.
    pub position: f64,
}

impl Eye {
    /// Takes out the distortion, and changes nothing else.
    pub fn undistorted(size: Size, lens: Lens) -> Self {
        let rotation = Matrix3::identity().into();
        Self { size, lens, rotation, focal: lens.focal, centre: lens.centre, position: 0.0 }
    }

    /// The place in the real picture that `pixel` of the ideal one shows.
    pub fn source(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|axis| (pixel[axis] - self.centre[axis]) / self.focal[axis]);
        // nalgebra takes the rows for columns, which gives the way back.
        self.lens.project((Matrix3::from(self.rotation) * Vector3::new(x, y, 1.0)).into())
    }
}

/// The ideal camera of a rectified frame, as far as depth depends on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Optics {
    pub(crate) focal_px: f32,
    /// The column of the optical axis.
    pub(crate) centre_px: f32,
    /// How far it stands to the right of the left camera.
    pub(crate) position_m: f32,
}
