//! A map that is the only reader of the worker before it, in the same lane. It runs as part of that worker's stage, on
//! one payload of its own, with no ring, no pool and no counting of shares in between.

use alloc::{boxed::Box, vec::Vec};
use core::any::Any;

use super::{
    identity::Identity,
    lane::Surroundings,
    probe::Tap,
    stage::{Payloads, too_many_held, undeclared_results},
};
use crate::{
    Error, Outcome,
    graph::function::Work,
    tuple::{Handle, Mark},
};

pub(super) struct Fused {
    pub(super) own: Identity,
    pub(super) functions: Vec<Box<dyn Work>>,
    /// Always there. It is in the form that functions borrow their inputs in.
    pub(super) input: [Option<Handle>; 1],
    /// Of the stream that it reads.
    pub(super) tap: Option<Tap>,
}

/// Where the worker before `tail` writes: the next map's input, or at the end a payload of the stage's pool.
#[inline(always)]
pub(super) fn output<'a>(tail: &'a mut [Fused], pool: &'a mut Payloads) -> Result<&'a mut dyn Any, Error> {
    let payload = match tail {
        [Fused { input: [input], .. }, ..] => input.as_mut().and_then(Handle::get_mut),
        [] => pool.claim(),
    };
    Ok(payload.ok_or_else(too_many_held)?)
}

/// Takes a tuple through `tail`. Says whether it has a result at the end, given whether it has one at the start.
#[inline(always)]
pub(super) fn run(
    mut tail: &mut [Fused],
    mut has_result: bool,
    mark: &mut Mark,
    pool: &mut Payloads,
    around: &mut Surroundings,
) -> Result<bool, Error> {
    while let Some((Fused { own, functions, input, tap }, rest)) = tail.split_first_mut() {
        around.pulse.enter(own.node);
        let (input, output) = (if has_result { &*input } else { &[None] }, output(rest, pool)?);
        if let (Some(tap), [Some(payload)]) = (tap, input) {
            tap.show(mark, &**payload);
        }
        let outcome = own.call(mark, around, |cx, active, _| functions[active].call(cx, input, output));
        if outcome == Some(Outcome::More) {
            return Err(undeclared_results());
        }
        (has_result, tail) = (outcome == Some(Outcome::Ready), rest);
    }
    Ok(has_result)
}
