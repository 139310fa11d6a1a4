//! The equations that the pictures give each pixel, near its present flow.

use fearless_simd::{f32x8, prelude::*};

use super::{Energy, RECENT_ROWS, Refinement, Target};
use crate::flow::grid::{Lanes, Run, Woven, load};

/// A pull towards the present flow, which keeps the equations solvable where nothing else holds a pixel.
pub(super) const DAMPING: f32 = 0.002;
/// The share of a second derivative that is taken from the nearest pixels. The rest, from the next, is less noisy.
pub(super) const NEAR: f32 = 0.3;

impl<const CHANNELS: usize> Refinement<'_, CHANNELS> {
    /// Warps two rows ahead of the row whose derivatives it takes, so that no warped picture is ever stored.
    #[inline(always)]
    pub(super) fn linearise<S: Simd>(&mut self, s: S, second: &impl Target<CHANNELS>, trust: Option<&Woven<'_>>) {
        let (height, ahead) = (self.size().height, RECENT_ROWS / 2);
        for y in 0..height + ahead {
            if y < height {
                self.warp_row(s, second, y);
            }
            for phase in 0..if y < ahead { 0 } else { 2 } {
                let run = self.flow[0].run(phase, y - ahead);
                for channel in 0..CHANNELS {
                    self.constrain(s, run, channel);
                }
                self.close(s, run, trust);
            }
        }
    }

    #[inline(always)]
    fn warp_row<S: Simd>(&mut self, s: S, second: &impl Target<CHANNELS>, y: usize) {
        let (last_x, last_y) = ((self.size().width - 1) as f32, (self.size().height - 1) as f32);
        for phase in 0..2 {
            let (run, slot) = (self.flow[0].run(phase, y), self.flow[0].run(phase, y % RECENT_ROWS));
            let (u, v) = (self.flow[0].read(run), self.flow[1].read(run));
            for i in 0..run.vectors {
                let to_x = (run.columns(s, i) + load(s, &u[i])).max(0.0).min(last_x);
                let warped = second.sample(s, to_x, (load(s, &v[i]) + y as f32).max(0.0).min(last_y));
                for (channel, [mean, difference]) in self.recent.iter_mut().enumerate() {
                    let first = load(s, &self.first[channel].read(run)[i]);
                    ((warped[channel] + first) * 0.5).store_array(&mut mean.write(slot)[i]);
                    (warped[channel] - first).store_array(&mut difference.write(slot)[i]);
                }
            }
        }
        for grid in self.recent.as_flattened_mut() {
            grid.extend_row(y % RECENT_ROWS, 2);
        }
    }

    /// Adds one channel's equations for a change of flow: that its brightness and both slopes are kept.
    #[inline(always)]
    fn constrain<S: Simd>(&mut self, s: S, run: Run, channel: usize) {
        let last = self.size().height as isize - 1;
        let at = |right, down: isize| Run {
            x: run.x + right,
            y: (run.y + down).clamp(0, last) % RECENT_ROWS as isize,
            ..run
        };
        let [mean, difference] = &self.recent[channel];
        let across = [mean.read(at(-2, 0)), mean.read(at(-1, 0)), mean.read(at(1, 0)), mean.read(at(2, 0))];
        let down = [mean.read(at(0, -2)), mean.read(at(0, -1)), mean.read(at(0, 1)), mean.read(at(0, 2))];
        let corners = [mean.read(at(-1, -1)), mean.read(at(1, -1)), mean.read(at(-1, 1)), mean.read(at(1, 1))];
        let (left, right) = (difference.read(at(-1, 0)), difference.read(at(1, 0)));
        let (above, below) = (difference.read(at(0, -1)), difference.read(at(0, 1)));
        let (centre, change) = (mean.read(at(0, 0)), difference.read(at(0, 0)));
        let [a11, a12, a22, b1, b2] = &mut self.system;
        let mut system = [a11.write(run), a12.write(run), a22.write(run), b1.write(run), b2.write(run)];
        let energy = self.energy;
        for i in 0..run.vectors {
            let (x, xx) = derivatives(s, &across, load(s, &centre[i]), i);
            let (y, yy) = derivatives(s, &down, load(s, &centre[i]), i);
            let xy = (load(s, &corners[0][i]) - load(s, &corners[1][i]) - load(s, &corners[2][i])
                + load(s, &corners[3][i]))
                * 0.25;
            let mut sums = [f32x8::splat(s, 0.0); 5];
            if channel > 0 {
                for (sum, plane) in sums.iter_mut().zip(&system) {
                    *sum = load(s, &plane[i]);
                }
            }
            add(s, &mut sums, [x, y, load(s, &change[i])], energy.brightness, &energy);
            add(s, &mut sums, [xx, xy, (load(s, &right[i]) - load(s, &left[i])) * 0.5], 1.0, &energy);
            add(s, &mut sums, [xy, yy, (load(s, &below[i]) - load(s, &above[i])) * 0.5], 1.0, &energy);
            for (sum, plane) in sums.iter().zip(&mut system) {
                sum.store_array(&mut plane[i]);
            }
        }
    }

    /// Drops the evidence of pixels that leave the picture, and turns equations for a change into ones for the flow.
    #[inline(always)]
    fn close<S: Simd>(&mut self, s: S, run: Run, trust: Option<&Woven<'_>>) {
        let (last_x, last_y) = ((self.size().width - 1) as f32, (self.size().height - 1) as f32);
        let (u, v) = (self.flow[0].read(run), self.flow[1].read(run));
        let [a11, a12, a22, b1, b2] = &mut self.system;
        let [a11, a12, a22, b1, b2] = [a11.write(run), a12.write(run), a22.write(run), b1.write(run), b2.write(run)];
        let trust = trust.map(|trust| trust.read(run));
        for i in 0..run.vectors {
            let (u, v) = (load(s, &u[i]), load(s, &v[i]));
            let (to_x, to_y) = (run.columns(s, i) + u, v + run.y as f32);
            let inside = to_x.min(-to_x + last_x).min(to_y.min(-to_y + last_y));
            let mut weight = (inside + 0.5).max(0.0).min(1.0) * (1.0 / CHANNELS as f32);
            if let Some(trust) = trust {
                weight *= load(s, &trust[i]);
            }
            let (xx, yy) = (load(s, &a11[i]) * weight + DAMPING, load(s, &a22[i]) * weight + DAMPING);
            let xy = load(s, &a12[i]) * weight;
            (xx * u + xy * v - load(s, &b1[i]) * weight).store_array(&mut b1[i]);
            (xy * u + yy * v - load(s, &b2[i]) * weight).store_array(&mut b2[i]);
            (a11[i], a12[i], a22[i]) = (xx.to_array(), xy.to_array(), yy.to_array());
        }
    }
}

