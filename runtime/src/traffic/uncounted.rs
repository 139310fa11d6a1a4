//! What a recording's count leaves out for want of a line, and the flag that counts it.

use std::time::Duration;

use lenslet_core::Setup;
use lenslet_operators::traffic::{Tally, counting::EventKind};

pub(super) struct Uncounted {
    counter: String,
    /// A record takes no date twice.
    is_dated: bool,
    has_line: bool,
    /// When the line was proposed, and its ends.
    proposed: Option<(Duration, [[f32; 2]; 2])>,
}

impl Uncounted {
    /// `None` behind a camera, whose past cannot be counted again.
    pub(super) fn of(setup: &Setup<'_>) -> Option<Self> {
        let (counter, is_dated) = (setup.name.into(), setup.run.start.is_some());
        (setup.recorded || setup.run.lockstep).then_some(Self { counter, is_dated, has_line: false, proposed: None })
    }

    pub(super) fn observe(&mut self, time: Duration, tally: &Tally) {
        self.has_line |= !tally.layout.lines.is_empty();
        if tally.events.iter().any(|event| event.event == EventKind::LineProposed) {
            self.proposed = tally.layout.proposed.map(|ends| (time, ends));
        }
    }

    pub(super) fn tell(&self) {
        let (counter, out) = (&self.counter, if self.is_dated { " and another --out" } else { "" });
        if let Some((time, [[x0, y0], [x1, y1]])) = self.proposed {
            log::warn!(
                "the first {} s, before the line was proposed, were not counted; to count them, run again with \
                 --set '{counter}.line=[[{x0:?},{y0:?}],[{x1:?},{y1:?}]]'{out}",
                time.as_secs()
            );
        } else if !self.has_line {
            log::warn!(
                "nothing was counted, because too little traffic was seen to propose a line; run again with your own, \
                 such as --set '{counter}.line=[[0,0.7],[1,0.7]]'{out}"
            );
        }
    }
}
