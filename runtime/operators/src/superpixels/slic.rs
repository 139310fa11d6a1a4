//! Superpixels by k-means on colour and position.

use lenslet_core::{About, Context, Map, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::superpixels as kernels;

use super::COUNT;
use crate::{
    payload::{Frame, Labels, bound},
    simd,
};

const COMPACTNESS: Value<f32> =
    Value::number("compactness", 8.0, [1.0, 40.0], "More gives rounder superpixels, less follows fainter edges");
const WARM_START: Value<bool> =
    Value::flag("warm_start", true, "Starts from the previous frame; without it, each is divided as by `slic`");

fn kernel(cx: &Context<'_>) -> kernels::Slic {
    kernels::Slic::new(cx.get(&COUNT), cx.get(&COMPACTNESS))
}

/// Compact superpixels of about one size.
#[derive(Debug)]
pub struct Slic;

impl Map for Slic {
    type Input<'a> = &'a Frame;
    type Output = Labels;
    const ABOUT: About = About::new("slic", "Divides a frame into compact regions of like colour and about one size")
        .values(&[COUNT.spec(), COMPACTNESS.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let count = values.max(&COUNT);
        Needs::output(inputs[0].with_items(count)).scratch(kernels::Slic::scratch_bytes(bound(inputs[0]), count))
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, labels: &mut Labels) -> Outcome {
        kernel(cx).segment(simd(), frame.rgb(), labels.write(frame.size()), cx.scratch());
        Outcome::Ready
    }
}

/// [`Slic`] that starts from the previous frame, so that regions keep their labels and borders. It is a function of its
/// own because what remembers cannot be replicated.
#[derive(Debug)]
pub struct SlicVideo(kernels::SlicVideo);

impl Reduce for SlicVideo {
    type Input<'a> = &'a Frame;
    type Output = Labels;
    const ABOUT: About = About::new("slic_video", "Divides frames as `slic` does, into regions that keep their labels")
        .values(&[COUNT.spec(), COMPACTNESS.spec(), WARM_START.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Slic::needs(values, inputs).state(kernels::SlicVideo::heap_bytes(bound(inputs[0]), values.max(&COUNT)))
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        Self(kernels::SlicVideo::new(bound(inputs[0]), values.max(&COUNT)))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, labels: &mut Labels) -> Outcome {
        if !cx.get(&WARM_START) {
            self.reset();
            return Slic::map(cx, frame, labels);
        }
        self.0.segment(simd(), kernel(cx), frame.rgb(), labels.write(frame.size()), cx.scratch());
        Outcome::Ready
    }
}
