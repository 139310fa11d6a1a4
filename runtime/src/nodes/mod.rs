//! One graph on several boxes. Each runs its own part, and streams, commands and statistics cross between them.

mod border;
mod bulletin;
mod envelope;
mod export;
mod figures;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod import;
mod lives;
mod post;
mod routes;
mod values;
mod version;

use std::{process::ExitCode, sync::Arc};

use lenslet_connector::lock;
use lenslet_core::{Binding, Blueprint, Error, Graph, Plan, Platform, Refusal, Report, Run, Setting, Started, Stream};
use lenslet_operators::wire::Wire;
use lenslet_settings::Mistake;
use serde_json::Value;

use self::{
    border::Links,
    values::{NODES, NodeValues},
};
use crate::{
    firmware::{self, Alone, Deployment},
    link::Codec,
    screen,
};

type Carried = fn() -> Codec;

/// The boxes of a graph whose operators each have a [`node`](crate::Operator::node). Every box runs the same
/// program, with its own name:
///
/// ```no_run
/// use lenslet::{Graph, Nodes, operators::*};
///
/// let mut graph = Graph::new();
/// let counts = graph.source::<Sequence>("counts").node("pole").stream();
/// graph.sink::<JsonLines<_>>("results", counts).node("office");
///
/// let mut nodes = Nodes::new(&["pole", "office"]);
/// nodes.set("office.address", "127.0.0.1:7411");
/// nodes.carry(counts);
/// nodes.run(graph, "pole");
/// ```
pub struct Nodes {
    values: Blueprint,
    carried: Vec<Carried>,
    first_mistake: Option<Refusal>,
}

impl Nodes {
    /// Nodes of these `names`, in the same order on every box.
    pub fn new(names: &[&'static str]) -> Self {
        Self { values: Self::values(names), carried: Vec::new(), first_mistake: None }
    }

    /// For the plan compiler.
    #[doc(hidden)]
    pub fn values(names: &[&'static str]) -> Blueprint {
        values::declare(names)
    }

    /// Sets `NODE.KEY`, or `KEY` of all nodes.
    pub fn set(&mut self, key: &str, setting: impl Into<Setting>) {
        let refusal = self.values.set(NODES, key, &setting.into(), Binding::Build).err();
        self.first_mistake = self.first_mistake.take().or(refusal);
    }

    /// Keeps the number `key` from `min` to `max`.
    pub fn range(&mut self, key: &str, min: impl Into<f64>, max: impl Into<f64>) {
        let refusal = self.values.narrow(NODES, key, [min.into(), max.into()]).err();
        self.first_mistake = self.first_mistake.take().or(refusal);
    }

    /// Lets streams of this one's type pass between nodes.
    pub fn carry<T: Wire>(&mut self, _: Stream<T>) {
        self.carried.push(Codec::of::<T>);
    }

    /// Like [`run`](crate::run), for the part of `graph` on the node `here`. With `--lockstep` it runs all of it.
    pub fn run(self, graph: Graph, here: &str) -> ExitCode {
        firmware::run_as(graph, &mut Member { nodes: self, here: here.into(), values: None, links: None })
    }
}

struct Member {
    nodes: Nodes,
    here: String,
    /// Once it is planned, unless it runs all of the graph.
    values: Option<NodeValues>,
    links: Option<Links>,
}

impl Deployment for Member {
    fn declare(&mut self, config: &mut Blueprint) -> Result<(), Error> {
        config.nodes.append(&mut self.nodes.values.nodes);
        self.nodes
            .first_mistake
            .take()
            .map_or(Ok(()), |refusal| Err(Error::input(Mistake::refused(0..0, refusal)).at(NODES)))
    }

    fn plan(&mut self, mut blueprint: Blueprint, run: &Run, cores: usize) -> Result<Plan, Error> {
        let values = NodeValues::read(&blueprint);
        blueprint.nodes.pop_if(|node| node.operator == NODES);
        if run.lockstep {
            return Alone.plan(blueprint, run, cores);
        }
        screen::sign(&self.here);
        self.values = Some(values);
        Plan::for_home(blueprint, cores, &self.here).map_err(Error::input)
    }

    fn start(&mut self, plan: &Plan, run: &Run, cores: usize, platform: &Arc<dyn Platform>) -> Result<Started, Error> {
        let Some(values) = &self.values else { return Alone.start(plan, run, cores, platform) };
        let links = self.links.insert(Links::open(&self.here, values, self.nodes.carried.clone(), plan, run)?);
        let mut started = lenslet_core::start_within(links, plan, run, cores, platform)?;
        links.attend(&mut started);
        Ok(started)
    }

    fn arrivals(&self) -> Vec<(String, u32)> {
        self.links.as_ref().map_or(Vec::new(), Links::arrivals)
    }

    fn conclude(&mut self, plan: &Plan, report: &mut Report, stats: Option<&mut Value>) {
        let Some(links) = self.links.take() else { return };
        let (others, link, allocations) = links.conclude(plan, report, stats.is_some());
        if let Some(stats) = stats {
            *report = plan.report([std::mem::take(report)].into_iter().chain(others));
            let own = stats["allocations_after_start"].as_u64().unwrap_or(0);
            (stats["link"], stats["allocations_after_start"]) = (link, own.saturating_add(allocations).into());
        }
    }
}
