//! Any bytes, for all that reads a peer or a recording.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use self::kit::{Parser, seeds, text};
use crate::{
    Description, Event, Header, Key, RecordingReader, RecordingWriter,
    greeting::Greeting,
    net::{self, Address},
    protocol,
};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    protocol::fuzz::CONVERSATION,
    ("link/recording", recording, recordings),
    ("lines/greeting", greeting, || vec![Greeting::new(None, true).unwrap().output]),
    net::fuzz::SEALED,
    ("lines/peer", peer, || seeds(["hub.local:7411", "[::1]:9", "7411", "10.0.0.7", &"aB".repeat(32)])),
];

fn begun() -> RecordingWriter<Vec<u8>> {
    RecordingWriter::new(Vec::new(), "a", Description::of("T")).unwrap()
}

/// Reads `bytes` as a whole file, and as records with true checksums, which a fuzzer would never guess.
fn recording(bytes: &[u8]) -> bool {
    let (mut writer, mut rest) = (begun(), bytes);
    while let Some(&length) = rest.split_off_first()
        && let Some(record) = rest.split_off(..usize::from(length))
    {
        writer.get_mut().extend(record.iter().chain(&crc32fast::hash(record).to_le_bytes()));
    }
    tuple_bytes(writer.get_mut()) + tuple_bytes(bytes) > 0
}

fn tuple_bytes(file: &[u8]) -> usize {
    let (Ok(mut reader), mut sum) = (RecordingReader::new(file), 0) else { return 0 };
    for _ in 0..=file.len() {
        match reader.read().unwrap() {
            Event::End => return sum,
            Event::Tuple(tuple) => sum += tuple.bytes.map_or(0, <[u8]>::len),
            _ => {}
        }
        assert!(sum < file.len(), "it gives more than it was given");
    }
    panic!("a recording never ends");
}

fn recordings() -> Vec<Vec<u8>> {
    let (mut writer, mut records) = (begun(), Vec::new());
    for (sequence, bytes) in [(0, Some(&b"seven"[..])), (4, None), (9, Some(b"eight"))] {
        let start = writer.get_mut().len();
        writer.write(Header { sequence, ..Header::default() }, bytes).unwrap();
        writer.gap(sequence);
        let (record, _) = writer.get_mut()[start..].split_last_chunk::<4>().unwrap();
        records.extend([&[record.len() as u8], record].concat());
    }
    vec![records, writer.finish().unwrap()]
}

/// With a key or without. It comes to the same, whole or byte by byte.
fn greeting(bytes: &[u8]) -> bool {
    let key = Key([7; 32]);
    let hear = |key, piece_bytes| {
        let mut greeting = Greeting::new(key, false).unwrap();
        let own = &bytes[..bytes.len().min(greeting.wanted())];
        own.chunks(piece_bytes).try_for_each(|piece| greeting.feed(piece)).map(|()| greeting.wanted())
    };
    let key = (bytes.len() > 8).then_some(&key);
    let outcome = hear(key, usize::MAX);
    assert_eq!(outcome, hear(key, 1));
    outcome == Ok(0)
}

/// A peer's address, or the file of its key.
fn peer(bytes: &[u8]) -> bool {
    if let Some(Key(key)) = Key::parse(bytes) {
        assert!(text(bytes).to_lowercase().contains(&key.map(|byte| format!("{byte:02x}")).concat()));
    }
    let Ok(address) = Address::parse(&text(bytes)) else { return false };
    if let Some(literal) = address.literal() {
        assert_eq!(Address::parse(&literal.to_string()).unwrap().literal(), Some(literal));
    }
    true
}
