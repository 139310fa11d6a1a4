//! The same matching, one pixel and one disparity at a time, over a whole volume.

use alloc::{vec, vec::Vec};

use super::{clean::*, costs::*, fractions::*, paths::*, winners::*};
use crate::{Rgb, Size};

/// The disparities and the mask, in raster order.
pub(super) fn compute(views: [Rgb<'_>; 2], count: usize) -> (Vec<f32>, Vec<u8>) {
    let Size { width, height } = views[0].size();
    let pixels = 0..width * height;
    let near = |at: usize, [right, down]: [i8; 2]| {
        let step = |from: usize, by: i8, side: usize| from.saturating_add_signed(by.into()).min(side - 1);
        step(at / width, down, height) * width + step(at % width, right, width)
    };
    let colour = |view: usize, at: usize| views[view].row(at / width).map(|row| i32::from(row[at % width]));
    let grey = |view: usize, at: usize| {
        let [red, green, blue] = colour(view, at);
        (red + 2 * green + blue + 2) / 4
    };
    let features = [0, 1].map(|view| {
        let describe = |at: usize| {
            let around = |offset: [i8; 2]| grey(view, near(at, offset));
            let bit = |&offset: &[i8; 2]| u16::from(around(offset) > grey(view, at) + i32::from(CENSUS_NOISE));
            let code = CENSUS.as_flattened().iter().fold(0, |code, offset| 2 * code + bit(offset));
            let slope: i32 = [-1, 0, 0, 1].iter().map(|&down| around([1, down]) - around([-1, down])).sum();
            (code, (slope >> 1).clamp(-128, 127), grey(view, at) / 2)
        };
        pixels.clone().map(describe).collect::<Vec<_>>()
    });
    let cost = |at: usize, d: usize| {
        let (left, right) = (features[0][at], features[1][at - d.min(at % width)]);
        (left.0 ^ right.0).count_ones() as i32
            + (left.1 - right.1).abs().min(SLOPE_CAP.into())
            + (left.2 - right.2).abs().min(GREY_CAP.into())
    };

    let mut sums = vec![vec![0u8; count]; pixels.len()];
    for from in [[0, -1], [-1, 0], [1, 0]] {
        let mut paths = vec![vec![0; count]; pixels.len()];
        for step in pixels.clone() {
            let at = if from == [1, 0] { pixels.len() - 1 - step } else { step };
            let (before, edge) = (paths[near(at, from)].clone(), (grey(0, at) - grey(0, near(at, from))).abs());
            let jump = (i32::from(JUMP) - edge * i32::from(JUMP_FALL)).max(JUMP_AT_EDGE.into());
            let least = *before.iter().min().unwrap();
            for d in 0..count {
                let slanted = before[d.saturating_sub(1)].min(before[(d + 1).min(count - 1)]) + i32::from(SLANT);
                paths[at][d] = cost(at, d) + before[d].min(slanted).min(least + jump) - least;
                sums[at][d] += paths[at][d] as u8;
            }
        }
    }

    let whole: Vec<_> = sums.iter().map(|sums| (0..count).min_by_key(|&d| sums[d]).unwrap()).collect();
    let is_trusted = |at: usize| {
        let (d, x) = (whole[at], at % width);
        let claimants = (0..count).filter(|&other| x + other < width + d && x >= d && whole[at - d + other] == other);
        let owner = claimants.rev().min_by_key(|&other| sums[at - d + other][other]);
        let is_clear = (0..count).all(|other| other.abs_diff(d) <= 1 || sums[at][other] > sums[at][d] + LEAD);
        let has_loser = sums[at].iter().any(|&sum| sum > sums[at][d] + LEAD);
        is_clear && has_loser && x >= d + RIM && owner.is_some_and(|owner| owner.abs_diff(d) <= 1)
    };
    let trusted: Vec<_> = pixels.clone().map(is_trusted).collect();
    let support = |at: usize| {
        let taps = grid(SPECK_SPACING).map(|offset| near(at, offset));
        taps.iter().filter(|&&tap| trusted[tap] && whole[tap].abs_diff(whole[at]) <= 1).count()
    };
    let kept: Vec<_> = pixels.clone().map(|at| trusted[at] && support(at) >= SUPPORT.into()).collect();
    let fill = |at: usize| {
        let start = at - at % width;
        let ends = [(start..=at).rfind(|&end| kept[end]), (at..start + width).find(|&end| kept[end])];
        ends.into_iter().flatten().map(|end| whole[end]).min().unwrap_or(0)
    };
    let filled: Vec<_> = pixels.clone().map(fill).collect();

    let settle = |at: usize| {
        let mut ballots = grid(MEDIAN_SPACING).map(|offset| {
            let tap = near(at, offset);
            let unlike = (0..3).map(|channel| (colour(0, tap)[channel] - colour(0, at)[channel]).abs()).max().unwrap();
            (filled[tap], (i32::from(VOTE) - (unlike >> VOTE_SHIFT)).max(0))
        });
        ballots.sort_unstable();
        let mut wanted = ballots.iter().map(|ballot| ballot.1).sum::<i32>() / 2;
        let is_enough = |ballot: &(usize, i32)| {
            wanted -= ballot.1;
            wanted < 0
        };
        let (median, d) = (ballots.into_iter().find(is_enough).unwrap().0, whole[at]);
        if !kept[at] || median.abs_diff(d) > 1 {
            return (median as f32, 0);
        }
        let is_inside = d > 0 && d + 1 < count && at % width >= SPAN / 2 && at % width + SPAN / 2 < width;
        let total = |d: usize| (at - SPAN / 2..=at + SPAN / 2).map(|pixel| cost(pixel, d)).sum();
        let part = if is_inside { fraction([d - 1, d, d + 1].map(total)) } else { 0.0 };
        ((d as f32 + part).clamp(median as f32 - 0.5, median as f32 + 0.5), 255)
    };
    pixels.map(settle).unzip()
}
