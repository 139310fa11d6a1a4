//! Things found in a picture.

use alloc::vec::Vec;

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::{Segment, Size};
use serde::{Serialize, Serializer, ser::SerializeStruct};

/// What a [`List`] can hold.
pub trait Item: Copy + Send + Sync + 'static {
    /// The name of the list's stream type, and its key in JSON.
    const PLURAL: &'static str;

    /// Its form in JSON, with positions in fractions of the `picture`.
    fn record(&self, picture: Size) -> impl Serialize;
}

/// Up to a fixed number of items, with the size of the picture whose pixels their positions are in.
#[derive(Debug)]
pub struct List<T> {
    items: Vec<T>,
    capacity: usize,
    picture: Size,
}

impl<T> List<T> {
    /// The size of the picture that the items were found in.
    pub fn picture(&self) -> Size {
        self.picture
    }

    /// Empties it, for the items of a `picture` of this size.
    pub fn start(&mut self, picture: Size) {
        self.items.clear();
        self.picture = picture;
    }

    /// Adds `item`, or returns `false` if the list is full. Count that with `Context::overflowed`.
    #[must_use]
    pub fn push(&mut self, item: T) -> bool {
        let has_room = self.items.len() < self.capacity;
        if has_room {
            self.items.push(item);
        }
        has_room
    }

    /// Adds the `items` that fit, and returns how many did not.
    #[must_use]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> usize {
        items.into_iter().map(|item| usize::from(!self.push(item))).sum()
    }

    /// Keeps the first `length` items.
    pub fn truncate(&mut self, length: usize) {
        self.items.truncate(length);
    }
}

impl<T> core::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> core::ops::DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T: Item> Payload for List<T> {
    const NAME: &'static str = T::PLURAL;
    const VIEW: View = View::json::<Self>();

    fn with_shape(shape: Shape) -> Self {
        Self { items: Vec::with_capacity(shape.items), capacity: shape.items, picture: Size::default() }
    }

    fn heap_bytes(shape: Shape) -> usize {
        shape.items * size_of::<T>()
    }
}

impl<T: Item> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Records<'a, T>(&'a List<T>);

        impl<T: Item> Serialize for Records<'_, T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.iter().map(|item| item.record(self.0.picture)))
            }
        }

        let mut record = serializer.serialize_struct("List", 1)?;
        record.serialize_field(T::PLURAL, &Records(self))?;
        record.end()
    }
}

impl Item for Segment {
    const PLURAL: &'static str = "segments";

    fn record(&self, picture: Size) -> impl Serialize {
        [self.start, self.end].map(|end| [end.x / picture.width as f32, end.y / picture.height as f32])
    }
}
