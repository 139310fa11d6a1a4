//! Seating stages in lanes, and joining them by the edge that each policy needs in this run.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};

use super::{
    Dial, DropDial, Lane, Platform, Pulse, Started,
    age::Age,
    edge::{self, Carriage, FarLane},
    fused::Fused,
    inlets::Role,
    lane::{Seat, Surroundings},
    outlets::Outlet,
    probe::{self, Audience},
    staffing::Staff,
    stage::{Body, Payloads, Stage, Worker},
    start::Opened,
};
use crate::{Drops, Edge, Kind, Place, Plan, Policy, Reason, Run, sync::Doorbell};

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
    fused: bool,
}

/// How one edge behaves.
struct Link {
    branch: usize,
    carriage: Carriage,
    reason: Reason,
    role: Role,
    twin: usize,
    hurried: bool,
    carries_gaps: bool,
    outlives_reader: bool,
}

impl Link {
    const FROM_LIVE_SOURCE: Self = Self {
        branch: 0,
        carriage: Carriage::KeepNewest,
        reason: Reason::Stale,
        role: Role::Drives,
        twin: 0,
        hurried: true,
        carries_gaps: true,
        outlives_reader: false,
    };
}

pub(super) struct Wiring<'a> {
    plan: &'a Plan,
    run: &'a Run,
    platform: &'a Arc<dyn Platform>,
    staff: Staff<'a>,
    seated: Vec<Seated>,
    lanes: Vec<Lane>,
    /// If the run is watched.
    audience: Option<Audience>,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(plan: &'a Plan, run: &'a Run, platform: &'a Arc<dyn Platform>, watched: bool) -> Self {
        let seated = vec![Seated::default(); plan.shares.len()];
        Self {
            plan,
            run,
            platform,
            staff: Staff::new(plan, run, &**platform),
            seated,
            lanes: Vec::new(),
            audience: watched.then(Audience::default),
        }
    }

    /// Nodes must be seated in the plan's order.
    pub(super) fn seat(&mut self, index: usize, opened: &mut Opened, place: Place, entrance: Option<Place>) {
        let Opened { live, skipped, .. } = *opened;
        let own = match (self.staff.body(index, core::mem::take(&mut opened.instances), live), self.host(index, place))
        {
            (Body::Work(Worker { functions, .. }), Some(host)) if !skipped => {
                let (own, input) = (
                    self.staff.identity(index),
                    [self.staff.payloads(self.plan.blueprint.nodes[index].inputs[0].from).next()],
                );
                let stage = &mut self.seat_at(host).stage;
                stage.tail.push(Fused { own, functions, input, tap: stage.outlets.taps.pop() });
                self.seated[index].fused = true;
                host
            }
            (body, _) => {
                let stage = self.staff.stage(index, body);
                self.add(stage, place)
            }
        };
        if !skipped {
            self.seat_at(own).stage.pool = Payloads::new(self.staff.payloads(index).collect());
            let (scratch, bytes) =
                (&mut self.lanes[own.lane].around.scratch, self.plan.shares[index].needs.scratch_bytes);
            if scratch.len() < bytes {
                *scratch = vec![0; bytes].into();
            }
        }
        self.expose(index, own, opened.on_demand);
        let exit = entrance.map_or(own, |place| {
            let stage = self.staff.stage(index, Body::Entrance);
            let exit = self.add(stage, place);
            self.join(own, exit, &Link::FROM_LIVE_SOURCE);
            exit
        });
        self.seated[index] = Seated { own, exit, live, skipped, ..self.seated[index] };
    }

    /// Gives the node `index`, which is the last of the stage at `address`, its dial and its probes.
    fn expose(&mut self, index: usize, address: Address, on_demand: bool) {
        let Some(audience) = &self.audience else { return };
        let (blueprint, lane) = (&self.plan.blueprint, &mut self.lanes[address.lane]);
        let (node, stage, insight) =
            (&blueprint.nodes[index], &mut lane.seats[address.seat].stage, &mut self.staff.insight);
        let own = stage.tail.last_mut().map_or(&mut stage.own, |map| &mut map.own);
        let audience = on_demand.then(|| audience.clone());
        // A merge of replicas only passes on what they give.
        own.audience = audience.clone().filter(|_| !node.function().kind.hands_on());
        insight.dials.push(Dial::new(index, lane.place, own.meter.needles.clone()));

        let goes_on = |(reader, _): (usize, usize)| {
            blueprint.nodes[reader].continues && blueprint.nodes[reader].operator == node.operator
        };
        let is_inner =
            node.is(Kind::Send) || node.is(Kind::Scatter) && node.continues || blueprint.readers(index).any(goes_on);
        let Some(payload) = node.function().output.filter(|_| !is_inner) else { return };
        for &branch in if node.is(Kind::Filter) { &[Some(0), Some(1)][..] } else { &[None] } {
            let (probe, tap) =
                probe::new(index, branch, (payload, self.plan.shares[index].needs.output), audience.clone());
            insight.probes.push(probe);
            stage.outlets.taps.push(tap);
        }
    }

    /// Pins the thread of the node `index`, which has been seated in one of its own.
    pub(super) fn pin(&mut self, index: usize, core: usize) {
        self.lanes[self.seated[index].own.lane].thread_core = Some(core);
    }

    pub(super) fn finish(mut self) -> Started {
        let has_inputs_here =
            |&&index: &&usize| self.plan.is_here(index) && !self.plan.blueprint.nodes[index].is(Kind::Receive);
        for &index in self.plan.flow.order.iter().filter(has_inputs_here) {
            let (inputs, reader) = (&self.plan.blueprint.nodes[index].inputs, self.seated[index]);
            // A sink of pictures that are not drawn has nothing to do either.
            if reader.skipped || inputs.iter().any(|edge| self.seated[edge.from].skipped) {
                self.seat_at(reader.own).ended = true;
                continue;
            }
            for (port, edge) in inputs.iter().enumerate().filter(|_| !reader.fused) {
                let link = self.link(index, port, edge);
                self.join(self.seated[edge.from].exit, reader.own, &link);
            }
        }
        for Lane { seats, .. } in &mut self.lanes {
            // So far each has only its own readers.
            for index in (0..seats.len()).rev() {
                let readers = seats[index].followers.iter();
                let further: Vec<_> = readers.flat_map(|&reader| seats[reader].followers.clone()).collect();
                let followers = &mut seats[index].followers;
                followers.extend(further);
                followers.sort_unstable();
                followers.dedup();
            }
        }
        let Staff { control, progress, gauges, outgoing, incoming, insight, .. } = self.staff;
        let insight = self.audience.map(|_| insight);
        Started { lanes: self.lanes, control, progress, gauges, outgoing, incoming, insight }
    }

    /// The seat that `index` can be fused to, if it is a plain map that alone reads a worker of the same `place`.
    fn host(&self, index: usize, place: Place) -> Option<Address> {
        let (blueprint, node) = (&self.plan.blueprint, &self.plan.blueprint.nodes[index]);
        let [Edge { from, policy: Policy::Each(None), .. }] = node.inputs[..] else { return None };
        let (needs, is_plain) = (self.plan.shares[index].needs, node.can_be_replicated());
        let (host, keeps_input) = (self.seated[from].own, needs.holds + needs.holds_per_result > 0);
        // The writer of a receive is on another box, and has no lane here.
        let lane = self.lanes.get(host.lane).filter(|_| is_plain)?;
        let stage = &lane.seats[host.seat].stage;
        let fits = lane.place == place && matches!(stage.body, Body::Work(_)) && !stage.blocks && !node.blocks();
        (fits && !keeps_input && blueprint.readers(from).count() == 1).then_some(host)
    }

    fn add(&mut self, stage: Stage, place: Place) -> Address {
        let lanes = &mut self.lanes;
        let lane = lanes.iter().position(|lane| lane.place == place && place != Place::Thread).unwrap_or(lanes.len());
        if lane == lanes.len() {
            let nodes = self.plan.blueprint.nodes.iter().map(|node| (node.label(), node.may_wait()));
            let pulse = Arc::new(Pulse::new(nodes.collect(), Age::of(&**self.platform).count as u32));
            let name = place.lane_name(&stage.own.name);
            let around = Surroundings {
                platform: self.platform.clone(),
                doorbell: Arc::new(Doorbell::new(self.platform.parker())),
                scratch: Box::default(),
                stop: self.run.stop.clone(),
                lockstep: self.run.lockstep,
                pulse: pulse.clone(),
            };
            lanes.push(Lane { name, place, thread_core: None, pulse, seats: vec![], around, error: None });
        }
        lanes[lane].seats.push(Seat { stage, followers: Vec::new(), ended: false });
        Address { lane, seat: lanes[lane].seats.len() - 1 }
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
        Link {
            branch: edge.branch.unwrap_or(0),
            carriage,
            reason,
            role,
            twin: self.plan.flow.numbered[reader].twins[port],
            hurried,
            carries_gaps: matches!(edge.policy, Policy::Each(_)),
            outlives_reader,
        }
    }

    fn join(&mut self, writer: Address, reader: Address, link: &Link) {
        let far = |end: Address, waits: bool| {
            let doorbell = &self.lanes[end.lane].around.doorbell;
            FarLane((waits && writer.lane != reader.lane).then(|| doorbell.clone()))
        };
        let pushes_back = matches!(link.carriage, Carriage::PushBack(_));
        let (sender, receiver) =
            edge::new(link.carriage, far(writer, pushes_back), far(reader, link.role == Role::Drives));

        let (from, to) = (self.seat_at(writer).stage.last_name().into(), self.seat_at(reader).stage.own.name.clone());
        let drops = Drops { from, to, reason: link.reason, count: 0 };
        let [unpaired, drops] = [Drops { reason: Reason::Unpaired, ..drops.clone() }, drops].map(DropDial::new);
        self.staff.insight.drops.extend([drops.clone(), unpaired.clone()]);
        let Link { branch, role, twin, hurried, carries_gaps, outlives_reader, .. } = *link;
        self.seat_at(reader).stage.inlets.add(receiver, role, twin, hurried, unpaired);
        let seat = self.seat_at(writer);
        let (sender, reminder) = (Some(sender), Default::default());
        seat.stage.outlets.edges.push(Outlet { sender, branch, carries_gaps, outlives_reader, drops, reminder });
        if writer.lane == reader.lane && role == Role::Drives && writer.seat < reader.seat {
            seat.followers.push(reader.seat);
        }
    }

    fn seat_at(&mut self, Address { lane, seat }: Address) -> &mut Seat {
        &mut self.lanes[lane].seats[seat]
    }
}
