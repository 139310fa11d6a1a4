//! What the functions that match two views share, so that a command can switch between them.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lenslet_core::{Context, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{PlaneMut, Rgb, Size};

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
    let (mut disparity, mut valid) = output.write(size);
    if size != right.size() {
        report_mismatch(size, right.size());
    } else if size.width > 1 {
        let max_disparity = cx.get(&MAX_DISPARITY).min(size.width - 1);
        kernel(Job { left: left.rgb(), right: right.rgb(), max_disparity, disparity, valid, scratch: cx.scratch() });
        return Outcome::Ready;
    }
    for y in 0..size.height {
        disparity.row_mut(y).fill(0.0);
        valid.row_mut(y).fill(0);
    }
    Outcome::Ready
}

/// Says so once for each pair of sizes. A map has no state of its own in which to remember that.
fn report_mismatch(left: Size, right: Size) {
    static REPORTED: AtomicU32 = AtomicU32::new(0);
    let sides = [left.width, left.height, right.width, right.height];
    let key = sides.into_iter().fold(1u32, |key, side| key.wrapping_mul(8209).wrapping_add(side as u32));
    if REPORTED.swap(key, Relaxed) != key {
        log::warn!(
            "the left view is {left} and the right {right}, so all disparities are marked invalid; \
             give both cameras the same mode, `size` and `crop`"
        );
    }
}
