//! The types that a function can name as its `Input`.

use alloc::sync::Arc;
use core::{marker::PhantomData, ops::Deref};

use crate::{Payload, PayloadType, tuple::Handle};

/// A payload that an operator keeps past its call, with no copy. Declare how many in [`Needs`](crate::Needs).
#[derive(Debug)]
pub struct Held<T>(Handle, PhantomData<T>);

impl<T: Payload> Held<T> {
    /// A payload of no pool, for calling a function by hand, as its tests do.
    pub fn new(payload: T) -> Self {
        Self(Handle::new(Arc::new(payload)), PhantomData)
    }
}

impl<T: Payload> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.downcast_ref().expect("its type was checked when it was taken")
    }
}

impl<T> Clone for Held<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// One port: `&T`, `Option<&T>` or [`Held<T>`]. It is not for other types to implement.
///
/// - `&T` must have a payload: without one the function is not called, and gives no result.
/// - `Option<&T>` may have none, as a latest edge has before its first value.
/// - [`Held<T>`] is a payload that the function can keep.
pub trait Input<'a>: Sized {
    /// The type of the stream that it reads.
    type Payload: Payload;

    #[doc(hidden)]
    const TAKES_GAPS: bool = false;

    #[doc(hidden)]
    fn view(handle: Option<&'a Handle>) -> Option<Self>;
}

impl<'a, T: Payload> Input<'a> for &'a T {
    type Payload = T;

    #[inline]
    fn view(handle: Option<&'a Handle>) -> Option<Self> {
        handle?.downcast_ref()
    }
}

impl<'a, T: Payload> Input<'a> for Option<&'a T> {
    type Payload = T;

    const TAKES_GAPS: bool = true;

    #[inline]
    fn view(handle: Option<&'a Handle>) -> Option<Self> {
        Some(<&T as Input>::view(handle))
    }
}

impl<'a, T: Payload> Input<'a> for Held<T> {
    type Payload = T;

    #[inline]
    fn view(handle: Option<&'a Handle>) -> Option<Self> {
        handle.filter(|handle| handle.is::<T>()).map(|handle| Held(handle.clone(), PhantomData))
    }
}

/// All of a function's ports: one [`Input`], or a tuple of up to six. It is not for other types to implement.
pub trait Inputs<'a>: Sized {
    /// The types of the streams that it reads, as a tuple.
    type Payloads;
    /// The first of them.
    type First: Payload;

    #[doc(hidden)]
    const TYPES: &'static [PayloadType];

    #[doc(hidden)]
    const TAKE_GAPS: &'static [bool];

    #[doc(hidden)]
    fn view(handles: &'a [Option<Handle>]) -> Option<Self>;
}

impl<'a, A: Input<'a>> Inputs<'a> for A {
    type Payloads = (A::Payload,);
    type First = A::Payload;

    const TYPES: &'static [PayloadType] = &[PayloadType::of::<A::Payload>()];
    const TAKE_GAPS: &'static [bool] = &[A::TAKES_GAPS];

    #[inline]
    fn view(handles: &'a [Option<Handle>]) -> Option<Self> {
        <A as Input>::view(handles[0].as_ref())
    }
}

macro_rules! ports {
    ($($port:ident $index:tt),+) => {
        impl<'a, $($port: Input<'a>),+> Inputs<'a> for ($($port,)+) {
            type Payloads = ($($port::Payload,)+);
            type First = A::Payload;

            const TYPES: &'static [PayloadType] = &[$(PayloadType::of::<$port::Payload>()),+];
            const TAKE_GAPS: &'static [bool] = &[$($port::TAKES_GAPS),+];

            #[inline]
            fn view(handles: &'a [Option<Handle>]) -> Option<Self> {
                Some(($(<$port as Input>::view(handles[$index].as_ref())?,)+))
            }
        }
    };
}

ports!(A 0, B 1);
ports!(A 0, B 1, C 2);
ports!(A 0, B 1, C 2, D 3);
ports!(A 0, B 1, C 2, D 3, E 4);
ports!(A 0, B 1, C 2, D 3, E 4, F 5);
