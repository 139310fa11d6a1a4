//! Typed streams, and the algebra's operators that only route tuples.

use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

use super::Policy;

/// Where a stream comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Node(usize),
    /// An operator that is yet to be added.
    Later(&'static str),
}

/// A stream's origin and policy, without its type.
#[derive(Clone, Copy, Debug)]
pub struct Tap {
    pub(super) origin: Origin,
    pub(super) branch: Option<usize>,
    pub(super) policy: Policy,
}

/// A stream of `T`, for operators of the same [`Graph`](crate::Graph) to read.
///
/// | Algebra | Written |
/// | --- | --- |
/// | Copy | Read the stream twice, or [`Graph::copy`](crate::Graph::copy) |
/// | Cut | `stream.cut()` |
/// | Latch | `stream.latch()` |
/// | Mult | `(left, right)` |
/// | LeftMult | `(left, right.latch())` |
/// | RightMult | `(left.latch(), right)` |
/// | ListMap | Read the whole stream of a scatter: the reader runs once for each branch |
#[derive(Debug)]
pub struct Stream<T>(Tap, PhantomData<fn() -> T>);

impl<T> Stream<T> {
    pub(super) fn new(origin: Origin) -> Self {
        Self(Tap { origin, branch: None, policy: Policy::Each(None) }, PhantomData)
    }

    fn with(self, policy: Policy) -> Self {
        Self(Tap { policy, ..self.0 }, PhantomData)
    }

    /// What the filter of this stream did not accept.
    #[must_use]
    pub fn rejected(self) -> Self {
        self.branch(1)
    }

    /// One branch of a scatter, from 0.
    #[must_use]
    pub fn branch(self, branch: usize) -> Self {
        Self(Tap { branch: Some(branch), ..self.0 }, PhantomData)
    }

    /// A sample: the newest tuple whenever the reader is free. A live writer never waits for it.
    #[must_use]
    pub fn cut(self) -> Self {
        self.with(Policy::Sample)
    }

    /// The latest tuple, as often as the reader's other inputs make it fire.
    #[must_use]
    pub fn latch(self) -> Self {
        self.with(Policy::Latest)
    }

    /// Every tuple, through a queue of `capacity`.
    #[must_use]
    pub fn queue(self, capacity: usize) -> Self {
        self.with(Policy::Each(Some(capacity)))
    }
}

impl<T> Clone for Stream<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stream<T> {}

/// The inputs of an operator: one [`Stream`], or a tuple of up to six. It is not for other types to implement.
pub trait Streams {
    /// Their types, as a tuple.
    type Payloads;

    #[doc(hidden)]
    fn taps(self) -> Vec<Tap>;
}

impl<T> Streams for Stream<T> {
    type Payloads = (T,);

    fn taps(self) -> Vec<Tap> {
        vec![self.0]
    }
}

macro_rules! streams {
    ($($payload:ident $index:tt),+) => {
        impl<$($payload),+> Streams for ($(Stream<$payload>,)+) {
            type Payloads = ($($payload,)+);

            fn taps(self) -> Vec<Tap> {
                vec![$(self.$index.0),+]
            }
        }
    };
}

streams!(A 0, B 1);
streams!(A 0, B 1, C 2);
streams!(A 0, B 1, C 2, D 3);
streams!(A 0, B 1, C 2, D 3, E 4);
streams!(A 0, B 1, C 2, D 3, E 4, F 5);
