//! Any bytes, as a broker's message, as its address, and as a spool that an earlier run left.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use std::fs;

use lenslet_core::{About, Run, Setup, Values};

use self::kit::{Folder, Parser, joined, parts, seeds, text};
use crate::{
    Access, Body, Origin, Protocol, message,
    spool::{Disk, Limits, Spool},
};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    ("messages/broker", broker, messages),
    ("stored/spool", spool, spools),
    ("lines/broker", address, || seeds(["tests://me%2F@hub.local:8883/a%20b", "[::1]:9", "test://hub"])),
];

const SEGMENT: &str = "000000000000.events";

/// What is passed on reads as what came.
fn broker(bytes: &[u8]) -> bool {
    let Ok(read) = message::parse(bytes) else { return false };
    if let (Some(origin), Body::Raw(_) | Body::Jpeg(_) | Body::Nothing) = (&read.origin, &read.body) {
        let composed = message::compose(&read.type_name, origin, &read.body);
        let again = message::parse(&composed).unwrap();
        assert_eq!((again.type_name, again.body), (read.type_name, read.body));
    }
    true
}

fn messages() -> Vec<Vec<u8>> {
    let origin = Origin { camera: "gate".into(), run: "0123".into(), index: Some(7), time: 0.5, ..Origin::default() };
    let bodies = [Body::Nothing, Body::Raw(b"seven"), Body::Jpeg(b"\xff\xd8\xff"), Body::Json(br#"[{"x":1.5}]"#)];
    bodies.iter().map(|body| message::compose("frame", &origin, body)).chain([b"\xff\xd8\xff\xe0".into()]).collect()
}

fn open(folder: &Folder) -> Spool {
    let disk = Disk { folder: folder.0.clone(), quota_bytes: 1000, floor_bytes: 0 };
    Spool::open(Limits { messages: 4, bytes: 1000 }, Some(disk))
}

/// The note of what was dropped, and a segment. The spool goes on working, and comes to an end.
fn spool(bytes: &[u8]) -> bool {
    let (folder, [loss, segment]) = (Folder::new(), parts(bytes));
    folder.file("dropped-1.json", loss);
    folder.file(SEGMENT, &with_checksums(segment));
    let (mut spool, mut sent) = (open(&folder), Vec::new());
    spool.push(b"new".into(), true);
    for _ in 0..=bytes.len() {
        let batch = spool.batch().unwrap();
        batch.loss.iter().for_each(|loss| _ = message::date(loss.first_ms));
        spool.confirm(&batch);
        sent.extend(batch.messages);
        if spool.is_empty() {
            break;
        }
    }
    assert!(sent.last().is_some_and(|last| **last == *b"new"), "a new message is lost");
    sent.len() > 1
}

/// Makes true each checksum that is zero, which a fuzzer can come by.
fn with_checksums(segment: &[u8]) -> Vec<u8> {
    let mut segment = segment.to_vec();
    for at in 0..segment.len() {
        if let [0, 0, 0, 0, length @ 1..=255, 0, 0, 0, ..] = segment[at..]
            && let Some(checked) = segment[at + 4..].get(..12 + usize::from(length))
        {
            let checksum = crc32fast::hash(checked).to_le_bytes();
            segment[at..at + 4].copy_from_slice(&checksum);
        }
    }
    segment
}

fn spools() -> Vec<Vec<u8>> {
    let folder = Folder::new();
    let mut spool = open(&folder);
    ["seven", "eight"].into_iter().for_each(|message| _ = spool.push(message.into(), true));
    let mut segment = fs::read(folder.0.join(SEGMENT)).unwrap();
    segment.extend(b"\0\0\0\0\x04\0\0\0\x01\x01\x01\x01\x01\x01\x01\x01nine");
    vec![joined([br#"{"count":3,"first_ms":1,"last_ms":2}"#.into(), segment])]
}

/// What is shown of an address leads to the same broker.
fn address(bytes: &[u8]) -> bool {
    let read = |address: &str| {
        let mut values = Values::defaults(&const { About::new("", "").values(&Access::VALUES) });
        values.set("broker", address).ok()?;
        Access::read(&Setup::new("", &values, &Run::default()), Protocol { scheme: "test", ports: [1, 2] }).ok()
    };
    let Some(access) = read(&text(bytes)) else { return false };
    let place = |access: Access| (access.host, access.port, access.is_secure);
    assert!(read(&access.to_string()).is_none_or(|shown| place(shown) == place(access)));
    true
}
