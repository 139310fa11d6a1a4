//! All that stands still: sky, hills, fields, the road and what lines it. It is painted once.

use lenslet_kernels::{Point, RgbMut};

use super::{
    noise::Dice,
    paint::{self, Colour, lit, mix},
    view::{HALF_ROAD, HAZE, LANE_WIDTH, View, hazy},
};

const SKY: Colour = [104.0, 158.0, 222.0];
const CLOUD: Colour = [250.0, 250.0, 252.0];
const GRASS: Colour = [84.0, 128.0, 56.0];
const DRY_GRASS: Colour = [146.0, 158.0, 78.0];
const CROPS: [Colour; 4] = [[200.0, 178.0, 98.0], [104.0, 146.0, 62.0], [160.0, 170.0, 80.0], [76.0, 118.0, 58.0]];
const GRAVEL: Colour = [164.0, 152.0, 124.0];
const ASPHALT: Colour = [94.0, 96.0, 102.0];
const WHITE_PAINT: Colour = [232.0, 232.0, 226.0];
const YELLOW_PAINT: Colour = [232.0, 194.0, 72.0];
const LEAVES: [Colour; 2] = [[44.0, 90.0, 48.0], [98.0, 134.0, 50.0]];
const BARK: Colour = [72.0, 56.0, 42.0];

pub(super) fn paint(picture: &mut RgbMut<'_>, view: &View, dice: Dice) {
    for y in 0..view.size.height {
        let [red, green, blue] = picture.row_mut(y);
        for x in 0..view.size.width {
            let at = Point::new(x as f32 + 0.5, y as f32 + 0.5);
            let colour = if at.y < view.vanishing.y + 0.1 { sky(view, dice, at) } else { ground(view, dice, at) };
            [red[x], green[x], blue[x]] = colour.map(|channel| channel as u8);
        }
    }
    // From far to near, and further apart in the distance, where they crowd together in the picture.
    let (mut dice, mut z) = (dice.fork(1), 900.0);
    while z > 0.8 * view.nearest() {
        for side in [-1.0, 1.0] {
            let x = side * (HALF_ROAD + 6.0 + dice.between(0.0, 1.0) * dice.between(0.0, 0.9 * z));
            if dice.below(3) > 0 {
                tree(picture, view, &mut dice, x, z);
            }
        }
        z -= 2.0 + 0.012 * z;
    }
    for z in (1..16).rev().map(|post| post as f32 * 14.0) {
        [-1.0, 1.0].into_iter().for_each(|side| marker_post(picture, view, side * (HALF_ROAD + 1.1), z));
    }
}

fn sky(view: &View, dice: Dice, at: Point) -> Colour {
    let (across, up) = ((at.x - view.vanishing.x) / view.focal, (view.vanishing.y - at.y) / view.focal);
    let cloud = dice.rough_field(0.9 * across / (up + 0.06), 0.9 / (up + 0.06));
    let mut colour = mix(mix(HAZE, SKY, 6.5 * up), CLOUD, (2.2 * cloud).min(14.0 * up));
    for (range, height, hill) in [(2.0, 0.036, [146.0, 172.0, 192.0]), (5.0, 0.016, [116.0, 150.0, 140.0])] {
        let ridge = height * (1.0 + dice.rough_field(7.0 * across, range));
        colour = mix(colour, mix(hill, HAZE, 0.3 - 0.3 * up / height), (ridge - up) * view.focal + 0.5);
    }
    colour
}

