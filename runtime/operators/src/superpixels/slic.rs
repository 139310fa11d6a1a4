//! Superpixels by k-means on colour and position.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::superpixels as kernels;

use super::COUNT;
use crate::{
    payload::{Frame, Labels, bound},
    simd,
};

const COMPACTNESS: Value<f32> =
    Value::number("compactness", 8.0, [1.0, 40.0], "More gives rounder superpixels, less follows fainter edges");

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
        let kernel = kernels::Slic { count: cx.get(&COUNT), compactness: cx.get(&COMPACTNESS) };
        kernel.segment(simd(), frame.rgb(), labels.write(frame.size()), cx.scratch());
        Outcome::Ready
    }
}