/// The first and second derivative, from two pixels on each side.
#[inline(always)]
fn derivatives<S: Simd>(s: S, sides: &[&[Lanes]; 4], centre: f32x8<S>, i: usize) -> (f32x8<S>, f32x8<S>) {
    let (far_before, before) = (load(s, &sides[0][i]), load(s, &sides[1][i]));
    let (after, far_after) = (load(s, &sides[2][i]), load(s, &sides[3][i]));
    let slope = (after - before) * (8.0 / 12.0) - (far_after - far_before) * (1.0 / 12.0);
    (
        slope,
        (far_before + far_after - centre - centre) * (0.25 * (1.0 - NEAR)) + (before + after - centre - centre) * NEAR,
    )
}

/// Adds `x du + y dv + change = 0`, scaled so that its mismatch is in pixels, under a robust penalty.
#[inline(always)]
fn add<S: Simd>(s: S, sums: &mut [f32x8<S>; 5], [x, y, change]: [f32x8<S>; 3], weight: f32, energy: &Energy) {
    let slope = x * x + y * y + energy.faint_slope * energy.faint_slope;
    let mismatch = change * change + slope * (energy.small_mismatch * energy.small_mismatch);
    let weight = f32x8::splat(s, weight) / (slope * mismatch).sqrt();
    let (weighted_x, weighted_y) = (x * weight, y * weight);
    sums[0] += weighted_x * x;
    sums[1] += weighted_x * y;
    sums[2] += weighted_y * y;
    sums[3] += weighted_x * change;
    sums[4] += weighted_y * change;
}