fn ground(view: &View, dice: Dice, at: Point) -> Colour {
    let z = view.distance(at.y);
    let x = view.x + (at.x - view.vanishing.x) * z / view.focal;
    // The ground that a pixel covers: along the road, and across it, where slanted lines smear over the row.
    let depth = z * z / (view.focal * view.height);
    let width = (z / view.focal).max((x - view.x).abs() * depth / z);
    let beyond = |edge: f32| ((x.abs() - edge) / width + 0.5).clamp(0.0, 1.0);
    let stripe = |middle: f32, breadth: f32| beyond(middle - breadth / 2.0) - beyond(middle + breadth / 2.0);
    let grain = dice.field(5.0 * x, 3.0 * z) / (1.0 + 3.0 * depth);

    let mut colour = lit(GRAVEL, 1.0 + 0.25 * grain);
    if beyond(HALF_ROAD) > 0.0 {
        let grass = mix(GRASS, DRY_GRASS, 0.4 + 0.7 * dice.rough_field(0.3 * x, 0.14 * z) / (1.0 + 0.1 * depth));
        let plot = [(x + 0.1 * z) / 46.0, (z + 0.3 * x) / 75.0].map(|place| libm::floorf(place) as i64 as u64);
        let crop = CROPS[dice.fork(plot[0]).fork(plot[1]).below(CROPS.len())];
        let land = mix(grass, crop, 0.8 * beyond(22.0 + 3.0 * dice.field(0.04 * z, 0.0)) / (1.0 + 0.01 * depth));
        colour = mix(colour, lit(land, 1.0 + 0.2 * grain), beyond(HALF_ROAD + 0.6 + 0.2 * dice.field(x, 0.8 * z)));
    }
    if beyond(HALF_ROAD) < 1.0 {
        let tyre_tracks = libm::cosf(2.0 * core::f32::consts::TAU * x / LANE_WIDTH);
        let wear = 0.025 * tyre_tracks + 0.06 * dice.rough_field(0.7 * x, 0.08 * z) + 0.05 * grain;
        // The length of the dashes up to a distance: 3 m in every 9.
        let dashes = |z: f32| 3.0 * libm::floorf(z / 9.0) + (z % 9.0).min(3.0);
        let dash = (dashes(z + depth) - dashes(z)) / depth;
        let white = stripe(2.0 * LANE_WIDTH, 0.18) + stripe(LANE_WIDTH, 0.16) * dash;
        let road = mix(mix(lit(ASPHALT, 1.0 + wear), WHITE_PAINT, white), YELLOW_PAINT, stripe(0.16, 0.13));
        colour = mix(road, colour, beyond(HALF_ROAD));
    }
    hazy(colour, z)
}

fn tree(picture: &mut RgbMut<'_>, view: &View, dice: &mut Dice, x: f32, z: f32) {
    let (radius, leaves) = (dice.between(1.7, 3.0), mix(LEAVES[0], LEAVES[1], dice.between(0.0, 1.0)));
    let pixels = radius * view.focal / z;
    let shadow = [1.2 * pixels, 1.1 * pixels * view.height / z];
    paint::patch(picture, view.project([x + 0.4 * radius, 0.0, z]), shadow, |u, v| {
        (hazy([20.0, 40.0, 28.0], z), (1.5 * (1.0 - u * u - v * v)).min(0.45))
    });
    upright(picture, view, [x, z], 0.14 * radius, [0.0, radius], BARK);
    let crown = dice.fork(2);
    paint::patch(picture, view.project([x, 1.6 * radius, z]), [1.2 * pixels, 1.3 * pixels], |u, v| {
        let tufts = crown.rough_field(3.5 * u, 3.5 * v);
        let inside = 0.82 + 0.18 * tufts - libm::sqrtf(u * u + v * v);
        (hazy(lit(leaves, 0.95 - 0.25 * u - 0.35 * v + 0.4 * tufts), z), inside * pixels + 0.5)
    });
}

fn marker_post(picture: &mut RgbMut<'_>, view: &View, x: f32, z: f32) {
    upright(picture, view, [x, z], 0.13, [0.0, 1.0], WHITE_PAINT);
    upright(picture, view, [x, z], 0.13, [0.65, 0.85], [30.0; 3]);
}

/// A rectangle that faces the camera.
fn upright(picture: &mut RgbMut<'_>, view: &View, [x, z]: [f32; 2], width: f32, [low, high]: [f32; 2], colour: Colour) {
    let (left, right) = (x - width / 2.0, x + width / 2.0);
    let corners = [[left, low, z], [left, high, z], [right, high, z], [right, low, z]];
    paint::quad(picture, corners.map(|corner| view.project(corner)), hazy(colour, z), 1.0);
}
