//! Real endpoints over loopback, and recordings.

mod faults;
mod messages;
mod proxy;
mod recordings;
mod requests;
mod security;
mod streams;

use std::time::{Duration, Instant};

use lenslet_link::{Config, Description, Endpoint, Event, Gap, Header, OfferOptions, Restart, Security, Taker};

/// Only a failing test waits this long.
const LONG: Duration = Duration::from_secs(30);
const SHORT: Duration = Duration::from_millis(20);

fn listening(node: &str, security: Security) -> Endpoint {
    Endpoint::start(Config { listen: Some("0".into()), security, ..Config::new(node) }).unwrap()
}

fn dialling(node: &str, address: impl ToString, security: Security) -> Endpoint {
    Endpoint::start(Config { dial: vec![address.to_string()], security, ..Config::new(node) }).unwrap()
}

/// A node `camera` that listens, and a node `hub` that dials it.
fn pair() -> (Endpoint, Endpoint) {
    let camera = listening("camera", Security::Loopback);
    let hub = dialling("hub", camera.address().unwrap(), Security::Loopback);
    (camera, hub)
}

fn latest() -> OfferOptions {
    OfferOptions::latest(Description::of("Frame"))
}

fn lossless() -> OfferOptions {
    OfferOptions::lossless(Description::of("Frame"), "hub")
}

fn header(sequence: u64) -> Header {
    Header { sequence, time_ns: sequence * 33, captured_ns: 5, generation: 7, round: 2 }
}

/// Bytes that differ with the number, and along their length.
fn payload(sequence: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(sequence).fill(&mut bytes);
    bytes
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < LONG, "it never came true");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// An event that owns its bytes.
#[derive(Debug, PartialEq)]
enum Got {
    Tuple(u64, Option<Vec<u8>>),
    Gap(Gap),
    Restart(Restart),
    End,
}

impl Got {
    fn of(event: Event<'_>) -> Option<Self> {
        Some(match event {
            Event::Begin(_) => return None,
            Event::Tuple(tuple) => Self::Tuple(tuple.header.sequence, tuple.bytes.map(<[u8]>::to_vec)),
            Event::Gap(gap) => Self::Gap(gap),
            Event::Restart(restart) => Self::Restart(restart),
            Event::End => Self::End,
        })
    }
}

fn next(taker: &mut Taker) -> Got {
    Got::of(taker.receive(LONG).unwrap().expect("an event")).unwrap_or_else(|| next(taker))
}

/// Receives to the end, checks that each number from `from` is a tuple or in a gap, and returns the next number and how
/// many were tuples.
fn account(taker: &mut Taker, from: u64) -> (u64, u64) {
    let (mut expected, mut tuples) = (from, 0);
    loop {
        match next(taker) {
            Got::Tuple(sequence, _) => {
                assert_eq!(sequence, expected);
                (expected, tuples) = (expected + 1, tuples + 1);
            }
            Got::Gap(gap) => {
                assert_eq!(gap.sequences, expected..expected + gap.tuples);
                expected += gap.tuples;
            }
            Got::End => return (expected, tuples),
            Got::Restart(restart) => panic!("{restart:?}"),
        }
    }
}
