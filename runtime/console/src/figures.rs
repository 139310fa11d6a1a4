//! Adding up the lanes' counters into figures for each operator.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use lenslet_core::{Dial, DialReading, Domain, Insight, Kind, Plan, Reason, Setting};
use serde_json::Value;

use crate::json::{object, rounded};

pub(crate) const INTERVAL: Duration = Duration::from_secs(1);
/// A source may be silent for this long, or for three times its last pause if that is longer.
const LEAST_PATIENCE_S: f64 = 5.0;
/// A pause that is longer was an outage, and not the source's pace.
const LONGEST_PAUSE_S: f64 = 600.0;

/// What one node did.
struct Part {
    operator: String,
    lane: String,
    kind: Kind,
    /// Whether its calls are those of its operator, which may have other steps.
    leads: bool,
    recent: DialReading,
    /// `STREAM@NODE`, if it is an end of a stream between boxes.
    crossing: String,
    faults: u64,
    last_call_s: Option<f64>,
    /// The last two, of which the shorter is taken for its pace.
    pauses_s: [f64; 2],
}

/// What one operator did. Its counts run from the start.
#[derive(Default)]
pub(crate) struct Operator {
    pub(crate) name: String,
    pub(crate) lane: String,
    pub(crate) calls: u64,
    pub(crate) busy_s: f64,
    pub(crate) overflows: u64,
    pub(crate) faults: u64,
    /// Why it is without its broker.
    pub(crate) outage: Option<String>,
    pub(crate) p99_us: f32,
    recent_calls: f64,
    recent_busy_s: f64,
}

/// A stream between boxes stands as `STREAM@NODE`.
pub(crate) struct Dropped<'a> {
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
    pub(crate) reason: &'static str,
    pub(crate) count: u64,
}

pub(crate) struct Figures {
    /// Differs from one start to the next.
    pub(crate) run: String,
    pub(crate) operators: Vec<Operator>,
    pub(crate) uptime_s: f64,
    insight: Insight,
    /// One for each dial.
    parts: Vec<Part>,
    /// The label of each node, and its operator.
    labels: Vec<(String, String)>,
    /// For each knob: its commander, and what its numbers stand for if it is a choice.
    knobs: Vec<(String, Vec<Value>)>,
    began: Instant,
    recent_s: f64,
}

impl Figures {
    pub(crate) fn new(plan: &Plan, insight: Insight) -> Self {
        let written = plan.blueprint_as_written();
        let operator = |index: usize| written.nodes[plan.node(index).origin].operator.clone();
        let part = |dial: &Dial| {
            let (node, operator) = (plan.node(dial.node), operator(dial.node));
            let (lane, kind) = (dial.place.lane_name(&node.label()), node.function().kind);
            let (recent, last_call_s, pauses_s) = Default::default();
            Part {
                operator,
                lane,
                kind,
                leads: !node.continues,
                recent,
                crossing: node.operator.clone(),
                faults: 0,
                last_call_s,
                pauses_s,
            }
        };
        let (parts, mut operators): (Vec<_>, Vec<Operator>) = (insight.dials.iter().map(part).collect(), Vec::new());
        for part in parts.iter().filter(|part| !part.kind.crosses()) {
            match operators.iter_mut().find(|operator| operator.name == part.operator) {
                // A camera is read on a thread of its own, but its work is its conversion.
                Some(operator) if !part.leads && !part.kind.hands_on() => operator.lane.clone_from(&part.lane),
                Some(_) => {}
                None => operators.push(Operator {
                    name: part.operator.clone(),
                    lane: part.lane.clone(),
                    ..Operator::default()
                }),
            }
        }
        let choices = |path: &str| {
            let (name, key) = path.split_once('.').unwrap_or_default();
            match (key, written.spec(name, key).map(|spec| spec.domain), written.get(name, key)) {
                ("function", ..) => written.alternatives(name).into_iter().map(Value::from).collect(),
                (_, Ok(Domain::Choice(choices)), _) => choices.iter().copied().map(Value::from).collect(),
                (.., Ok(Setting::Flag(_))) => vec![false.into(), true.into()],
                _ => Vec::new(),
            }
        };
        Self {
            run: format!("{:08x}", RandomState::new().hash_one(0) as u32),
            operators,
            uptime_s: 0.0,
            parts,
            labels: plan.nodes().map(|(_, node, _)| (node.label(), node.operator.clone())).collect(),
            knobs: insight.steered.iter().map(|dial| (operator(dial.commander), choices(&dial.knob.name))).collect(),
            insight,
            began: Instant::now(),
            recent_s: INTERVAL.as_secs_f64(),
        }
    }

