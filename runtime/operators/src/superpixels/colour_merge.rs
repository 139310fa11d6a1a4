//! Superpixels by merging patches of colour.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::superpixels as kernels;

use super::COUNT;
use crate::{
    payload::{Frame, Labels, bound},
    simd,
};

/// Superpixels of any shape and size, whose borders are the frame's strongest edges.
#[derive(Debug)]
pub struct ColourMerge;

impl Map for ColourMerge {
    type Input<'a> = &'a Frame;
    type Output = Labels;
    const ABOUT: About =
        About::new("colour_merge", "Divides a frame along its strongest edges, into regions of any shape")
            .values(&[COUNT.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(values.max(&COUNT)))
            .scratch(kernels::ColourMerge::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, labels: &mut Labels) -> Outcome {
        let kernel = kernels::ColourMerge::new(cx.get(&COUNT));
        kernel.segment(simd(), frame.rgb(), labels.write(frame.size()), cx.scratch());
        Outcome::Ready
    }
}
