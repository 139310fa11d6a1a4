//! Any bytes, as a peer's.

use std::sync::Arc;

use super::{Batch, Decoder, Node};
use crate::{
    Delivery, Description, Header, OfferOptions, Request, TakeOptions,
    counters::Fault,
    fuzz::kit::Parser,
    limits::MS,
    wire::{Ask, Grant, Message, Ping},
};

pub(crate) const CONVERSATION: Parser = ("link/conversation", |script| converse(script).1.is_none(), conversations);

/// A node that offers `a` and `b`, and takes streams of the same names on the channels 3 and 4.
fn node(name: &str, start: u64) -> Node {
    let mut node = Node::new(name.into(), start, 2);
    for (stream, delivery) in [("a", Delivery::Latest), ("b", Delivery::Lossless { taker: None })] {
        let options =
            OfferOptions { delivery, queue: 3, on_request: true, ..OfferOptions::latest(Description::of("T")) };
        node.offer(stream, true, options).unwrap();
    }
    for (stream, lossless) in [("a", false), ("b", true)] {
        node.take(stream, TakeOptions { lossless, queue: 2, ..TakeOptions::latest() }, 0).unwrap();
    }
    node
}

/// Plays `script` to a node, on a connection on which a true peer has said hello and listed its streams.
///
/// The script is pieces, each a byte that says what else happens meanwhile, a length, and that many bytes of the peer's.
/// Returns how many tuples were received, and the last fault.
fn converse(mut script: &[u8]) -> (u64, Option<Fault>) {
    let mut node = node("node", 1);
    let (mut now_ns, mut start, mut batch, mut fault) = (0, 2, Batch::default(), None);
    let (mut id, mut decoder) = connect(&mut node, start, now_ns);
    while let Some((&[deeds, length], rest)) = script.split_first_chunk() {
        let piece;
        (piece, script) = rest.split_at(rest.len().min(length.into()));
        let does = |bit: u8| deeds >> bit & 1 == 1;
        now_ns += if does(0) { 700 * MS } else { MS };
        let placed = if does(1) { decoder.space().len().min(piece.len()) } else { 0 };
        decoder.space()[..placed].copy_from_slice(&piece[..placed]);
        let fed = decoder.feed(&mut node, placed, &piece[placed..], now_ns);
        if fed.is_err() || does(2) {
            node.close(id, &Fault::closed(), now_ns);
            (start, fault) = (start + u64::from(does(3)), fed.err().or(fault));
            (id, decoder) = connect(&mut node, start, now_ns);
        }
        for stream in [1, 2] {
            if does(4) && node.has_room(stream) {
                let _ = node.push(stream, Header::default(), Some(Arc::new(vec![0; usize::from(length) << 6])), now_ns);
            }
            if deeds == u8::MAX {
                node.end(stream);
            }
            if does(5) {
                while let Some((asker, ..)) = node.next_request(stream) {
                    node.answer(asker, if does(3) { Ok(stream) } else { Err("no") }, now_ns);
                }
                while let Some(event) = node.receive(2 + stream, None, now_ns) {
                    let _ = event.map(|entry| drop(entry.lend(&mut None)));
                }
                node.receive_message().inspect(|message| _ = node.send_message(None, &message.bytes));
            }
        }
        if does(6) {
            node.tick(now_ns);
            assert!((0..1000).any(|_| !node.transmit(id, &mut batch, now_ns)), "it never stops sending");
        }
        assert!(node.inlets.values().all(|inlet| inlet.inbox.entries.len() <= 40), "an inbox grows");
    }
    (node.effects.counters.tuples_received, fault)
}

fn connect(node: &mut Node, start: u64, now_ns: u64) -> (u64, Decoder) {
    let mut opening = Vec::new();
    Message::Hello { node: "peer".into(), start }.encode(&mut opening);
    Message::Catalog(node.outlets.values().filter_map(|outlet| outlet.listing()).collect()).encode(&mut opening);
    let id = node.open("address".into(), false, now_ns);
    let mut decoder = Decoder::new(id);
    decoder.feed(node, 0, &opening, now_ns).unwrap();
    (id, decoder)
}

fn grant(index: u64) -> Grant {
    Grant { offer: 2, description: Description::of("T"), relayed: false, credit: 2, index, sequence: 0 }
}

fn encoded(messages: impl IntoIterator<Item = Message>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for message in messages {
        message.encode(&mut bytes);
        if let Message::Tuple { chunk, .. } | Message::More { chunk, .. } = message {
            bytes.extend((0..chunk.min(1000)).map(|byte| byte as u8));
        }
    }
    bytes
}

fn script(bytes: &[u8], piece_bytes: usize, mut deeds: impl FnMut() -> u8) -> Vec<u8> {
    bytes.chunks(piece_bytes).flat_map(|piece| [&[deeds(), piece.len() as u8], piece].concat()).collect()
}

fn conversations() -> Vec<Vec<u8>> {
    let giving = |channel| {
        vec![
            Message::Accept { channel, grant: grant(0) },
            Message::Tuple { channel, index: 0, header: Header::default(), bytes: Some(5), chunk: 2 },
            Message::More { channel, chunk: 3 },
            Message::End { channel, index: 1, sequence: 1 },
        ]
    };
    let taking = |stream: &str, lossless, request| {
        let (stream, type_name) = (stream.into(), Some("T".into()));
        let ask = Ask { stream, type_name, shape: None, lossless, queue: 2, patience_ns: MS, request, resume: None };
        let ack = Message::Ack { channel: 1, consumed: 0 };
        vec![Message::Take { channel: 1, ask: Box::new(ask) }, ack, Message::Leave { channel: 1 }]
    };
    let ping = Ping { sent_ns: 0, sent_bytes: 0, in_flight_bytes: 0 };
    let chat = vec![
        Message::Ping(ping),
        Message::Pong { ping, received_ns: MS },
        Message::Mail { id: 1, bytes: vec![1] },
        Message::MailAck { id: 0 },
    ];
    let all = [giving(3), giving(4), taking("a", false, Some(Request::default())), taking("b", true, None), chat];
    let play = |message| script(&encoded([message]), 255, || 0b0111_0000);
    all.map(|messages| messages.into_iter().flat_map(play).collect()).into()
}

#[cfg(test)]
mod tests;
