//! Blacking out parts of a frame.

use core::ops::Range;

use lenslet_core::Figure;
use lenslet_kernels::PlaneMut;

use crate::draw::polygon_spans;

/// How far a camera's sample can show beyond its place: two pixels share their colour, and a decoder may smooth that
/// over a third. Frames are never enlarged, so this holds in their pixels too.
const MARGIN_PX: f32 = 3.0;

/// Blacks out every pixel that is in one of the `masks`, or within the margin of one.
pub(super) fn hide(masks: &[Figure], planes: &mut [PlaneMut<'_>]) {
    let size = planes[0].size();
    let fill: &mut dyn FnMut(usize, Range<usize>) =
        &mut |y, columns| planes.iter_mut().for_each(|plane| plane.row_mut(y)[columns.clone()].fill(0));
    let around = |one: f32, other: f32, side: usize| {
        ((one.min(other) - MARGIN_PX) as usize).min(side)..((one.max(other) + MARGIN_PX) as usize + 1).min(side)
    };
    for corners in masks.iter().map(Figure::points) {
        polygon_spans(corners, size, &mut *fill);
        // That goes by pixel centres, and can miss a thin mask altogether.
        for (index, &[x, y]) in corners.iter().enumerate() {
            let [next_x, next_y] = corners[(index + 1) % corners.len()];
            let (x, across) = (x * size.width as f32, (next_x - x) * size.width as f32);
            let (y, down) = (y * size.height as f32, (next_y - y) * size.height as f32);
            for row in around(y, y + down, size.height) {
                let share = |level: f32, flat| if down == 0.0 { flat } else { ((level - y) / down).clamp(0.0, 1.0) };
                let (enters, leaves) = (share(row as f32 - MARGIN_PX, 0.0), share(row as f32 + 1.0 + MARGIN_PX, 1.0));
                fill(row, around(x + enters * across, x + leaves * across, size.width));
            }
        }
    }
}
