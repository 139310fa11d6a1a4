//! What earlier releases stored, sent and accepted. Each has a folder here, which is never edited once it is out.
//!
//! `docs/compatibility.md` has the promises, and the steps for changing a format. Formats that only their own crate
//! can read are tested there, on these samples.

mod configs;
mod flags;
mod freeze;
mod functions;
mod gallery;
mod keeper;
mod kept;
mod link;
mod payloads;
mod project;
mod release;
#[path = "../firmware/runs.rs"]
#[allow(dead_code)]
mod runs;
mod site;
mod written;
