//! What a function can reach during one call.

use core::time::Duration;

use crate::{Header, Knob, MAX_KNOBS, Value, Values, tuple::Mark, value::FromSetting};

/// The tuple's header, the function's values, and the lane's scratch memory.
pub struct Context<'a> {
    header: Header,
    values: &'a Values,
    scratch: &'a mut [u8],
    overflows: usize,
    round: u16,
    edits: u32,
    busy_us: Option<u32>,
    knobs: &'a [Knob],
    pub(crate) commands: heapless::Vec<(usize, f32), MAX_KNOBS>,
}

impl<'a> Context<'a> {
    #[inline]
    pub(crate) fn describe(&mut self, mark: &Mark, knobs: &'a [Knob], lockstep: bool) {
        (self.round, self.edits, self.knobs) = (mark.round, mark.generation, knobs);
        self.busy_us = (mark.sent_ns != 0 && !lockstep).then_some(mark.busy_us);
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

    /// The header's `generation` without the graph's own commands: how often settings were changed from outside.
    #[doc(hidden)]
    pub fn edits(&self) -> u32 {
        self.edits
    }

    /// How often the tuple has come back round a loop through an Add.
    pub fn round(&self) -> usize {
        self.round.into()
    }

    /// The real time that operators have spent on this tuple since its source, along its slowest path, without the
    /// time in queues. `None` in lockstep, and on those tuples of a very fast stream that are not timed.
    pub fn busy(&self) -> Option<Duration> {
        self.busy_us.map(|us| Duration::from_micros(us.into()))
    }

    /// What it can command, in the graph's order.
    pub fn knobs(&self) -> &'a [Knob] {
        self.knobs
    }

    /// Moves the knob at `index` as near to `value` as it goes. All commands of one call take effect together, at the
    /// next tuple that leaves the source.
    pub fn command(&mut self, index: usize, value: f32) {
        if let Some(knob) = self.knobs.get(index).filter(|_| !value.is_nan()) {
            self.commands.retain(|&(other, _)| other != index);
            self.overflows += usize::from(self.commands.push((index, knob.fit(value))).is_err());
        }
    }
}

/// For tests, which call a function by hand and then look at what it did.
impl<'a> Context<'a> {
    /// The context of one call. `scratch` must have the `scratch_bytes` that the function asks for.
    #[inline]
    pub fn new(header: Header, values: &'a Values, scratch: &'a mut [u8]) -> Self {
        let commands = heapless::Vec::new();
        let edits = header.generation;
        Self { header, values, scratch, overflows: 0, round: 0, edits, busy_us: None, knobs: &[], commands }
    }

    /// Sets [`Context::knobs`].
    #[must_use]
    pub fn with_knobs(self, knobs: &'a [Knob]) -> Self {
        Self { knobs, ..self }
    }

    /// Sets [`Context::busy`].
    #[must_use]
    pub fn with_busy(self, busy: Duration) -> Self {
        Self { busy_us: Some(busy.as_micros().try_into().unwrap_or(u32::MAX)), ..self }
    }

    /// The sum of [`Context::overflowed`] in this call.
    pub fn overflows(&self) -> usize {
        self.overflows
    }

    /// What this call moved the knob at `index` to.
    pub fn commanded(&self, index: usize) -> Option<f32> {
        self.commands.iter().find(|(other, _)| *other == index).map(|&(_, value)| value)
    }
}
