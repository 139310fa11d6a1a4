//! Several tuples of a stream, as one payload.

use alloc::collections::VecDeque;

use lenslet_core::{Header, Held, Payload, Shape, View};
use serde::{Serialize, Serializer, ser::SerializeStruct};

/// Up to a fixed number of tuples, the oldest first. It shares their payloads, and copies none.
#[derive(Debug)]
pub struct Window<T> {
    tuples: VecDeque<(Header, Held<T>)>,
    capacity: usize,
}

impl<T: Payload> Window<T> {
    /// The number of tuples.
    pub fn len(&self) -> usize {
        self.tuples.len()
    }

    /// Whether it has none. The built-in operators give no empty window.
    pub fn is_empty(&self) -> bool {
        self.tuples.is_empty()
    }

    /// Each tuple's header and payload.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Header, &T)> + Clone {
        self.tuples.iter().map(|(header, payload)| (*header, &**payload))
    }

    /// Each tuple's payload.
    pub fn payloads(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.iter().map(|(_, payload)| payload)
    }

    /// Lets go of every tuple.
    pub fn clear(&mut self) {
        self.tuples.clear();
    }

    /// Adds a tuple. If the window is full, the oldest makes room.
    pub fn push(&mut self, header: Header, payload: Held<T>) {
        if self.is_full() {
            self.drop_oldest();
        }
        self.tuples.push_back((header, payload));
    }

    pub(crate) fn is_full(&self) -> bool {
        self.len() >= self.capacity
    }

    pub(crate) fn drop_oldest(&mut self) {
        self.tuples.pop_front();
    }

    /// Becomes the same as `other`, which must be no longer than its shape.
    pub(crate) fn share(&mut self, other: &Self) {
        self.clear();
        self.tuples.extend(other.tuples.iter().cloned());
    }

    /// "window of" and the name of `T`, and the length of that.
    const SPELLING: &'static ([u8; 96], usize) = &{
        let (mut bytes, start) = ([0; 96], "window of ".len());
        let (head, tail) = bytes.split_at_mut(start);
        head.copy_from_slice(b"window of ");
        tail.split_at_mut(T::NAME.len()).0.copy_from_slice(T::NAME.as_bytes());
        (bytes, start + T::NAME.len())
    };
}

#[derive(Serialize)]
struct Extent {
    length: usize,
    first: Option<u64>,
    last: Option<u64>,
}

impl<T: Payload> Payload for Window<T> {
    const NAME: &'static str = match str::from_utf8(Self::SPELLING.0.split_at(Self::SPELLING.1).0) {
        Ok(name) => name,
        Err(_) => unreachable!(),
    };
    /// Its tuples' numbers. Their payloads can be seen where they were made.
    const VIEW: View = View::with_json(|window, show| {
        window.downcast_ref::<Self>().into_iter().for_each(|window| {
            let numbers = |tuple: Option<&(Header, Held<T>)>| tuple.map(|(header, _)| header.sequence);
            let (first, last) = (numbers(window.tuples.front()), numbers(window.tuples.back()));
            show(&Extent { length: window.tuples.len(), first, last });
        });
    });

    fn with_shape(shape: Shape) -> Self {
        let capacity = shape.length.max(1);
        Self { tuples: VecDeque::with_capacity(capacity), capacity }
    }

    fn heap_bytes(shape: Shape) -> usize {
        shape.length.max(1) * size_of::<(Header, Held<T>)>()
    }
}

impl<T: Payload + Serialize> Serialize for Window<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Records<'a, T>(&'a Window<T>);
        struct Record<'a, T>(Header, &'a T);

        impl<T: Payload + Serialize> Serialize for Records<'_, T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.iter().map(|(header, payload)| Record(header, payload)))
            }
        }

        impl<T: Serialize> Serialize for Record<'_, T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut record = serializer.serialize_struct("Tuple", 3)?;
                record.serialize_field("frame", &self.0.sequence)?;
                record.serialize_field("time", &(self.0.time.as_micros() as f64 / 1e6))?;
                record.serialize_field("value", self.1)?;
                record.end()
            }
        }

        let mut record = serializer.serialize_struct("Window", 1)?;
        record.serialize_field("window", &Records(self))?;
        record.end()
    }
}
