//! Which pixels a polygon covers.

use core::ops::Range;

use lenslet_kernels::Size;

/// Calls `span` with each row and run of columns whose pixel centres are inside a polygon, by the even-odd rule.
///
/// The `corners` are in fractions of a picture of `size`, and may lie outside it. Polygons that share an edge share
/// no pixel.
pub fn polygon_spans(corners: &[[f32; 2]], size: Size, mut span: impl FnMut(usize, Range<usize>)) {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    for y in 0..size.height {
        let level = (y as f32 + 0.5) / size.height as f32;
        let crossings = edges.clone().filter(|(a, b)| (a[1] <= level) != (b[1] <= level)).map(|(a, b)| {
            let (a, b) = if a[1] < b[1] { (a, b) } else { (b, a) };
            let x = a[0] + (b[0] - a[0]) * (level - a[1]) / (b[1] - a[1]);
            ((x * size.width as f32 + 0.5) as usize).min(size.width)
        });
        // A row has few crossings. Picking each next one needs no buffer, and so no limit on the corners.
        let after = |last: Option<(usize, usize)>| crossings.clone().zip(0..).filter(|&next| Some(next) > last).min();
        let mut last = None;
        while let Some(start) = after(last)
            && let Some(end) = after(Some(start))
        {
            if start.0 < end.0 {
                span(y, start.0..end.0);
            }
            last = Some(end);
        }
    }
}

/// Whether a point is inside a polygon, by the even-odd rule.
pub(crate) fn polygon_holds(corners: &[[f32; 2]], [x, y]: [f32; 2]) -> bool {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1)).filter(|(a, b)| (a[1] <= y) != (b[1] <= y));
    edges.filter(|(a, b)| a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]) > x).count() % 2 == 1
}
