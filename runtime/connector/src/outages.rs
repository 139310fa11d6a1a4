//! Which operators are without their broker, for the console and the supervisor. Such firmware is degraded, but still healthy.

use std::sync::Mutex;

use lenslet_core::Error;

use crate::lock;

/// Each operator's name, and the cause. A process runs one graph.
static OUTAGES: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

/// Notes why `operator` is without its broker, or with `None` that it has it again.
pub fn note_outage(operator: &str, cause: Option<&Error>) {
    let mut outages = lock(&OUTAGES);
    outages.retain(|(name, _)| name != operator);
    outages.extend(cause.map(|cause| (operator.into(), cause.to_string())));
}

/// Why `operator` is without its broker, if it is.
pub fn outage(operator: &str) -> Option<String> {
    lock(&OUTAGES).iter().find(|(name, _)| name == operator).map(|(_, cause)| cause.clone())
}

/// A clause for each operator that is without its broker.
pub fn outages() -> Vec<String> {
    lock(&OUTAGES).iter().map(|(name, cause)| format!("`{name}` has no broker: {cause}")).collect()
}
