//! Painting with soft edges, so that small and slow things move smoothly.

use core::ops::Range;

use lenslet_kernels::{Point, RgbMut};

/// Red, green and blue, from 0 to 255.
pub(super) type Colour = [f32; 3];

/// Samples in the height of a pixel. Across it, coverage is exact.
const SAMPLES: usize = 4;

pub(super) fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2].map(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

pub(super) fn lit(colour: Colour, light: f32) -> Colour {
    colour.map(|channel| channel * light)
}

/// The pixels of a side of this `length` that the stretch from `low` to `high` touches.
fn touched(low: f32, high: f32, length: usize) -> Range<usize> {
    (low as usize).min(length)..((high + 1.0) as usize).min(length)
}

fn blend(rows: &mut [&mut [u8]; 3], x: usize, colour: [u8; 3], opacity: f32) {
    let share = (opacity * 256.0) as i32;
    for (row, channel) in rows.iter_mut().zip(colour) {
        row[x] = (i32::from(row[x]) + (((i32::from(channel) - i32::from(row[x])) * share + 128) >> 8)) as u8;
    }
}

/// Paints a convex quadrilateral.
pub(super) fn quad(picture: &mut RgbMut<'_>, corners: [Point; 4], colour: Colour, opacity: f32) {
    let (size, colour) = (picture.size(), colour.map(|channel| channel as u8));
    let (top, bottom) = corners.iter().fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at.y), high.max(at.y)));
    let edges = [0, 1, 2, 3].map(|edge| {
        let (from, to) = (corners[edge], corners[(edge + 1) % 4]);
        (from, to.y, (to.x - from.x) / (to.y - from.y))
    });
    for y in touched(top, bottom, size.height) {
        // The samples share only the part of the row that is covered, so that a thin shape never slips between them.
        let upper = top.max(y as f32);
        let step = (bottom.min(y as f32 + 1.0) - upper) / SAMPLES as f32;
        let (mut lefts, mut rights) = ([f32::MAX; SAMPLES], [f32::MIN; SAMPLES]);
        for (from, to_y, slope) in edges {
            for sample in 0..SAMPLES {
                let level = upper + step * (sample as f32 + 0.5);
                let (x, crosses) = (from.x + slope * (level - from.y), (from.y <= level) != (to_y <= level));
                lefts[sample] = if crosses && x < lefts[sample] { x } else { lefts[sample] };
                rights[sample] = if crosses && x > rights[sample] { x } else { rights[sample] };
            }
        }
        let (left, right) = (lefts.into_iter().fold(f32::MAX, f32::min), rights.into_iter().fold(f32::MIN, f32::max));
        let mut rows = picture.row_mut(y);
        for x in touched(left, right, size.width) {
            let at = x as f32;
            let cover = |sample: usize| (rights[sample] - at).clamp(0.0, 1.0) - (lefts[sample] - at).clamp(0.0, 1.0);
            let covered: f32 = (0..SAMPLES).map(|sample| cover(sample).max(0.0)).sum();
            blend(&mut rows, x, colour, opacity * step.max(0.0) * covered);
        }
    }
}

/// Paints around `centre`. `shade` gets offsets in `radii`, from -1 to 1, and gives a colour and an opacity.
pub(super) fn patch(
    picture: &mut RgbMut<'_>,
    centre: Point,
    radii: [f32; 2],
    shade: impl Fn(f32, f32) -> (Colour, f32),
) {
    let size = picture.size();
    for y in touched(centre.y - radii[1], centre.y + radii[1], size.height) {
        let mut rows = picture.row_mut(y);
        for x in touched(centre.x - radii[0], centre.x + radii[0], size.width) {
            let (colour, opacity) =
                shade((x as f32 + 0.5 - centre.x) / radii[0], (y as f32 + 0.5 - centre.y) / radii[1]);
            blend(&mut rows, x, colour.map(|channel| channel as u8), opacity.clamp(0.0, 1.0));
        }
    }
}
