//! The algebra's Ground.

use core::marker::PhantomData;

use crate::{About, Context, Error, Needs, Payload, Setup, Shape, Sink, Values};

/// Discards a stream.
#[derive(Debug)]
pub struct Ground<T>(PhantomData<fn(T)>);

impl<T: Payload> Sink for Ground<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = About::new("ground", "Discards a stream that nothing else reads");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    fn write(&mut self, _: &mut Context<'_>, _: &T) -> Result<(), Error> {
        Ok(())
    }
}
