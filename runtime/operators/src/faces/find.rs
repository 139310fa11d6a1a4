//! Running a cascade over a frame.

use lenslet_kernels::{
    Plane, PlaneMut, Size,
    convert::{self, Orientation},
    faces::{Cascade, Detection, Search},
};

use super::Face;
use crate::{
    payload::{Frame, List},
    simd,
};

/// The scratch of [`find`], for frames of up to `size`.
pub fn scratch_bytes(size: Size) -> usize {
    size.area() + Search::scratch_bytes(size).max(convert::scratch_bytes(size, size))
}

/// Makes `faces` those of `frame`, from left to right. Without a `cascade`, the whole frame is one. Returns how many
/// faces and windows there was no room for, which are the smallest.
pub fn find(
    search: Search,
    cascade: Option<&Cascade>,
    frame: &Frame,
    scratch: &mut [u8],
    faces: &mut List<Face>,
) -> usize {
    let size = frame.size();
    faces.start(size);
    let Some(cascade) = cascade else {
        return faces.extend((size.area() > 0).then(|| Face::new([0, 0, size.width as u32, size.height as u32], 1)));
    };
    let (pixels, scratch) = scratch.split_at_mut(size.area());
    let grey = frame.grey().unwrap_or_else(|| {
        convert::to_grey(simd(), frame.rgb().into(), Orientation::UPRIGHT, PlaneMut::new(pixels, size), scratch);
        Plane::new(pixels, size)
    });
    let mut left_out = 0;
    let lost = search.detect(simd(), cascade, grey, scratch, &mut |Detection { x, y, size, windows, .. }| {
        let bounds = [x, y, size.width, size.height].map(|pixels| pixels as u32);
        left_out += usize::from(!faces.push(Face::new(bounds, windows as u32)));
    });
    faces.sort_unstable_by_key(|face| (face.bounds, face.votes));
    lost + left_out
}
