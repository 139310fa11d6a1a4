//! The motion of overlapping square patches: the best of a few guesses, improved by inverse compositional descent.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, prelude::*};

use crate::{
    Size,
    flow::grid::{LANES, Plain},
};

/// A patch's row is one vector.
pub(super) const SIDE: usize = LANES;
/// From one patch to the next.
pub(super) const STEP: usize = 4;
const PASSES: usize = 2;
const DESCENTS: usize = 2;
/// Guesses this near each other, in pixels, lead to the same place.
const SAME_GUESS: f32 = 0.3;
/// A step of descent this short, in pixels, is the last.
const SETTLED: f32 = 0.05;
/// Added to the squared slopes, so that a patch stays put along an edge or on a blank wall.
const INERTIA: f32 = 150.0;
/// A neighbour's motion must lower the cost to this fraction.
const NEIGHBOUR_GAIN: f32 = 0.7;
/// Likewise the last frame's motion, which after a cut or a reversal is wrong everywhere.
const MEMORY_GAIN: f32 = 0.6;
/// The cost of a patch that has left the picture, as a share of its contrast: only a good match brings it back.
const DEPARTED: f32 = 0.2;
/// A match that leaves more than this share of the contrast is chance, and the coarser level's motion stands.
pub(super) const CREDIBLE: f32 = 0.35;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Patch {
    pub(super) motion: [f32; 2],
    pub(super) cost: f32,
}

/// How many patches cover a level, across and down.
pub(super) const fn layout(level: Size) -> Size {
    Size::new(level.width.saturating_sub(SIDE).div_ceil(STEP) + 1, level.height.saturating_sub(SIDE).div_ceil(STEP) + 1)
}

pub(super) type Rows<S> = [f32x8<S>; SIDE];

#[inline(always)]
pub(super) fn rows<S: Simd>(s: S, picture: &Plain<'_>, x: isize, y: isize) -> Rows<S> {
    let (window, mut rows) = (&picture.data()[picture.index(x, y)..], [f32x8::splat(s, 0.0); SIDE]);
    for (y, row) in rows.iter_mut().enumerate() {
        *row = f32x8::from_slice(s, &window[y * picture.stride()..][..SIDE]);
    }
    rows
}

/// A patch of the first picture, to be found in the second.
pub(super) struct Template<'a, S: Simd> {
    s: S,
    rows: Rows<S>,
    corner: [f32; 2],
    second: &'a Plain<'a>,
}

impl<'a, S: Simd> Template<'a, S> {
    #[inline(always)]
    pub(super) fn new(s: S, [first, second]: [&'a Plain<'a>; 2], x: usize, y: usize) -> Self {
        Self { s, rows: rows(s, first, x as isize, y as isize), corner: [x as i32 as f32, y as i32 as f32], second }
    }

    /// The second picture less the first, unless `motion` takes the patch's centre outside.
    #[inline(always)]
    pub(super) fn differences(&self, motion: [f32; 2]) -> Option<Rows<S>> {
        const HALF: usize = SIDE / 2;
        let (x, y) = (self.corner[0] + motion[0] + HALF as f32, self.corner[1] + motion[1] + HALF as f32);
        let (size, stride, s) = (self.second.size(), self.second.stride(), self.s);
        if !(x >= 0.0 && y >= 0.0 && x < size.width as i32 as f32 && y < size.height as i32 as f32) {
            return None;
        }
        let (column, row) = (x as i32, y as i32);
        let (right, down) = (x - column as f32, y - row as f32);
        let window =
            &self.second.data()[self.second.index(column as isize - HALF as isize, row as isize - HALF as isize)..];
        let (mut differences, mut above) = (self.rows, f32x8::splat(s, 0.0));
        for y in 0..=SIDE {
            let pixels = &window[y * stride..][..SIDE + 1];
            let below =
                f32x8::from_slice(s, &pixels[..SIDE]) * (1.0 - right) + f32x8::from_slice(s, &pixels[1..]) * right;
            if y > 0 {
                differences[y - 1] = above + (below - above) * down - self.rows[y - 1];
            }
            above = below;
        }
        Some(differences)
    }

    #[inline(always)]
    pub(super) fn cost(&self, motion: [f32; 2]) -> Option<f32> {
        Some(spread(&self.differences(motion)?))
    }

