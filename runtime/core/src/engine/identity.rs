//! What each node keeps for itself, fused or not, and what surrounds every call of its functions.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{lane::Surroundings, ledger::Post, meter::Meter, probe::Audience, tuning::Tuning};
use crate::{Context, Function, OperatorReport, tuple::Mark};

pub(super) struct Identity {
    pub(super) node: usize,
    pub(super) name: String,
    pub(super) functions: Vec<Function>,
    pub(super) tuning: Tuning,
    pub(super) meter: Meter,
    /// Where its commands go, if it gives any.
    pub(super) post: Option<Box<Post>>,
    /// If it draws only for probes, it has no result while none waits.
    pub(super) audience: Option<Audience>,
}

impl Identity {
    /// Makes `call` on the tuple of `mark`, and counts and times it unless it gives `None`. It is told which function
    /// is active, and whether that was just switched to.
    #[inline(always)]
    pub(super) fn call<R>(
        &mut self,
        mark: &mut Mark,
        around: &mut Surroundings,
        call: impl FnOnce(&mut Context<'_>, usize, bool) -> Option<R>,
    ) -> Option<R> {
        if mark.elsewhere != 0 || self.audience.as_ref().is_some_and(Audience::is_absent) {
            return None;
        }
        let switched = self.tuning.advance(mark);
        let mut cx = Context::new(mark.header(), self.tuning.values(), &mut around.scratch);
        cx.describe(mark, &self.tuning.knobs, around.lockstep);
        self.meter.begin(mark, &*around.platform);
        let result = call(&mut cx, self.tuning.active(), switched)?;
        self.meter.end(mark, cx.overflows(), &*around.platform);
        if let Some(post) = self.post.as_mut().filter(|_| !cx.commands.is_empty()) {
            post.send(&cx.commands);
        }
        Some(result)
    }

    pub(super) fn report(self) -> OperatorReport {
        self.meter.report(self.name, &self.functions[self.tuning.active()])
    }
}
