//! Smoothness, and the solver: red-black successive over-relaxation.

use fearless_simd::{f32x8, prelude::*};

use super::Refinement;
use crate::flow::grid::{Lanes, Run, load};

pub(super) const OVER_RELAXATION: f32 = 1.9;

/// To the next pixel on the right, and below.
const STEPS: [(isize, isize); 2] = [(1, 0), (0, 1)];

impl<const CHANNELS: usize> Refinement<'_, CHANNELS> {
    #[inline(always)]
    pub(super) fn stiffen<S: Simd>(&mut self, s: S) {
        let (size, energy) = (self.size(), self.energy);
        let (firm, scale) =
            (energy.smoothness * energy.across_edges, 1.0 / (energy.edge * energy.edge * CHANNELS as f32));
        for (stiffness, (right, down)) in self.stiffness.iter_mut().zip(STEPS) {
            for run in stiffness.runs() {
                let end = if run.y + down < size.height as isize { size.width as f32 - right as f32 } else { 0.0 };
                for (i, stiffness) in stiffness.write(run).iter_mut().enumerate() {
                    let mut contrast = f32x8::splat(s, 0.0);
                    for plane in &self.first {
                        let step = load(s, &plane.read(run.moved(right, down))[i]) - load(s, &plane.read(run)[i]);
                        contrast += step * step;
                    }
                    let weight = f32x8::splat(s, energy.smoothness - firm) / (contrast * scale + 1.0) + firm;
                    run.columns(s, i).simd_lt(end).select(weight, f32x8::splat(s, 0.0)).store_array(stiffness);
                }
            }
        }
    }

    /// Weighs the links and makes all sweeps in one pass down the picture. Each half sweep follows a row behind the
    /// last, which gives the same result as whole sweeps in turn, from rows that are still in the cache.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&mut self, s: S) {
        let (height, halves) = (self.size().height, 2 * self.energy.sweeps);
        for front in 0..height + halves {
            for phase in 0..if front < height { 2 } else { 0 } {
                self.link(s, self.flow[0].run(phase, front));
            }
            for half in (front + 1).saturating_sub(height)..halves.min(front + 1) {
                let y = front - half;
                self.sweep(s, self.flow[0].run((y + half) % 2, y));
            }
        }
    }

    #[inline(always)]
    fn link<S: Simd>(&mut self, s: S, run: Run) {
        let floor = self.energy.small_step * self.energy.small_step;
        let (u, v) = (self.flow[0].read(run), self.flow[1].read(run));
        for (axis, (right, down)) in STEPS.into_iter().enumerate() {
            let (next_u, next_v) =
                (self.flow[0].read(run.moved(right, down)), self.flow[1].read(run.moved(right, down)));
            let (stiffness, links) = (self.stiffness[axis].read(run), self.links[axis].write(run));
            for i in 0..run.vectors {
                let (du, dv) = (load(s, &next_u[i]) - load(s, &u[i]), load(s, &next_v[i]) - load(s, &v[i]));
                (load(s, &stiffness[i]) / (du * du + dv * dv + floor).sqrt()).store_array(&mut links[i]);
            }
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, s: S, run: Run) {
        let [across, down] = &self.links;
        let links = [across.read(run.moved(-1, 0)), across.read(run), down.read(run.moved(0, -1)), down.read(run)];
        let [a11, a12, a22, b1, b2] = &self.system;
        let [a11, a12, a22, b1, b2] = [a11.read(run), a12.read(run), a22.read(run), b1.read(run), b2.read(run)];
        let [u, v] = &mut self.flow;
        let ((u, around_u), (v, around_v)) = (u.with_neighbours(run), v.with_neighbours(run));
        for i in 0..run.vectors {
            let links = [load(s, &links[0][i]), load(s, &links[1][i]), load(s, &links[2][i]), load(s, &links[3][i])];
            let total = (links[0] + links[1]) + (links[2] + links[3]);
            let (pull_u, pull_v) =
                (pull(s, links, &around_u, i) + load(s, &b1[i]), pull(s, links, &around_v, i) + load(s, &b2[i]));
            let (xx, xy, yy) = (load(s, &a11[i]) + total, load(s, &a12[i]), load(s, &a22[i]) + total);
            let scale = f32x8::splat(s, OVER_RELAXATION) / (xx * yy - xy * xy);
            (load(s, &u[i]) * (1.0 - OVER_RELAXATION) + (yy * pull_u - xy * pull_v) * scale).store_array(&mut u[i]);
            (load(s, &v[i]) * (1.0 - OVER_RELAXATION) + (xx * pull_v - xy * pull_u) * scale).store_array(&mut v[i]);
        }
    }
}

#[inline(always)]
fn pull<S: Simd>(s: S, links: [f32x8<S>; 4], around: &[&[Lanes]; 4], i: usize) -> f32x8<S> {
    (links[0] * load(s, &around[0][i]) + links[1] * load(s, &around[1][i]))
        + (links[2] * load(s, &around[2][i]) + links[3] * load(s, &around[3][i]))
}
