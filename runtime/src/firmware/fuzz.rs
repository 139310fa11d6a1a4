//! Any text, as a list of cores.

use std::collections::BTreeSet;

use super::flags::cpu_list;
use crate::fuzz::kit::{Parser, seeds, text};

pub(crate) const CORES: Parser = ("lines/cores", cores, || seeds(["3, 0-2,1"]));

fn cores(bytes: &[u8]) -> bool {
    let Ok(list) = cpu_list(&text(bytes)) else { return false };
    assert!(!list.0.is_empty() && BTreeSet::from_iter(&list.0).len() == list.0.len());
    true
}
