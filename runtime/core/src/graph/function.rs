//! Functions with their types erased, so that one compiled copy of the lanes runs every graph.

use alloc::boxed::Box;
use core::{any::Any, marker::PhantomData};

use super::routing::WAYS;
use crate::{
    About, Context, Error, Export, Filter, Import, Inputs, Map, Needs, Outcome, Pace, Partition, Payload, PayloadType,
    Reading, Reduce, Setup, Shape, Sink, Source, Values, tuple::Handle,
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
    /// See [`Filter`].
    Filter,
    /// See [`Partition`] and [`Function::scatter`].
    Scatter,
    /// See [`Function::merge`].
    Merge,
    /// See [`Function::add`].
    Add,
    /// See [`Function::delay`].
    Delay,
    /// The end of a [`Crossing`](crate::Crossing) on its writer's box.
    Send,
    /// Its end on its readers' box.
    Receive,
}

impl Kind {
    /// Whether its results are the payloads that it reads.
    pub fn hands_on(self) -> bool {
        !matches!(self, Self::Source | Self::Map | Self::Reduce | Self::Sink) && !self.crosses()
    }

    /// Whether it is an end of a stream between boxes.
    pub fn crosses(self) -> bool {
        matches!(self, Self::Send | Self::Receive)
    }

    /// Whether it reads any number of streams of one type, as one.
    pub fn funnels(self) -> bool {
        matches!(self, Self::Merge | Self::Add)
    }

    /// Its word in statistics and in the reference.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Map => "map",
            Self::Reduce => "reduce",
            Self::Sink => "sink",
            Self::Copy => "copy",
            Self::Filter => "filter",
            Self::Scatter => "scatter",
            Self::Merge => "merge",
            Self::Add => "add",
            Self::Delay => "delay",
            Self::Send => "send",
            Self::Receive => "receive",
        }
    }
}

/// A function of any kind, as a value.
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
    /// By port of a map or reduce: whether it can make a result of a gap there.
    pub(crate) fills_gaps: &'static [bool],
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
            fills_gaps: &[],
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
            fills_gaps: <F::Input<'static>>::TAKE_GAPS,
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
            fills_gaps: <F::Input<'static>>::TAKE_GAPS,
            needs: F::needs,
            open: |setup, inputs| {
                let mut function = F::new(setup.values, inputs);
                function.prepare(&setup.with_inputs(inputs)).map(|()| Instance::Work(Box::new(Reducing(function))))
            },
        }
    }

    /// Describes the filter `F`.
    pub fn filter<F: Filter>() -> Self {
        let inputs = <F::Input<'static>>::TYPES;
        let open = |setup: &Setup<'_>, inputs: &[Shape]| {
            let mut function = F::new(setup.values, inputs);
            function.prepare(&setup.with_inputs(inputs)).map(|()| Instance::Route(Box::new(Filtering(function))))
        };
        Self {
            about: F::ABOUT,
            kind: Kind::Filter,
            inputs,
            output: Some(inputs[0]),
            fills_gaps: &[],
            needs: F::needs,
            open,
        }
    }

    /// Describes a scatter by the keys of `F`.
    pub fn partition<F: Partition>() -> Self {
        let inputs = <F::Input<'static>>::TYPES;
        let open =
            |setup: &Setup<'_>, inputs: &[Shape]| Ok(Instance::Route(Box::new(Keying(F::new(setup.values, inputs)))));
        Self {
            about: F::ABOUT,
            kind: Kind::Scatter,
            inputs,
            output: Some(inputs[0]),
            fills_gaps: &[],
            needs: F::needs,
            open,
        }
    }

    /// Describes the sink `F`.
    pub fn sink<F: Sink>() -> Self {
        Self {
            about: F::ABOUT,
            kind: Kind::Sink,
            inputs: <F::Input<'static>>::TYPES,
            output: None,
            fills_gaps: &[],
            needs: F::needs,
            open: |setup, inputs| {
                let sink = F::open(&setup.with_inputs(inputs))?;
                Ok(sink.map_or(Instance::Discard, |sink| Instance::Sink(Box::new(sink))))
            },
        }
    }
}

/// A function with its memory claimed and its files open.
pub(crate) enum Instance {
    Source(Box<dyn Read>),
    Work(Box<dyn Work>),
    Sink(Box<dyn Write>),
    Route(Box<dyn Route>),
    Export(Box<dyn Export>),
    Import(Box<dyn Import>),
    Discard,
    /// Its kind says all that it does.
    Plain,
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

pub(crate) trait Route: Send {
    /// A branch, and what it gets. `None` if there was no call.
    fn route(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<(usize, Option<Handle>)>;

    /// Lets go of any payloads that it holds.
    fn release(&mut self) {}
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

struct Filtering<F>(F);

impl<F: Filter> Route for Filtering<F> {
    fn route(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<(usize, Option<Handle>)> {
        Some((usize::from(!self.0.accepts(cx, Inputs::view(inputs)?)), inputs[0].clone()))
    }
}

struct Keying<F>(F);

impl<F: Partition> Route for Keying<F> {
    fn route(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<(usize, Option<Handle>)> {
        Some((self.0.key(cx, Inputs::view(inputs)?) % cx.get(&WAYS), inputs[0].clone()))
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