    pub(crate) fn sample(&mut self, outage: fn(&str) -> Option<String>) {
        let now_s = self.began.elapsed().as_secs_f64();
        (self.recent_s, self.uptime_s) = (now_s - self.uptime_s, now_s);
        self.insight.drops.iter_mut().for_each(|dial| dial.refresh());
        for (part, dial) in self.parts.iter_mut().zip(&mut self.insight.dials) {
            part.recent = dial.read();
            part.faults += u64::from(part.recent.faults);
            if part.recent.calls > 0 || part.recent.arrivals > 0 {
                let pause_s = part.last_call_s.replace(now_s).map_or(0.0, |last_s| now_s - last_s);
                part.pauses_s = [part.pauses_s[1], pause_s.min(LONGEST_PAUSE_S)];
            }
        }
        for operator in &mut self.operators {
            (operator.recent_calls, operator.recent_busy_s, operator.p99_us) = (0.0, 0.0, 0.0);
            for part in self.parts.iter().filter(|part| part.operator == operator.name && !part.kind.crosses()) {
                operator.recent_calls += if part.leads { part.recent.calls.into() } else { 0.0 };
                operator.recent_busy_s += part.recent.busy_ns / 1e9;
                operator.overflows += u64::from(part.recent.overflows);
                operator.faults += u64::from(part.recent.faults);
                operator.p99_us = operator.p99_us.max(part.recent.p99_us);
            }
            let before = std::mem::replace(&mut operator.outage, outage(&operator.name));
            operator.faults += u64::from(before.is_none() && operator.outage.is_some());
            operator.calls += operator.recent_calls as u64;
            operator.busy_s += operator.recent_busy_s;
        }
    }

    /// Why frames do not flow, if they do not. A node with no source of its own needs any stream from the others.
    pub(crate) fn trouble(&self) -> Option<String> {
        let silence = |part: &Part| match part.last_call_s.map(|last_s| self.uptime_s - last_s) {
            None => Some(format!("`{}` has given nothing yet", part.operator)),
            Some(silent_s) if silent_s <= LEAST_PATIENCE_S.max(3.0 * part.pauses_s[0].min(part.pauses_s[1])) => None,
            Some(silent_s) => Some(format!("`{}` has given nothing for {} s", part.operator, silent_s as u64)),
        };
        let of = |kind| self.parts.iter().filter(move |part| part.kind == kind);
        match of(Kind::Source).next() {
            Some(_) => of(Kind::Source).find_map(silence),
            None => of(Kind::Receive).map(silence).reduce(|one, other| other.and(one)).flatten(),
        }
    }

    /// Each lane, and the share of a core that it uses.
    pub(crate) fn lanes(&self) -> Vec<(&str, f64)> {
        let mut lanes: Vec<(&str, f64)> = Vec::new();
        for part in &self.parts {
            let load = part.recent.busy_ns / 1e9 / self.recent_s;
            match lanes.iter_mut().find(|(name, _)| *name == part.lane) {
                Some((_, sum)) => *sum += load,
                None => lanes.push((&part.lane, load)),
            }
        }
        lanes
    }

    fn bottleneck(&self) -> Option<&str> {
        let (lane, _) = self.lanes().into_iter().max_by(|one, other| one.1.total_cmp(&other.1))?;
        let parts = self.parts.iter().filter(|part| part.lane == lane && part.recent.busy_ns > 0.0);
        parts.max_by(|one, other| one.recent.busy_ns.total_cmp(&other.recent.busy_ns)).map(|part| &*part.operator)
    }

