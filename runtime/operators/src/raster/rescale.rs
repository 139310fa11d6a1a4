//! Arithmetic on one stream, and the ways from one depth to another.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Map, Needs, Outcome, Payload, Shape, Value, ValueSpec, Values};
use lenslet_kernels::{
    PlaneMut, Size,
    convert::{self, Orientation},
    raster::{Linear, rescale},
};

use super::{
    Band, Legend, Level,
    values::{LEVELS, marker},
};
use crate::{
    payload::{Floats, Frame, Mask, bound},
    simd,
};

const SCALE: Value<f32> = Value::number("scale", 1.0, LEVELS, "Each level is multiplied by this");
const OFFSET: Value<f32> = Value::number("offset", 0.0, LEVELS, "Then this is added");
const ABSOLUTE: Value<bool> = Value::flag("absolute", false, "Then the sign is dropped");
const FLOOR: Value<Option<f32>> = Value::number_or_auto("floor", LEVELS, "A lesser result is raised to this");
const CEILING: Value<Option<f32>> = Value::number_or_auto("ceiling", LEVELS, "A greater result is lowered to this");
const NO_DATA: Value<Option<f32>> = Value::number_or_auto(
    "no_data",
    [0.0, 65535.0],
    "The integer that marks no data in the result; `auto` keeps the input's, and makes NaN a plain 0",
);
const VALUES: &[ValueSpec] =
    &[SCALE.spec(), OFFSET.spec(), ABSOLUTE.spec(), FLOOR.spec(), CEILING.spec(), NO_DATA.spec()];

fn linear(cx: &Context<'_>) -> Linear {
    let range = [cx.get(&FLOOR).unwrap_or(f32::NEG_INFINITY), cx.get(&CEILING).unwrap_or(f32::INFINITY)];
    Linear { scale: cx.get(&SCALE), offset: cx.get(&OFFSET), absolute: cx.get(&ABSOLUTE), range }
}

/// What can become a [`Band`]: another band, a [`Mask`], [`Floats`], or the brightness of a [`Frame`].
#[doc(hidden)]
pub trait Measures: Payload {
    #[doc(hidden)]
    fn scratch_bytes(_: Size) -> usize {
        0
    }

    #[doc(hidden)]
    fn rescale<U: Level>(&self, cx: &mut Context<'_>, output: &mut Band<U>);
}

impl<T: Level> Measures for Band<T> {
    fn rescale<U: Level>(&self, cx: &mut Context<'_>, output: &mut Band<U>) {
        let no_data = marker(cx.get(&NO_DATA).or(self.legend().no_data.map(T::into)));
        let samples = output.write(self.size(), self.legend().with_no_data(no_data));
        rescale(simd(), linear(cx), self.marked(), (samples, no_data));
    }
}

fn from_rows<'a, T: Level, U: Level>(
    (linear, no_data): (Linear, Option<f32>),
    size: Size,
    rows: impl Iterator<Item = &'a [T]>,
    output: &mut Band<U>,
) {
    let (simd, no_data) = (simd(), marker(no_data));
    let results = output.write(size, Legend { no_data, ..Legend::default() }).chunks_exact_mut(size.width.max(1));
    rows.zip(results).for_each(|(row, result)| rescale(simd, linear, (row, None), (result, no_data)));
}

impl Measures for Mask {
    fn rescale<U: Level>(&self, cx: &mut Context<'_>, output: &mut Band<U>) {
        from_rows((linear(cx), cx.get(&NO_DATA)), self.size(), self.plane().rows(), output);
    }
}

impl Measures for Floats {
    fn rescale<U: Level>(&self, cx: &mut Context<'_>, output: &mut Band<U>) {
        from_rows((linear(cx), cx.get(&NO_DATA)), self.size(), self.plane().rows(), output);
    }
}

impl Measures for Frame {
    fn scratch_bytes(size: Size) -> usize {
        size.area() + convert::scratch_bytes(size, size)
    }

    fn rescale<U: Level>(&self, cx: &mut Context<'_>, output: &mut Band<U>) {
        let (settings, size) = ((linear(cx), cx.get(&NO_DATA)), self.size());
        if let Some(grey) = self.grey() {
            return from_rows(settings, size, grey.rows(), output);
        }
        let (grey, scratch) = cx.scratch().split_at_mut(size.area());
        convert::to_grey(simd(), self.rgb().into(), Orientation::UPRIGHT, PlaneMut::new(grey, size), scratch);
        from_rows(settings, size, grey.chunks_exact(size.width.max(1)), output);
    }
}

/// Makes a band of `U`, with a scale and an offset.
#[derive(Debug)]
pub struct ToDepth<I, U>(PhantomData<(I, U)>);

/// Makes an 8-bit band.
pub type ToU8<I> = ToDepth<I, u8>;
/// Makes a 16-bit band.
pub type ToU16<I> = ToDepth<I, u16>;
/// Makes a band of floats.
pub type ToF32<I> = ToDepth<I, f32>;

impl<I: Measures, U: Level> Map for ToDepth<I, U> {
    type Input<'a> = &'a I;
    type Output = Band<U>;
    const ABOUT: About =
        About::new(U::NAMES[2], "Makes a band of this depth, with a scale and an offset").values(VALUES);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(I::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, input: &I, output: &mut Band<U>) -> Outcome {
        input.rescale(cx, output);
        Outcome::Ready
    }
}

/// Does arithmetic on a band and constants.
#[derive(Debug)]
pub struct Rescale<T>(PhantomData<T>);

impl<T: Level> Map for Rescale<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Band<T>;
    const ABOUT: About =
        About::new("rescale", "Does arithmetic on a band and constants, at its own depth").values(VALUES);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, band: &Band<T>, output: &mut Band<T>) -> Outcome {
        ToDepth::map(cx, band, output)
    }
}

/// Makes a grey frame, for the functions that read frames. It is black where there is no data.
#[derive(Debug)]
pub struct ToFrame<T>(PhantomData<T>);

impl<T: Level> Map for ToFrame<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Frame;
    const ABOUT: About = About::new("to_frame", "Makes a grey frame of a band, with a scale and an offset").values(&[
        SCALE.spec(),
        OFFSET.spec(),
        ABSOLUTE.spec(),
        FLOOR.spec(),
        CEILING.spec(),
    ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, band: &Band<T>, frame: &mut Frame) -> Outcome {
        let (simd, linear, mut grey) = (simd(), linear(cx), frame.write_grey(band.size()));
        for (y, row) in band.plane().rows().enumerate() {
            rescale(simd, linear, (row, band.legend().no_data), (grey.row_mut(y), None));
        }
        Outcome::Ready
    }
}
