//! Arithmetic on two streams.

use alloc::string::String;
use core::marker::PhantomData;

use lenslet_core::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::raster::{Operation, combine};

use super::{Band, Legend, Level};
use crate::simd;

const OPERATION: Value<String> = Value::choice(
    "operation",
    &["subtract", "difference", "add", "multiply", "divide", "min", "max", "mean"],
    "`subtract` is a - b, and `difference` is its size; integers stop at the ends of their range",
);

/// Does arithmetic on the pixels of two bands that lie on one another.
#[derive(Debug)]
pub struct Combine<T> {
    /// Whether the last pair did not fit, so that a run of them is reported once.
    was_at_odds: bool,
    depth: PhantomData<T>,
}

impl<T: Level> Reduce for Combine<T> {
    type Input<'a> = (&'a Band<T>, &'a Band<T>);
    type Output = Band<T>;
    const ABOUT: About = About::new("combine", "Does arithmetic on two bands, pixel by pixel")
        .ports(&["a", "b"])
        .values(&[OPERATION.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { was_at_odds: false, depth: PhantomData }
    }

    fn reset(&mut self) {
        self.was_at_odds = false;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, (a, b): Self::Input<'_>, output: &mut Band<T>) -> Outcome {
        let (size, first, second) = (a.size(), a.legend(), b.legend());
        let apart = first.reference.zip(second.reference).filter(|(one, other)| !one.matches(*other, size));
        let is_at_odds = size != b.size() || apart.is_some();
        let is_news = is_at_odds && !self.was_at_odds;
        self.was_at_odds = is_at_odds;
        if is_at_odds {
            const REMEDY: &str = "such pairs are left out; `reproject` or `warp` one onto the other";
            match apart.filter(|_| size == b.size()) {
                _ if !is_news => {}
                Some((one, other)) => log::warn!("cannot combine a band at {one} with one at {other}, and {REMEDY}"),
                None => log::warn!("cannot combine a band of {size} with one of {}, and {REMEDY}", b.size()),
            }
            return Outcome::Nothing;
        }
        let operation = match cx.get(&OPERATION) {
            "difference" => Operation::Difference,
            "add" => Operation::Add,
            "multiply" => Operation::Multiply,
            "divide" => Operation::Divide,
            "min" => Operation::Min,
            "max" => Operation::Max,
            "mean" => Operation::Mean,
            _ => Operation::Subtract,
        };
        let legend = Legend {
            reference: first.reference.or(second.reference),
            no_data: first.no_data.or(second.no_data),
            date: first.date,
        };
        combine(simd(), operation, [a.marked(), b.marked()], output.write(size, legend));
        Outcome::Ready
    }
}
