//! Cutting a blob where it narrows between two bulges.
//!
//! A vehicle's outline is nearly convex, so a neck is where two of them touch.

use super::bounds::Bounds;

/// A blob is sampled at up to this many points each way.
const SAMPLES: usize = 64;
/// Cuts run across these directions.
const DIRECTIONS: [[i32; 2]; 4] = [[1, 0], [0, 1], [1, 1], [1, -1]];
/// The least share of a blob that is cut off.
const MIN_SHARE: f32 = 0.25;
/// Fewer samples have no shape to speak of.
const MIN_SAMPLES: f32 = 16.0;
/// One blob gives at most two to this power.
const MAX_CUTS: usize = 2;

/// The samples of a blob, a bit for each.
#[derive(Clone)]
struct Outline([u64; SAMPLES]);

impl Outline {
    fn points(&self) -> impl Iterator<Item = [i32; 2]> {
        self.0.iter().zip(0..).flat_map(|(&row, y)| {
            let rests = core::iter::successors(Some(row), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| [rest.trailing_zeros() as i32, y])
        })
    }

    /// How narrow its narrowest neck across `direction` is beside the lesser bulge, and where that is.
    fn neck(&self, direction: [i32; 2]) -> Option<(f32, usize)> {
        let (mut spans, mut areas) = ([[i32::MAX, i32::MIN]; 3 * SAMPLES], [0_u32; 3 * SAMPLES]);
        for point in self.points() {
            let (slice, across) = (slice(direction, point), point[usize::from(direction[0] != 0)]);
            (spans[slice], areas[slice]) =
                ([spans[slice][0].min(across), spans[slice][1].max(across + 1)], areas[slice] + 1);
        }
        // From end to end, so that a window which looks like road is no neck.
        let widths = spans.map(|[low, high]| high.saturating_sub(low).max(0));
        let mut widest_after = widths;
        (1..widths.len())
            .rev()
            .for_each(|slice| widest_after[slice - 1] = widest_after[slice - 1].max(widest_after[slice]));
        let all = areas.iter().sum::<u32>();
        let (least, mut before, mut widest) = ((MIN_SHARE * all as f32).max(MIN_SAMPLES) as u32, 0, 0);
        let cuts = (0..widths.len()).filter_map(|slice| {
            (before, widest) = (before + areas[slice], widest.max(widths[slice]));
            // One more, because a pixel's error is much of a small vehicle.
            let narrowness = (widths[slice] + 1) as f32 / widest.min(widest_after[slice]) as f32;
            (before.min(all - before) >= least).then_some((narrowness, slice))
        });
        cuts.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn cut(&self, narrowness: f32, cuts: usize, part: &mut dyn FnMut(Bounds)) {
        let necks =
            DIRECTIONS.iter().filter(|_| cuts > 0).filter_map(|&direction| Some((self.neck(direction)?, direction)));
        match necks.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).filter(|neck| neck.0.0 <= narrowness) {
            Some(((_, at), direction)) => {
                let mut halves = [Self([0; SAMPLES]), Self([0; SAMPLES])];
                self.points()
                    .for_each(|[x, y]| halves[usize::from(slice(direction, [x, y]) > at)].0[y as usize] |= 1 << x);
                halves.iter().for_each(|half| half.cut(narrowness, cuts - 1, part));
            }
            None => self
                .points()
                .map(|[x, y]| Bounds::new([x as f32, y as f32, 1.0, 1.0]))
                .reduce(Bounds::union)
                .into_iter()
                .for_each(part),
        }
    }
}

fn slice(direction: [i32; 2], [x, y]: [i32; 2]) -> usize {
    (SAMPLES as i32 + direction[0] * x + direction[1] * y) as usize
}

/// Calls `part` with the box of each bulge of the blob within `bounds`, whose pixels are those that it `holds`. A neck is
/// at most this share, its `narrowness`, of the width of the bulges on either side.
pub(super) fn parts(
    bounds: [u32; 4],
    holds: impl Fn(usize, usize) -> bool,
    narrowness: f32,
    mut part: impl FnMut(Bounds),
) {
    let ([left, top, width, height], whole) =
        (bounds.map(|pixels| pixels as usize), Bounds::new(bounds.map(|pixels| pixels as f32)));
    let (stride, mut outline) = (width.max(height).div_ceil(SAMPLES).max(1), Outline([0; SAMPLES]));
    for (row, y) in outline.0.iter_mut().zip((top..top + height).step_by(stride)) {
        *row =
            (left..left + width).step_by(stride).zip(0..).fold(0, |row, (x, bit)| row | u64::from(holds(x, y)) << bit);
    }
    outline.cut(narrowness, MAX_CUTS, &mut |samples| {
        let [low, high] = [samples.low, samples.high].map(|corner| corner.map(|sample| sample * stride as f32));
        part(Bounds { low, high }.moved(whole.low).intersection(whole));
    });
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    fn cut(side: u32, holds: impl Fn(usize, usize) -> bool) -> Vec<Bounds> {
        let mut all = Vec::new();
        parts([0, 0, side, side], holds, 0.5, |part| all.push(part));
        all
    }

    #[test]
    fn two_that_touch_are_parted_at_any_size_but_a_slanting_or_hollow_one_is_not() {
        for side in [20, 150] {
            let found = cut(2 * side as u32 - 2, |x, y| x.max(y) < side || x.min(y) >= side - 2);
            let both = [0, side - 2].map(|at| Bounds::new([at, at, side, side].map(|pixels| pixels as f32)));
            assert!(
                found.len() == 2 && both.iter().all(|one| found.iter().any(|part| part.overlap(*one) > 0.7)),
                "{found:?}"
            );
        }
        assert_eq!(cut(60, |x, y| x.abs_diff(y) < 10).len(), 1);
        assert_eq!(cut(30, |x, y| !(3..27).contains(&x) || !(10..20).contains(&y)).len(), 1);
        assert_eq!(cut(1, |_, _| true).len(), 1);
    }
}
