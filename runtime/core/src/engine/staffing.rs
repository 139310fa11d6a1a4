//! Making the stage of each node, with its memory, its settings and its part in commands.

use alloc::{boxed::Box, sync::Arc, vec::Vec};

use super::{
    Control, Gauge, Incoming, Insight, Outgoing, Platform, Progress, SteeredDial, Waybill,
    age::Age,
    crossing::{Exporter, Importer, Ledgers},
    funnel::Funnel,
    identity::Identity,
    inlets::Inlets,
    ledger::{Clerk, Ledger, Post},
    meter::Meter,
    outlets::Outlets,
    source::{Feed, Tracer},
    stage::{Body, Payloads, Stage, Worker, Writer},
    tuning::Steering,
};
use crate::{
    Kind, Plan, Run,
    graph::function::{Instance, Read},
    sync::cell,
    tuple::{Handle, Mark},
};

/// Nodes must be staffed in the plan's order.
pub(super) struct Staff<'a> {
    plan: &'a Plan,
    run: &'a Run,
    platform: &'a dyn Platform,
    epoch_ns: u64,
    pub(super) control: Control,
    pub(super) progress: Vec<Arc<Progress>>,
    pub(super) gauges: Vec<Gauge>,
    pub(super) outgoing: Vec<Outgoing>,
    pub(super) incoming: Vec<Incoming>,
    pub(super) insight: Insight,
    /// The node of each source, with its clerk until it is staffed.
    sources: Vec<(usize, Option<Clerk>)>,
    /// By the node of a source that has commanders: its ledger, and its place among the sources.
    ledgers: Vec<Option<(Arc<Ledger>, u16)>>,
    /// By the node of a commander.
    posts: Vec<Option<Box<Post>>>,
}

impl<'a> Staff<'a> {
    pub(super) fn new(plan: &'a Plan, run: &'a Run, platform: &'a dyn Platform) -> Self {
        let (control, epoch_ns) =
            (Control::new(plan.blueprint.clone(), Age::of(platform).generation), platform.now_ns());
        let (ledgers, posts) = plan.shares.iter().map(|_| (None, None)).unzip();
        let (progress, gauges, outgoing, incoming, sources) = Default::default();
        let steered = plan.steered.iter().map(|steered| SteeredDial::new(steered.commander, steered.knob.clone()));
        let mut staff = Self {
            plan,
            run,
            platform,
            epoch_ns,
            control,
            progress,
            gauges,
            outgoing,
            incoming,
            insight: Insight { steered: steered.collect(), ..Insight::default() },
            sources,
            ledgers,
            posts,
        };
        for (index, ..) in plan.nodes().filter(|(_, node, _)| node.is(Kind::Source)) {
            let clerk = staff.clerk(index, staff.sources.len() as u16);
            staff.sources.push((index, clerk));
        }
        staff
    }

    /// New payloads for the results of `index`, as many as the plan gives it.
    pub(super) fn payloads(&self, index: usize) -> impl Iterator<Item = Handle> + use<> {
        let (output, share) = (self.plan.blueprint.nodes[index].function().output, self.plan.shares[index]);
        (0..share.slots).filter_map(move |_| Some((output?.make)(share.needs.output)))
    }

    pub(super) fn body(&mut self, index: usize, instances: Vec<Instance>, live: bool) -> Body {
        let (node, numbered, mut functions) =
            (&self.plan.blueprint.nodes[index], &self.plan.flow.numbered[index], Vec::new());
        for instance in instances {
            match instance {
                Instance::Source(source) => return Body::Source(Box::new(self.feed(index, source, live))),
                Instance::Sink(sink) => {
                    return Body::Sink(Writer { sink, live: live || self.platform.is_aged(), failing: false });
                }
                Instance::Export(end) => {
                    return Body::Export(Box::new(Exporter {
                        end,
                        ledgers: self.all_ledgers(),
                        waybill: Waybill::default(),
                    }));
                }
                Instance::Import(end) => {
                    return Body::Import(Box::new(Importer {
                        end,
                        ledgers: self.all_ledgers(),
                        waybill: Waybill::default(),
                        knobs: self.plan.steered.iter().map(|steered| steered.knob.clone()).collect(),
                        mark: Mark::default(),
                        generation: self.control.generation.clone(),
                        epoch_ns: live.then_some(self.epoch_ns),
                    }));
                }
                Instance::Discard => return Body::Ground,
                Instance::Route(function) => return Body::Router { function, scatters: node.is(Kind::Scatter) },
                Instance::Plain if node.is(Kind::Merge) => {
                    return Body::Funnel(Funnel::merge(numbered.pairing, numbered.afresh));
                }
                Instance::Plain if node.is(Kind::Add) => {
                    let back = node.inputs.iter().position(|edge| self.plan.blueprint.closes_cycle(index, edge));
                    return Body::Funnel(Funnel::add(back, numbered.afresh));
                }
                Instance::Plain => return Body::Copy,
                Instance::Work(function) => functions.push(function),
            }
        }
        let next_number = numbered.afresh.then_some(0);
        Body::Work(Worker { functions, next_number, has_begun: false })
    }

