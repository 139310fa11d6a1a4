//! The mean motion of parts of a picture.

use super::is_known;
use crate::Plane;

/// The most corners that a polygon may have.
const MAX_CORNERS: usize = 64;

/// The known motions of some pixels, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct MotionSum {
    /// How many were added.
    pub pixels: usize,
    /// Right, down, and length.
    pub totals: [f64; 3],
}

impl MotionSum {
    /// How many pixels have a known motion.
    pub fn pixels(&self) -> usize {
        self.pixels
    }

    /// Their mean motion, if there are any.
    pub fn mean(&self) -> Option<[f32; 2]> {
        Some([self.mean_of(0)?, self.mean_of(1)?])
    }

    /// The mean length of their motions, in which opposite motions do not cancel.
    pub fn mean_length(&self) -> Option<f32> {
        self.mean_of(2)
    }

    fn mean_of(&self, total: usize) -> Option<f32> {
        (self.pixels > 0).then(|| (self.totals[total] / self.pixels as f64) as f32)
    }

    fn add(&mut self, run: &[[f32; 2]]) {
        for &[right, down] in run.iter().filter(|&&motion| is_known(motion)) {
            self.pixels += 1;
            for (total, term) in self.totals.iter_mut().zip([right, down, libm::sqrtf(right * right + down * down)]) {
                *total += f64::from(term);
            }
        }
    }
}

/// Fills `sums`, one for each label, and returns the highest label plus one. Labels beyond `sums` are left out.
///
/// Panics if `labels` differs in size.
#[doc(hidden)]
pub fn sum_by_label(flow: Plane<'_, [f32; 2]>, labels: Plane<'_, u16>, sums: &mut [MotionSum]) -> usize {
    assert_eq!(flow.size(), labels.size(), "the flow and its labels differ in size");
    sums.fill(MotionSum::default());
    let mut count = 0;
    for (mut motions, labels) in flow.rows().zip(labels.rows()) {
        for run in labels.chunk_by(|one, next| one == next) {
            let (label, (own, rest)) = (usize::from(run[0]), motions.split_at(run.len()));
            if let Some(sum) = sums.get_mut(label) {
                sum.add(own);
            }
            (motions, count) = (rest, count.max(label + 1));
        }
    }
    count
}

/// Adds up the pixels whose centres are inside a polygon, by the even-odd rule. `corners` are in fractions of the
/// picture, and may lie outside it.
///
/// Panics if there are more than 64.
#[doc(hidden)]
pub fn sum_in_polygon(flow: Plane<'_, [f32; 2]>, corners: &[[f32; 2]]) -> MotionSum {
    assert!(corners.len() <= MAX_CORNERS, "a polygon has at most {MAX_CORNERS} corners");
    let (size, mut sum, mut crossings) = (flow.size(), MotionSum::default(), [0; MAX_CORNERS]);
    for (y, row) in flow.rows().enumerate() {
        let (level, mut count) = ((y as f32 + 0.5) / size.height as f32, 0);
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if (from[1] <= level) != (to[1] <= level) {
                let x = from[0] + (to[0] - from[0]) * (level - from[1]) / (to[1] - from[1]);
                crossings[count] = (libm::ceilf(x * size.width as f32 - 0.5) as usize).min(size.width);
                count += 1;
            }
        }
        crossings[..count].sort_unstable();
        crossings[..count].as_chunks().0.iter().for_each(|&[start, end]| sum.add(&row[start..end]));
    }
    sum
}
