//! Real firmware, built from configs and run as a user would.

mod components;
mod everything;
mod feedback;
mod flags;
mod flow;
mod foreground;
mod link;
mod nodes;
mod planner;
mod raster;
mod road;
mod runs;
mod signals;
mod stdout;
mod stereo;
mod superpixels;
mod traffic;
mod tune;
