//! Functions with their types erased, so that one compiled copy of the lanes runs every graph.

use alloc::boxed::Box;
use core::{any::Any, marker::PhantomData};

use crate::{
    About, Context, Error, Inputs, Map, Needs, Outcome, Pace, Payload, PayloadType, Reading, Reduce, Setup, Shape,
    Sink, Source, Values, tuple::Handle,
};

/// A function's place in the algebra.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// See [`Source`].
    Source,
    /// See [`Map`].
    Map,
    /// See [`Reduce`].
    Reduce,
    /// See [`Sink`].
    Sink,
    /// See [`Function::copy`].
    Copy,
}

impl Kind {
    /// Its word in statistics and in the reference.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Map => "map",
            Self::Reduce => "reduce",
            Self::Sink => "sink",
            Self::Copy => "copy",
        }
    }
}

/// A [`Source`], [`Map`], [`Reduce`] or [`Sink`] as a value.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its name, ports and values.
    pub about: About,
    /// Its place in the algebra.
    pub kind: Kind,
    /// The type of each port.
    pub inputs: &'static [PayloadType],
    /// The type of its results. A sink has none.
    pub output: Option<PayloadType>,
    pub(crate) needs: fn(&Values, &[Shape]) -> Needs,
    pub(crate) open: fn(&Setup<'_>, &[Shape]) -> Result<Instance, Error>,
}

impl Function {
    /// Describes the source `F`.
    pub fn source<F: Source>() -> Self {
        Self {
            about: F::ABOUT,
            kind: Kind::Source,
            inputs: &[],
            output: Some(PayloadType::of::<F::Output>()),
            needs: |values, _| F::needs(values),
            open: |setup, _| Ok(Instance::Source(Box::new(F::open(setup)?))),
        }
    }

    /// Describes the map `F`.
    pub fn map<F: Map>() -> Self {
        Self {
            about: F::ABOUT,
            kind: Kind::Map,
            inputs: <F::Input<'static>>::TYPES,
            output: Some(PayloadType::of::<F::Output>()),
            needs: F::needs,
            open: |_, _| Ok(Instance::Work(Box::new(Mapping::<F>(PhantomData)))),
        }
    }

    /// Describes the reduce `F`.
    pub fn reduce<F: Reduce>() -> Self {
        Self {
            about: F::ABOUT,
            kind: Kind::Reduce,
            inputs: <F::Input<'static>>::TYPES,
            output: Some(PayloadType::of::<F::Output>()),
            needs: F::needs,
            open: |setup, inputs| Ok(Instance::Work(Box::new(Reducing(F::new(setup.values, inputs))))),
        }
    }

    /// Hands a stream of `T` on as it is. A stream that is read twice needs none, but its readers share one sample
    /// only if that is taken here.
    pub fn copy<T: Payload>() -> Self {
        Self {
            about: About::new("copy", "Gives each tuple to all of its readers, so that they can share one sample"),
            kind: Kind::Copy,
            inputs: <&T>::TYPES,
            output: Some(PayloadType::of::<T>()),
            needs: |_, inputs| Needs::output(inputs[0]),
            open: |_, _| Ok(Instance::Copy),
        }
    }

    /// Describes the sink `F`.
    pub fn sink<F: Sink>() -> Self {
        Self {
            about: F::ABOUT,
            kind: Kind::Sink,
            inputs: <F::Input<'static>>::TYPES,
            output: None,
            needs: F::needs,
            open: |setup, _| Ok(F::open(setup)?.map_or(Instance::Discard, |sink| Instance::Sink(Box::new(sink)))),
        }
    }
}

/// A function with its memory claimed and its files open.
pub(crate) enum Instance {
    Source(Box<dyn Read>),
    Work(Box<dyn Work>),
    Sink(Box<dyn Write>),
    Discard,
    Copy,
}

pub(crate) trait Read: Send {
    fn pace(&self) -> Pace;
    fn length(&self) -> Option<u64>;
    fn reclaim(&mut self, output: &mut dyn Any);
    fn read(&mut self, cx: &mut Context<'_>, output: &mut dyn Any) -> Result<Reading, Error>;
}

pub(crate) trait Work: Send {
    /// `None` if a port that must have a payload has none, so that there was no call.
    fn call(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>], output: &mut dyn Any) -> Option<Outcome>;

    fn finish(&mut self, _cx: &mut Context<'_>, _output: &mut dyn Any) -> Outcome {
        Outcome::Nothing
    }

    fn reset(&mut self) {}
}

pub(crate) trait Write: Send {
    /// `None` if a port that must have a payload has none, so that there was no call.
    fn write(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<Result<(), Error>>;
    fn close(&mut self) -> Result<(), Error>;
}

fn typed<T: Payload>(output: &mut dyn Any) -> &mut T {
    output.downcast_mut().expect("a pool holds its function's output type")
}

impl<F: Source> Read for F {
    fn pace(&self) -> Pace {
        Source::pace(self)
    }

    fn length(&self) -> Option<u64> {
        Source::length(self)
    }

    fn reclaim(&mut self, output: &mut dyn Any) {
        Source::reclaim(self, typed(output));
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut dyn Any) -> Result<Reading, Error> {
        Source::read(self, cx, typed(output))
    }
}

struct Mapping<F>(PhantomData<fn() -> F>);

impl<F: Map> Work for Mapping<F> {
    fn call(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>], output: &mut dyn Any) -> Option<Outcome> {
        Some(F::map(cx, Inputs::view(inputs)?, typed(output)))
    }
}

struct Reducing<F>(F);

impl<F: Reduce> Work for Reducing<F> {
    fn call(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>], output: &mut dyn Any) -> Option<Outcome> {
        Some(self.0.reduce(cx, Inputs::view(inputs)?, typed(output)))
    }

    fn finish(&mut self, cx: &mut Context<'_>, output: &mut dyn Any) -> Outcome {
        self.0.finish(cx, typed(output))
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}

impl<F: Sink> Write for F {
    fn write(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<Result<(), Error>> {
        Some(Sink::write(self, cx, Inputs::view(inputs)?))
    }

    fn close(&mut self) -> Result<(), Error> {
        Sink::close(self)
    }
}
