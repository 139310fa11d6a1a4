//! What a function can reach during one call.

use crate::{Header, Value, Values, value::FromSetting};

/// The tuple's header, the function's values, and the lane's scratch memory.
pub struct Context<'a> {
    header: Header,
    values: &'a Values,
    scratch: &'a mut [u8],
    overflows: usize,
}

impl<'a> Context<'a> {
    /// A context for calling a function by hand, as its tests do.
    pub fn new(header: Header, values: &'a Values, scratch: &'a mut [u8]) -> Self {
        Self { header, values, scratch, overflows: 0 }
    }

    /// The header of the first input. Use its `time`, not a real clock, so that recordings replay exactly.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The current setting of one of the function's values.
    pub fn get<T: FromSetting>(&self, value: &Value<T>) -> T::Borrowed<'a> {
        self.values.get(value)
    }

    /// At least the `scratch_bytes` that the function asked for, holding whatever the last operator left.
    pub fn scratch(&mut self) -> &mut [u8] {
        self.scratch
    }

    /// Counts `items` that were left out because a fixed capacity was full.
    pub fn overflowed(&mut self, items: usize) {
        self.overflows += items;
    }

    /// The sum of [`Context::overflowed`] in this call.
    pub fn overflows(&self) -> usize {
        self.overflows
    }
}
