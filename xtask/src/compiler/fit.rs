//! Whether a pipeline fits its board.

use lenslet_core::{Kind, Plan};
use lenslet_settings::Mistake;

use super::{lower::Origin, parse::Written, summary::Bytes};
use crate::board::Board;

pub(super) fn check_cores(operators: &[Written<'_>], Board { name, cores, .. }: &Board) -> Result<(), Mistake> {
    let mut asked = operators.iter().filter_map(|operator| operator.core.as_ref());
    asked.find(|core| core.get_ref() >= cores).map_or(Ok(()), |core| {
        let remedy = format!("give a core from 0 to {}, or remove `core` to have one chosen", cores - 1);
        Err(Mistake::new(core.span(), format!("{name} has no core {}", core.get_ref()), remedy))
    })
}

pub(super) fn check_memory(plan: &Plan, origins: &[Origin], board: &Board) -> Result<(), Mistake> {
    let claims = plan.nodes().map(|(_, node, share)| {
        (node, share.pool_bytes.saturating_add(share.needs.state_bytes + share.needs.scratch_bytes))
    });
    let largest = claims.max_by_key(|&(_, bytes)| bytes).filter(|_| plan.bytes() > board.budget_bytes());
    largest.map_or(Ok(()), |(node, bytes)| {
        let (needed, budget, name) = (Bytes(plan.bytes()), Bytes(board.budget_bytes()), &board.name);
        let cause = format!("the pipeline needs up to {needed}, but the budget on {name} is {budget}");
        let lower = match node.function().kind {
            Kind::Source => "its `max_size`",
            _ => "the camera's `size`, the `max` of a value, or the `capacity` of an input",
        };
        let remedy = format!("`{}` needs the most, {}; lower {lower}", node.operator, Bytes(bytes));
        Err(Mistake::new(origins[node.origin].name.clone(), cause, remedy))
    })
}
