//! A node's statistics, as they travel to the others.

use lenslet_core::{Drops, OperatorReport, Plan, Reason, Report, Summary};
use serde::{Deserialize, Serialize};

/// This many operators and edges fit in a message, whatever their names.
const PAGE: usize = 24;
const REASONS: [Reason; 4] = [Reason::Stale, Reason::Skipped, Reason::Full, Reason::Unpaired];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Figures {
    /// Whether the node has ended, and this is its last page.
    pub(super) is_final: bool,
    /// In its lanes. Only the last page counts them.
    pub(super) allocations: u64,
    operators: Vec<Operator>,
    drops: Vec<(String, String, String, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Operator {
    name: String,
    function: String,
    counts: [u64; 3],
    times: [[f32; 5]; 3],
}

impl Figures {
    pub(super) fn pages(report: &Report, has_ended: bool, allocations: u64) -> Vec<Self> {
        let operator = |one: &OperatorReport| Operator {
            name: one.name.clone(),
            function: one.function.into(),
            counts: [one.count, one.overflows, one.faults],
            times: [one.compute, one.wait, one.latency]
                .map(|time| [time.mean, time.std, time.p50, time.p99, time.max].map(|us| us as f32)),
        };
        let drops = |one: &Drops| (one.from.clone(), one.to.clone(), one.reason.name().into(), one.count);
        let mut pages = vec![Self::default(); report.operators.len().max(report.drops.len()).div_ceil(PAGE).max(1)];
        pages
            .iter_mut()
            .zip(report.operators.chunks(PAGE))
            .for_each(|(page, own)| page.operators = own.iter().map(operator).collect());
        pages
            .iter_mut()
            .zip(report.drops.chunks(PAGE))
            .for_each(|(page, own)| page.drops = own.iter().map(drops).collect());
        if let Some(last) = pages.last_mut() {
            (last.is_final, last.allocations) = (has_ended, allocations);
        }
        pages
    }

    /// Leaves out what `plan` does not have on another node.
    pub(super) fn report(&self, plan: &Plan) -> Report {
        let operator = |Operator { name, function, counts: [count, overflows, faults], times }: &Operator| {
            let (_, node, _) = plan.nodes().find(|&(index, node, _)| !plan.is_here(index) && node.label() == *name)?;
            let mut functions = plan.blueprint_as_written().alternatives(&node.operator).into_iter();
            let function = functions.find(|known| known == function).unwrap_or(node.function().about.name);
            let [compute, wait, latency] = times
                .map(|time| time.map(f64::from))
                .map(|[mean, std, p50, p99, max]| Summary { mean, std, p50, p99, max });
            let (name, kind, count, overflows, faults) =
                (name.clone(), node.function().kind, *count, *overflows, *faults);
            Some(OperatorReport { name, function, kind, count, overflows, faults, compute, wait, latency })
        };
        let drops = |(from, to, reason, count): &(String, String, String, u64)| {
            let reason = REASONS.into_iter().find(|known| known.name() == reason)?;
            Some(Drops { from: from.clone(), to: to.clone(), reason, count: *count })
        };
        Report {
            operators: self.operators.iter().filter_map(operator).collect(),
            drops: self.drops.iter().filter_map(drops).collect(),
            error: None,
        }
    }
}
