//! Measuring a change of the whole picture's light on a grid of samples, and carrying it into the model.

use super::model::{Rival, Usual, View, place};
use crate::foreground::clean::bits::Bits;

const GRID: [usize; 2] = [32, 24];
const MIN_SAMPLES: usize = 48;
/// A smaller change of level is left to ordinary learning.
const MIN_CHANGE: i32 = 2;
/// From this level up, the true brightness is unknown.
const CLIPPED: u8 = 250;
/// A sample that is farther than this from the corrected background is not explained by it.
const FAR: u8 = 20;

/// The usual colour of a pixel, and the one that is seen.
type Sample = [[u8; 3]; 2];

/// How the picture's light differs from the model's.
pub(super) struct Light {
    /// For each channel, the new level of each old one, if that has changed.
    curves: [Option<[u8; 256]>; 3],
    /// The median distance of luma and chroma from the corrected model.
    pub(super) noise: [u8; 2],
}

/// Counts of levels, for medians.
struct Histogram([u16; 256]);

impl Histogram {
    fn of(levels: impl Iterator<Item = u8>) -> Self {
        let mut counts = [0; 256];
        levels.for_each(|level| counts[usize::from(level)] += 1);
        Self(counts)
    }

    /// The level that `sixths` of the counts do not exceed.
    fn level(&self, sixths: u16) -> u8 {
        let (wanted, mut sum) = ((self.0.iter().sum::<u16>() * sixths).div_ceil(6), 0);
        let reaches = |count: &u16| {
            sum += count;
            sum >= wanted
        };
        self.0.iter().position(reaches).unwrap_or(0) as u8
    }
}

fn median_change<'a>(samples: impl Iterator<Item = &'a Sample>, channel: usize) -> i32 {
    let changes =
        samples.map(|[kept, seen]| (i32::from(seen[channel]) - i32::from(kept[channel]) + 128).clamp(0, 255) as u8);
    i32::from(Histogram::of(changes).level(3)) - 128
}

fn curve(level: impl Fn(f32) -> f32) -> [u8; 256] {
    core::array::from_fn(|old| (level(old as f32) + 0.5) as u8)
}

/// A line through the median changes of the darkest and the brightest third, which objects hardly move.
fn luma_curve(samples: &[Sample]) -> Option<[u8; 256]> {
    let usable = samples.iter().filter(|[kept, seen]| kept[0].max(seen[0]) < CLIPPED);
    let levels = Histogram::of(usable.clone().map(|[kept, _]| kept[0]));
    let [dark, low, middle, high, bright] = [1, 2, 3, 4, 5].map(|sixths| levels.level(sixths));
    let change = median_change(usable.clone(), 0);
    // Light that falls on a part of the scene moves one third alone, and is no reason to touch the rest.
    if change.abs() < MIN_CHANGE || usable.clone().count() < MIN_SAMPLES {
        return None;
    }
    if bright - dark < 32 {
        let gain = change as f32 / f32::from(middle.max(32));
        return Some(curve(|old| old + change as f32 + gain * (old - f32::from(middle))));
    }
    let in_dark = median_change(usable.clone().filter(|[kept, _]| kept[0] <= low), 0) as f32;
    let in_bright = median_change(usable.filter(|[kept, _]| kept[0] >= high), 0) as f32;
    let [dark, middle, bright] = [dark, middle, bright].map(f32::from);
    let gain = (in_bright - in_dark) / (bright - dark);
    let at_middle = (in_dark + in_bright + change as f32 + gain * (2.0 * middle - dark - bright)) / 3.0;
    Some(curve(|old| old + at_middle + gain * (old - middle)))
}

impl Light {
    /// Compares the picture with the model away from the `hidden` pixels. `None` if no change of exposure or of white
    /// balance explains it.
    pub(super) fn measure(view: View<'_>, usual: &[Usual], hidden: &Bits<'_>) -> Option<Self> {
        let (size, mut samples) = (hidden.size, heapless::Vec::<Sample, { GRID[0] * GRID[1] }>::new());
        for row in 0..GRID[1].min(size.height) {
            let y = (2 * row + 1) * size.height / (2 * GRID[1].min(size.height));
            // Each row starts elsewhere, so that the grid does not line up with a codec's blocks.
            let columns = (0..GRID[0]).map(|column| (8 * column + row * 3 % 8) * size.width / (8 * GRID[0]));
            for x in columns.filter(|&x| !hidden.get(x, y)) {
                let (block, at) = place(size, x, y);
                samples.extend(view.colour(x, y).map(|seen| [usual[block].colour.each_ref().map(|row| row[at]), seen]));
            }
        }
        if samples.len() < MIN_SAMPLES {
            return Some(Self { curves: [None; 3], noise: [0; 2] });
        }
        let colourful = |side: usize| {
            samples.iter().filter(|sample| sample[side][1].abs_diff(sample[side][2]) > 6).count() * 100 / samples.len()
        };
        let percent = [colourful(0), colourful(1)];
        let has_switched_to_or_from_grey = percent[0].min(percent[1]) == 0 && percent[0].max(percent[1]) > 20;

        let luma = luma_curve(&samples);
        let gain = luma.map_or(1.0, |curve| (f32::from(curve[128]) - f32::from(curve[64])) / 64.0);
        let chroma = |channel: usize| {
            let middle = || f32::from(Histogram::of(samples.iter().map(|[kept, _]| kept[channel])).level(3));
            let change = median_change(samples.iter(), channel);
            (change.abs() >= MIN_CHANGE || (gain - 1.0).abs() > 0.08)
                .then(middle)
                .map(|middle| curve(|old| middle + change as f32 + gain * (old - middle)))
        };
        let curves = [luma, chroma(1), chroma(2)];
        let error = |[kept, seen]: &Sample, channel: usize| {
            seen[channel]
                .abs_diff(curves[channel].as_ref().map_or(kept[channel], |curve| curve[usize::from(kept[channel])]))
        };
        let noise = [
            Histogram::of(samples.iter().map(|sample| error(sample, 0))).level(3),
            Histogram::of(samples.iter().map(|sample| error(sample, 1).max(error(sample, 2)))).level(3),
        ];
        let is_explained = noise[0].max(noise[1]) <= FAR && (0.4..2.5).contains(&gain);
        (is_explained && !has_switched_to_or_from_grey).then_some(Self { curves, noise })
    }

    pub(super) fn correct(&self, usual: &mut [Usual], rivals: &mut [Rival]) {
        for (channel, curve) in self.curves.iter().enumerate() {
            let Some(curve) = curve else { continue };
            for (usual, rival) in usual.iter_mut().zip(&mut *rivals) {
                if channel == 0 && curve[255] < CLIPPED {
                    // What was burnt out can turn out to be anything, and is learned afresh.
                    let pixels = rival.support.iter_mut().zip(usual.colour[0]);
                    pixels.for_each(|(support, luma)| *support = if luma >= CLIPPED { 0 } else { *support });
                }
                for levels in [&mut usual.colour[channel], &mut rival.colour[channel]] {
                    levels.iter_mut().for_each(|level| *level = curve[usize::from(*level)]);
                }
            }
        }
    }
}
