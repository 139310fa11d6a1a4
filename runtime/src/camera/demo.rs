//! The rendered scene, as an input.

use std::time::Duration;

use lenslet_core::{Error, Pace, Reading};
use lenslet_kernels::{
    RgbMut, Size,
    convert::{Encoding, Format},
};
use lenslet_media::read::Reader;
use lenslet_operators::{
    demo::Traffic,
    payload::{RawFrame, RawLayout},
};

const FRAMES_PER_SECOND: u32 = 30;

pub(super) struct Demo {
    scene: Traffic,
    pace: Pace,
    frames: u64,
}

impl Demo {
    pub(super) fn heap_bytes(size: Size) -> usize {
        Traffic::heap_bytes(size)
    }

    pub(super) fn open(name: &str, size: Size, pace: Pace) -> Result<Self, Error> {
        if name != "traffic" {
            return Err(Error::input(format!("there is no demo called `{name}`; use `demo:traffic`")));
        }
        Ok(Self { scene: Traffic::new(size, 0), pace, frames: 0 })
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
        let (size, time) = (self.scene.size(), Duration::from_secs(self.frames) / FRAMES_PER_SECOND);
        let layout = RawLayout { format: Format::PlanarRgb, encoding: Encoding::default(), size };
        self.scene.render(time, RgbMut::packed(frame.write(layout), size));
        self.frames += 1;
        Ok(Reading::At(time))
    }
}
