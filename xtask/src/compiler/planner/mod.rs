//! The planner: which core each operator gets, and which operators are replicated.
//!
//! It only fills in the `core` and `replicas` that a config leaves open, so its plans can also be written by hand.

mod costs;
mod drawing;
mod model;
mod profile;
mod search;
#[cfg(test)]
mod tests;

use lenslet_core::{Blueprint, Edge, Node, Place, Plan, Policy, Share};

pub(super) use self::{
    costs::Cost,
    model::{Forecast, Limit},
};
pub use self::{drawing::Format, profile::Profile};
use self::{
    model::{Bypass, Link, Model, Seat, Task},
    search::Freedom,
};
use super::lower::Origin;
use crate::board::Board;

/// A call shorter than this gains nothing from replicas.
const LEAST_TO_REPLICATE_US: f64 = 50.0;
const MOST_REPLICAS: usize = 16;

/// How a plan is expected to run.
#[derive(Clone, Debug)]
pub(super) struct Prediction {
    pub(super) whole: Forecast,
    /// Writers come before their readers. A [`Limit`] counts among these.
    pub(super) steps: Vec<Step>,
}

/// The prediction for one node of the config.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) node: usize,
    /// The least time between frames that it would allow by itself.
    pub(super) period_us: f64,
    /// From capture to its result.
    pub(super) latency_us: f64,
}

/// A config's graph, placed as it was written.
#[derive(Clone, Debug)]
pub(super) struct Planner {
    blueprint: Blueprint,
    plain: Plan,
    board: Board,
    /// The node of each task, and what the plain plan gives it.
    order: Vec<(usize, Share)>,
}

impl Planner {
    /// `plain` is the plan of `blueprint`, and fits `board`.
    pub(super) fn new(blueprint: Blueprint, plain: Plan, board: Board) -> Self {
        let order =
            plain.written().into_iter().map(|(index, node)| (index, *workers(&plain, index, node)[0])).collect();
        Self { blueprint, plain, board, order }
    }

    pub(super) fn nodes(&self) -> &[Node] {
        &self.blueprint.nodes
    }

    pub(super) fn usual_costs(&self, origins: &[Origin]) -> Vec<Cost> {
        let cost = |(index, node)| costs::usual(node, &origins[index], self.pixels(index));
        self.nodes().iter().enumerate().map(cost).collect()
    }

    /// Plans each box as if the work of the others were free, and joins the plans.
    pub(super) fn plan_each_home(&self, costs: &[Cost], origins: &[Origin]) -> (Plan, Vec<(String, Prediction)>) {
        let (plain, mut predictions) = (self.seats(&self.plain), Vec::new());
        let mut seats = plain.clone();
        for home in self.blueprint.homes() {
            let is_here = |node: usize| self.nodes()[node].home.as_deref() == Some(home);
            let own =
                |(node, &cost): (usize, &Cost)| if is_here(node) { cost } else { Cost { call_us: 0.0, rate: 0.0 } };
            let (plan, prediction) = self.plan(&costs.iter().enumerate().map(own).collect::<Vec<_>>(), origins);
            for (task, seat) in
                self.seats(&plan).into_iter().enumerate().filter(|&(task, _)| is_here(self.order[task].0))
            {
                seats[task] = seat;
            }
            predictions.push((home.into(), prediction));
        }
        (self.realise(&seats, &plain).unwrap_or_else(|| self.plain.clone()), predictions)
    }

    /// Replicas and further lanes take memory, so it allows fewer and fewer until the plan fits.
    pub(super) fn plan(&self, costs: &[Cost], origins: &[Origin]) -> (Plan, Prediction) {
        let model = self.model(costs);
        let plain = self.seats(&self.plain);
        let freedoms = self.freedoms(&model, origins, &plain);
        let mut plans = (1..=self.board.cores.min(MOST_REPLICAS)).rev().filter_map(|most| {
            let narrowed = freedoms.iter().map(|Freedom { core, replicas }| Freedom {
                core: *core,
                replicas: *replicas.start()..=most.clamp(*replicas.start(), *replicas.end()),
            });
            self.realise(&search::best(&model, &narrowed.collect::<Vec<_>>(), &plain), &plain)
        });
        let plan = plans.find(|plan| plan.bytes() <= self.board.budget_bytes()).unwrap_or_else(|| self.plain.clone());

        let seats = self.seats(&plan);
        let whole = model.forecast(&seats);
        let step = |(task, &(node, _)): (usize, &(usize, Share))| Step {
            node,
            period_us: costs[node].call_us * costs[node].rate / seats[task].replicas as f64,
            latency_us: whole.finishes_us[task],
        };
        let steps = self.order.iter().enumerate().map(step).collect();
        (plan, Prediction { whole, steps })
    }

    fn task_of(&self, node: usize) -> usize {
        self.order.iter().position(|&(other, _)| other == node).expect("every node is planned")
    }

    fn payload_bytes(&self, node: usize) -> usize {
        let shape = self.order[self.task_of(node)].1.needs.output;
        self.nodes()[node].function().output.map_or(0, |output| output.bytes(shape))
    }

