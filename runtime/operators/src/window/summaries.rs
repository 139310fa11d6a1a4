//! One result from a whole window.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Map, Needs, Outcome, Payload, Shape, Values};
use lenslet_kernels::average::{MAX_PLANES, average};

use crate::{
    payload::{Frame, Window},
    simd,
};

/// A payload that is one number.
pub trait Quantity: Payload {
    /// That number.
    fn number(&self) -> f64;
}

impl Quantity for f64 {
    fn number(&self) -> f64 {
        *self
    }
}

impl Quantity for u64 {
    fn number(&self) -> f64 {
        *self as f64
    }
}

macro_rules! summary {
    ($type:ident, $name:literal, $help:literal, |$numbers:ident, $count:pat_param| $summary:expr) => {
        #[doc = concat!($help, ".")]
        #[derive(Debug)]
        pub struct $type<T>(PhantomData<fn(&T)>);

        impl<T: Quantity> Map for $type<T> {
            type Input<'a> = &'a Window<T>;
            type Output = f64;
            const ABOUT: About = About::new($name, $help);

            fn needs(_: &Values, _: &[Shape]) -> Needs {
                Needs::default()
            }

            fn map(_: &mut Context<'_>, window: &Window<T>, output: &mut f64) -> Outcome {
                let ($numbers, $count) = (window.payloads().map(T::number), window.len() as f64);
                *output = $summary;
                if window.is_empty() { Outcome::Nothing } else { Outcome::Ready }
            }
        }
    };
}

summary!(Mean, "mean", "Gives the mean of a window of numbers", |numbers, count| numbers.sum::<f64>() / count);
summary!(Min, "min", "Gives the least of a window of numbers", |numbers, _| numbers.fold(f64::NAN, f64::min));
summary!(Max, "max", "Gives the greatest of a window of numbers", |numbers, _| numbers.fold(f64::NAN, f64::max));

/// Gives each pixel's mean over a window of frames. Frames of another size than the newest are left out.
#[derive(Debug)]
pub struct MeanFrame;

impl Map for MeanFrame {
    type Input<'a> = &'a Window<Frame>;
    type Output = Frame;
    const ABOUT: About = About::new("mean_frame", "Gives each pixel's mean over a window of frames");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_length(0))
    }

    fn map(_: &mut Context<'_>, window: &Window<Frame>, output: &mut Frame) -> Outcome {
        let Some(size) = window.payloads().next_back().map(Frame::size) else { return Outcome::Nothing };
        let frames = window.payloads().rev().filter(|frame| frame.size() == size).take(MAX_PLANES);
        let planes = |colour: usize| frames.clone().map(move |frame| frame.rgb().planes()[colour]);
        if frames.clone().all(|frame| frame.grey().is_some()) {
            average(simd(), planes(0), output.write_grey(size));
        } else {
            for (colour, plane) in output.write_rgb(size).planes_mut().into_iter().enumerate() {
                average(simd(), planes(colour), plane);
            }
        }
        Outcome::Ready
    }
}
