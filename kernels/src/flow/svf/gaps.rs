//! Occlusions (section 4.6): pixels whose motion the other direction does not confirm take that of a like superpixel.

use bytemuck::{Pod, Zeroable};

use super::{
    Superpixels, Volumes,
    motion::{Motion, Sample},
    superpixels::{Region, most_regions},
};
use crate::{Size, flow::grid::Woven, scratch::Scratch};

/// The two directions agree if they differ by no more half pixels than this.
const AGREEMENT: i32 = 2;
/// A superpixel with this share of gaps has no motion of its own (τ in the thesis).
const OCCLUDED: f32 = 0.6;
/// The first fall in the similarity that a neighbour needs (ΔT). Each is larger than the last.
const COOLING: f32 = 0.01;
/// The weight of a gap's own evidence in the refinement.
const GAP_TRUST: f32 = 0.4;
/// A filling this near the smooth flow, in half pixels, gives way to it, since that follows a slope.
const NEAR_SMOOTH: i32 = 6;
/// In an occluded superpixel, a motion this far from both the smooth flow and the filling was confirmed by chance.
const STRAY: i32 = 20;

const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Filling {
    motion: Motion,
    /// The sweep from which it has a motion to give.
    known_from: u32,
    gaps: u32,
}

pub(super) const fn scratch_bytes(size: Size) -> usize {
    Scratch::bytes::<Filling>(most_regions(size))
        + Scratch::bytes::<u8>(size.area())
        + Scratch::bytes::<[f32; 3]>(size.width)
}

/// Fills `flow` with the motion of every pixel of the first frame, and `trust` with 1 where that is confirmed.
pub(super) fn fill<'a>(
    superpixels: &Superpixels,
    volumes: &Volumes,
    flow: &mut [Woven<'a>; 2],
    trust: &mut Woven<'a>,
    scratch: &mut Scratch<'_>,
) {
    let (size, labels, regions) = (volumes.size, superpixels.labels(0), superpixels.regions(0));
    let (fillings, gaps) = (scratch.take::<Filling>(regions.len()), scratch.take::<u8>(size.area()));
    let [forward, backward] = &volumes.directions;
    fillings.fill(Filling { known_from: NEVER, ..Filling::zeroed() });
    for (y, gaps) in gaps.chunks_exact_mut(size.width).enumerate() {
        for (x, (gap, &label)) in gaps.iter_mut().zip(labels.row(y)).enumerate() {
            let there = forward.motion(x, y);
            let (to_x, to_y) =
                (x.wrapping_add_signed((there.right >> 1).into()), y.wrapping_add_signed((there.down >> 1).into()));
            let is_inside = to_x < size.width && to_y < size.height;
            *gap = u8::from(!is_inside || there.distance(backward.motion(to_x, to_y).times(-1)) > AGREEMENT);
            fillings[usize::from(label)].gaps += u32::from(*gap);
        }
    }
    for (index, (filling, region)) in fillings.iter_mut().zip(regions).enumerate() {
        if (filling.gaps as f32) < OCCLUDED * region.pixels as f32 {
            let mut sample = Sample::default();
            let confirmed = superpixels.members(0, index).filter(|&(x, y)| gaps[y * size.width + x] == 0);
            confirmed.for_each(|(x, y)| sample.offer(forward.motion(x, y)));
            if let Some(motion) = sample.mode() {
                (filling.motion, filling.known_from) = (motion, 0);
            }
        }
    }
    anneal(regions, fillings);

    let rows = scratch.take::<f32>(3 * size.width);
    for (y, gaps) in gaps.chunks_exact(size.width).enumerate() {
        for (x, (&gap, &label)) in gaps.iter().zip(labels.row(y)).enumerate() {
            let (own, smooth, filling) = (forward.motion(x, y), forward.smooth(x, y), fillings[usize::from(label)]);
            let is_stray = filling.known_from > 0 && own.distance(smooth).min(own.distance(filling.motion)) > STRAY;
            let (motion, trust) = if gap == 0 && !is_stray {
                (own, 1.0)
            } else if filling.known_from == NEVER || filling.motion.distance(smooth) < NEAR_SMOOTH {
                (smooth, GAP_TRUST)
            } else {
                (filling.motion, GAP_TRUST)
            };
            rows[x] = f32::from(motion.right) * 0.5;
            rows[size.width + x] = f32::from(motion.down) * 0.5;
            rows[2 * size.width + x] = trust;
        }
        for (grid, row) in flow.iter_mut().chain([&mut *trust]).zip(rows.chunks_exact(size.width)) {
            grid.set_row(y, row);
        }
    }
    trust.extend();
}

/// Algorithm 2. It ends when a sweep that would accept any neighbour fills nothing, so also when no superpixel is known.
fn anneal(regions: &[Region], fillings: &mut [Filling]) {
    let (mut temperature, mut cooling) = (1.0 - COOLING, COOLING);
    for sweep in 0.. {
        let mut has_filled = false;
        for (index, region) in regions.iter().enumerate() {
            if fillings[index].known_from != NEVER {
                continue;
            }
            let known = region
                .neighbours()
                .iter()
                .map(|&other| usize::from(other))
                .filter(|&other| fillings[other].known_from <= sweep);
            let best = known
                .map(|other| (region.similarity(&regions[other]), other))
                .max_by(|one, other| one.0.total_cmp(&other.0));
            if let Some((_, other)) = best.filter(|&(similarity, _)| similarity > temperature) {
                (fillings[index].motion, fillings[index].known_from, has_filled) =
                    (fillings[other].motion, sweep + 1, true);
            }
        }
        if !has_filled {
            if temperature < 0.0 {
                break;
            }
            (temperature, cooling) = (temperature - cooling, cooling * 1.25);
        }
    }
}
