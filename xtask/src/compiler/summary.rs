//! What `check` prints: where each operator runs, and the most memory that it can claim.

use std::fmt;

use lenslet_core::Place;

use super::Pipeline;

/// An amount of memory, for people.
pub(super) struct Bytes(pub(super) usize);

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self.0 {
            0 => "-".into(),
            bytes @ ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
            bytes @ ..10_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
            bytes => format!("{:.1} GB", bytes as f64 / 1e9),
        })
    }
}

impl Pipeline {
    /// The placement and the memory budget, as a table.
    pub fn summary(&self) -> String {
        let mut rows = vec![["operator", "function", "runs on", "gives", "pool", "state"].map(String::from)];
        for (_, node, share) in self.plan.nodes() {
            let place = match share.place {
                Place::Main(core) => format!("core {core}"),
                Place::Background(core) => format!("core {core}, background"),
                Place::Thread => "own thread".into(),
            };
            let gives = node
                .function()
                .output
                .filter(|_| share.slots > 0)
                .map_or("-".into(), |output| format!("{} x {}", share.slots, output.name));
            let [pool, state] = [share.pool_bytes, share.needs.state_bytes].map(|bytes| Bytes(bytes).to_string());
            rows.push([node.label(), node.function().about.name.into(), place, gives, pool, state]);
        }
        let [a, b, c, d, e, f] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        let table = rows.iter().map(|[name, function, place, gives, pool, state]| {
            format!("{name:a$}  {function:b$}  {place:c$}  {gives:d$}  {pool:>e$}  {state:>f$}\n")
        });
        let scratch = match self.plan.scratch_bytes() {
            0 => String::new(),
            bytes => format!(" with {} of scratch", Bytes(bytes)),
        };
        let (needed, budget, board) = (Bytes(self.plan.bytes()), Bytes(self.board.budget_bytes()), &self.board.name);
        table.collect::<String>() + &format!("\nAt most {needed}{scratch}, of a budget of {budget} on {board}.\n")
    }
}
