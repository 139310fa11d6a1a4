//! Whole streams.

use std::sync::atomic::{AtomicUsize, Ordering};

use lenslet_core::{Map, Outcome};
use lenslet_link::{Config, Endpoint, Event, Key, TakeOptions};
use lenslet_media::{decode_jpeg, write::JpegEncoder};
use lenslet_operators::{convert::Convert, payload::RawFrame};

use super::*;

#[test]
fn a_lossless_stream_arrives_whole_with_its_times_whichever_end_dials() {
    for [own, theirs] in [["listen", "dial"], ["dial", "listen"]] {
        let address = free_address();
        let taker = Reader::<Subscribe<u64>>::open(&[&[(theirs, (*address).into()), lossless()]], &Run::default());
        let mut publisher = Publisher::<u64>::open(&[&[(own, (*address).into()), lossless()]]).unwrap();
        let sending = thread::spawn(move || {
            (0..500).for_each(|number| publisher.send(number, 3 * number));
            publisher.sink.close().unwrap();
        });
        let mut taker = taker.unwrap();
        for number in 0..500 {
            assert_eq!((taker.next(), taker.payload), (Ok(Reading::At(header(number).time)), 3 * number));
        }
        assert_eq!(taker.next(), Ok(Reading::End));
        sending.join().unwrap();
    }
}

#[test]
fn streams_share_a_listener_and_a_mismatch_names_both_sides() {
    let address = free_address();
    let _frames = Publisher::<Frame>::at(&address, &[]);
    let mut counts = Publisher::<u64>::at(&address, &[("stream", "counts".into()), ("wait_for", 1.into())]);
    let mut taker = subscriber::<u64>(&address, &[("stream", "counts".into())]);
    counts.send(1_000_000, 7);
    // The publisher's own clock is nine hours on, which is nothing to this box.
    assert!(matches!(taker.next(), Ok(Reading::Aged(age)) if age < Duration::from_secs(60)) && taker.payload == 7);

    let error = subscriber::<f64>(&address, &[]).next().unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains("offers `it` as frame, but node"), "{error}");
    assert!(error.to_string().contains("expects number"), "{error}");
    let error = subscriber::<Frame>(&address, &[("size", [20, 20].into())]).next().unwrap_err().to_string();
    assert!(error.contains("[40, 30, 0, 0]") && error.contains("[20, 20, 0, 0]"), "{error}");
    let twice = Publisher::<u64>::open(&[&[("listen", (*address).into())]]).err().unwrap();
    assert!(twice.to_string().contains("rename one"), "{twice}");
}

#[test]
fn every_tuple_that_a_slow_subscriber_misses_is_counted() {
    let address = free_address();
    let mut publisher = Publisher::<u64>::at(&address, &[("wait_for", 1.into())]);
    let mut taker = subscriber::<u64>(&address, &[]);
    (0..1000).for_each(|number| publisher.send(number, number));
    publisher.sink.close().unwrap();
    let (mut number, mut lost) = (0, 0);
    loop {
        match taker.next().unwrap() {
            Reading::Lost(tuples) => (number, lost) = (number + u64::from(tuples), lost + tuples),
            Reading::End => break,
            _ => assert_eq!(taker.payload, std::mem::replace(&mut number, taker.payload + 1)),
        }
    }
    assert!(number == 1000 && lost > 0, "{number}, {lost}");
}

#[test]
fn a_key_admits_only_those_who_have_it() {
    let (folder, address) = (tempfile::tempdir().unwrap(), free_address());
    let file = folder.path().join("link.key");
    Key::generate().unwrap().save(&file).unwrap();
    let key = [("key_file", file.to_str().unwrap().into())];
    let mut publisher = Publisher::<u64>::at(&address, &[key[0].clone(), ("wait_for", 1.into())]);
    let (mut stranger, mut friend) = (subscriber::<u64>(&address, &[]), subscriber::<u64>(&address, &key));
    publisher.send(0, 7);
    assert!(matches!(friend.next(), Ok(Reading::Aged(_))) && friend.payload == 7);
    assert_eq!(stranger.read(), Ok(Reading::NotYet));

    let open = Publisher::<u64>::open(&[&[("listen", (*address).into()), ("stream", "other".into())]]).err().unwrap();
    assert!(open.to_string().contains("another `key_file`"), "{open}");
}

/// Eight megabytes, which no socket's buffers hide, and a count of how often one was encoded.
struct Bulk;
static ENCODINGS: AtomicUsize = AtomicUsize::new(0);

impl Payload for Bulk {
    const NAME: &'static str = "bulk";

    fn with_shape(_: Shape) -> Self {
        Self
    }

    fn heap_bytes(_: Shape) -> usize {
        8 << 20
    }
}

impl Wire for Bulk {
    fn encode(&self, bytes: &mut Vec<u8>) {
        ENCODINGS.fetch_add(1, Ordering::Relaxed);
        bytes.resize(8 << 20, 0);
    }

    fn decode(&mut self, _: &[u8], _: Shape) -> Result<(), Error> {
        Ok(())
    }
}

