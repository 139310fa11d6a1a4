//! Filling gaps along their rows.

use super::check::{Estimate, PARTS};

/// The columns from which a slope is found, and how many of them must be sure.
const SPAN: usize = 32;
const FEWEST: f32 = 12.0;
/// A larger step between neighbours ends a surface.
const STEP_PARTS: i16 = 3 * PARTS / 2;
/// In pixels of disparity for each column.
const STEEPEST: f32 = 0.25;

/// Gives each gap the farther of the surfaces at its ends, since it is the nearer that hides things. The strip at the
/// left edge, which the right camera never sees, continues the slope of the surface beside it.
pub(super) fn fill(estimate: &mut Estimate<'_>, labels: usize) {
    let width = estimate.grid.size.width;
    for y in 0..2 * estimate.grid.pairs {
        let (sure, row) = (&estimate.sure.pair(0, y / 2)[..width], y % 2);
        let first = sure.iter().position(|sure| sure[row] != 0);
        let line = first.and_then(|first| line(&estimate.measured(y)[first..], &sure[first..], row));
        let filled = estimate.labels.pair_mut(0, y / 2);
        let (mut gap, mut before) = (0, None);
        for x in (0..width).filter(|&x| sure[x][row] != 0) {
            let label = filled[x][row];
            filled[gap..x].iter_mut().for_each(|pixels| pixels[row] = label.min(before.unwrap_or(label)));
            (gap, before) = (x + 1, Some(label));
        }
        filled[gap..].iter_mut().for_each(|pixels| pixels[row] = before.unwrap_or(0));
        if let (Some(first), Some((start, slope))) = (first, line) {
            for (x, pixels) in filled[..first].iter_mut().enumerate() {
                pixels[row] = ((start - slope * (first - x) as f32 + 0.5) as usize).min(labels - 1) as u8;
            }
        }
    }
}

/// The first disparity and the slope of the surface that `measured` starts with, if enough of it is sure.
fn line(measured: &[i16], sure: &[[u8; 2]], row: usize) -> Option<(f32, f32)> {
    let ([mut count, mut xs, mut ys, mut squares, mut products], mut last) = ([0.0; 5], measured[0]);
    for (x, (&parts, _)) in measured.iter().zip(sure).take(SPAN).enumerate().filter(|(_, (_, sure))| sure[row] != 0) {
        if (parts - last).abs() > STEP_PARTS {
            break;
        }
        let (x, y) = (x as f32, f32::from(parts) / f32::from(PARTS));
        (count, xs, ys, squares, products, last) =
            (count + 1.0, xs + x, ys + y, squares + x * x, products + x * y, parts);
    }
    (count >= FEWEST).then(|| {
        let slope = (count * products - xs * ys) / (count * squares - xs * xs);
        ((ys - slope * xs) / count, slope.clamp(-STEEPEST, STEEPEST))
    })
}
