//! The console of a small graph that runs in this process.

mod changes;
mod limits;
mod probes;
mod rig;

#[global_allocator]
static ALLOCATOR: lenslet_boards::host::Allocator = lenslet_boards::host::Allocator;
