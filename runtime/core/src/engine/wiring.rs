//! Making the stages, seating them in lanes, and joining them by the edge that each policy needs in this run.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};

use super::{
    Control, Lane, Platform, Progress, Pulse, Started,
    edge::{self, Carriage, FarLane},
    inlets::{Inlets, Role},
    lane::{Seat, Surroundings},
    meter::Meter,
    outlets::{Outlet, Outlets},
    source::{Feed, Tracer},
    stage::{Body, Payloads, Stage, Worker, Writer},
    start::{Opened, lane_name},
};
use crate::{
    Drops, Edge, Kind, Place, Plan, Policy, Reason, Run,
    graph::function::{Instance, Read},
    sync::Doorbell,
    tuple::Mark,
};

#[derive(Clone, Copy, Default)]
struct Address {
    lane: usize,
    seat: usize,
}

/// Where a node was seated.
#[derive(Clone, Copy, Default)]
struct Seated {
    own: Address,
    /// Where its readers get its tuples: its entrance, if it has one.
    exit: Address,
    live: bool,
    skipped: bool,
}

/// How one edge behaves.
struct Link {
    carriage: Carriage,
    reason: Reason,
    role: Role,
    carries_gaps: bool,
    outlives_reader: bool,
}

impl Link {
    const FROM_LIVE_SOURCE: Self = Self {
        carriage: Carriage::KeepNewest,
        reason: Reason::Stale,
        role: Role::Drives,
        carries_gaps: true,
        outlives_reader: false,
    };
}

