//! One node at work. It fires when its inputs are ready and its outputs have room.

use alloc::{boxed::Box, vec::Vec};
use core::any::Any;

use super::{
    Arrival,
    crossing::{Exporter, Importer},
    funnel::{Funnel, Poured},
    fused::{self, Fused},
    identity::Identity,
    inlets::{Gathered, Head, Inlets},
    lane::Surroundings,
    outlets::{Outlets, Room},
    source::{Feed, Fetched},
};
use crate::{
    Context, Error, Outcome, Report,
    graph::function::{Route, Work, Write},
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
    Router {
        function: Box<dyn Route>,
        scatters: bool,
    },
    Funnel(Funnel),
    Sink(Writer),
    Export(Box<Exporter>),
    Import(Box<Importer>),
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
    pub(super) own: Identity,
    pub(super) blocks: bool,
    pub(super) body: Body,
    pub(super) tail: Vec<Fused>,
    pub(super) inlets: Inlets,
    pub(super) outlets: Outlets,
    /// For the results of its last node.
    pub(super) pool: Payloads,
}

/// The plan sizes pools for what operators declare, so only a wrong declaration empties one.
#[cold]
pub(super) fn too_many_held() -> Error {
    Error::failed("its readers keep more of its results than they declare; raise `holds` in their `needs`")
}

