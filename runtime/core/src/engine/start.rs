//! From a plan to lanes: opening the functions, and deciding what runs where in this run.

use alloc::{format, string::String, sync::Arc, vec, vec::Vec};

use super::{Border, Control, Gauge, Incoming, Insight, Lane, Outgoing, Platform, Progress, wiring::Wiring};
use crate::{Error, Kind, Knob, Pace, Place, Plan, Report, Run, Setup, Watched, graph::function::Instance};

/// A graph with all of its memory claimed, ready for threads.
pub struct Started {
    /// Each needs a thread of its own.
    pub lanes: Vec<Lane>,
    /// For changing live values.
    pub control: Control,
    /// Of each source.
    pub progress: Vec<Arc<Progress>>,
    /// Of each node.
    pub gauges: Vec<Gauge>,
    /// For the platform to carry to other boxes.
    pub outgoing: Vec<Outgoing>,
    /// For it to fill from them.
    pub incoming: Vec<Incoming>,
    /// If the run is watched.
    pub insight: Option<Insight>,
}

/// What this run makes of one node.
#[derive(Default)]
pub(super) struct Opened {
    pub(super) instances: Vec<Instance>,
    /// Whether a source that keeps to the clock drives it.
    pub(super) live: bool,
    /// Whether it is left out, because it draws for nobody.
    pub(super) skipped: bool,
    /// Whether it draws only while a probe waits.
    pub(super) on_demand: bool,
}

impl Opened {
    pub(super) fn discards(&self) -> bool {
        matches!(self.instances[..], [Instance::Discard])
    }
}

/// Opens the sources and sinks of `plan`, and lays it out on this many `cores`.
pub fn start(plan: &Plan, run: &Run, cores: usize, platform: &Arc<dyn Platform>) -> Result<Started, Error> {
    let mut opened = open_sources(plan, run)?;
    open_others(plan, run, platform.is_aged(), &mut opened)?;
    Ok(seat(plan, run, cores, platform, opened))
}

/// Like [`start`], for the part of a graph that is on one box. See [`Plan::for_home`].
pub fn start_within(
    border: &mut dyn Border,
    plan: &Plan,
    run: &Run,
    cores: usize,
    platform: &Arc<dyn Platform>,
) -> Result<Started, Error> {
    let mut opened = open_sources(plan, run)?;
    let (nodes, count) = (&plan.blueprint.nodes, opened.len());
    let name = |&index: &usize| nodes[index].operator.as_str();
    let (own, abroad): (Vec<_>, Vec<_>) =
        (0..count).filter(|&index| nodes[index].is(Kind::Source)).partition(|&index| plan.is_here(index));
    let own: Vec<_> = own.iter().map(|index| (name(index), opened[*index].live)).collect();
    let heard = border.paces(&own, &abroad.iter().map(name).collect::<Vec<_>>(), own.is_empty());
    // A box that is away must not hold up the others, so its sources are taken to be like theirs.
    let usual = own.iter().any(|&(_, live)| live) || heard.contains(&Some(true));
    abroad.iter().zip(heard).for_each(|(&index, live)| opened[index].live = live.unwrap_or(usual));

    open_others(plan, run, platform.is_aged(), &mut opened)?;
    for index in (0..count).filter(|&index| plan.is_here(index) && nodes[index].function().kind.crosses()) {
        let (crossing, live) = (plan.crossing(index), opened[index].live);
        opened[index].instances = vec![match nodes[index].function().kind {
            Kind::Send => Instance::Export(border.export(&crossing, live)?),
            _ => Instance::Import(border.import(&crossing, live)?),
        }];
    }
    Ok(seat(plan, run, cores, platform, opened))
}

fn seat(plan: &Plan, run: &Run, cores: usize, platform: &Arc<dyn Platform>, mut opened: Vec<Opened>) -> Started {
    skip_unwatched(plan, &mut opened);
    let watched = run.watched == Watched::Always || run.watched == Watched::IfLive && opened.iter().any(|own| own.live);
    for own in opened.iter_mut().filter(|_| watched) {
        own.on_demand = core::mem::take(&mut own.skipped);
    }
    let mut wiring = Wiring::new(plan, run, platform, watched);
    let mut places = vec![Place::Thread; opened.len()];
    for &index in plan.flow.order.iter().filter(|&&index| plan.is_here(index)) {
        let (node, own) = (&plan.blueprint.nodes[index], &opened[index]);
        let core = plan.shares[index].core % cores;
        let in_lane = if plan.flow.background[index] && own.live { Place::Background(core) } else { Place::Main(core) };
        places[index] = match plan.blueprint.lead(index) {
            _ if run.lockstep => Place::Main(0),
            // Counting a tuple is not worth waking another thread.
            Some(lead) if (own.discards() || own.skipped) && places[lead.from] != Place::Thread => places[lead.from],
            _ if own.discards() || own.skipped => in_lane,
            None if own.live => Place::Thread,
            _ if node.blocks() => Place::Thread,
            _ => in_lane,
        };
        let has_entrance = node.is(Kind::Source) && own.live && !run.lockstep && plan.needs_entrance(index);
        wiring.seat(index, &mut opened[index], places[index], has_entrance.then_some(in_lane));
        // A source's `core` is for the operators that follow it.
        if places[index] == Place::Thread && node.core.is_some() && !node.is(Kind::Source) {
            wiring.pin(index, core);
        }
    }
    wiring.finish()
}

