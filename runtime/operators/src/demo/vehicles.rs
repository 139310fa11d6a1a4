//! Where the vehicles are at any time, and what they look like.

use core::time::Duration;

use lenslet_kernels::{Point, RgbMut};

use super::{
    noise::Dice,
    paint::{self, Colour, lit},
    view::{LANE_WIDTH, View, hazy},
};

/// Each lane's middle, in lanes from the middle of the road, and its speed away from the camera in metres a second.
const LANES: [(f32, f64); 4] = [(-1.5, -17.0), (-0.5, -22.0), (0.5, 23.0), (1.5, 18.0)];
/// A lane is a conveyor of slots of this length in metres, each with one vehicle or none.
const SLOT: f64 = 30.0;
/// Vehicles fade into the haze at this distance.
const FARTHEST: f32 = 420.0;
/// A vehicle that is less than this many pixels wide is painted without windows, wheels and lamps.
const DETAILED: f32 = 4.0;

const PAINTS: [Colour; 8] = [
    [238.0, 238.0, 236.0],
    [196.0, 202.0, 210.0],
    [206.0, 48.0, 44.0],
    [44.0, 96.0, 190.0],
    [40.0, 44.0, 54.0],
    [240.0, 188.0, 48.0],
    [36.0, 146.0, 140.0],
    [228.0, 118.0, 42.0],
];
const GLASS: Colour = [42.0, 60.0, 80.0];
const RUBBER: Colour = [20.0, 20.0, 24.0];

/// A box that may narrow upwards. Lengths are from the vehicle's front.
struct Block {
    heights: [f32; 2],
    /// At the bottom and at the top.
    half_widths: [f32; 2],
    fronts: [f32; 2],
    backs: [f32; 2],
    finish: Finish,
}

#[derive(Clone, Copy, PartialEq)]
enum Finish {
    Paint,
    Windows,
    Cargo,
}

const fn block(heights: [f32; 2], half_widths: [f32; 2], fronts: [f32; 2], backs: [f32; 2], finish: Finish) -> Block {
    Block { heights, half_widths, fronts, backs, finish }
}

// From the bottom up, starting with the body.
const CAR: &[Block] = &[
    block([0.25, 0.9], [0.92, 0.88], [0.0, 0.1], [4.4, 4.3], Finish::Paint),
    block([0.9, 1.42], [0.84, 0.68], [1.1, 1.8], [3.8, 3.2], Finish::Windows),
];
const VAN: &[Block] = &[
    block([0.3, 1.25], [1.0, 0.98], [0.0, 0.15], [5.2, 5.2], Finish::Paint),
    block([1.25, 1.95], [0.97, 0.85], [0.9, 1.5], [5.2, 5.1], Finish::Windows),
];
const LORRY: &[Block] = &[
    block([0.45, 1.5], [1.2, 1.2], [0.0, 0.0], [9.5, 9.5], Finish::Paint),
    block([1.5, 2.6], [1.18, 1.1], [0.0, 0.25], [1.9, 1.9], Finish::Windows),
    block([1.5, 3.5], [1.22, 1.22], [2.2, 2.2], [9.5, 9.5], Finish::Cargo),
];

pub(super) struct Vehicle {
    pub(super) id: u64,
    pub(super) lane: usize,
    x: f32,
    /// Of the end that faces the camera.
    z: f32,
    pub(super) is_oncoming: bool,
    blocks: &'static [Block],
    paint: Colour,
}

/// The vehicles around the visible road, each after all those that it may hide.
pub(super) fn at(time: Duration, view: &View, dice: Dice) -> impl Iterator<Item = Vehicle> + use<> {
    let mut lanes = [0, 1, 2, 3];
    let aside = |lane: &usize| (LANES[*lane].0 * LANE_WIDTH - view.x).abs();
    lanes.sort_unstable_by(|a, b| aside(b).total_cmp(&aside(a)));
    let slots = (f64::from(FARTHEST) / SLOT) as i64;
    lanes.into_iter().flat_map(move |lane| {
        let (middle, speed) = LANES[lane];
        let travelled = speed * time.as_secs_f64() / SLOT;
        let whole = libm::floor(travelled);
        (-1..slots).rev().filter_map(move |place| {
            // Slots are numbered in the order in which they come into view.
            let slot = if speed < 0.0 { place - whole as i64 } else { whole as i64 + slots - place };
            let id = (slot as u64).wrapping_mul(LANES.len() as u64).wrapping_add(lane as u64);
            let mut dice = dice.fork(id);
            let z = ((place as f64 + travelled - whole) * SLOT) as f32 + dice.between(0.0, 14.0);
            let blocks = match dice.below(12) {
                0..4 => return None,
                4 if middle.abs() > 1.0 => LORRY,
                5 => VAN,
                _ => CAR,
            };
            let (x, paint) = (middle * LANE_WIDTH + dice.between(-0.3, 0.3), PAINTS[dice.below(PAINTS.len())]);
            (1.0..FARTHEST).contains(&z).then_some(Vehicle { id, lane, x, z, is_oncoming: speed < 0.0, blocks, paint })
        })
    })
}