    #[inline(always)]
    pub(super) fn descend(&self, first: &Plain<'_>, patch: &mut Patch) {
        let (s, x, y) = (self.s, self.corner[0] as isize, self.corner[1] as isize);
        let across = slopes(rows(s, first, x - 1, y), &rows(s, first, x + 1, y));
        let down = slopes(rows(s, first, x, y - 1), &rows(s, first, x, y + 1));
        let (xx, xy, yy) = (dot(&across, &across) + INERTIA, dot(&across, &down), dot(&down, &down) + INERTIA);
        let (scale, mut motion) = (1.0 / (xx * yy - xy * xy), patch.motion);
        for descent in 0..DESCENTS {
            let Some(differences) = self.differences(motion) else { break };
            if descent > 0 {
                let cost = spread(&differences);
                if cost >= patch.cost {
                    break;
                }
                *patch = Patch { motion, cost };
            }
            let (along_x, along_y) = (dot(&across, &differences), dot(&down, &differences));
            let step = [(yy * along_x - xy * along_y) * scale, (xx * along_y - xy * along_x) * scale];
            motion = [motion[0] - step[0], motion[1] - step[1]];
            if step[0].abs() + step[1].abs() < SETTLED {
                patch.motion = motion;
                break;
            }
        }
    }
}

#[inline(always)]
pub(super) fn sum<S: Simd>(rows: &Rows<S>) -> f32 {
    (((rows[0] + rows[1]) + (rows[2] + rows[3])) + ((rows[4] + rows[5]) + (rows[6] + rows[7]))).reduce_sum()
}

#[inline(always)]
fn dot<S: Simd>(one: &Rows<S>, other: &Rows<S>) -> f32 {
    let mut products = *one;
    for (product, &other) in products.iter_mut().zip(other) {
        *product *= other;
    }
    sum(&products)
}

/// The sum of squares about the mean, which a change of light leaves alone.
#[inline(always)]
pub(super) fn spread<S: Simd>(differences: &Rows<S>) -> f32 {
    let total = sum(differences);
    dot(differences, differences) - total * total * (1.0 / (SIDE * SIDE) as f32)
}

/// Central differences, less their mean.
#[inline(always)]
fn slopes<S: Simd>(mut before: Rows<S>, after: &Rows<S>) -> Rows<S> {
    for (before, &after) in before.iter_mut().zip(after) {
        *before = (after - *before) * 0.5;
    }
    let mean = sum(&before) * (1.0 / (SIDE * SIDE) as f32);
    for slope in &mut before {
        *slope -= mean;
    }
    before
}

/// Improves the motion of `patches`. `remembered` is their motion in the last frame, or empty.
#[inline(always)]
pub(super) fn search<S: Simd>(s: S, pictures: [&Plain<'_>; 2], patches: &mut [Patch], remembered: &[[f32; 2]]) {
    let Size { width, height } = layout(pictures[0].size());
    for pass in 0..PASSES {
        // Passes run in opposite directions, and each patch tries the neighbours that have just been visited.
        let ahead = |step: usize, count: usize| if pass % 2 == 0 { step } else { count - 1 - step };
        for down in 0..height {
            for across in 0..width {
                let (column, row) = (ahead(across, width), ahead(down, height));
                let (index, template) = (row * width + column, Template::new(s, pictures, column * STEP, row * STEP));
                let contrast = spread(&template.rows);
                if pass == 0 {
                    patches[index].cost = template.cost(patches[index].motion).unwrap_or(contrast * DEPARTED);
                }
                let own = patches[index];
                let guesses = [
                    (patches[row * width + ahead(across.saturating_sub(1), width)].motion, NEIGHBOUR_GAIN),
                    (patches[ahead(down.saturating_sub(1), height) * width + column].motion, NEIGHBOUR_GAIN),
                    (*remembered.get(index).filter(|_| pass == 0).unwrap_or(&own.motion), MEMORY_GAIN),
                ];
                let mut best = own;
                for (motion, gain) in guesses {
                    let is_new = |old: [f32; 2]| (motion[0] - old[0]).abs() + (motion[1] - old[1]).abs() > SAME_GUESS;
                    if is_new(own.motion)
                        && is_new(best.motion)
                        && let Some(cost) = template.cost(motion)
                        && cost < best.cost * gain
                    {
                        best = Patch { motion, cost };
                    }
                }
                if pass == 0 || best.cost < own.cost {
                    template.descend(pictures[0], &mut best);
                    if best.cost < contrast * CREDIBLE {
                        patches[index] = best;
                    }
                }
            }
        }
    }
}