fn open_sources(plan: &Plan, run: &Run) -> Result<Vec<Opened>, Error> {
    let mut opened: Vec<_> = plan.shares.iter().map(|_| Opened::default()).collect();
    for (index, ..) in plan.nodes().filter(|(_, node, _)| node.is(Kind::Source)) {
        let instances = open(plan, run, index, false)?;
        let live =
            matches!(&instances[..], [Instance::Source(source)] if source.pace() != Pace::Recorded || run.realtime);
        opened[index] = Opened { instances, live, ..Opened::default() };
    }
    Ok(opened)
}

/// Sinks come last, so that a wrong input overwrites no earlier results.
fn open_others(plan: &Plan, run: &Run, is_aged: bool, opened: &mut [Opened]) -> Result<(), Error> {
    let mut others: Vec<_> = plan.nodes().filter(|(_, node, _)| !node.is(Kind::Source)).collect();
    others.sort_by_key(|(_, node, _)| node.is(Kind::Sink));
    for (index, ..) in others {
        opened[index].live = plan.blueprint.feeds(index).any(|(_, edge)| opened[edge.from].live);
        opened[index].instances = open(plan, run, index, !opened[index].live && !is_aged)?;
    }
    Ok(())
}

/// Its functions, or none if it is on another box.
fn open(plan: &Plan, run: &Run, index: usize, recorded: bool) -> Result<Vec<Instance>, Error> {
    let (node, shapes, knobs) = (&plan.blueprint.nodes[index], plan.input_shapes(index), plan.knobs(index));
    let functions = node.functions.iter().zip(&node.settings.values).filter(|_| plan.is_here(index));
    let opened = functions.map(|(function, values)| {
        (function.open)(&Setup { knobs: &knobs, recorded, ..Setup::new(&node.operator, values, run) }, &shapes)
    });
    opened.collect::<Result<_, _>>().map_err(|error| error.at(&node.operator))
}

fn skip_unwatched(plan: &Plan, opened: &mut [Opened]) {
    for &index in plan.flow.order.iter().rev() {
        let node = &plan.blueprint.nodes[index];
        // The merge of replicas draws if they do.
        let drawer = plan
            .blueprint
            .lead(index)
            .filter(|_| node.continues && node.is(Kind::Merge))
            .map_or(node, |lead| &plan.blueprint.nodes[lead.from]);
        let only_draws = drawer.functions.iter().all(|function| function.about.only_draws);
        let unwatched = |(reader, _): (usize, usize)| opened[reader].discards() || opened[reader].skipped;
        opened[index].skipped = only_draws && plan.blueprint.readers(index).all(unwatched);
    }
}

impl Place {
    /// The name of its thread.
    pub fn lane_name(self, first_operator: &str) -> String {
        match self {
            Self::Main(core) => format!("lane {core}"),
            Self::Background(core) => format!("background {core}"),
            Self::Thread => first_operator.into(),
        }
    }
}

impl Plan {
    pub(super) fn knobs(&self, commander: usize) -> Vec<Knob> {
        self.steered
            .iter()
            .filter(|steered| steered.commander == commander)
            .map(|steered| steered.knob.clone())
            .collect()
    }

    /// Puts together what the lanes of a run of this plan handed over.
    pub fn report(&self, lanes: impl IntoIterator<Item = Report>) -> Report {
        let mut whole = Report::default();
        for Report { operators, drops, error } in lanes {
            whole.operators.extend(operators);
            whole.drops.extend(drops);
            whole.error = whole.error.or(error);
        }
        let position = |name: &str| self.nodes().position(|(_, node, _)| node.label() == name);
        whole.operators.sort_by_cached_key(|operator| position(&operator.name));
        whole.drops.sort_by_cached_key(|drops| (position(&drops.from), position(&drops.to), drops.reason as u8));
        whole
    }
}
