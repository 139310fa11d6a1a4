//! The detector in its plainest form: each window alone, each rectangle pixel by pixel.

use alloc::{vec, vec::Vec};

use super::{
    Branch, Detection, Feature, Search, Stage,
    levels::{levels, source},
};
use crate::{Plane, Size, testing::Padded};

pub(super) fn detect(search: &Search, window: Size, stages: &[Stage], picture: Plane<'_>) -> Vec<Detection> {
    let mut passed = Vec::new();
    for level in levels(search, window, picture.size()).filter(|level| window.fits(level.size)) {
        let pixels = shrink(picture, level.size);
        for y in (0..=level.size.height - window.height).step_by(level.step) {
            let mut x = 0;
            while x + window.width <= level.size.width {
                let reached = stages_passed(stages, pixels.plane().crop(x, y, window));
                passed.extend((reached == Some(stages.len())).then(|| level.enlarge(x, y, window).map(f64::from)));
                x += if reached == Some(0) { 2 * level.step } else { level.step };
            }
        }
    }
    let detection = |(bounds, windows): ([f64; 4], usize)| {
        let ([x, y, width, height], whole) = (bounds.map(|length| length as usize), picture.size());
        Detection { x, y, size: Size::new(width.min(whole.width - x), height.min(whole.height - y)), windows }
    };
    group(&passed, search.neighbours).into_iter().map(detection).collect()
}

fn shrink(picture: Plane<'_>, size: Size) -> Padded {
    let whole = picture.size();
    Padded::from_fn(size, 0, |x, y| {
        let ((x, right), (y, down)) = (source(x, size.width, whole.width), source(y, size.height, whole.height));
        let at = |x: usize, y: usize| u32::from(picture.row(y.min(whole.height - 1))[x.min(whole.width - 1)]);
        let across = |y| at(x, y) * (256 - right) + at(x + 1, y) * right;
        ((across(y) * (256 - down) + across(y + 1) * down + (1 << 15)) >> 16) as u8
    })
}

/// `None` for a window that is too flat.
fn stages_passed(stages: &[Stage], window: Plane<'_>) -> Option<usize> {
    let inner = window.crop(1, 1, Size::new(window.size().width - 2, window.size().height - 2));
    let [area, sum, squares] =
        [0, 1, 2].map(|power| f64::from(inner.rows().flatten().map(|&pixel| u32::from(pixel).pow(power)).sum::<u32>()));
    let gain = Some((1.0 / (area * squares - sum * sum).sqrt()) as f32).filter(|&gain| area * f64::from(gain) < 0.1)?;
    let passes = |stage: &&Stage| {
        let leaves = stage.trees.iter().map(|tree| {
            let mut split = &tree[0];
            loop {
                match split.branches[usize::from(measure(&split.feature, window) * gain >= split.threshold)] {
                    Branch::Leaf(leaf) => return leaf,
                    Branch::Split(next) => split = &tree[next],
                }
            }
        });
        let unit = stage.unit();
        leaves.map(|leaf| unit.count(leaf)).sum::<i32>() >= stage.least_sum()
    };
    Some(stages.iter().take_while(passes).count())
}

fn measure(feature: &Feature, window: Plane<'_>) -> f32 {
    let parts = feature.rectangles.iter().zip(feature.weights).map(|(rectangle, weight)| {
        let ([left, top, width, height], mut sum) = (rectangle.map(i32::from), 0);
        for y in top..top + height + if feature.tilted { width } else { 0 } {
            for (x, &pixel) in (-left..).zip(window.row(y as usize)) {
                let is_inside = match y - top {
                    y if feature.tilted => {
                        (0..2 * width).contains(&(y + x + 1)) && (0..2 * height).contains(&(y - x - 1))
                    }
                    _ => (0..width).contains(&x),
                };
                sum += if is_inside { i32::from(pixel) } else { 0 };
            }
        }
        sum as f32 * weight
    });
    parts.sum()
}

fn group(windows: &[[f64; 4]], neighbours: usize) -> Vec<([f64; 4], usize)> {
    if neighbours == 0 {
        return windows.iter().map(|&window| (window, 1)).collect();
    }
    let edges = |[x, y, width, height]: [f64; 4]| [x, y, x + width, y + height];
    let are_alike = |a: [f64; 4], b: [f64; 4]| {
        let slack = 0.2 * (a[2].min(b[2]) + a[3].min(b[3])) * 0.5;
        edges(a).iter().zip(edges(b)).all(|(a, b)| (a - b).abs() <= slack)
    };
    let (mut rest, mut means) = (windows.to_vec(), Vec::new());
    while !rest.is_empty() {
        let (mut cluster, mut next) = (vec![rest.remove(0)], 0);
        while let Some(&member) = cluster.get(next) {
            cluster.extend(rest.extract_if(.., |other| are_alike(member, *other)));
            next += 1;
        }
        let sum = |side: usize| cluster.iter().map(|window| window[side]).sum::<f64>() as f32;
        let mean = [0, 1, 2, 3].map(|side| f64::from((sum(side) * (1.0 / next as f32)).round_ties_even()));
        means.extend((next > neighbours).then_some((mean, next)));
    }
    let is_hidden = |index: usize| {
        let (own, count) = (edges(means[index].0), means[index].1);
        means.iter().enumerate().any(|(at, &(other, others))| {
            let (slack, other) = ([other[2], other[3]].map(|side| (side * 0.2).round_ties_even()), edges(other));
            let is_inside = (0..2).all(|n| own[n] >= other[n] - slack[n] && own[n + 2] <= other[n + 2] + slack[n]);
            at != index && is_inside && (others > count.max(3) || count < 3)
        })
    };
    (0..means.len()).filter(|&index| !is_hidden(index)).map(|index| means[index]).collect()
}
