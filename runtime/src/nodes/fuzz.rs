//! Any bytes, as what another node sends, and as its address.

use lenslet_core::{Binding, Waybill};

use super::{
    bulletin::{Bulletin, Notice},
    envelope::{Content, Envelope},
    figures::Figures,
    routes::Routes,
    values::{NODES, NodeValues, declare},
};
use crate::fuzz::kit::{Parser, seeds, text};

pub(crate) const ENVELOPE: Parser = ("messages/envelope", envelope, || {
    let waybill = Waybill { busy_us: 300, knobs: vec![0.5, f32::NAN], ..Waybill::default() };
    [Content::Payload, Content::Echo].map(|content| written(&Envelope::new(content, (7, 300), &waybill))).into()
});

pub(crate) const NOTICE: Parser = ("messages/notice", notice, || {
    let notices = [
        Notice::Start { life: 7, has_limit: true },
        Notice::Pace("camera".into(), true),
        Notice::Orders("tuner".into(), vec![1, u32::MAX]),
        Notice::Unwanted("frames".into()),
        Notice::Figures(0, Figures::default()),
    ];
    notices
        .map(|notice| {
            let mut first = bulletin("a");
            first.post(notice);
            delivered(first).concat()
        })
        .into()
});

pub(crate) const ADDRESS: Parser = ("lines/node", address, || seeds(["hub.local:7411", "[::1]:9", "fe80::1", "7411"]));

fn written(envelope: &Envelope) -> Vec<u8> {
    let mut bytes = Vec::new();
    envelope.write(&mut bytes).unwrap();
    bytes
}

fn envelope(bytes: &[u8]) -> bool {
    let (Ok((read, payload)), mut waybill) = (Envelope::read(bytes), Waybill::default()) else { return false };
    read.clone().fill(&mut waybill);
    assert!(4 * waybill.knobs.len() + payload.len() < bytes.len());
    assert_eq!(written(&Envelope::new(read.content, (read.life, read.sequence), &waybill)), written(&read));
    true
}

/// That of one of three nodes in a row.
fn bulletin(here: &str) -> Bulletin {
    Bulletin::new(here, Routes::new(vec![["a".into(), "b".into()], ["b".into(), "c".into()]]))
}

fn delivered(mut bulletin: Bulletin) -> Vec<Vec<u8>> {
    let mut messages = Vec::new();
    bulletin.deliver(|_, message| {
        messages.push(message.to_vec());
        true
    });
    messages
}

/// What the middle node takes from the first, the last takes from it.
fn notice(bytes: &[u8]) -> bool {
    let mut middle = bulletin("b");
    let is_taken = middle.hear("a", bytes).is_some();
    let passed_on = delivered(middle);
    assert_eq!(passed_on.len(), usize::from(is_taken));
    assert!(passed_on.iter().all(|message| bulletin("c").hear("b", message).is_some()));
    is_taken
}

fn address(bytes: &[u8]) -> bool {
    let mut nodes = declare(&["eye", "hub"]);
    nodes.set(NODES, "hub.address", &(&*text(bytes)).into(), Binding::Start).is_ok()
        && NodeValues::read(&nodes).addresses("hub", &["eye".into()]).is_ok()
}
