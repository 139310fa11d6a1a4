//! Seeded properties of the decoder.

use fastrand::Rng;

use super::*;
use crate::{
    Listing, Region,
    limits::{MAX_CHUNK_BYTES, MAX_NAME_BYTES, MAX_STREAMS, MAX_TUPLE_BYTES},
    wire::{OfferId, Refusal, Resume},
};

/// Mostly small, so that it means something to the node, and sometimes extreme.
fn number(rng: &mut Rng) -> u64 {
    match rng.u8(..10) {
        0 => u64::MAX - rng.u64(..3),
        1 => rng.u64(..) >> rng.u8(..64),
        _ => rng.u64(..6),
    }
}

/// A well-formed message, whether or not it makes sense now.
fn message(rng: &mut Rng) -> Message {
    let [a, b, c] = [(); 3].map(|()| number(rng));
    let (channel, chunk) = (rng.u32(3..5), rng.u32(1..4));
    let ping = Ping { sent_ns: a, sent_bytes: b, in_flight_bytes: c };
    match rng.u8(..20) {
        0 => Message::Hello { node: "again".into(), start: a },
        1 => Message::Ping(ping),
        2 => Message::Pong { ping, received_ns: number(rng) },
        3 => Message::Catalog(Vec::new()),
        4 | 5 => {
            let request = Request { region: Some(Region::Degrees([rng.f64(); 4])), ..Request::default() };
            let ask = Ask {
                stream: if rng.bool() { "a" } else { "b" }.into(),
                type_name: None,
                shape: None,
                lossless: rng.bool(),
                queue: chunk,
                patience_ns: a,
                request: rng.bool().then_some(request),
                resume: Some(Resume { offer: OfferId { start: 1, number: 2 }, received: b, consumed: c }),
            };
            Message::Take { channel, ask: Box::new(ask) }
        }
        6..=9 => Message::Accept { channel, grant: Grant { relayed: rng.bool(), sequence: b, ..grant(a) } },
        10 => Message::refuse(channel, Refusal::Denied, "no\nway"),
        11 => Message::Leave { channel },
        12 => Message::More { channel, chunk },
        13 => Message::End { channel, index: a, sequence: b },
        14 => Message::Ack { channel, consumed: a },
        15 => Message::Mail { id: a, bytes: vec![1; chunk as usize] },
        16 => Message::MailAck { id: a },
        _ => {
            let header = Header { sequence: b, captured_ns: c, ..Header::default() };
            Message::Tuple { channel, index: a, header, bytes: Some(chunk + rng.u32(..4) / 3), chunk }
        }
    }
}

#[test]
fn a_message_decodes_to_itself_and_no_part_of_it_decodes() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let (message, mut bytes) = (message(&mut rng), Vec::new());
        message.encode(&mut bytes);
        assert_eq!(Message::decode(&bytes[2..]), Ok(message));
        assert!((2..bytes.len()).all(|end| Message::decode(&bytes[2..end]).is_err()));
        assert!(Message::decode(&[&bytes[2..], &[0]].concat()).is_err());
    }
}

/// If this fails, the format changed: raise `VERSION`, and update docs/protocol.md.
#[test]
fn the_bytes_of_this_version_stay_as_they_are() {
    let header = Header { sequence: 300, time_ns: 2, captured_ns: 3, generation: 4, round: 5 };
    let tuple = Message::Tuple { channel: 1, index: 7, header, bytes: Some(2), chunk: 2 };
    assert_eq!(encoded([tuple]), [12, 0, 8, 1, 7, 0xac, 2, 2, 3, 4, 5, 1, 2, 2, 0, 1]);
    let hello = Message::Hello { node: "a".into(), start: 9 };
    assert_eq!(encoded([hello, Message::MailAck { id: 1 }]), [4, 0, 0, 1, b'a', 9, 2, 0, 13, 1]);
}

#[test]
fn how_the_bytes_are_cut_makes_no_difference() {
    let tuples = (0..20).flat_map(|index| {
        let first = Message::Tuple { channel: 3, index, header: Header::default(), bytes: Some(700), chunk: 300 };
        [first, Message::Mail { id: index + 1, bytes: vec![0; 300] }, Message::More { channel: 3, chunk: 400 }]
    });
    let bytes = encoded([Message::Accept { channel: 3, grant: grant(0) }].into_iter().chain(tuples));
    let mut rng = Rng::with_seed(2);
    for piece_bytes in (1..20).chain([100, 255]) {
        assert_eq!(converse(&script(&bytes, piece_bytes, || rng.u8(..) & 0b0110_0010)), (20, None), "{piece_bytes}");
    }
}

#[test]
fn nonsense_in_good_form_and_with_damage_does_no_harm() {
    let (mut tuples, mut faults) = (0, 0);
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = Vec::new();
        for _ in 0..60 {
            // A reconnection is rare, or little would ever flow.
            let deeds = rng.u8(..) & if rng.u8(..10) == 0 { !0 } else { !0b101 };
            bytes.extend(script(&encoded([message(&mut rng)]), 255, || deeds));
        }
        for _ in 0..seed % 4 {
            let place = rng.usize(..bytes.len());
            bytes[place] = rng.u8(..);
        }
        let (received, fault) = converse(&bytes);
        (tuples, faults) = (tuples + received, faults + u64::from(fault.is_some()));
        converse(&bytes[rng.usize(..bytes.len())..]);
    }
    assert!(tuples > 500 && faults > 500, "it tries too little: {tuples} tuples, {faults} faults");
}

#[test]
fn sizes_beyond_the_limits_are_faults_and_the_largest_catalog_fits() {
    let tuple = |bytes: usize, chunk: usize| {
        let (bytes, chunk) = (Some(bytes as u32), chunk as u32);
        Message::Tuple { channel: 3, index: 0, header: Header::default(), bytes, chunk }
    };
    let name = "n".repeat(MAX_NAME_BYTES);
    let description = Description { shape: [u32::MAX; 4], ..Description::of(&name) };
    let listing = Listing { name, description, lossless: true, on_request: true };
    for (message, allowed) in [
        (tuple(MAX_TUPLE_BYTES, MAX_CHUNK_BYTES), true),
        (tuple(MAX_TUPLE_BYTES + 1, 1), false),
        (tuple(MAX_TUPLE_BYTES, MAX_CHUNK_BYTES + 1), false),
        (tuple(1, 2), false),
        (Message::Hello { node: "\x1b[2J".into(), start: 0 }, false),
        (Message::Catalog(vec![listing.clone(); MAX_STREAMS]), true),
        (Message::Catalog(vec![listing; MAX_STREAMS + 1]), false),
    ] {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        assert_eq!(Message::decode(&bytes[2..]).is_ok(), allowed);
    }
}

#[test]
fn a_peer_that_ignores_its_credit_is_dropped() {
    let tuple = |index| Message::Tuple { channel: 4, index, header: Header::default(), bytes: None, chunk: 0 };
    let bytes = encoded([Message::Accept { channel: 4, grant: grant(0) }].into_iter().chain((0..9).map(tuple)));
    assert_eq!(converse(&script(&bytes, 255, || 0)), (4, Some(Fault::Protocol("a tuple without credit"))));
}
