//! The length of a list.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use crate::payload::{Item, List};

/// Counts the items of a list.
#[derive(Debug)]
pub struct Count<T>(PhantomData<fn(T)>);

impl<T: Item> Map for Count<T> {
    type Input<'a> = &'a List<T>;
    type Output = f64;
    const ABOUT: About = About::new("count", "Counts the items of a list");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(_: &mut Context<'_>, list: &List<T>, count: &mut f64) -> Outcome {
        *count = list.len() as f64;
        Outcome::Ready
    }
}
