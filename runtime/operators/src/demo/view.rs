//! The road's layout and the camera above it. The world is in metres: x across the road from its middle, y up, and
//! z along it from the camera.

use lenslet_kernels::{Point, Size};

use super::{
    noise::Dice,
    paint::{Colour, mix},
};

pub(super) const LANE_WIDTH: f32 = 3.5;
/// From the middle to the edge of the asphalt: two lanes and a shoulder.
pub(super) const HALF_ROAD: f32 = 2.0 * LANE_WIDTH + 0.7;
/// The colour of the air, which far things take on.
pub(super) const HAZE: Colour = [200.0, 216.0, 228.0];

/// A camera whose picture plane is upright and square to the road, as with a shift lens.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub(super) size: Size,
    /// Where the road meets the horizon.
    pub(super) vanishing: Point,
    /// In pixels.
    pub(super) focal: f32,
    pub(super) x: f32,
    pub(super) height: f32,
}

impl View {
    pub(super) fn new(size: Size, mut dice: Dice) -> Self {
        let (width, height) = (size.width as f32, size.height as f32);
        let (turn, above) = (dice.between(-1.0, 1.0), dice.between(10.5, 12.5));
        Self {
            size,
            vanishing: Point::new(width * (0.5 + 0.2 * turn), height * dice.between(0.17, 0.27)),
            focal: 1.5 * height,
            // A camera that stands to one side is turned towards the road.
            x: 3.5 * turn + dice.between(-1.0, 1.0),
            height: above,
        }
    }

    /// The place in the picture of a point in front of the camera.
    pub(super) fn project(&self, [x, y, z]: [f32; 3]) -> Point {
        let scale = self.focal / z;
        Point::new(self.vanishing.x + scale * (x - self.x), self.vanishing.y + scale * (self.height - y))
    }

    /// How far away the ground is at `row`, below the horizon.
    pub(super) fn distance(&self, row: f32) -> f32 {
        self.focal * self.height / (row - self.vanishing.y)
    }

    /// How far away the ground is at the bottom of the picture.
    pub(super) fn nearest(&self) -> f32 {
        self.distance(self.size.height as f32)
    }
}

/// `colour` as it looks from `distance`.
pub(super) fn hazy(colour: Colour, distance: f32) -> Colour {
    mix(colour, HAZE, 0.6 * distance / (distance + 700.0))
}
