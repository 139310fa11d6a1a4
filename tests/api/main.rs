//! Pins the Rust items that are promised to users.
//!
//! Most of it is checked by compiling. A release may add lines here, and never changes or removes one: if a line no
//! longer builds, neither does some user's project.

#![allow(clippy::type_complexity)]

/// Each item has this type. `'a` is any one lifetime.
macro_rules! pin {
    ($($item:expr => $type:ty;)+) => {
        const _: () = {
            #[allow(dead_code, clippy::extra_unused_lifetimes)]
            fn items<'a>() {
                $(let _: $type = $item;)+
            }
        };
    };
}

/// Each struct has these public fields.
macro_rules! fields {
    ($($owner:ty { $($field:ident: $type:ty),+ $(,)? })+) => {
        $($(const _: fn($owner) -> $type = |owner| owner.$field;)+)+
    };
}

/// Each type implements these traits.
macro_rules! implement {
    ($([$($type:ty),+ $(,)?]: $bounds:tt;)+) => {
        $($(implement!(@one $type, $bounds);)+)+
    };
    (@one $type:ty, ($($bounds:tt)+)) => {
        const _: () = {
            const fn check<T: $($bounds)+>() {}
            check::<$type>();
        };
    };
}

// After the macros, which they use.
mod connectors;
mod functions;
mod graphs;
mod kernels;
mod layers;
mod operators;
mod payloads;
mod values;

/// All of the facade at once, so that a name which two of its modules give is an error wherever it is used.
mod everything {
    pub(crate) use std::{
        fmt::{Debug, Display},
        time::Duration,
    };

    pub(crate) use lenslet::{connector::*, operators::*, payload::*, *};
    pub(crate) use serde::Serialize;
}
