//! What the functions that match two views share, so that a command can switch between them.

use lenslet_core::{Context, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{PlaneMut, Rgb, Size};

use super::once::Once;
use crate::payload::{Disparity, Frame, bound};

pub(super) const PORTS: &[&str] = &["left", "right"];
pub(super) const MAX_DISPARITY: Value<usize> =
    Value::whole("max_disparity", 63, [1, 255], "The largest shift to look for, which is that of the nearest thing")
        .unit("px");

/// A kernel's arguments. The four pictures have one size, which is not empty.
pub(super) struct Job<'a> {
    pub(super) left: Rgb<'a>,
    pub(super) right: Rgb<'a>,
    /// At least 1, and less than the width.
    pub(super) max_disparity: usize,
    pub(super) disparity: PlaneMut<'a, f32>,
    pub(super) valid: PlaneMut<'a>,
    pub(super) scratch: &'a mut [u8],
}

/// The memory of a function whose kernel needs `scratch_bytes(size, max_disparity)`.
pub(super) fn needs(values: &Values, inputs: &[Shape], scratch_bytes: fn(Size, usize) -> usize) -> Needs {
    let size = bound(inputs[0]);
    Needs::output(Shape::picture(size.width, size.height)).scratch(scratch_bytes(size, values.max(&MAX_DISPARITY)))
}

/// Runs `kernel` on the views. If they cannot be matched, the result is 0 and marked invalid everywhere.
pub(super) fn run(
    cx: &mut Context<'_>,
    (left, right): (&Frame, &Frame),
    output: &mut Disparity,
    kernel: impl FnOnce(Job<'_>),
) -> Outcome {
    let size = left.size();
    if size.area() == 0 {
        return Outcome::Nothing;
    }
    let max_disparity = cx.get(&MAX_DISPARITY).min(size.width - 1);
    output.reach = max_disparity;
    output.optics = left.optics.zip(right.optics).map(Into::into);
    if left.optics.is_some() != right.optics.is_some() {
        static REPORTED: Once = Once::new();
        if REPORTED.is_new([]) {
            log::warn!("only one view is rectified, so their rows do not match; set the `calibration` of both");
        }
    }
    let (mut disparity, mut valid) = output.write(size);
    if size != right.size() {
        report_mismatch(size, right.size());
    } else if max_disparity > 0 {
        kernel(Job { left: left.rgb(), right: right.rgb(), max_disparity, disparity, valid, scratch: cx.scratch() });
        return Outcome::Ready;
    }
    for y in 0..size.height {
        disparity.row_mut(y).fill(0.0);
        valid.row_mut(y).fill(0);
    }
    Outcome::Ready
}

fn report_mismatch(left: Size, right: Size) {
    static REPORTED: Once = Once::new();
    if REPORTED.is_new([left.width, left.height, right.width, right.height]) {
        log::warn!(
            "the left view is {left} and the right {right}, so all disparities are marked invalid; \
             give both cameras the same mode, `size` and `crop`"
        );
    }
}
