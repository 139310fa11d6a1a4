//! The kinds of function.

use core::time::Duration;

use crate::{About, Context, Error, Inputs, Needs, Payload, Setup, Shape, Values};

/// What a call made of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Outcome {
    /// `output` holds the result.
    Ready,
    /// There is no result. Readers are told so, and no join waits for one.
    Nothing,
    /// `output` holds a result, and the function wants the same input again. It must declare [`About::renumbers`].
    More,
}

/// A function with no memory of earlier tuples.
///
/// Unless its [`About`] says that it blocks, a function of any kind neither blocks nor allocates while it runs. Its
/// `output` is a slot of a pool, and still holds some earlier result: overwrite all of it.
pub trait Map: 'static {
    /// `&'a T`, `Option<&'a T>`, [`Held<T>`](crate::Held), or a tuple of those.
    type Input<'a>: Inputs<'a>;
    /// The type of its results.
    type Output: Payload;
    /// Its name, ports and values.
    const ABOUT: About;

    /// Its memory, given the shape of each input.
    fn needs(values: &Values, inputs: &[Shape]) -> Needs;

    /// Works on one tuple.
    fn map(cx: &mut Context<'_>, input: Self::Input<'_>, output: &mut Self::Output) -> Outcome;
}

/// A function that keeps state from tuple to tuple.
pub trait Reduce: Send + 'static {
    /// `&'a T`, `Option<&'a T>`, [`Held<T>`](crate::Held), or a tuple of those.
    type Input<'a>: Inputs<'a>;
    /// The type of its results.
    type Output: Payload;
    /// Its name, ports and values.
    const ABOUT: About;

    /// Its memory, given the shape of each input.
    fn needs(values: &Values, inputs: &[Shape]) -> Needs;

    /// Claims all of its memory.
    fn new(values: &Values, inputs: &[Shape]) -> Self;

    /// Called once, at start, where it may read files and refuse values that do not go together.
    fn prepare(&mut self, _setup: &Setup<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Forgets everything, without allocating. Called when its operator is switched to it, and after the end.
    fn reset(&mut self);

    /// Works on one tuple.
    fn reduce(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>, output: &mut Self::Output) -> Outcome;

    /// Gives what is left at the end of the stream.
    fn finish(&mut self, _cx: &mut Context<'_>, _output: &mut Self::Output) -> Outcome {
        Outcome::Nothing
    }
}

/// A function that hands the payload of its first input, uncopied, to one of two streams: accepted, or rejected.
pub trait Filter: Send + 'static {
    /// `&'a T`, or a tuple of ports that starts with one.
    type Input<'a>: Inputs<'a>;
    /// Its name, ports and values.
    const ABOUT: About;

    /// Its memory, given the shape of each input.
    fn needs(values: &Values, inputs: &[Shape]) -> Needs;

    /// Claims all of its memory.
    fn new(values: &Values, inputs: &[Shape]) -> Self;

    /// Called once, at start, as [`Reduce::prepare`] is.
    fn prepare(&mut self, _setup: &Setup<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Decides on one tuple.
    fn accepts(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> bool;
}

/// A function that hands the payload of its first input, uncopied, to one branch of a scatter.
pub trait Partition: Send + 'static {
    /// `&'a T`, or a tuple of ports that starts with one.
    type Input<'a>: Inputs<'a>;
    /// Its name, ports and values. It also gets the value `ways`, the number of branches.
    const ABOUT: About;

    /// Its memory, given the shape of each input.
    fn needs(values: &Values, inputs: &[Shape]) -> Needs;

    /// Claims all of its memory.
    fn new(values: &Values, inputs: &[Shape]) -> Self;

    /// A key for one tuple. Its branch is the remainder after dividing by `ways`.
    fn key(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> usize;
}

/// How a source's tuples relate to the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// A recording: read as fast as the graph goes, with nothing lost, unless the run is `realtime`.
    Recorded,
    /// Each tuple is held until its time comes, and dropped if the graph is not ready for it.
    Paced,
    /// Tuples arrive by themselves, and are dropped if the graph is not ready for them.
    Live,
}

/// What a source found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Reading {
    /// `output` holds a tuple of this time on the recording's own clock.
    At(Duration),
    /// `output` holds a tuple of a live source, captured this long ago.
    Aged(Duration),
    /// This many tuples were lost or broken before they could be read. They are counted, and keep their numbers.
    Lost(u32),
    /// Nothing yet. Only a source that blocks may say so, and it is asked again at once.
    NotYet,
    /// The stream is over.
    End,
}

/// Where tuples come from.
pub trait Source: Sized + Send + 'static {
    /// The type of its tuples.
    type Output: Payload;
    /// Its name and values.
    const ABOUT: About;

    /// Its memory.
    fn needs(values: &Values) -> Needs;

    /// Opens the input.
    fn open(setup: &Setup<'_>) -> Result<Self, Error>;

    /// How its tuples relate to the clock.
    fn pace(&self) -> Pace {
        Pace::Recorded
    }

    /// About how many tuples it will give, for the progress bar.
    fn length(&self) -> Option<u64> {
        None
    }

    /// Takes back what it lent to `output`, such as a driver's buffer. Before each read, a source that blocks is shown
    /// every payload that no reader holds.
    fn reclaim(&mut self, _output: &mut Self::Output) {}

    /// Reads one tuple. After an error the tuples before it are finished and flushed, and then the run fails.
    fn read(&mut self, cx: &mut Context<'_>, output: &mut Self::Output) -> Result<Reading, Error>;
}

/// Where tuples leave the graph.
pub trait Sink: Sized + Send + 'static {
    /// `&'a T`, `Option<&'a T>`, or a tuple of those.
    type Input<'a>: Inputs<'a>;
    /// Its name, ports and values.
    const ABOUT: About;

    /// Its memory, given the shape of each input.
    fn needs(values: &Values, inputs: &[Shape]) -> Needs;

    /// Opens the output. `None` means that there is nowhere to write in this run, and tuples are discarded.
    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error>;

    /// Writes one tuple. An error ends a run on recordings. Behind a live source it is reported and counted, and
    /// the next tuple is offered as usual.
    fn write(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> Result<(), Error>;

    /// Finishes the output, at the end of the stream.
    fn close(&mut self) -> Result<(), Error> {
        Ok(())
    }
}
