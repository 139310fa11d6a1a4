//! Real firmware, built from configs and run as a user would.

mod brokers;
mod components;
mod console;
mod everything;
mod faces;
mod feedback;
mod flags;
mod flow;
mod foreground;
mod link;
mod motion;
mod nodes;
mod planner;
mod raster;
mod road;
mod runs;
mod service;
mod signals;
mod stdout;
mod stereo;
mod superpixels;
mod traffic;
mod tune;
