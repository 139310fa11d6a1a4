//! The functions that hand payloads on as they are, and so work on a stream of any type.

use alloc::{boxed::Box, collections::VecDeque};

use super::{
    Function, Kind,
    function::{Instance, Route},
};
use crate::{About, Binding, Context, Needs, PayloadType, Value, tuple::Handle};

/// Every scatter has it.
pub(crate) const WAYS: Value<usize> = Value::whole("ways", 2, [1, 64], "How many branches").binding(Binding::Build);
const TUPLES: Value<usize> = Value::whole("tuples", 1, [1, 1024], "How far back it reaches").binding(Binding::Build);

impl Function {
    fn handing_on(about: About, kind: Kind, payload: PayloadType) -> Self {
        let (inputs, output) = ((payload.alone)(), Some(payload));
        Self {
            about,
            kind,
            inputs,
            output,
            fills_gaps: &[],
            needs: |_, _| Needs::default(),
            open: |_, _| Ok(Instance::Plain),
        }
    }

    /// A stream that is read twice needs no copy, but its readers share one sample only if that is taken here.
    pub fn copy(payload: PayloadType) -> Self {
        let about = About::new("copy", "Gives each tuple to all of its readers, so that they can share one sample");
        Self::handing_on(about, Kind::Copy, payload)
    }

    /// The algebra's Add.
    pub fn add(payload: PayloadType) -> Self {
        Self::handing_on(About::new("add", "Gives the tuples of all its inputs, as they come"), Kind::Add, payload)
    }

    /// The algebra's Merge.
    pub fn merge(payload: PayloadType) -> Self {
        Self::handing_on(About::new("merge", "Gives the tuples of all its inputs, in order"), Kind::Merge, payload)
    }

    /// The algebra's Scatter, by turns.
    pub fn scatter(payload: PayloadType) -> Self {
        const ABOUT: About = About::new("scatter", "Deals tuples to its branches in turn").values(&[WAYS.spec()]);
        let open = |_: &crate::Setup<'_>, _: &[crate::Shape]| Ok(Instance::Route(Box::new(ByTurns(0))));
        Self { open, ..Self::handing_on(ABOUT, Kind::Scatter, payload) }
    }

    /// One end of a stream between boxes, which the box's [`Border`](crate::Border) opens.
    pub(super) fn crossing(kind: Kind, payload: PayloadType) -> Self {
        let about = About::new(kind.name(), "Carries a stream between nodes").blocks();
        Self { needs: |_, inputs| Needs::output(inputs[0]), ..Self::handing_on(about, kind, payload) }
    }

    /// Gives an earlier payload under each tuple's header.
    pub fn delay(payload: PayloadType) -> Self {
        const ABOUT: About =
            About::new("delay", "Gives an earlier tuple in place of each, and at first none").values(&[TUPLES.spec()]);
        Self {
            needs: |values, _| Needs::default().holds(values.get(&TUPLES)),
            open: |setup, _| Ok(Instance::Route(Box::new(Delay(VecDeque::with_capacity(setup.values.get(&TUPLES)))))),
            ..Self::handing_on(ABOUT, Kind::Delay, payload)
        }
    }
}

struct ByTurns(usize);

impl Route for ByTurns {
    fn route(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<(usize, Option<Handle>)> {
        let (payload, next) = (inputs[0].clone()?, (self.0 + 1) % cx.get(&WAYS));
        Some((core::mem::replace(&mut self.0, next), Some(payload)))
    }
}

struct Delay(VecDeque<Handle>);

impl Route for Delay {
    fn route(&mut self, cx: &mut Context<'_>, inputs: &[Option<Handle>]) -> Option<(usize, Option<Handle>)> {
        let newest = inputs[0].clone()?;
        let oldest = if self.0.len() == cx.get(&TUPLES) { self.0.pop_front() } else { None };
        self.0.push_back(newest);
        Some((0, oldest))
    }

    fn release(&mut self) {
        self.0.clear();
    }
}
