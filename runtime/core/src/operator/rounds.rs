//! The way out of a loop that runs a fixed number of times.

use core::marker::PhantomData;

use crate::{About, Context, Filter, Needs, Payload, Shape, Value, Values};

/// A tuple that has passed an Add this often is dropped, so that no loop runs for ever.
pub(crate) const MAX_ROUNDS: u16 = 1000;

const COUNT: Value<usize> = Value::whole("count", 2, [1, MAX_ROUNDS as usize], "How often each tuple goes through");

/// Accepts a tuple that has been through its loop often enough.
#[derive(Debug)]
pub struct Rounds<T>(PhantomData<fn(T)>);

impl<T: Payload> Filter for Rounds<T> {
    type Input<'a> = &'a T;
    const ABOUT: About =
        About::new("rounds", "Accepts a tuple that has been through its loop often enough").values(&[COUNT.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(PhantomData)
    }

    fn accepts(&mut self, cx: &mut Context<'_>, _: &T) -> bool {
        cx.round() + 1 >= cx.get(&COUNT)
    }
}
