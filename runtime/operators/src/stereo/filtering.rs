//! Disparity by cost-volume filtering.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::stereo as kernels;

use super::matching::{self, MAX_DISPARITY, PORTS};
use crate::{
    payload::{Disparity, Frame},
    simd,
};

/// Disparity from the whole cost volume, in a time that hardly depends on the scene.
#[derive(Debug)]
pub struct Cf;

impl Map for Cf {
    type Input<'a> = (&'a Frame, &'a Frame);
    type Output = Disparity;
    const ABOUT: About = About::new("cf", "Finds disparity by filtering the cost of every shift at every pixel")
        .ports(PORTS)
        .values(&[MAX_DISPARITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        matching::needs(values, inputs, kernels::CostFilter::scratch_bytes)
    }

    fn map(cx: &mut Context<'_>, views: (&Frame, &Frame), output: &mut Disparity) -> Outcome {
        let kernel = kernels::CostFilter::new(cx.get(&MAX_DISPARITY));
        matching::run(cx, views, output, |job| {
            kernel.compute(simd(), [job.left, job.right], job.disparity, job.valid, job.scratch);
        })
    }
}

/// Disparity from the parts of the cost volume that lie around sparse matches.
#[derive(Debug)]
pub struct Acf;

impl Map for Acf {
    type Input<'a> = (&'a Frame, &'a Frame);
    type Output = Disparity;
    const ABOUT: About = About::new("acf", "Finds disparity by filtering only the costs near sparse matches")
        .ports(PORTS)
        .values(&[MAX_DISPARITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        matching::needs(values, inputs, kernels::AcceleratedCostFilter::scratch_bytes)
    }

    fn map(cx: &mut Context<'_>, views: (&Frame, &Frame), output: &mut Disparity) -> Outcome {
        let kernel = kernels::AcceleratedCostFilter::new(cx.get(&MAX_DISPARITY));
        matching::run(cx, views, output, |job| {
            kernel.compute(simd(), [job.left, job.right], job.disparity, job.valid, job.scratch);
        })
    }
}

#[cfg(test)]
mod tests {
    use lenslet_core::Payload;
    use lenslet_kernels::Size;

    use super::*;
    use crate::testing;

    const SHAPE: Shape = Shape::picture(80, 48);

    fn grey_view(size: Size, shift: usize) -> Frame {
        let mut frame = Frame::with_shape(SHAPE);
        let mut plane = frame.write_grey(size);
        for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
            plane.row_mut(y)[x] = ((x + shift + 97 * y).pow(3) % 251) as u8;
        }
        frame
    }

    fn measures_what_it_can<F: for<'a> Map<Input<'a> = (&'a Frame, &'a Frame), Output = Disparity>>() {
        let mut bench = testing::map::<F>(&[("max_disparity", 20.0.into())], &[SHAPE; 2]);
        for (width, height, measured) in [(80, 48, true), (1, 1, false), (2, 7, false), (18, 30, false), (41, 33, true)]
        {
            let size = Size::new(width, height);
            let result = bench.map((&grey_view(size, 0), &grey_view(size, 6))).unwrap();
            assert_eq!(result.size(), size);
            let (found, valid) = (result.plane().row(height / 2)[width / 2], result.valid().row(height / 2)[width / 2]);
            assert_eq!((libm::roundf(found), valid), if measured { (6.0, 255) } else { (0.0, 0) }, "at {size}");
        }
    }

    #[test]
    fn both_work_in_their_declared_memory_at_any_size() {
        measures_what_it_can::<Cf>();
        measures_what_it_can::<Acf>();
    }
}
