//! The plan compiler: parse, lower to the algebra, check, place and budget, emit Rust.

mod catalogue;
mod emit;
pub mod exports;
mod files;
mod fit;
mod include;
mod interned;
mod lower;
mod nodes;
mod outputs;
mod parse;
mod planner;
mod reference;
mod rejection;
mod routes;
mod schema;
mod summary;
mod values;

use std::path::PathBuf;

use lenslet_core::Plan;
use lenslet_settings::{Document, Mistake};

pub use self::{
    exports::Exports,
    planner::{Format, Profile},
    reference::reference,
    rejection::Rejection,
    schema::schema,
};
use self::{
    files::Files,
    lower::{Lowered, Origin},
    nodes::{Part, Spread},
    planner::{Cost, Planner, Prediction},
};
use crate::board::Board;

/// A config that will build, and that fits its board.
#[derive(Debug)]
pub struct Pipeline {
    /// The stem of the config's name.
    pub name: String,
    /// The config's file.
    pub config: PathBuf,
    /// What it was planned for.
    pub board: Board,
    plan: Plan,
    /// For each node as it was written.
    origins: Vec<Origin>,
    planner: Planner,
    prediction: Prediction,
    /// The file that the costs came from, unless they are the defaults.
    profile: Option<PathBuf>,
    /// Unless it is all on one box.
    spread: Option<Spread>,
}

impl Pipeline {
    /// Plans it again, with the costs that were measured in `profile`.
    pub fn with_profile(self, profile: &Profile) -> Result<Self, lenslet::Error> {
        let costs = profile.costs(self.planner.nodes(), &self.origins)?;
        let (plan, prediction) = self.planner.plan(&costs, &self.origins);
        Ok(Self { plan, prediction, profile: Some(profile.path.clone()), ..self }.with_parts(&costs))
    }

    /// The names of its nodes, if it has any.
    pub fn nodes(&self) -> Vec<&str> {
        self.spread.iter().flat_map(|spread| &spread.parts).map(|part| part.name.as_str()).collect()
    }

    /// Plans each node by itself, if there are nodes.
    fn with_parts(mut self, costs: &[Cost]) -> Self {
        if let Some(spread) = &mut self.spread {
            let (plan, predictions) = self.planner.plan_each_home(costs, &self.origins);
            self.plan = plan;
            let blueprint = self.plan.blueprint_as_written();
            let part = |(name, prediction): (String, Prediction)| {
                let plan = Plan::for_home(blueprint.clone(), self.board.cores, &name).expect("its nodes were checked");
                Part { name, plan, prediction }
            };
            spread.parts = predictions.into_iter().map(part).collect();
        }
        self
    }
}

/// Checks the config in `document`, and plans it for `board`.
pub fn compile(document: &Document, board: Board) -> Result<Pipeline, Rejection> {
    let files = Files::read(document)?;
    stages(document, &files, board).map_err(|mistake| files.reject(mistake))
}

fn stages(document: &Document, files: &Files, board: Board) -> Result<Pipeline, Mistake> {
    let table = include::flatten(files, Files::CONFIG)?;
    let operators = parse::operators(&table)?;
    let Lowered { mut blueprint, origins } = lower::lower(&operators, files)?;
    outputs::check(&operators)?;
    fit::check_cores(&operators, &board)?;
    let spread = Spread::read(&table, &operators, files)?;
    if spread.is_some() {
        blueprint.settle_homes().map_err(|problem| origins[problem.node].locate(problem))?;
    }
    let plan = Plan::new(blueprint.clone(), board.cores).map_err(|problem| origins[problem.node].locate(problem))?;
    crate::brokers::check::check(&blueprint).map_err(|problem| origins[problem.node].locate(problem))?;
    match spread {
        Some(_) => nodes::check(&blueprint, &origins, &board)?,
        None => fit::check_memory(&plan, &origins, &board)?,
    }
    let planner = Planner::new(blueprint, plan, board.clone());
    let costs = planner.usual_costs(&origins);
    let (plan, prediction) = planner.plan(&costs, &origins);
    let name = document.path.file_stem().unwrap_or_default().to_string_lossy().into();
    let config = document.path.clone();
    Ok(Pipeline { name, config, board, plan, origins, planner, prediction, profile: None, spread }.with_parts(&costs))
}