#[cold]
pub(super) fn undeclared_results() -> Error {
    Error::failed("it gave several results for one input; declare `renumbers` in its `About`")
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
            let output = self.pool.claim().ok_or_else(too_many_held)?;
            return Ok(match feed.fetch(output, &mut self.own.tuning, &mut self.own.meter, around)? {
                Fetched::Tuple => {
                    self.outlets.send(&feed.mark, Some(self.pool.share()));
                    Step::Fired
                }
                Fetched::Nothing => Step::Polled,
                Fetched::End => Step::Ended,
            });
        }
        if matches!(self.body, Body::Export(_) | Body::Import(_)) {
            return self.cross(around);
        }
        if let Body::Funnel(funnel) = &mut self.body {
            match funnel.pour(&mut self.inlets) {
                Poured::Tuple(mut mark, payload) => {
                    self.own.call(&mut mark, around, |_, _, _| payload.as_ref());
                    self.outlets.send(&mark, payload);
                }
                Poured::Absorbed => {}
                Poured::Endless => self.own.meter.overflows += 1,
                Poured::Waiting => return Ok(Step::Idle),
                Poured::Ended => return Ok(Step::Ended),
            }
            return Ok(Step::Fired);
        }
        match self.inlets.gather() {
            Gathered::Waiting => return Ok(Step::Idle),
            Gathered::Ready => self.fire(around)?,
            Gathered::LeadUnpaired => self.give(Outcome::Nothing, &mut { *self.inlets.mark() }, around)?,
            Gathered::Unpaired => {}
            Gathered::Ended => return self.finish(around),
        }
        Ok(Step::Fired)
    }

    /// A step of either end of a stream between boxes.
    #[inline(never)]
    fn cross(&mut self, around: &Surroundings) -> Result<Step, Error> {
        Ok(match &mut self.body {
            Body::Import(importer) => {
                let output = self.pool.claim().ok_or_else(too_many_held)?;
                match importer.fetch(output, &mut self.own.meter, around)? {
                    Arrival::Tuple => self.outlets.send(&importer.mark, Some(self.pool.share())),
                    Arrival::NoResult => self.outlets.send(&importer.mark, None),
                    Arrival::Lost(_) | Arrival::NotYet => return Ok(Step::Polled),
                    Arrival::End => return Ok(Step::Ended),
                }
                Step::Fired
            }
            Body::Export(exporter) => match self.inlets.head(0) {
                Head::Empty => Step::Idle,
                Head::Ended => Step::Ended,
                Head::Tuple => {
                    let (mut mark, payload) = self.inlets.take(0);
                    let payload = payload.as_deref().map(|payload| payload as &dyn Any);
                    if exporter.send(&mut mark, payload, &mut self.own.meter, around)? {
                        Step::Fired
                    } else {
                        Step::Ended
                    }
                }
            },
            _ => Step::Ended,
        })
    }

    #[inline]
    fn fire(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        let (mark, inputs) = (&mut { *self.inlets.mark() }, &self.inlets.payloads[..]);
        match &mut self.body {
            Body::Work(Worker { functions, has_begun, .. }) => {
                let output = fused::output(&mut self.tail, &mut self.pool)?;
                let outcome = self.own.call(mark, around, |cx, active, switched| {
                    if switched {
                        functions[active].reset();
                    }
                    functions[active].call(cx, inputs, output)
                });
                *has_begun = true;
                if outcome != Some(Outcome::More) {
                    self.inlets.consume();
                }
                return self.give(outcome.unwrap_or(Outcome::Nothing), mark, around);
            }
            Body::Router { function, scatters } => {
                let (branch, payload) =
                    self.own.call(mark, around, |cx, _, _| function.route(cx, inputs)).unwrap_or((0, None));
                let to_others = Mark { elsewhere: mark.elsewhere | u64::from(*scatters), ..*mark };
                self.outlets.deal(branch, mark, payload.as_ref(), &to_others);
            }
            Body::Sink(writer) => {
                if let Some(written) = self.own.call(mark, around, |cx, _, _| writer.sink.write(cx, inputs)) {
                    if written.is_err() {
                        self.own.meter.count_faults(1);
                    }
                    writer.survive(written, &self.own.name)?;
                }
            }
            Body::Entrance
            | Body::Copy
            | Body::Ground
            | Body::Source(_)
            | Body::Funnel(_)
            | Body::Export(_)
            | Body::Import(_) => {
                let payload = self.inlets.payloads[0].take();
                self.own.call(mark, around, |_, _, _| payload.as_ref());
                self.outlets.send(mark, payload);
            }
        }
        self.inlets.consume();
        Ok(())
    }

    /// Sends a worker's result, through the maps that are fused to it.
    #[inline(always)]
    fn give(&mut self, outcome: Outcome, mark: &mut Mark, around: &mut Surroundings) -> Result<(), Error> {
        match (&mut self.body, outcome) {
            (Body::Work(Worker { next_number: Some(_), .. }), Outcome::Nothing) => return Ok(()),
            (Body::Work(Worker { next_number: Some(next), .. }), _) => {
                (mark.sequence, mark.round) = (*next, 0);
                *next += 1;
            }
            (_, Outcome::More) => return Err(undeclared_results()),
            _ => {}
        }
        let has_result = fused::run(&mut self.tail, outcome != Outcome::Nothing, mark, &mut self.pool, around)?;
        self.outlets.send(mark, has_result.then(|| self.pool.share()));
        Ok(())
    }

    /// Gives what a worker still holds, one result a step, numbered after its last input.
    #[cold]
    fn finish(&mut self, around: &mut Surroundings) -> Result<Step, Error> {
        let Body::Work(Worker { functions, has_begun: true, .. }) = &mut self.body else { return Ok(Step::Ended) };
        let last = self.inlets.last_used();
        let mut mark = Mark { sequence: last.sequence + 1, sent_ns: 0, elsewhere: 0, ..*last };
        let mut cx = Context::new(mark.header(), self.own.tuning.values(), &mut around.scratch);
        cx.describe(&mark, &self.own.tuning.knobs, around.lockstep);
        let outcome =
            functions[self.own.tuning.active()].finish(&mut cx, fused::output(&mut self.tail, &mut self.pool)?);
        self.own.meter.overflows += cx.overflows() as u64;
        if outcome != Outcome::Nothing {
            self.give(outcome, &mut mark, around)?;
        }
        Ok(if outcome == Outcome::More { Step::Fired } else { Step::Ended })
    }

    /// Ends its streams, and flushes a sink.
    pub(super) fn close(&mut self) -> Result<(), Error> {
        self.inlets.close();
        self.outlets.close();
        match &mut self.body {
            Body::Sink(writer) => return writer.sink.close(),
            // What they hold goes back to its pool.
            Body::Work(worker) => worker.functions.iter_mut().for_each(|function| function.reset()),
            Body::Router { function, .. } => function.release(),
            Body::Export(exporter) => exporter.end.close(),
            Body::Import(importer) => importer.end.close(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn report(self, report: &mut Report) {
        let unpaired = self.inlets.ports.into_iter().map(|port| port.unpaired);
        let dropped = self.outlets.edges.into_iter().map(|outlet| outlet.drops);
        report.drops.extend(unpaired.chain(dropped).map(|dial| dial.drops).filter(|drops| drops.count > 0));
        let own = (!matches!(self.body, Body::Entrance)).then_some(self.own);
        report.operators.extend(own.into_iter().chain(self.tail.into_iter().map(|map| map.own)).map(Identity::report));
    }

    /// That of the node whose results it sends.
    pub(super) fn last_name(&self) -> &str {
        &self.tail.last().map_or(&self.own, |map| &map.own).name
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
