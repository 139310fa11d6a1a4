//! Any text, as a list of cores, and as the flags that set values.

use std::collections::BTreeSet;

use clap::Parser as _;
use lenslet_core::{Blueprint, Function, Node};

use super::{
    flags::{Flags, cpu_list},
    layers,
};
use crate::{
    camera::Camera,
    fuzz::kit::{Parser, seeds, text},
};

pub(crate) const CORES: Parser = ("lines/cores", cores, || seeds(["3, 0-2,1"]));

pub(crate) const VALUES: Parser = ("lines/flags", values, || {
    seeds(["left.input = 'a=b'\nright=camera:serial=7", "right.camera.input=-\nleft=demo:"])
});

/// What follows `--set`, and on the next line `--input`.
fn values(bytes: &[u8]) -> bool {
    let text = text(bytes);
    let flags =
        ["--set=", "--input="].into_iter().zip(text.splitn(2, '\n')).map(|(flag, value)| [flag, value].concat());
    let sources = ["left", "right"].map(|name| Node::new(name, Function::source::<Camera>(), Vec::new()));
    let config = Blueprint { nodes: sources.into() };
    layers::apply(&config, &Flags::parse_from([String::new()].into_iter().chain(flags))).is_ok()
}

fn cores(bytes: &[u8]) -> bool {
    let Ok(list) = cpu_list(&text(bytes)) else { return false };
    assert!(!list.0.is_empty() && BTreeSet::from_iter(&list.0).len() == list.0.len());
    true
}
