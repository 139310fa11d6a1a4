//! What tuples carry.

use alloc::sync::Arc;
use core::any::{Any, TypeId};

use crate::{Inputs, View, tuple::Handle};

/// The most that one payload of a stream holds. Memory is sized from it; a payload carries its real size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Of the picture, or of the picture that the items were found in.
    pub width: usize,
    /// Likewise.
    pub height: usize,
    /// Of a list, or the labels of a label image.
    pub items: usize,
    /// The tuples of a window.
    pub length: usize,
}

impl Shape {
    /// A picture of at most `width` by `height`.
    pub const fn picture(width: usize, height: usize) -> Self {
        Self { width, height, items: 0, length: 0 }
    }

    /// The same picture, with at most `items` things in it.
    #[must_use]
    pub const fn with_items(self, items: usize) -> Self {
        Self { items, ..self }
    }

    /// A window of at most `length` payloads of this shape.
    #[must_use]
    pub const fn with_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// The least shape that holds both.
    pub(crate) fn union(self, other: Self) -> Self {
        Self::picture(self.width.max(other.width), self.height.max(other.height))
            .with_items(self.items.max(other.items))
            .with_length(self.length.max(other.length))
    }
}

/// The type of a stream. Payloads are made once, at start, and then written again and again.
pub trait Payload: Any + Send + Sync {
    /// The name in messages and in the reference.
    const NAME: &'static str;

    /// How the console shows it. For a type that implements serde's `Serialize`, write `View::json::<Self>()`.
    const VIEW: View = View::NONE;

    /// A payload with all the memory that it needs for `shape`.
    fn with_shape(shape: Shape) -> Self;

    /// What [`Payload::with_shape`] claims from the heap.
    fn heap_bytes(shape: Shape) -> usize;
}

impl Payload for u64 {
    const NAME: &'static str = "count";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        0
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Payload for f64 {
    const NAME: &'static str = "number";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        0.0
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

/// A [`Payload`] type as a value, for checking and sizing graphs.
#[derive(Clone, Copy, Debug)]
pub struct PayloadType {
    /// Its [`Payload::NAME`].
    pub name: &'static str,
    /// Its [`Payload::VIEW`].
    pub view: View,
    id: TypeId,
    bytes: fn(Shape) -> usize,
    pub(crate) make: fn(Shape) -> Handle,
    /// The ports of a function that reads just this.
    pub(crate) alone: fn() -> &'static [PayloadType],
}

impl PayloadType {
    /// Describes `T`.
    pub const fn of<T: Payload>() -> Self {
        Self {
            name: T::NAME,
            view: T::VIEW,
            id: TypeId::of::<T>(),
            bytes: |shape| size_of::<T>() + T::heap_bytes(shape),
            alone: || <&T>::TYPES,
            make: |shape| Handle::new(Arc::new(T::with_shape(shape))),
        }
    }

    /// The memory of one payload.
    pub fn bytes(&self, shape: Shape) -> usize {
        (self.bytes)(shape)
    }
}

impl PartialEq for PayloadType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