    fn feed(&mut self, index: usize, source: Box<dyn Read>, live: bool) -> Feed {
        let (limit, age) = (self.run.frames, Age::of(self.platform));
        let place = self.sources.iter().position(|(source, _)| *source == index).expect("it is a source");
        let name = self.plan.blueprint.nodes[index].operator.clone();
        let progress = Arc::new(Progress::new(name, source.length().into_iter().chain(limit).min(), live));
        self.progress.push(progress.clone());
        Feed {
            source,
            mark: Mark { source: place as u16, ..Mark::default() },
            clerk: self.sources[place].1.take(),
            limit: limit.map(|frames| frames.saturating_add(age.count)),
            generation: self.control.generation.clone(),
            progress,
            tracer: Tracer::new(live || self.plan.blueprint.nodes[index].blocks()),
            epoch_ns: self.epoch_ns,
            began_ns: age.time_ns,
            first: None,
        }
    }

    pub(super) fn identity(&mut self, index: usize) -> Identity {
        let (node, mut tuning) = (&self.plan.blueprint.nodes[index], self.control.tuning(index));
        (tuning.steering, tuning.knobs) = (self.steering(index), self.plan.knobs(index));
        let (figures, fresh) = cell::new();
        let (meter, post) = (Meter::new(self.platform, figures), self.posts[index].take());
        // A source's entrance is no operator of its own.
        if self.gauges.last_mut().is_none_or(|last| last.read().name != node.label()) {
            self.gauges.push(Gauge { fresh, report: meter.report(node.label(), node.function()) });
        }
        Identity {
            node: index,
            name: node.label(),
            functions: node.functions.clone(),
            tuning,
            meter,
            post,
            audience: None,
        }
    }

    pub(super) fn stage(&mut self, index: usize, body: Body) -> Stage {
        Stage {
            own: self.identity(index),
            blocks: self.plan.blueprint.nodes[index].blocks() && !matches!(body, Body::Ground | Body::Entrance),
            body,
            tail: Vec::new(),
            inlets: Inlets::new(self.plan.flow.numbered[index].pairing),
            outlets: Outlets::default(),
            pool: Payloads::new(Vec::new()),
        }
    }

    /// The keeper of the ledger of the source `index`, if any of its tuples' readers gives commands.
    fn clerk(&mut self, index: usize, place: u16) -> Option<Clerk> {
        let (plan, mut clerk, mut first) = (self.plan, None, 0);
        for knobs in plan.steered.chunk_by(|one, other| one.commander == other.commander) {
            if plan.flow.numbered[knobs[0].commander].source() == index {
                let clerk = clerk.get_or_insert_with(|| Clerk::new(plan.steered.len()));
                let (post, at) = (clerk.enrol(first..first + knobs.len()), knobs[0].commander);
                let commander = plan.blueprint.nodes[at].operator.clone();
                match (plan.is_here(at), plan.is_here(index)) {
                    (false, true) => {
                        self.incoming.push(Incoming { commander, orders: post.source, knobs: plan.knobs(at) })
                    }
                    (true, false) => {
                        self.outgoing.extend(clerk.commanders.pop().map(|(_, orders)| Outgoing { commander, orders }));
                        self.posts[at] = Some(Box::new(post));
                    }
                    _ => self.posts[at] = Some(Box::new(post)),
                }
                self.ledgers[index] = Some((clerk.ledger.clone(), place));
            }
            first += knobs.len();
        }
        clerk
    }

    fn all_ledgers(&self) -> Ledgers {
        let of = |&(source, _): &(usize, _)| Some((self.ledgers[source].clone()?.0, !self.plan.is_here(source)));
        self.sources.iter().map(of).collect()
    }

    fn steering(&self, index: usize) -> Option<Box<Steering>> {
        let (ledger, source) = self.ledgers[self.plan.flow.numbered[index].source()].clone()?;
        let steered = &self.plan.steered;
        let levers = steered.iter().enumerate().flat_map(|(place, steered)| {
            steered.levers.iter().filter(|(node, _)| *node == index).map(move |&(_, lever)| (place, lever))
        });
        let (levers, first) = (levers.collect::<Vec<_>>(), steered.iter().position(|knob| knob.commander == index));
        let takes_part = first.is_some() || !levers.is_empty();
        takes_part
            .then(|| Box::new(Steering::new(ledger, source, self.insight.steered.clone(), &levers, first.unwrap_or(0))))
    }
}
