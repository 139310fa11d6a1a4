//! Configs of several nodes: which there are, their values, and each one's part of the plan.

use lenslet_core::{Blueprint, Crossing, Plan};
use lenslet_settings::{Mistake, suggest};
use toml::de::DeTable;

use super::{
    catalogue,
    files::Files,
    fit, interned,
    lower::{Assigner, Assignment, Origin},
    parse::{self, Word, Written},
    planner::Prediction,
};
use crate::board::Board;

pub(super) const NODES: &str = "nodes";
const MAX_NODES: usize = 32;

/// How a pipeline is spread over boxes.
#[derive(Debug)]
pub(super) struct Spread {
    /// In the order in which they first appear.
    pub(super) parts: Vec<Part>,
    /// What the config sets under `nodes`.
    pub(super) assignments: Vec<(String, Assignment)>,
    pub(super) values: Blueprint,
}

/// What one node runs.
#[derive(Debug)]
pub(super) struct Part {
    pub(super) name: String,
    pub(super) plan: Plan,
    pub(super) prediction: Prediction,
}

impl Spread {
    /// `None` if no operator names a node. It has no parts until it is planned.
    pub(super) fn read(
        config: &DeTable<'_>,
        operators: &[Written<'_>],
        files: &Files,
    ) -> Result<Option<Self>, Mistake> {
        let mut named: Vec<&Word<'_>> = Vec::new();
        for name in operators.iter().filter_map(|operator| operator.node.as_ref()) {
            if !named.iter().any(|known| known.get_ref() == name.get_ref()) {
                check_name(name, named.len())?;
                named.push(name);
            }
        }
        let table = config.get(NODES);
        if named.is_empty() {
            let remedy = "give each source a `node = \"NAME\"`, or remove `nodes`";
            return table.map_or(Ok(None), |table| Err(Mistake::new(table.span(), "no operator is on a node", remedy)));
        }
        if let Some(clash) = operators.iter().find(|operator| *operator.name.get_ref() == NODES) {
            return Err(Mistake::new(
                clash.name.span(),
                "`nodes` holds the values of the nodes",
                "rename this operator",
            ));
        }

        let names: Vec<_> = named.iter().map(|name| interned::name(name.get_ref())).collect();
        let mut values = lenslet::Nodes::values(&names);
        let mut assigner = Assigner { blueprint: &mut values, operator: NODES, files, made: Vec::new() };
        let keys = table.map(|table| {
            let remedy = "write `[nodes.NAME]`, with its keys below";
            table.get_ref().as_table().ok_or_else(|| Mistake::new(table.span(), "`nodes` must be a table", remedy))
        });
        for (key, value) in keys.transpose()?.into_iter().flatten() {
            let name = parse::word(key);
            match value.get_ref().as_table() {
                Some(_) if !names.contains(name.get_ref()) => {
                    let cause = format!("no operator is on the node `{}`", name.get_ref());
                    return Err(Mistake::new(name.span(), cause, suggest(name.get_ref(), &names)));
                }
                Some(own) => assigner.assign_within(name.get_ref(), own)?,
                None => assigner.assign(name.get_ref(), name.span(), value)?,
            }
        }
        Ok(Some(Self { parts: Vec::new(), assignments: assigner.made, values }))
    }

    /// Every stream between two nodes.
    pub(super) fn crossings(&self) -> Vec<Crossing> {
        self.parts[0].plan.crossings()
    }

    /// Whether one end of `crossing` has an address for the other to dial.
    pub(super) fn can_link(&self, Crossing { from, to, .. }: &Crossing) -> bool {
        [from, to]
            .iter()
            .any(|node| self.values.get(NODES, &format!("{node}.address")).is_ok_and(|set| set != "".into()))
    }
}

/// Whether each node's part of `blueprint` fits the `board`, and what passes between them can.
pub(super) fn check(blueprint: &Blueprint, origins: &[Origin], board: &Board) -> Result<(), Mistake> {
    let can_travel = catalogue::travelling();
    for home in blueprint.homes() {
        let plan = Plan::for_home(blueprint.clone(), board.cores, home);
        let plan = plan.map_err(|problem| origins[problem.node].locate(problem))?;
        fit::check_memory(&plan, origins, board)?;
        if let Some(stuck) = plan.crossings().iter().find(|crossing| !can_travel.contains(&crossing.payload)) {
            let (writer, Crossing { from, to, payload, .. }) = (&blueprint.nodes[stuck.writer].operator, stuck);
            let cause = format!("`{writer}` gives {}, which cannot travel from `{from}` to `{to}`", payload.name);
            let remedy = "put it on the node of its readers; a type of your own travels if it implements `Wire`";
            return Err(Mistake::new(origins[stuck.writer].name.clone(), cause, remedy));
        }
    }
    Ok(())
}

fn check_name(name: &Word<'_>, earlier: usize) -> Result<(), Mistake> {
    let text = *name.get_ref();
    let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_');
    if earlier == MAX_NODES {
        let remedy = "join further boxes with `publish` and `subscribe`";
        Err(Mistake::new(name.span(), format!("a config can have at most {MAX_NODES} nodes"), remedy))
    } else if !text.starts_with(|first: char| first.is_ascii_lowercase())
        || !text.chars().all(is_plain)
        || text.len() > 32
    {
        let remedy = "use up to 32 small letters, digits and `_`, and begin with a letter";
        Err(Mistake::new(name.span(), format!("\"{text}\" cannot name a node"), remedy))
    } else {
        Ok(())
    }
}