pub(super) struct Wiring<'a> {
    plan: &'a Plan,
    run: &'a Run,
    platform: &'a Arc<dyn Platform>,
    epoch_ns: u64,
    seated: Vec<Seated>,
    started: Started,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(plan: &'a Plan, run: &'a Run, platform: &'a Arc<dyn Platform>) -> Self {
        let started = Started { lanes: vec![], control: Control::new(plan.blueprint.clone()), progress: vec![] };
        let seated = vec![Seated::default(); plan.shares.len()];
        Self { plan, run, platform, epoch_ns: platform.now_ns(), seated, started }
    }

    /// Nodes must be seated in the plan's order.
    pub(super) fn seat(&mut self, index: usize, opened: &mut Opened, place: Place, entrance: Option<Place>) {
        let Opened { live, skipped, .. } = *opened;
        let (node, share) = (&self.plan.blueprint.nodes[index], &self.plan.shares[index]);
        let body = self.body(index, core::mem::take(&mut opened.instances), live);
        let mut stage = self.stage(index, body, live);
        if let Some(output) = node.function().output.filter(|_| !skipped) {
            stage.pool = Payloads::new((0..share.slots).map(|_| (output.make)(share.needs.output)).collect());
        }
        let own = self.add(stage, place, if skipped { 0 } else { share.needs.scratch_bytes });
        let exit = entrance.map_or(own, |place| {
            let stage = self.stage(index, Body::Entrance, live);
            let exit = self.add(stage, place, 0);
            self.join(own, exit, &Link::FROM_LIVE_SOURCE);
            exit
        });
        self.seated[index] = Seated { own, exit, live, skipped };
    }

    pub(super) fn finish(mut self) -> Started {
        for &index in &self.plan.flow.order {
            let (inputs, reader) = (&self.plan.blueprint.nodes[index].inputs, self.seated[index]);
            // A sink of pictures that are not drawn has nothing to do either.
            if reader.skipped || inputs.iter().any(|edge| self.seated[edge.from].skipped) {
                self.seat_at(reader.own).ended = true;
                continue;
            }
            for (port, edge) in inputs.iter().enumerate() {
                let link = self.link(index, port, edge);
                self.join(self.seated[edge.from].exit, reader.own, &link);
            }
        }
        for Lane { seats, pulse, .. } in &mut self.started.lanes {
            // So far each has only its own readers.
            for index in (0..seats.len()).rev() {
                let readers = seats[index].followers.iter();
                let further: Vec<_> = readers.flat_map(|&reader| seats[reader].followers.clone()).collect();
                let followers = &mut seats[index].followers;
                followers.extend(further);
                followers.sort_unstable();
                followers.dedup();
            }
            let stages = seats.iter().map(|Seat { stage, .. }| (stage.name.clone(), stage.blocks));
            *pulse = Arc::new(Pulse::new(stages.collect()));
        }
        self.started
    }

    fn body(&mut self, index: usize, instances: Vec<Instance>, live: bool) -> Body {
        let mut functions = Vec::new();
        for instance in instances {
            match instance {
                Instance::Source(source) => return Body::Source(Box::new(self.feed(index, source, live))),
                Instance::Sink(sink) => return Body::Sink(Writer { sink, live, failing: false }),
                Instance::Discard => return Body::Ground,
                Instance::Copy => return Body::Copy,
                Instance::Work(function) => functions.push(function),
            }
        }
        let next_number = self.plan.blueprint.nodes[index].renumbers().then_some(0);
        Body::Work(Worker { functions, next_number, has_begun: false })
    }

    fn feed(&mut self, index: usize, source: Box<dyn Read>, live: bool) -> Feed {
        let (limit, place) = (self.run.frames, self.started.progress.len());
        let progress = Arc::new(Progress::new(source.length().into_iter().chain(limit).min(), live));
        self.started.progress.push(progress.clone());
        Feed {
            source,
            mark: Mark { source: place as u32, ..Mark::default() },
            limit,
            generation: self.started.control.generation.clone(),
            progress,
            tracer: Tracer::new(live || self.plan.blueprint.nodes[index].blocks()),
            epoch_ns: self.epoch_ns,
            first: None,
        }
    }

    fn stage(&mut self, index: usize, body: Body, live: bool) -> Stage {
        let node = &self.plan.blueprint.nodes[index];
        Stage {
            name: node.label(),
            functions: node.functions.clone(),
            blocks: node.blocks() && !matches!(body, Body::Ground | Body::Entrance),
            body,
            inlets: Inlets::new(self.plan.flow.pairing[index], live && !self.run.lockstep),
            outlets: Outlets::default(),
            pool: Payloads::new(Vec::new()),
            tuning: self.started.control.tuning(index),
            meter: Meter::new(&**self.platform),
        }
    }

    fn add(&mut self, stage: Stage, place: Place, scratch_bytes: usize) -> Address {
        let lanes = &mut self.started.lanes;
        let lane = lanes.iter().position(|lane| lane.place == place && place != Place::Thread).unwrap_or(lanes.len());
        if lane == lanes.len() {
            let around = Surroundings {
                platform: self.platform.clone(),
                doorbell: Arc::new(Doorbell::new(self.platform.parker())),
                scratch: Box::default(),
                stop: self.run.stop.clone(),
            };
            let (name, pulse) = (lane_name(place, &stage.name), Arc::new(Pulse::new(Vec::new())));
            lanes.push(Lane { name, place, pulse, seats: vec![], around, lockstep: self.run.lockstep, error: None });
        }
        let Lane { seats, around, .. } = &mut lanes[lane];
        if around.scratch.len() < scratch_bytes {
            around.scratch = vec![0; scratch_bytes].into();
        }
        seats.push(Seat { stage, followers: Vec::new(), ended: false });
        Address { lane, seat: seats.len() - 1 }
    }

    /// Only a stream that keeps to the clock, outside lockstep, ever drops.
    fn link(&self, reader: usize, port: usize, edge: &Edge) -> Link {
        let (blueprint, writer) = (&self.plan.blueprint, self.seated[edge.from]);
        let (hurried, capacity) = (writer.live && !self.run.lockstep, self.plan.capacity(reader, port));
        let is_bare_source = blueprint.nodes[edge.from].is(Kind::Source) && !self.plan.needs_entrance(edge.from);
        let apart = writer.exit.lane != self.seated[reader].own.lane;
        let (carriage, reason) = match edge.policy {
            Policy::Latest => (Carriage::KeepNewest, Reason::Skipped),
            Policy::Sample if hurried => (Carriage::KeepNewest, Reason::Skipped),
            _ if hurried && apart && self.plan.may_lag(reader) => (Carriage::DropNewest(capacity), Reason::Full),
            _ if hurried && is_bare_source => return Link::FROM_LIVE_SOURCE,
            _ => (Carriage::PushBack(capacity), Reason::Full),
        };
        let role = match edge.drives() {
            true => Role::Drives,
            false if self.run.lockstep && blueprint.closes_cycle(reader, edge) => Role::PreviousStep,
            false => Role::Latest,
        };
        // A recording's side branch is finished even when its last result comes too late to be read.
        let outlives_reader = !edge.drives() && !writer.live;
        Link { carriage, reason, role, carries_gaps: matches!(edge.policy, Policy::Each(_)), outlives_reader }
    }

    fn join(&mut self, writer: Address, reader: Address, link: &Link) {
        let far = |end: Address, waits: bool| {
            let doorbell = &self.started.lanes[end.lane].around.doorbell;
            FarLane((waits && writer.lane != reader.lane).then(|| doorbell.clone()))
        };
        let pushes_back = matches!(link.carriage, Carriage::PushBack(_));
        let (sender, receiver) =
            edge::new(link.carriage, far(writer, pushes_back), far(reader, link.role == Role::Drives));

        let [from, to] = [writer, reader].map(|end| self.seat_at(end).stage.name.clone());
        let drops = Drops { from, to, reason: link.reason, count: 0 };
        let unpaired = Drops { reason: Reason::Unpaired, ..drops.clone() };
        let Link { role, carries_gaps, outlives_reader, .. } = *link;
        self.seat_at(reader).stage.inlets.add(receiver, role, unpaired);
        let seat = self.seat_at(writer);
        seat.stage.outlets.0.push(Outlet { sender: Some(sender), carries_gaps, outlives_reader, drops });
        if writer.lane == reader.lane && role == Role::Drives {
            seat.followers.push(reader.seat);
        }
    }

    fn seat_at(&mut self, Address { lane, seat }: Address) -> &mut Seat {
        &mut self.started.lanes[lane].seats[seat]
    }
}
