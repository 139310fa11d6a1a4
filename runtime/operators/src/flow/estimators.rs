//! The two ways from frames to flow. The first frame gives no result; a pair that has no flow gives one that is unknown.

use lenslet_core::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::flow::{self as kernels, Estimate};

use crate::{
    payload::{Flow, Frame, bound},
    simd,
};

const ROUNDS: Value<usize> = Value::whole("rounds", kernels::Svf::ROUNDS, [1, 16], "Rounds of PatchMatch filtering");

pub(super) fn outcome(estimate: Estimate) -> Outcome {
    if estimate == Estimate::FirstFrame { Outcome::Nothing } else { Outcome::Ready }
}

/// Flow by dense inverse search.
#[derive(Debug)]
pub struct FastFlow(kernels::Fast);

impl Reduce for FastFlow {
    type Input<'a> = &'a Frame;
    type Output = Flow;
    const ABOUT: About =
        About::new("fast", "Finds how each pixel has moved since the last frame, quickly enough for live video");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let bound = bound(inputs[0]);
        Needs::output(inputs[0]).state(kernels::Fast::heap_bytes(bound)).scratch(kernels::Fast::scratch_bytes(bound))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self(kernels::Fast::new(bound(inputs[0])))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, flow: &mut Flow) -> Outcome {
        outcome(self.0.advance(simd(), frame.rgb(), flow.write(frame.size()), cx.scratch()))
    }
}

/// Flow by sub-volume filtering.
#[derive(Debug)]
pub struct Svf(kernels::Svf);

impl Reduce for Svf {
    type Input<'a> = &'a Frame;
    type Output = Flow;
    const ABOUT: About =
        About::new("svf", "Finds how each pixel has moved since the last frame, accurately and however far")
            .values(&[ROUNDS.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let bound = bound(inputs[0]);
        Needs::output(inputs[0]).state(kernels::Svf::heap_bytes(bound)).scratch(kernels::Svf::scratch_bytes(bound))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self(kernels::Svf::new(bound(inputs[0])))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, flow: &mut Flow) -> Outcome {
        self.0.rounds = cx.get(&ROUNDS);
        outcome(self.0.advance(simd(), frame.rgb(), flow.write(frame.size()), cx.scratch()))
    }
}
