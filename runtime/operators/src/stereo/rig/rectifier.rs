//! Redrawing frames for an ideal camera.

use lenslet_core::Held;
use lenslet_kernels::{Size, remap::Remap};

use super::{Eye, Optics};
use crate::{payload::Frame, simd};

/// A frame whose shape differs from the calibration's by more than this share is probably of another camera mode.
const SHAPE_TOLERANCE: f64 = 0.02;

/// The work of the `rectify` function, which adds reading the calibration.
#[derive(Debug)]
pub struct Rectifier {
    eye: Option<Eye>,
    map: Remap,
}

impl Rectifier {
    /// For frames of up to `bound`. Without an `eye` they pass as they are, and it claims no memory.
    pub fn new(eye: Option<Eye>, bound: Size) -> Self {
        Self { eye, map: Remap::new(eye.map_or(Size::default(), |_| bound)) }
    }

    /// Makes `output` the rectified `frame`. It may keep a hold on `frame`.
    pub fn rectify(&mut self, frame: Held<Frame>, output: &mut Frame) {
        let size = frame.size();
        let Some(eye) = self.eye.as_ref().filter(|_| size.area() > 0) else {
            return output.show(frame, [0, 0], size);
        };
        let scale = [size.width as f64 / eye.size.width as f64, size.height as f64 / eye.size.height as f64];
        let to_frame = |place: [f64; 2]| [0, 1].map(|axis| ((place[axis] + 0.5) * scale[axis] - 0.5) as f32);
        if self.map.size() != size {
            if (scale[0] / scale[1] - 1.0).abs() > SHAPE_TOLERANCE {
                log::warn!(
                    "frames of {size} have another shape than the calibration's {}, which is stretched to fit; \
                     if they are cropped, calibrate in this mode",
                    eye.size
                );
            }
            let from_frame = |pixel: [usize; 2]| [0, 1].map(|axis| (pixel[axis] as f64 + 0.5) / scale[axis] - 0.5);
            self.map.fill(size, &|x, y| to_frame(eye.source(from_frame([x, y]))));
        }
        if let Some(grey) = frame.grey() {
            self.map.apply(simd(), grey, output.write_grey(size));
        } else {
            for (source, result) in frame.rgb().planes().into_iter().zip(output.write_rgb(size).planes_mut()) {
                self.map.apply(simd(), source, result);
            }
        }
        let (focal_px, centre_px) = ((eye.focal[0] * scale[0]) as f32, to_frame(eye.centre)[0]);
        output.optics = Some(Optics { focal_px, centre_px, position_m: eye.position as f32 });
    }
}