    /// The size of the picture that a node works on. A source's bound is far above what it gives, so the step that
    /// scales it down stands in. A list carries the size of its picture too, but is no work for each pixel.
    fn pixels(&self, node: usize) -> usize {
        let area = |node: usize| {
            let shape = self.order[self.task_of(node)].1.needs.output;
            (shape.width * shape.height).min(self.payload_bytes(node))
        };
        let scaled = |node: usize| match self.nodes().get(node + 1) {
            Some(next) if next.continues => area(node + 1),
            _ => area(node),
        };
        self.nodes()[node].inputs.iter().map(|edge| edge.from).chain([node]).map(scaled).max().unwrap_or(0)
    }

    fn model(&self, costs: &[Cost]) -> Model {
        let mut tasks: Vec<Task> = Vec::new();
        // By task: the tasks whose tuples all pass through it.
        let mut upstream: Vec<Vec<bool>> = Vec::new();
        for &(index, share) in &self.order {
            let node = &self.nodes()[index];
            let queues = node.inputs.iter().filter(|edge| matches!(edge.policy, Policy::Each(_)));
            let writers: Vec<_> = queues.map(|edge| self.task_of(edge.from)).filter(|&at| at < tasks.len()).collect();
            let is_further = |task: usize| writers.iter().any(|&writer| upstream[writer][task]);
            let link = |edge: &Edge| {
                let from = self.task_of(edge.from);
                let bypass = match edge.policy {
                    Policy::Each(capacity) if is_further(from) && !node.function().kind.funnels() => {
                        let is_skipped =
                            |&task: &usize| upstream[task][from] && (writers.contains(&task) || is_further(task));
                        Some(Bypass { capacity, skipped: (0..tasks.len()).filter(is_skipped).collect() })
                    }
                    _ => None,
                };
                Link { from, drives: edge.policy != Policy::Latest, bypass }
            };
            let task = Task {
                call_us: costs[index].call_us,
                rate: costs[index].rate,
                // A source seldom fills its payloads.
                bytes: self.payload_bytes(index).min(3 * self.pixels(index)),
                blocks: share.place == Place::Thread,
                background: match share.place {
                    Place::Thread => !node.inputs.is_empty() && writers.iter().all(|&writer| tasks[writer].background),
                    place => matches!(place, Place::Background(_)),
                },
                inputs: node.inputs.iter().map(link).collect(),
            };
            upstream.push((0..self.order.len()).map(|task| writers.contains(&task) || is_further(task)).collect());
            tasks.push(task);
        }
        Model { tasks, cores: self.board.cores }
    }

    /// The first node of an operator carries the `core` of all of it.
    fn head(&self, node: usize) -> usize {
        (0..=node).rev().find(|&head| !self.nodes()[head].continues).unwrap_or(node)
    }

    fn freedoms(&self, model: &Model, origins: &[Origin], plain: &[Seat]) -> Vec<Freedom> {
        let freedom = |((&(index, _), task), seat): ((&(usize, Share), &Task), &Seat)| {
            let (node, core) = (&self.nodes()[index], self.nodes()[self.head(index)].core);
            let is_open = core.is_none() && origins[index].replicas.is_none() && !node.continues && !task.blocks;
            let may_gain = is_open && task.call_us >= LEAST_TO_REPLICATE_US && self.can_replicate(index);
            Freedom { core, replicas: seat.replicas..=if may_gain { self.board.cores } else { seat.replicas } }
        };
        self.order.iter().zip(&model.tasks).zip(plain).map(freedom).collect()
    }

    /// The core knows best what it allows.
    fn can_replicate(&self, node: usize) -> bool {
        let mut blueprint = self.blueprint.clone();
        blueprint.nodes[node].replicas = 2;
        self.nodes()[node].can_be_replicated() && Plan::new(blueprint, self.board.cores).is_ok()
    }

    /// Where each task is in `plan`.
    fn seats(&self, plan: &Plan) -> Vec<Seat> {
        let seat = |&(node, _): &(usize, Share)| {
            let places: Vec<_> = workers(plan, node, &self.nodes()[node]).iter().map(|share| share.place).collect();
            let core = if let Place::Main(core) | Place::Background(core) = places[0] { core } else { 0 };
            Seat { core, replicas: places.len() }
        };
        self.order.iter().map(seat).collect()
    }

    /// The plan with these `seats`. It names a core only where the node would not have had it anyway.
    fn realise(&self, seats: &[Seat], plain: &[Seat]) -> Option<Plan> {
        let mut blueprint = self.blueprint.clone();
        for task in (0..seats.len()).filter(|&task| seats[task].replicas != plain[task].replicas) {
            blueprint.nodes[self.order[task].0].replicas = seats[task].replicas;
        }
        let mut plan = Plan::new(blueprint.clone(), self.board.cores).ok()?;
        let mut taken = self.seats(&plan);
        for (task, &(node, share)) in self.order.iter().enumerate() {
            if share.place != Place::Thread && taken[task].core != seats[task].core {
                blueprint.nodes[self.head(node)].core = Some(seats[task].core);
                plan = Plan::new(blueprint.clone(), self.board.cores).ok()?;
                taken = self.seats(&plan);
            }
        }
        Some(plan)
    }
}

/// What `plan` gives to each replica of the node `written` at `index`, without the scatter and merge around them.
pub(super) fn workers<'a>(plan: &'a Plan, index: usize, written: &Node) -> Vec<&'a Share> {
    let kind = written.function().kind;
    let own = plan.nodes().filter(move |(_, node, _)| node.origin == index && node.function().kind == kind);
    let mut own: Vec<_> = own.collect();
    own.sort_by_key(|(_, node, _)| node.replica);
    own.into_iter().map(|(.., share)| share).collect()
}
