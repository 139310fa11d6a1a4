//! A country highway, seen from a bridge.

use alloc::{boxed::Box, vec};
use core::time::Duration;

use lenslet_kernels::{RgbMut, Size};

use super::{
    noise::Dice,
    scenery, vehicles,
    view::{HALF_ROAD, View},
};
use crate::road::Regions;

/// Each row takes its sensor noise from one of this many places in a table.
const NOISE_PLACES: usize = 4096;

/// A straight road of four lanes with traffic both ways. A frame depends only on the size, the seed and the time.
#[derive(Clone, Debug)]
pub struct Traffic {
    view: View,
    dice: Dice,
    has_traffic: bool,
    /// Three packed planes.
    scenery: Box<[u8]>,
    noise: Box<[i8]>,
}

/// Where a vehicle of a [`Traffic`] scene really is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrueVehicle {
    /// The same in every frame, and never used again.
    pub id: u64,
    /// Left, top, width and height in fractions of the frame, cut to it. Other vehicles may hide part of it.
    pub bounds: [f32; 4],
    /// Whether it drives towards the camera, down the picture.
    pub is_oncoming: bool,
    /// From 1 at the left of the picture to 4.
    pub lane: usize,
    /// In metres a second.
    pub speed: f32,
    /// In metres.
    pub length: f32,
}

impl Traffic {
    /// Paints the scenery. The `seed` chooses the viewpoint, the landscape and the vehicles.
    pub fn new(size: Size, seed: u64) -> Self {
        Self::seen_from(size, seed, 0.0)
    }

    /// The same scene from a camera that stands `baseline_m` to the right, for stereo.
    pub fn seen_from(size: Size, seed: u64, baseline_m: f32) -> Self {
        let dice = Dice::new(seed);
        let mut view = View::new(size, dice.fork(1));
        view.x += baseline_m;
        let mut scenery: Box<[u8]> = vec![0; 3 * size.area()].into();
        if size.area() > 0 {
            scenery::paint(&mut RgbMut::packed(&mut scenery, size), &view, dice.fork(2));
        }
        let mut grain = dice.fork(3 + u64::from(baseline_m.to_bits()));
        let noise = (0..size.width + NOISE_PLACES).map(|_| grain.below(4) as i8 - grain.below(4) as i8).collect();
        Self { view, dice: dice.fork(4), has_traffic: true, scenery, noise }
    }

    /// What [`Traffic::new`] claims from the heap.
    pub const fn heap_bytes(size: Size) -> usize {
        3 * size.area() + size.width + NOISE_PLACES
    }

    /// The same scene with an empty road.
    #[must_use]
    pub fn without_traffic(self) -> Self {
        Self { has_traffic: false, ..self }
    }

    /// The size of its frames.
    pub fn size(&self) -> Size {
        self.view.size
    }

    /// Paints the frame at `time`. Panics if `picture` is not of the scene's size.
    pub fn render(&mut self, time: Duration, mut picture: RgbMut<'_>) {
        let size = self.size();
        assert_eq!(picture.size(), size, "the picture is not of the scene's size");
        let scenery = RgbMut::packed(&mut self.scenery, size);
        for y in 0..size.height {
            for (row, still) in picture.row_mut(y).into_iter().zip(scenery.as_rgb().row(y)) {
                row.copy_from_slice(still);
            }
        }
        self.on_road(time).for_each(|vehicle| vehicle.paint(&mut picture, &self.view));
        let mut dice = self.dice.fork(!(time.as_nanos() as u64));
        for y in 0..size.height {
            for row in picture.row_mut(y) {
                for (sample, noise) in row.iter_mut().zip(&self.noise[dice.below(NOISE_PLACES)..]) {
                    // Shifted to signed and back, because that saturates in one vector instruction.
                    *sample = (*sample ^ 0x80).cast_signed().saturating_add(*noise).cast_unsigned() ^ 0x80;
                }
            }
        }
    }

    /// The asphalt, with its shoulders, from the horizon to the frame's edges: one polygon.
    pub fn road(&self) -> Regions {
        let Size { width, height } = self.size();
        let apex = [self.view.vanishing.x / width as f32, self.view.vanishing.y / height as f32];
        let [left, right] = [-HALF_ROAD, HALF_ROAD].map(|x| {
            let bottom = self.view.project([x, 0.0, self.view.nearest()]).x / width as f32;
            let within = bottom.clamp(0.0, 1.0);
            let y = if within == bottom {
                1.0
            } else {
                apex[1] + (1.0 - apex[1]) * (within - apex[0]) / (bottom - apex[0])
            };
            [within, y]
        });
        let corners = [apex, right, [right[0], 1.0], [left[0], 1.0], left];
        let distinct = corners.chunk_by(|a, b| a == b).map(|same| same[0]);
        let mut road = Regions::default();
        let has_room = road.push(&distinct.collect::<heapless::Vec<_, 5>>());
        debug_assert!(has_room);
        road
    }

    /// Where a point of the road is in the frame, from its metres right of the road's middle and away from the camera.
    pub fn place(&self, [x, z]: [f32; 2]) -> [f32; 2] {
        let (point, Size { width, height }) = (self.view.project([x, 0.0, z]), self.size());
        [point.x / width as f32, point.y / height as f32]
    }

    /// The vehicles in the frame at `time`, down to those in the distance that are hardly a pixel wide.
    pub fn vehicles(&self, time: Duration) -> impl Iterator<Item = TrueVehicle> {
        let Size { width, height } = self.size();
        self.on_road(time).filter_map(move |vehicle| {
            let [[left, top], [right, bottom]] = vehicle
                .bounds(&self.view)
                .map(|corner| [corner.x / width as f32, corner.y / height as f32].map(|share| share.clamp(0.0, 1.0)));
            let bounds = [left, top, right - left, bottom - top];
            (left < right && top < bottom).then_some(TrueVehicle {
                id: vehicle.id,
                bounds,
                is_oncoming: vehicle.is_oncoming,
                lane: vehicle.lane + 1,
                speed: vehicle.speed(),
                length: vehicle.length(),
            })
        })
    }

    fn on_road(&self, time: Duration) -> impl Iterator<Item = vehicles::Vehicle> + use<> {
        self.has_traffic.then(|| vehicles::at(time, &self.view, self.dice)).into_iter().flatten()
    }
}
