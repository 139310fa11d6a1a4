//! Converting, scaling and turning a picture in one pass.

use fearless_simd::{Simd, prelude::*};

use super::{
    Format, Orientation, Picture, Range,
    orientation::{TILE, reverse, transpose},
    rows::Rows,
};
use crate::{
    Plane, PlaneMut, RgbMut, Size,
    bytes::{fetch_ahead, steps},
    scratch::Scratch,
    simd::vectorised,
};

/// The scratch of [`to_rgb`] and [`to_grey`], for pictures up to `input` and results up to `output`.
pub const fn scratch_bytes(input: Size, output: Size) -> usize {
    let longer = if output.width > output.height { output.width } else { output.height };
    Rows::scratch_bytes(input, longer) + 3 * Scratch::bytes::<u8>(TILE * longer)
}

/// Fills `out` with `picture` in full-range colours, laid down in `orientation` and scaled to the size of `out`.
///
/// A pixel is the mean of the area that it covers, with its rows weighed in 256ths. Where pixels share a sample of U
/// and V, each takes it as it is.
///
/// Panics if that would enlarge the picture, or if `scratch` is shorter than [`scratch_bytes`].
pub fn to_rgb(
    simd: crate::Simd,
    picture: Picture<'_>,
    orientation: Orientation,
    mut out: RgbMut<'_>,
    scratch: &mut [u8],
) {
    convert(simd, picture, orientation, &mut out.planes_mut(), scratch);
}

/// Like [`to_rgb`], for the brightness alone, from 0 for black to 255 for white.
pub fn to_grey(
    simd: crate::Simd,
    picture: Picture<'_>,
    orientation: Orientation,
    mut out: PlaneMut<'_>,
    scratch: &mut [u8],
) {
    let is_ready = picture.format == Format::Grey && picture.encoding.range == Range::Full;
    if is_ready && orientation == Orientation::UPRIGHT && picture.size == out.size() {
        return vectorised!(simd, |s| copy(s, picture.planes[0], &mut out));
    }
    convert(simd, picture, orientation, &mut [out], scratch);
}

#[inline(always)]
fn copy<S: Simd>(s: S, plane: Plane<'_>, out: &mut PlaneMut<'_>) {
    for (y, row) in plane.rows().enumerate() {
        fetch_ahead(s, row);
        fetch_ahead(s, out.row_mut(y));
        out.row_mut(y).copy_from_slice(row);
    }
}

fn convert(
    simd: crate::Simd,
    picture: Picture<'_>,
    orientation: Orientation,
    out: &mut [PlaneMut<'_>],
    scratch: &mut [u8],
) {
    let size = orientation.size(out[0].size());
    assert!(size.fits(picture.size), "a {} picture cannot be enlarged to {size}", picture.size);
    if size.area() > 0 {
        vectorised!(simd, |s| lay_down(s, picture, orientation, size, out, Scratch::new(scratch)));
    }
}

/// `size` is that of `out` before it is turned.
#[inline(always)]
fn lay_down<'a, S: Simd>(
    s: S,
    picture: Picture<'a>,
    Orientation { from_right, from_bottom, transposed }: Orientation,
    size: Size,
    out: &mut [PlaneMut<'_>],
    mut scratch: Scratch<'a>,
) {
    let mut rows = Rows::new(picture, size, out.len(), S::u8s::LEN, &mut scratch);
    // Rows that change direction wait in a strip, and the others go straight to their place.
    let strip = Size::new(size.width, if transposed { TILE.min(size.height) } else { 1 });
    let mut strips = [(); 3].map(|()| scratch.take::<u8>(strip.area()));
    for top in steps(size.height, strip.height) {
        for line in 0..strip.height {
            let mut targets: [&mut [u8]; 3] = [&mut [], &mut [], &mut []];
            for ((target, plane), waiting) in targets.iter_mut().zip(&mut *out).zip(&mut strips) {
                let turns = transposed || from_right;
                *target = if turns { &mut waiting[line * size.width..][..size.width] } else { plane.row_mut(top) };
            }
            rows.write(s, if from_bottom { size.height - 1 - top - line } else { top + line }, targets);
        }
        for (plane, waiting) in out.iter_mut().zip(&strips) {
            if transposed {
                transpose(s, Plane::new(waiting, strip), from_right, plane, top);
            } else if from_right {
                reverse(s, waiting, plane.row_mut(top));
            }
        }
    }
}
