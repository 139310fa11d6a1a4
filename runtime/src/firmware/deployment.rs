//! Whether a firmware runs all of its graph, or one node of it. One that runs alone links nothing of the other kind.

use std::sync::Arc;

use lenslet_core::{Blueprint, Error, Plan, Platform, Report, Run, Started};
use serde_json::Value;

pub(crate) trait Deployment {
    /// Adds the values of its own that a site can set.
    fn declare(&mut self, _config: &mut Blueprint) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&mut self, blueprint: Blueprint, _run: &Run, cores: usize) -> Result<Plan, Error> {
        Plan::new(blueprint, cores).map_err(Error::input)
    }

    fn start(&mut self, plan: &Plan, run: &Run, cores: usize, platform: &Arc<dyn Platform>) -> Result<Started, Error> {
        lenslet_core::start(plan, run, cores, platform)
    }

    /// The name of each stream that comes from another node, and how many tuples it has brought.
    fn arrivals(&self) -> Vec<(String, u32)> {
        Vec::new()
    }

    /// If statistics are to be written, it adds what it knows to them and to the `report`.
    fn conclude(&mut self, _plan: &Plan, _report: &mut Report, _stats: Option<&mut Value>) {}
}

pub(crate) struct Alone;

impl Deployment for Alone {}
