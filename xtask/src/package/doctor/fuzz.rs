//! Any text, as what a box says of itself.

use super::Facts;
use crate::fuzz::parsers::kit::{Parser, seeds, text};

pub(crate) const FACTS: Parser = ("box/facts", facts, || {
    seeds(["system=Linux\nmachine=aarch64\ncompatible=raspberrypi,4-model-b brcm,bcm2711\nmodel=Pi\nelf_class=2\n\
            cores=4\nmemory_kb=3884000\ntime=90\nimage=\nfree_kb=900000\nmount_options=rw\n\
            video=/dev/video0 crw-rw---- video Cam\nsystemd=252\nroot=sudo\nthrottled=0x50005\nlow_voltage=0\n"])
});

fn facts(bytes: &[u8]) -> bool {
    // Extensions are compared with what rustc says, and no program may run here.
    let facts = Facts { text: text(bytes).into_owned() + "\nextensions=", heard_at: 1 };
    assert!(!facts.examine(None).is_empty());
    facts.get("system") == "Linux"
}
