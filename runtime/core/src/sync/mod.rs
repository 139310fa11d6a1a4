//! What `rtrb` lacks: waiting, overwriting, and reusing payloads. `tests/loom.rs` checks these same files.

pub(crate) mod cell;
mod counted;
mod doorbell;
mod pool;
mod primitives;

pub(crate) use counted::Counted;
pub(crate) use doorbell::Doorbell;
pub use doorbell::Parker;
pub(crate) use pool::Pool;
