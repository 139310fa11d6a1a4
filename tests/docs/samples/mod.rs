//! The manual's Rust. Each of its blocks must stand word for word in a file that is compiled.

#![allow(unreachable_pub, reason = "these are written as a user's crate is")]

mod change;
mod flow;
#[path = "../../../xtask/template/src/lib.rs"]
#[allow(unused_imports, reason = "nothing here reads its list of exports")]
mod template;
mod wire;

/// The operators that the manual's configs may use.
pub(crate) mod own {
    pub(crate) use super::{change::Change, template::Glare};
}