#[test]
fn a_payload_of_ones_own_is_encoded_once_for_all_and_not_for_nobody() {
    let address = free_address();
    let mut publisher = Publisher::<Bulk>::at(&address, &[]);
    (0..10).for_each(|number| publisher.send(number, Bulk));
    assert_eq!(ENCODINGS.load(Ordering::Relaxed), 0);
    drop(publisher);

    let mut publisher = Publisher::<Bulk>::at(&address, &[("wait_for", 2.into())]);
    let takers = [(); 2].map(|()| subscriber::<Bulk>(&address, &[]));
    publisher.send(0, Bulk);
    takers.into_iter().for_each(|mut taker| assert!(matches!(taker.next(), Ok(Reading::Aged(_)))));
    assert_eq!(ENCODINGS.load(Ordering::Relaxed), 1);
}

/// Passes bytes both ways, and stops reading the publisher's while `gate` is locked.
fn stalling_proxy(publisher: &str, gate: std::sync::Arc<std::sync::Mutex<()>>) -> String {
    use std::{io::*, net::TcpStream};
    let (listener, mut far) = (TcpListener::bind("127.0.0.1:0").unwrap(), TcpStream::connect(publisher).unwrap());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (mut near, mut bytes) = (listener.accept().unwrap().0, [0; 4096]);
        let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        thread::spawn(move || copy(&mut from, &mut to));
        while let Ok(count @ 1..) = far.read(&mut bytes) {
            drop(gate.lock());
            if near.write_all(&bytes[..count]).is_err() {
                break;
            }
        }
    });
    address
}

/// Each tuple must reach all 50 before the next is sent, so any wait for a stalled one would hang the test.
#[test]
fn stalled_subscribers_hold_up_neither_the_producer_nor_fifty_others() {
    let (address, gate) = (free_address(), std::sync::Arc::default());
    let mut publisher = Publisher::<Frame>::at(&address, &[("wait_for", 52.into())]);
    let take = |address: &str| {
        let endpoint = Endpoint::start(Config { dial: vec![address.into()], ..Config::new("viewer") }).unwrap();
        (endpoint.take("it", TakeOptions::latest()).unwrap(), endpoint)
    };
    let _never_reading = [take(&stalling_proxy(&address, std::sync::Arc::clone(&gate))), take(&address)];
    let mut others: Vec<_> = (0..50).map(|_| take(&address)).collect();
    let mut stall = None;
    // Several times the bytes that a connection may have in flight.
    for number in 0..200 {
        publisher.send(number, frame(number));
        stall.get_or_insert_with(|| gate.lock());
        let expected = encoded(&frame(number));
        for (taker, _) in &mut others {
            let is_right = eventually(|| match taker.receive(Duration::from_secs(1)).unwrap()? {
                Event::Begin(_) => None,
                event => Some(matches!(event, Event::Tuple(it) if it.bytes == Some(&expected))),
            });
            assert!(is_right, "{number}");
        }
    }
}

#[test]
fn a_cameras_own_jpeg_travels_untouched_unless_the_frame_was_changed() {
    let address = free_address();
    let mut publisher = Publisher::<Frame>::at(&address, &[("jpeg", 90.into()), ("wait_for", 2.into())]);
    let endpoint = Endpoint::start(Config { dial: vec![address.clone()], ..Config::new("viewer") }).unwrap();
    let (mut taker, mut decoder) =
        (endpoint.take("it", TakeOptions::latest()).unwrap(), subscriber::<Frame>(&address, &[]));
    let (mut own, mut raw) = (Vec::new(), RawFrame::with_shape(Shape::default()));
    JpegEncoder::default().encode(&frame(0), 30, &mut own).unwrap();

    let changes: [Settings<'_>; 5] = [
        &[],
        &[("rotate", 180.into())],
        &[("flip", "vertical".into())],
        &[("size", [20, 20].into())],
        &[("crop", [0.0, 0.0, 0.5, 1.0].into())],
    ];
    for (number, change) in (0..).zip(changes) {
        decode_jpeg(&own, SIZE, &mut raw).unwrap();
        let (values, mut converted) = (values(&Convert::ABOUT, &[change]), frame(0));
        let mut scratch = vec![0; Convert::needs(&values, &[Shape::picture(40, 30)]).scratch_bytes];
        let outcome = Convert::map(&mut Context::new(header(0), &values, &mut scratch), &raw, &mut converted);
        assert_eq!(outcome, Outcome::Ready);
        publisher.send(number, converted.clone());
        let sent = eventually(|| match taker.receive(Duration::from_secs(1)).unwrap()? {
            Event::Tuple(tuple) => tuple.bytes.map(<[u8]>::to_vec),
            _ => None,
        });
        assert!(matches!(decoder.next(), Ok(Reading::Aged(_))) && decoder.payload.size() == converted.size());
        assert_eq!((sent == own, encoded(&decoder.payload) == encoded(&converted)), (number == 0, number == 0));
    }
}
