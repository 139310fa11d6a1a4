//! A weighted median of the flow near its edges, which moves them onto the edges of the picture.

use fearless_simd::{f32x8, prelude::*};

use super::Refinement;
use crate::{
    flow::grid::{Run, Woven, load},
    simd::vectorised,
};

/// Where the samples lie along each axis.
const OFFSETS: [isize; 7] = [-7, -4, -2, 0, 2, 4, 7];
const SAMPLES: usize = OFFSETS.len() * OFFSETS.len();
/// The difference in flow, in pixels, that marks an edge.
const FLOW_EDGE: f32 = 0.4;
/// The difference in colour that quarters a sample's weight.
const LIKE_COLOUR: f32 = 7.0;
/// Of the range that holds a median.
const HALVINGS: usize = 7;

impl<const CHANNELS: usize> Refinement<'_, CHANNELS> {
    /// Samples count by their likeness in colour and by `trust`, which must be above zero, margins included.
    pub(in crate::flow) fn sharpen(&mut self, simd: crate::Simd, trust: &Woven<'_>) {
        // The system's planes are free between rounds.
        for (copy, flow) in self.system.iter_mut().zip(&self.flow) {
            copy.data_mut().copy_from_slice(flow.data());
        }
        self.system[..2].iter_mut().chain(&mut self.first).for_each(Woven::extend);
        vectorised!(simd, |s| self.take_medians(s, trust));
    }

    #[inline(always)]
    fn take_medians<S: Simd>(&mut self, s: S, trust: &Woven<'_>) {
        let (last, zero) = (self.size().height as isize - 1, f32x8::splat(s, 0.0));
        let [u, v, ..] = &self.system;
        let (mut weights, mut values) = ([zero; SAMPLES], [[zero; SAMPLES]; 2]);
        for run in u.runs() {
            let at = |right, down: isize| Run { x: run.x + right, y: (run.y + down).clamp(0, last), ..run };
            for i in 0..run.vectors {
                let (own_u, own_v, mut step) = (load(s, &u.read(run)[i]), load(s, &v.read(run)[i]), zero);
                for other in [at(-3, 0), at(3, 0), at(0, -3), at(0, 3)] {
                    step = step
                        .max((load(s, &u.read(other)[i]) - own_u).abs() + (load(s, &v.read(other)[i]) - own_v).abs());
                }
                let is_edge = step.simd_gt(FLOW_EDGE);
                if !is_edge.any_true() {
                    continue;
                }
                let (mut colour, mut total) = ([zero; CHANNELS], zero);
                for (colour, plane) in colour.iter_mut().zip(&self.first) {
                    *colour = load(s, &plane.read(run)[i]);
                }
                for (row, down) in OFFSETS.into_iter().enumerate() {
                    for (column, right) in OFFSETS.into_iter().enumerate() {
                        let (other, sample) = (at(right, down), row * OFFSETS.len() + column);
                        let unlike =
                            distance(s, &self.first, other, i, &colour) * (1.0 / (LIKE_COLOUR * LIKE_COLOUR)) + 1.0;
                        weights[sample] = trust.vector(s, other, i) / (unlike * unlike);
                        total += weights[sample];
                        (values[0][sample], values[1][sample]) = (u.vector(s, other, i), v.vector(s, other, i));
                    }
                }
                for (axis, own) in [own_u, own_v].into_iter().enumerate() {
                    let median = median(s, &values[axis], &weights, total * 0.5);
                    is_edge.select(median, own).store_array(&mut self.flow[axis].write(run)[i]);
                }
            }
        }
    }
}

/// The mean squared difference between `colour` and the pixels of one vector.
#[inline(always)]
fn distance<S: Simd, const N: usize>(
    s: S,
    picture: &[Woven<'_>; N],
    run: Run,
    i: usize,
    colour: &[f32x8<S>; N],
) -> f32x8<S> {
    let mut sum = f32x8::splat(s, 0.0);
    for (plane, &colour) in picture.iter().zip(colour) {
        let difference = plane.vector(s, run, i) - colour;
        sum += difference * difference;
    }
    sum * (1.0 / N as f32)
}

/// Halves the range that holds each lane's median, and gives the greatest value in what is left: no sorting.
#[inline(always)]
pub(super) fn median<S: Simd>(
    s: S,
    values: &[f32x8<S>; SAMPLES],
    weights: &[f32x8<S>; SAMPLES],
    half: f32x8<S>,
) -> f32x8<S> {
    let (mut low, mut high, zero) = (values[0], values[0], f32x8::splat(s, 0.0));
    for &value in values {
        (low, high) = (low.min(value), high.max(value));
    }
    let least = low;
    for _ in 0..HALVINGS {
        let (middle, mut below) = ((low + high) * 0.5, [zero; 4]);
        for sample in 0..SAMPLES {
            below[sample % 4] += values[sample].simd_le(middle).select(weights[sample], zero);
        }
        let is_lower = ((below[0] + below[1]) + (below[2] + below[3])).simd_ge(half);
        (low, high) = (is_lower.select(low, middle), is_lower.select(middle, high));
    }
    let mut median = least;
    for &value in values {
        median = median.max(value.simd_le(high).select(value, least));
    }
    median
}
