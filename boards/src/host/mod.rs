//! Running lanes as the threads of a process. Pinning and priorities need Linux; the rest runs on any Unix.

mod allocator;
mod heap;
mod logger;
mod notify;
mod platform;
mod scheduling;
mod signals;
mod supervisor;
mod watch;

pub use allocator::{Allocator, allocations_in_lanes};
pub use heap::Heap;
pub use logger::start_logging;
pub use notify::Supervisor;
pub use platform::Host;
pub use scheduling::Cpus;
pub use signals::Signals;
pub use supervisor::{name_panicking_operators, supervise};
