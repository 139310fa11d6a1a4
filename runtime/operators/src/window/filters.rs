//! Filters that take a stream of any type.

use core::{marker::PhantomData, time::Duration};

use lenslet_core::{About, Context, Filter, Needs, Payload, Shape, Value, Values};

use super::beat::Beat;

const RATE: Value<f32> = Value::number("rate", 1.0, [0.0001, 100_000.0], "The most tuples a second").unit("Hz");
const ABOVE: Value<Option<f32>> =
    Value::number_or_auto("above", [-1e9, 1e9], "The number must be greater than this; `auto` sets no bound");
const BELOW: Value<Option<f32>> =
    Value::number_or_auto("below", [-1e9, 1e9], "The number must be less than this; `auto` sets no bound");

/// Hands on the first tuple of each period of capture time.
#[derive(Debug)]
pub struct RateLimit<T>(Beat, PhantomData<fn(&T)>);

impl<T: Payload> Filter for RateLimit<T> {
    type Input<'a> = &'a T;
    const ABOUT: About =
        About::new("rate_limit", "Hands on at most `rate` tuples a second of capture time").values(&[RATE.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(Beat::default(), PhantomData)
    }

    fn accepts(&mut self, cx: &mut Context<'_>, _: &T) -> bool {
        self.0.strikes(cx.header().time, Duration::from_secs_f32(cx.get(&RATE).recip()))
    }
}

/// Hands on its first input while its second, a number, is within bounds.
#[derive(Debug)]
pub struct When<T>(PhantomData<fn(&T)>);

impl<T: Payload> Filter for When<T> {
    type Input<'a> = (&'a T, Option<&'a f64>);
    const ABOUT: About = About::new("when", "Hands on a stream while a number is within bounds")
        .ports(&["stream", "number"])
        .values(&[ABOVE.spec(), BELOW.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(PhantomData)
    }

    fn accepts(&mut self, cx: &mut Context<'_>, (_, number): Self::Input<'_>) -> bool {
        // At the bounds' own precision, 0.1 is neither above nor below 0.1.
        number.map(|&number| number as f32).is_some_and(|number| {
            cx.get(&ABOVE).is_none_or(|bound| number > bound) && cx.get(&BELOW).is_none_or(|bound| number < bound)
        })
    }
}
