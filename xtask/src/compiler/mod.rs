//! The plan compiler: parse, lower to the algebra, check, place and budget, emit Rust.

mod catalogue;
mod emit;
pub mod exports;
mod files;
mod fit;
mod include;
mod lower;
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
    planner::{Planner, Prediction},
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
}

impl Pipeline {
    /// Plans it again, with the costs that were measured in `profile`.
    pub fn with_profile(self, profile: &Profile) -> Result<Self, lenslet::Error> {
        let (plan, prediction) = self.planner.plan_by_profile(profile, &self.origins)?;
        Ok(Self { plan, prediction, profile: Some(profile.path.clone()), ..self })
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
    let Lowered { blueprint, origins } = lower::lower(&operators, files)?;
    outputs::check(&operators)?;
    fit::check_cores(&operators, &board)?;
    let plan = Plan::new(blueprint.clone(), board.cores).map_err(|problem| origins[problem.node].locate(problem))?;
    fit::check_memory(&plan, &origins, &board)?;
    let planner = Planner::new(blueprint, plan, board.clone());
    let (plan, prediction) = planner.plan_by_default(&origins);
    let name = document.path.file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(Pipeline { name, config: document.path.clone(), board, plan, origins, planner, prediction, profile: None })
}
