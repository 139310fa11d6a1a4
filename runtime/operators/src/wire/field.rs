//! The small values that payloads are made of.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_kernels::Size;

/// No measure comes near this, and the product of three such is still finite.
const LARGEST_F32: f32 = 1e12;

/// A value that is part of a [`Wire`](super::Wire) payload, such as an item of a list. Write it for a struct by
/// putting, and then taking, each of its own fields in one order.
pub trait Field: Sized {
    /// Appends it to `bytes`.
    fn put(&self, bytes: &mut Vec<u8>);

    /// Takes one from the front of `bytes`, unless they are short or damaged. A float must be finite.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    /// Whether it can be an item of a list that was found in a `picture` of this size.
    fn suits(&self, _picture: Size) -> bool {
        true
    }
}

/// Makes a struct a [`Field`], from the names of all its fields and, after `if`, its `suits`.
macro_rules! fields {
    ($type:ty: $($field:ident),+ $(; if $suits:expr)?) => {
        impl $crate::wire::Field for $type {
            fn put(&self, bytes: &mut alloc::vec::Vec<u8>) {
                $($crate::wire::Field::put(&self.$field, bytes);)+
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::wire::Field::take(bytes)?),+ })
            }

            $(fn suits(&self, picture: lenslet_kernels::Size) -> bool {
                let suits: fn(&Self, lenslet_kernels::Size) -> bool = $suits;
                suits(self, picture)
            })?
        }
    };
}
pub(crate) use fields;

macro_rules! numbers {
    ($($type:ty: $is_sound:expr;)+) => {$(
        impl Field for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (own, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*own)).filter($is_sound)
            }
        }
    )+};
}

numbers! {
    u8: |_| true;
    u16: |_| true;
    u32: |_| true;
    u64: |_| true;
    i32: |_| true;
    i64: |_| true;
    f32: |number| number.abs() <= LARGEST_F32;
    f64: |number| number.is_finite();
}

/// As 32 bits, which every machine has room for.
impl Field for usize {
    fn put(&self, bytes: &mut Vec<u8>) {
        u32::try_from(*self).unwrap_or(u32::MAX).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u32::take(bytes)?.try_into().ok()
    }
}

impl Field for bool {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u8::take(bytes).filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }
}

impl Field for Duration {
    fn put(&self, bytes: &mut Vec<u8>) {
        u64::try_from(self.as_nanos()).unwrap_or(u64::MAX).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u64::take(bytes).map(Self::from_nanos)
    }
}

impl<T: Field> Field for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.is_some().put(bytes);
        self.iter().for_each(|value| value.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? { T::take(bytes).map(Some) } else { Some(None) }
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|value| value.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..N).map(|_| T::take(bytes)).collect::<Option<heapless::Vec<T, N>>>()?.into_array().ok()
    }
}

#[doc(hidden)]
impl<T: Field, const N: usize> Field for heapless::Vec<T, N> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.len().put(bytes);
        self.iter().for_each(|value| value.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::take(bytes).filter(|&length| length <= N)?).map(|_| T::take(bytes)).collect()
    }
}

fields!(Size: width, height);
