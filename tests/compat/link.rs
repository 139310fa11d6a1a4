//! A conversation between two nodes, of which each half is played again to a node of today.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::Mutex,
    thread,
    time::Duration,
};

use lenslet_link::*;

use crate::{
    release::{FUTURE, Release},
    runs::wait_until,
};

const CONVERSATION: &str = "link/conversation.json";
const KEY: &str = "link/sample.key";
const GREETING: &str = "link/greeting.bin";
const REQUESTS: &str = "link/requests.bin";

const PATIENCE: Duration = Duration::from_secs(60);
const HEADER: Header = Header { sequence: 300, time_ns: 2, captured_ns: 3, generation: 4, round: 5 };
const KEYED_GREETING_BYTES: usize = 56;
/// The numbers of messages, from docs/protocol.md.
const HELLO: u8 = 0;
const PING: u8 = 1;
const PONG: u8 = 2;
const TUPLE: u8 = 8;
const ACK: u8 = 11;
const MAIL_ACK: u8 = 13;
/// The length of a message comes before its number, and the preamble has none.
const NUMBER_AT: usize = 2;

/// Starts the node `pole` or `hub`, and gives `meet` a connection to it. Each does its part, and checks what it gets.
fn node<T: Send>(name: &str, meet: impl FnOnce(TcpStream) -> T + Send) -> T {
    let endpoint = Endpoint::start(Config { listen: Some("127.0.0.1:0".into()), ..Config::new(name) }).unwrap();
    let description = Description { shape: [6, 7, 8, 9], live: true, ..Description::of("count") };
    let connect = || TcpStream::connect(endpoint.address().unwrap()).unwrap();
    thread::scope(|scope| {
        if name == "pole" {
            let offer = endpoint.offer("counts", OfferOptions::lossless(description, "hub")).unwrap();
            assert!(offer.send(HEADER, Some(b"seven"), PATIENCE).unwrap() && !offer.finish(Duration::ZERO).unwrap());
            let peer = scope.spawn(move || meet(connect()));
            assert!(offer.finish(PATIENCE).unwrap() && endpoint.send_message("hub", b"bye", PATIENCE).unwrap());
            return peer.join().unwrap();
        }
        let options =
            TakeOptions { type_name: Some("count".into()), shape: Some(description.shape), ..TakeOptions::lossless() };
        let mut taker = endpoint.take("counts", options).unwrap();
        let peer = scope.spawn(move || meet(connect()));
        assert_eq!(taker.receive(PATIENCE), Ok(Some(Event::Begin(Origin { node: "pole".into(), description }))));
        let Ok(Some(Event::Tuple(tuple))) = taker.receive(PATIENCE) else { panic!("no tuple came") };
        assert_eq!((tuple.header, tuple.bytes), (HEADER, Some(&b"seven"[..])));
        assert_eq!(taker.receive(PATIENCE), Ok(Some(Event::End)));
        assert_eq!(endpoint.receive_message(PATIENCE).unwrap().bytes, b"bye");
        peer.join().unwrap()
    })
}

fn read(mut stream: &TcpStream, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.read_exact(&mut bytes)).map(|()| bytes)
}

/// The preamble, and then each message with its length and its chunk.
fn hear(stream: &TcpStream) -> impl Iterator<Item = Vec<u8>> {
    let message = move || {
        let length = read(stream, 2).ok()?;
        let body = read(stream, u16::from_le_bytes([length[0], length[1]]).into()).ok()?;
        let chunk = read(stream, if body[0] == TUPLE { body[body.len() - 1].into() } else { 0 }).ok()?;
        Some([length, body, chunk].concat())
    };
    read(stream, 8).into_iter().chain(std::iter::from_fn(message))
}

fn requests() -> [Request; 3] {
    let regions = [Region::Pixels([1, 2, 3, 4]), Region::Fractions([0.0, 0.25, 0.5, 1.0]), Region::Degrees([5.0; 4])];
    regions.map(|region| Request { region: Some(region), rate_hz: Some(2.0), delay: 3, encoding: Some(Encoding::Jpeg) })
}

