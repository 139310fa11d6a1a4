//! The scene `demo:storm`: a spiral of cloud that turns and drifts over a dark sea, in levels from 0 to 255.

use std::f32::consts::TAU;

use lenslet_kernels::Size;

pub(super) fn paint(size: Size, picture: u64, levels: &mut Vec<f32>) {
    let (phase, unit) = ((picture % 240) as f32 / 240.0 * TAU, size.width.min(size.height) as f32);
    let centre = [(0.5 + 0.3 * phase.cos()) * size.width as f32, (0.5 + 0.15 * phase.sin()) * size.height as f32];
    levels.clear();
    levels.extend((0..size.area()).map(|index| {
        let (x, y) =
            (((index % size.width) as f32 - centre[0]) / unit, ((index / size.width) as f32 - centre[1]) / unit);
        let square = x * x + y * y;
        let arms = 0.5 + 0.5 * (2.0 * y.atan2(x) - 25.0 * square.sqrt() + 24.0 * phase).cos();
        let cloud = (arms * (-12.0 * square).exp() + (-150.0 * square).exp()).min(1.0) - (-6000.0 * square).exp();
        (70.0 + 170.0 * cloud).round()
    }));
}
