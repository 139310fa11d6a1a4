//! The kernel's use in docs/flow.md.

use std::time::Duration;

use lenslet_kernels::{
    PlaneMut, Rgb, RgbMut, Simd, Size,
    flow::{Estimate, Fast},
};
use lenslet_operators::demo::Traffic;

fn motions_at(x: usize, y: usize, size: Size, frames: &[Rgb<'_>]) -> Vec<[f32; 2]> {
    let (mut fast, mut scratch) = (Fast::new(size), vec![0; Fast::scratch_bytes(size)]);
    let (mut flow, mut motions) = (vec![[0.0; 2]; size.area()], Vec::new());
    for &frame in frames {
        if fast.advance(Simd::detect(), frame, PlaneMut::new(&mut flow, size), &mut scratch) == Estimate::Found {
            motions.push(flow[y * size.width + x]);
        }
    }
    motions
}

#[test]
fn a_frame_that_is_repeated_does_not_move() {
    let size = Size::new(64, 48);
    let mut pixels = vec![0; 3 * size.area()];
    Traffic::new(size, 0).render(Duration::ZERO, RgbMut::packed(&mut pixels, size));
    let frame = RgbMut::packed(&mut pixels, size);
    let motions = motions_at(32, 24, size, &[frame.as_rgb(); 2]);
    assert!(matches!(motions[..], [[right, down]] if right.hypot(down) < 0.01), "{motions:?}");
}
