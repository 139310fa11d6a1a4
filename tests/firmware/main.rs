//! Real firmware, built from configs and run as a user would.

mod everything;
mod feedback;
mod flags;
mod planner;
mod road;
mod runs;
mod signals;
mod stdout;
mod tune;
