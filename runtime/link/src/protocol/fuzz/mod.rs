//! Feeds any bytes to all that reads from outside, for the fuzz target and the property tests.

use std::sync::Arc;

use super::{Batch, Decoder, Node};
use crate::{
    Delivery, Description, Event, Header, OfferOptions, RecordingReader, RecordingWriter, TakeOptions,
    counters::Fault,
    greeting::Greeting,
    limits::MS,
    wire::{Message, VERSION},
};

/// Panics if `bytes` can make a greeting, a node or the reader of recordings misbehave.
pub fn fuzz(bytes: &[u8]) {
    let mut greeting = Greeting::new(None, false).unwrap();
    let _ = greeting.feed(&bytes[..bytes.len().min(greeting.wanted())]);
    let _ = converse(bytes);
    replay(bytes);
}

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

/// Reads `bytes` as a whole recording, and as records with true checksums, which a fuzzer would never guess.
fn replay(bytes: &[u8]) {
    let mut writer = RecordingWriter::new(Vec::new(), "a", Description::of("T")).unwrap();
    let mut rest = bytes;
    while let Some(&length) = rest.split_off_first()
        && let Some(record) = rest.split_off(..usize::from(length))
    {
        writer.get_mut().extend(record.iter().chain(&crc32fast::hash(record).to_le_bytes()));
    }
    for file in [writer.get_mut(), &[b"LNSLTREC", &VERSION.to_le_bytes()[..], bytes].concat()] {
        if let Ok(mut reader) = RecordingReader::new(file.as_slice()) {
            assert!((0..=file.len()).any(|_| reader.read().unwrap() == Event::End), "a recording never ends");
        }
    }
}

#[cfg(test)]
mod tests;
