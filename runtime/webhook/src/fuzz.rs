//! Any text, as a web address.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use lenslet_core::{Run, Setup, Sink, Values};

use self::kit::{Parser, seeds, text};
use crate::{Webhook, target::Target};

/// This crate's.
pub const PARSERS: &[Parser] =
    &[("lines/webhook", address, || seeds(["https://me:pw@hooks.example:8443/a/b?c=d#e", "http://[::1]:80/a@b"]))];

fn address(bytes: &[u8]) -> bool {
    let mut values = Values::defaults(&Webhook::<u64>::ABOUT);
    drop(values.set("url", &*text(bytes)));
    let Ok(Some(target)) = Target::find(&Setup::new("fuzz", &values, &Run::default())) else { return false };
    let shown = target.to_string();
    assert!(!shown.split_once("://").unwrap().1.contains(['@', '/', '?', '#']), "more than the host is shown");
    true
}
