//! One node at work. It fires when its inputs are ready and its outputs have room.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::Any;

use super::{
    control::Tuning,
    inlets::{Gathered, Inlets},
    lane::Surroundings,
    meter::Meter,
    outlets::{Outlets, Room},
    source::{Feed, Fetched},
};
use crate::{
    Context, Error, Function, Outcome, Report,
    graph::function::{Work, Write},
    sync::Pool,
    tuple::Mark,
};

pub(super) type Payloads = Pool<dyn Any + Send + Sync>;

pub(super) enum Body {
    Source(Box<Feed>),
    /// Takes the newest tuple of a live source, for all of that source's readers.
    Entrance,
    Copy,
    Work(Worker),
    Sink(Writer),
    Ground,
}

pub(super) struct Worker {
    pub(super) functions: Vec<Box<dyn Work>>,
    /// The number of the next result, if it numbers them afresh.
    pub(super) next_number: Option<u64>,
    pub(super) has_begun: bool,
}

pub(super) struct Writer {
    pub(super) sink: Box<dyn Write>,
    /// Behind a live source a failed write is survived.
    pub(super) live: bool,
    pub(super) failing: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// It cannot go on until something else has.
    Idle,
    /// It has no tuple yet, but is worth asking again.
    Polled,
    Fired,
    Ended,
}

pub(super) struct Stage {
    pub(super) name: String,
    pub(super) functions: Vec<Function>,
    pub(super) blocks: bool,
    pub(super) body: Body,
    pub(super) inlets: Inlets,
    pub(super) outlets: Outlets,
    pub(super) pool: Payloads,
    pub(super) tuning: Tuning,
    pub(super) meter: Meter,
}

/// The plan sizes pools for what operators declare, so only a wrong declaration empties one.
#[cold]
fn pool_is_empty() -> Error {
    Error::failed("its readers keep more of its results than they declare; raise `holds` in their `needs`")
}

impl Stage {
    #[inline]
    pub(super) fn step(&mut self, around: &mut Surroundings) -> Result<Step, Error> {
        match self.outlets.room() {
            Room::Enough => {}
            Room::Wait => return Ok(Step::Idle),
            Room::Unwanted => return Ok(Step::Ended),
        }
        if let Body::Source(feed) = &mut self.body {
            if self.blocks {
                self.pool.free().for_each(|output| feed.source.reclaim(output));
            }
            let output = self.pool.claim().ok_or_else(pool_is_empty)?;
            return Ok(match feed.fetch(output, &mut self.tuning, &mut self.meter, around)? {
                Fetched::Tuple => {
                    self.outlets.send(&feed.mark, Some(self.pool.share()));
                    Step::Fired
                }
                Fetched::Nothing => Step::Polled,
                Fetched::End => Step::Ended,
            });
        }
        match self.inlets.gather() {
            Gathered::Waiting => return Ok(Step::Idle),
            Gathered::Ready => self.fire(around)?,
            Gathered::LeadUnpaired => self.give(Outcome::Nothing, &mut { *self.inlets.mark() })?,
            Gathered::Unpaired => {}
            Gathered::Ended => return self.finish(around),
        }
        Ok(Step::Fired)
    }

    #[inline]
    fn fire(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        let (mark, platform) = (&mut { *self.inlets.mark() }, &*around.platform);
        let switched = self.tuning.advance(mark.generation);
        let mut cx = Context::new(mark.header(), self.tuning.values(), &mut around.scratch);
        self.meter.begin(mark, platform);
        match &mut self.body {
            Body::Work(worker) => {
                let function = &mut worker.functions[self.tuning.active()];
                if switched {
                    function.reset();
                }
                let outcome =
                    function.call(&mut cx, &self.inlets.payloads, self.pool.claim().ok_or_else(pool_is_empty)?);
                if outcome.is_some() {
                    self.meter.end(mark, platform);
                    self.meter.overflows += cx.overflows() as u64;
                }
                worker.has_begun = true;
                if outcome != Some(Outcome::More) {
                    self.inlets.consume();
                }
                return self.give(outcome.unwrap_or(Outcome::Nothing), mark);
            }
            Body::Sink(writer) => {
                if let Some(written) = writer.sink.write(&mut cx, &self.inlets.payloads) {
                    self.meter.end(mark, platform);
                    self.meter.overflows += cx.overflows() as u64;
                    self.meter.faults += u64::from(written.is_err());
                    writer.survive(written, &self.name)?;
                }
            }
            Body::Entrance | Body::Copy | Body::Ground | Body::Source(_) => {
                let payload = self.inlets.payloads[0].take();
                if payload.is_some() {
                    self.meter.end(mark, platform);
                }
                self.outlets.send(mark, payload);
            }
        }
        self.inlets.consume();
        Ok(())
    }

    /// Sends what a worker left in the payload last claimed.
    #[inline(always)]
    fn give(&mut self, outcome: Outcome, mark: &mut Mark) -> Result<(), Error> {
        match (&mut self.body, outcome) {
            (Body::Work(Worker { next_number: Some(_), .. }), Outcome::Nothing) => return Ok(()),
            (Body::Work(Worker { next_number: Some(next), .. }), _) => {
                mark.sequence = *next;
                *next += 1;
            }
            (_, Outcome::More) => {
                return Err(Error::failed("it gave several results for one input; declare `renumbers` in its `About`"));
            }
            _ => {}
        }
        self.outlets.send(mark, (outcome != Outcome::Nothing).then(|| self.pool.share()));
        Ok(())
    }

    /// Gives what a worker still holds, one result a step, numbered after its last input.
    #[cold]
    fn finish(&mut self, around: &mut Surroundings) -> Result<Step, Error> {
        let Body::Work(Worker { functions, has_begun: true, .. }) = &mut self.body else { return Ok(Step::Ended) };
        let last = self.inlets.mark();
        let mut mark = Mark { sequence: last.sequence + 1, sent_ns: 0, ..*last };
        let mut cx = Context::new(mark.header(), self.tuning.values(), &mut around.scratch);
        let outcome = functions[self.tuning.active()].finish(&mut cx, self.pool.claim().ok_or_else(pool_is_empty)?);
        self.meter.overflows += cx.overflows() as u64;
        if outcome != Outcome::Nothing {
            self.give(outcome, &mut mark)?;
        }
        Ok(if outcome == Outcome::More { Step::Fired } else { Step::Ended })
    }

    /// Ends its streams, and flushes a sink.
    pub(super) fn close(&mut self) -> Result<(), Error> {
        self.inlets.close();
        self.outlets.close();
        if let Body::Sink(writer) = &mut self.body { writer.sink.close() } else { Ok(()) }
    }

    pub(super) fn report(self, report: &mut Report) {
        let unpaired = self.inlets.ports.into_iter().map(|port| port.unpaired);
        let dropped = self.outlets.0.into_iter().map(|outlet| outlet.drops);
        report.drops.extend(unpaired.chain(dropped).filter(|drops| drops.count > 0));
        if !matches!(self.body, Body::Entrance) {
            report.operators.push(self.meter.report(self.name, &self.functions[self.tuning.active()]));
        }
    }
}

impl Writer {
    /// Says once that writing fails, and once that it works again.
    fn survive(&mut self, written: Result<(), Error>, name: &str) -> Result<(), Error> {
        if !self.live {
            return written;
        }
        match (core::mem::replace(&mut self.failing, written.is_err()), written) {
            (false, Err(error)) => log::error!("{name}: {error}"),
            (true, Ok(())) => log::info!("{name}: writing again"),
            _ => {}
        }
        Ok(())
    }
}
