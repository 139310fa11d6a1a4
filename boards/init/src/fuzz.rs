//! Any bytes, as a card's settings and its first sector.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use self::kit::{Parser, seeds};
use crate::{
    card::{Card, TEMPLATE},
    table::{Partition, Table},
};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    ("box/card", card, cards),
    ("box/partitions", partitions, || seeds([Table::new(7).0])),
    #[cfg(target_os = "linux")]
    crate::linux::fuzz::PACKETS,
];

fn card(bytes: &[u8]) -> bool {
    let card = Card::read(bytes);
    let environment = card.environment();
    let is_own = |line: &str| line.starts_with("LENSLET_FLAGS=--") || line.starts_with("LENSLET_TOKEN=");
    assert!(environment.lines().count() <= 2 && environment.lines().all(is_own), "a value sets another variable");
    assert!(card.ssh_keys.iter().all(|key| key.lines().count() == 1));
    card.mistakes.is_empty()
}

fn cards() -> Vec<Vec<u8>> {
    let full = "version = 1\nhostname = gate-1\naddress = 10.1.2.3/16\ngateway = “10.1.0.1”\ndns = 10.1.0.2, ::1\n\
                ntp = time.example\nconsole = 0.0.0.0:80\ntoken = 0123456789abcdef\ncamera = camera:serial=8A3F21\n\
                ssh_key = ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f me\n";
    let wide = "\u{feff}hostname=a\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![full.into(), TEMPLATE.into(), wide]
}

fn partitions(bytes: &[u8]) -> bool {
    let mut table = Table(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
    let (signature, end_bytes) = (table.signature(), table.end_bytes());
    if let Some(data) = Partition::data(end_bytes + (1 << 30)).filter(|_| table.is_new()) {
        assert!(data.offset_bytes() >= end_bytes, "the new partition lies over an old one");
        table.set(1, data);
        assert!(table.has_data() && !table.is_new() && table.signature() == signature);
    }
    signature.is_some()
}
