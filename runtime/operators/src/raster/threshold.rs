//! From a band to a mask.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::raster::threshold;

use super::{Band, Level, values::LEVELS};
use crate::{payload::Mask, simd};

const AT_LEAST: Value<Option<f32>> =
    Value::number_or_auto("at_least", LEVELS, "The least level that is marked; `auto` sets no bound");
const AT_MOST: Value<Option<f32>> =
    Value::number_or_auto("at_most", LEVELS, "The greatest level that is marked; `auto` sets no bound");

/// Marks the pixels that have data within bounds.
#[derive(Debug)]
pub struct ThresholdBand<T>(PhantomData<T>);

impl<T: Level> Map for ThresholdBand<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Mask;
    const ABOUT: About = About::new("threshold_band", "Makes a mask of where a band has data within bounds")
        .values(&[AT_LEAST.spec(), AT_MOST.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, band: &Band<T>, mask: &mut Mask) -> Outcome {
        let range = [cx.get(&AT_LEAST).unwrap_or(f32::NEG_INFINITY), cx.get(&AT_MOST).unwrap_or(f32::INFINITY)];
        let (simd, mut mask) = (simd(), mask.write(band.size()));
        for (y, row) in band.plane().rows().enumerate() {
            threshold(simd, range, (row, band.legend().no_data), mask.row_mut(y));
        }
        Outcome::Ready
    }
}