pub(crate) fn freeze(release: &Release) {
    let said = Mutex::new(Vec::<(&str, Vec<u8>)>::new());
    let relay = |name, from: &TcpStream, mut to: &TcpStream| {
        for message in hear(from) {
            let (mut said, number) = (said.lock().unwrap(), message[NUMBER_AT]);
            let is_repeat = |(by, earlier): &(&str, Vec<u8>)| *by == name && earlier[NUMBER_AT] == number;
            if !matches!(number, PING | PONG) || !said.iter().any(is_repeat) {
                said.push((name, message.clone()));
            }
            drop(to.write_all(&message));
            if number == MAIL_ACK {
                [from, to].iter().for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
            }
        }
    };
    node("pole", |pole| {
        node("hub", |hub| {
            thread::scope(|scope| {
                scope.spawn(|| relay("pole", &pole, &hub));
                relay("hub", &hub, &pole);
            })
        })
    });
    release.write(
        CONVERSATION,
        serde_json::to_string(&said.into_inner().unwrap()).unwrap().replace("]],", "]],\n") + "\n",
    );
    release.write(REQUESTS, postcard::to_allocvec(&requests()).unwrap());

    let (key, listener) = (Key::generate().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    key.save(&release.path(KEY)).unwrap();
    let dial = vec![listener.local_addr().unwrap().to_string()];
    let _dialler = Endpoint::start(Config { dial, security: Security::Key(key), ..Config::new("pole") }).unwrap();
    release.write(GREETING, read(&listener.accept().unwrap().0, KEYED_GREETING_BYTES).unwrap());
}

/// Says what the peer of `name` said, each time that `name` has said what came before.
fn play(conversation: &[(String, Vec<u8>)], name: &str, mut stream: &TcpStream) {
    let (mut messages, mut heard) = (hear(stream), Vec::<Vec<u8>>::new());
    let mut has_greeted = false;
    for (by, old) in conversation {
        let number = old[NUMBER_AT];
        // These hold chance and time.
        let is_it =
            |new: &Vec<u8>| new == old || matches!(number, HELLO | PING | PONG | ACK) && new[NUMBER_AT] == number;
        if by != name && number != PONG {
            stream.write_all(old).unwrap();
            has_greeted |= number == HELLO;
        }
        while by == name && !heard.iter().any(is_it) {
            let new = messages.next().filter(|_| heard.len() < 200);
            let new = new.unwrap_or_else(|| panic!("`{name}` did not say {old:?}, but {heard:?}"));
            if new[NUMBER_AT] == PING && has_greeted {
                stream.write_all(&[&[new[0] + 1, 0, PONG], &new[NUMBER_AT + 1..], &[0]].concat()).unwrap();
            }
            heard.push(new);
        }
    }
}

#[test]
fn a_node_of_today_takes_either_part() {
    for release in Release::all() {
        let conversation: Vec<_> = serde_json::from_value(release.json(CONVERSATION)).unwrap();
        for name in ["pole", "hub"] {
            // The connection stays open until the node has had its say.
            node(name, |stream| {
                play(&conversation, name, &stream);
                stream
            });
        }
        assert_eq!(postcard::from_bytes(&release.read(REQUESTS)), Ok(requests()));
    }
}

#[test]
fn a_key_file_opens_the_greeting_that_was_made_with_it() {
    for release in Release::all() {
        let (security, listen) = (Security::Key(Key::load(&release.path(KEY)).unwrap()), Some("127.0.0.1:0".into()));
        let endpoint = Endpoint::start(Config { listen, security, ..Config::new("hub") }).unwrap();
        let mut stream = TcpStream::connect(endpoint.address().unwrap()).unwrap();
        stream.write_all(&release.read(GREETING)).unwrap();
        // A listener says no more than its preamble to a wrong key.
        assert_eq!(read(&stream, KEYED_GREETING_BYTES).unwrap()[..8], release.read(GREETING)[..8]);
    }
}

#[test]
fn a_newer_peer_is_refused_by_its_address() {
    let (listener, endpoint) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Endpoint::start(Config::new("hub")).unwrap());
    let (address, mut streams) = (listener.local_addr().unwrap().to_string(), Vec::new());
    listener.set_nonblocking(true).unwrap();
    wait_until("it names both versions", || {
        if let Ok((mut stream, _)) = listener.accept() {
            drop(stream.write_all(&[&b"LNSLT"[..], &[FUTURE, 0, 0]].concat()));
            streams.push(stream);
        }
        let refusal = endpoint.peer(&Whom::Address(address.clone()), Duration::ZERO).unwrap_err().to_string();
        [&*address, &format!("version {FUTURE} of the link, and this node "), "update"]
            .iter()
            .all(|words| refusal.contains(words))
    });
}