impl Vehicle {
    /// The top left and bottom right of it in the picture, without its shadow.
    pub(super) fn bounds(&self, view: &View) -> [Point; 2] {
        let (half_width, wheels) = (self.blocks[0].half_widths[0], self.axles());
        let wheels = [-half_width, half_width].map(|x| wheels.map(|z| self.project(view, [x, 0.0, z - 0.35])));
        let corners = self.blocks.iter().flat_map(|block| self.corners(view, block).into_iter().flatten());
        let nothing = [Point::new(f32::MAX, f32::MAX), Point::new(f32::MIN, f32::MIN)];
        corners.chain(wheels.into_iter().flatten()).fold(nothing, |[low, high], at| {
            [Point::new(low.x.min(at.x), low.y.min(at.y)), Point::new(high.x.max(at.x), high.y.max(at.y))]
        })
    }

    pub(super) fn paint(&self, picture: &mut RgbMut<'_>, view: &View) {
        let opacity = ((FARTHEST - self.z) / 100.0).min(1.0);
        let mut face = |corners: [Point; 4], colour: Colour, share: f32| {
            paint::quad(picture, corners, hazy(colour, self.z), opacity * share);
        };
        let place = |corners: [[f32; 3]; 4]| corners.map(|corner| self.project(view, corner));
        let (half, length) = (self.blocks[0].half_widths[0], self.length());
        let is_detailed = 2.0 * half * view.focal / self.z >= DETAILED;
        let side = if self.x < view.x { 1.0 } else { -1.0 };

        let (left, right) = (-half - 0.05, half + 0.4 * self.blocks[self.blocks.len() - 1].heights[1]);
        face(place([[left, 0.0, -0.1], [left, 0.0, length], [right, 0.0, length], [right, 0.0, 0.1]]), RUBBER, 0.55);
        if is_detailed {
            for (x, z) in [-half, half - 0.3].into_iter().flat_map(|x| self.axles().map(|z| (x, z - 0.35))) {
                face(place([[x, 0.0, z], [x, 0.6, z], [x + 0.3, 0.6, z], [x + 0.3, 0.0, z]]), RUBBER, 1.0);
            }
        }
        // A lorry's cab stands before its load or behind it.
        let order = if self.is_oncoming { [0, 2, 1] } else { [0, 1, 2] };
        for block in order.into_iter().filter_map(|index| self.blocks.get(index)) {
            let [low, high] = self.corners(view, block);
            let colour = if block.finish == Finish::Cargo { PAINTS[0] } else { self.paint };
            let (flank, light) = if side > 0.0 { ([1, 2], 0.55) } else { ([0, 3], 0.85) };
            for ([a, b], light) in [([3, 2], 0.8), (flank, light), ([0, 1], 0.74)] {
                let wall = [low[a], high[a], high[b], low[b]];
                face(wall, lit(colour, light), 1.0);
                if is_detailed && block.finish == Finish::Windows {
                    face(inset(wall), lit(GLASS, 0.4 + light), 1.0);
                }
            }
            face(high, colour, 1.0);
        }
        if is_detailed {
            let lamp = if self.is_oncoming { [255.0, 250.0, 224.0] } else { [236.0, 36.0, 30.0] };
            for x in [0.08 - half, half - 0.48] {
                face(place([[x, 0.58, 0.0], [x, 0.8, 0.0], [x + 0.4, 0.8, 0.0], [x + 0.4, 0.58, 0.0]]), lamp, 1.0);
            }
        }
    }

    pub(super) fn speed(&self) -> f32 {
        LANES[self.lane].1.abs() as f32
    }

    pub(super) fn length(&self) -> f32 {
        self.blocks[0].backs[0]
    }

    fn axles(&self) -> [f32; 2] {
        [self.length() - 0.7, 0.6]
    }

    /// Projects a point that is measured from the ground under the middle of its near end.
    fn project(&self, view: &View, [x, y, z]: [f32; 3]) -> Point {
        view.project([self.x + x, y, self.z + z])
    }

    /// A block's bottom and top, each from near left to near right, far right and far left.
    fn corners(&self, view: &View, block: &Block) -> [[Point; 4]; 2] {
        [0, 1].map(|level| {
            let (half, y, front, back) =
                (block.half_widths[level], block.heights[level], block.fronts[level], block.backs[level]);
            let [near, far] = if self.is_oncoming { [front, back] } else { [back, front].map(|z| self.length() - z) };
            [[-half, y, near], [half, y, near], [half, y, far], [-half, y, far]].map(|at| self.project(view, at))
        })
    }
}

/// The window in a wall.
fn inset(wall: [Point; 4]) -> [Point; 4] {
    let middle = wall.iter().fold(Point::default(), |sum, at| Point::new(sum.x + at.x / 4.0, sum.y + at.y / 4.0));
    wall.map(|at| Point::new(middle.x + 0.86 * (at.x - middle.x), middle.y + 0.86 * (at.y - middle.y)))
}
