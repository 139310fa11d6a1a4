//! The rendered scene, as an input.

use std::time::Duration;

use lenslet_core::{Error, Pace, Reading};
use lenslet_kernels::{
    PlaneMut, RgbMut, Size,
    convert::{Encoding, Format},
};
use lenslet_media::read::Reader;
use lenslet_operators::{
    demo::Traffic,
    payload::{RawFrame, RawLayout},
};

const FRAMES_PER_SECOND: u32 = 30;
/// Between the eyes of the stereo scenes. The nearest ground then shifts by about 50 pixels at 1024 rows.
const BASELINE_M: f32 = 0.7;

pub(super) struct Demo {
    /// Side by side.
    eyes: Vec<Traffic>,
    pace: Pace,
    frames: u64,
}

impl Demo {
    pub(super) fn heap_bytes(size: Size) -> usize {
        2 * Traffic::heap_bytes(Size::new(size.width.div_ceil(2), size.height))
    }

    pub(super) fn open(name: &str, size: Size, pace: Pace) -> Result<Self, Error> {
        let places: &[f32] = match name {
            "traffic" => &[0.0],
            "traffic_right" => &[BASELINE_M],
            "traffic_stereo" => &[0.0, BASELINE_M],
            _ => return Err(Error::input(format!("there is no demo called `{name}`; use `demo:traffic`"))),
        };
        let size = Size::new(size.width / places.len(), size.height);
        Ok(Self { eyes: places.iter().map(|&place| Traffic::seen_from(size, 0, place)).collect(), pace, frames: 0 })
    }
}

impl Reader for Demo {
    fn pace(&self) -> Pace {
        self.pace
    }

    fn length(&self) -> Option<u64> {
        None
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        let (eye, time) = (self.eyes[0].size(), Duration::from_secs(self.frames) / FRAMES_PER_SECOND);
        let size = Size::new(eye.width * self.eyes.len(), eye.height);
        let layout = RawLayout { format: Format::PlanarRgb, encoding: Encoding::default(), size };
        let (red, rest) = frame.write(layout).split_at_mut(size.area());
        let (green, blue) = rest.split_at_mut(size.area());
        for (index, scene) in self.eyes.iter_mut().enumerate() {
            let planes = [&mut *red, &mut *green, &mut *blue].map(|plane| &mut plane[index * eye.width..]);
            scene.render(time, RgbMut::new(planes.map(|plane| PlaneMut::with_stride(plane, eye, size.width))));
        }
        self.frames += 1;
        Ok(Reading::At(time))
    }
}