    /// Between operators, and once for each pair and reason. Joins that have missed nothing are left out.
    pub(crate) fn drops(&self) -> Vec<Dropped<'_>> {
        let operator = |label: &str| self.labels.iter().find(|(own, _)| own == label).map_or("", |(_, name)| name);
        let dials = self.insight.drops.iter().map(|dial| &dial.drops);
        let on_edges = dials.filter(|drops| drops.count > 0 || drops.reason != Reason::Unpaired).map(|drops| Dropped {
            from: operator(&drops.from),
            to: operator(&drops.to),
            reason: drops.reason.name(),
            count: drops.count,
        });
        let received = self.parts.iter().filter(|part| part.kind == Kind::Receive);
        let on_links = received.map(|part| Dropped {
            from: &part.operator,
            to: &part.crossing,
            reason: "lost",
            count: part.faults,
        });
        let mut all: Vec<Dropped<'_>> = Vec::new();
        for new in on_edges.chain(on_links) {
            match all.iter_mut().find(|known| (known.from, known.to, known.reason) == (new.from, new.to, new.reason)) {
                Some(known) => known.count += new.count,
                None => all.push(new),
            }
        }
        all
    }

    /// The key of each value that has been commanded, its number, and what that stands for.
    pub(crate) fn steered(&self) -> impl Iterator<Item = (&str, f32, Value)> {
        self.insight.steered.iter().zip(&self.knobs).map(|(dial, (_, choices))| {
            let number = dial.read().unwrap_or(dial.knob.start);
            (&*dial.knob.name, number, choices.get(number as usize).cloned().unwrap_or_else(|| rounded(number.into())))
        })
    }

    /// The operator that commands `OPERATOR.KEY`.
    pub(crate) fn commander(&self, path: &str) -> Option<&str> {
        let mut knobs = self.insight.steered.iter().zip(&self.knobs);
        knobs.find(|(dial, _)| dial.knob.name == path).map(|(_, (commander, _))| &**commander)
    }

    pub(crate) fn json(&self) -> Value {
        let (drops, trouble) = (self.drops(), self.trouble());
        let operator = |operator: &Operator| {
            let missed =
                drops.iter().filter(|drops| drops.to == operator.name && drops.reason != Reason::Skipped.name());
            let recent = (operator.recent_calls > 0.0).then_some((operator.recent_busy_s, operator.recent_calls));
            let (busy_s, calls) = recent.unwrap_or((operator.busy_s, operator.calls.max(1) as f64));
            object([
                ("name", operator.name.as_str().into()),
                ("count", operator.calls.into()),
                ("rate_hz", rounded(operator.recent_calls / self.recent_s)),
                ("compute_us", rounded(busy_s / calls * 1e6)),
                ("p99_us", rounded(operator.p99_us.into())),
                ("load", rounded(operator.recent_busy_s / self.recent_s)),
                ("drops", missed.map(|drops| drops.count).sum::<u64>().into()),
                ("overflows", operator.overflows.into()),
                ("faults", operator.faults.into()),
                ("outage", operator.outage.as_deref().into()),
            ])
        };
        let edge = |&Dropped { from, to, reason, count }: &Dropped<'_>| {
            object([("from", from.into()), ("to", to.into()), ("reason", reason.into()), ("count", count.into())])
        };
        let lane = |(name, load): (&str, f64)| object([("name", name.into()), ("load", rounded(load))]);
        object([
            ("run", self.run.as_str().into()),
            ("uptime_s", rounded(self.uptime_s)),
            ("healthy", trouble.is_none().into()),
            ("trouble", trouble.into()),
            ("bottleneck", self.bottleneck().into()),
            ("lanes", self.lanes().into_iter().map(lane).collect()),
            ("operators", self.operators.iter().map(operator).collect()),
            ("edges", drops.iter().filter(|drops| drops.count > 0).map(edge).collect()),
            ("steered", object(self.steered().map(|(key, _, value)| (key, value)).collect::<Vec<_>>())),
        ])
    }
}
