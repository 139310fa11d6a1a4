//! Streams on a sound network.

use std::{net::TcpListener, thread, time::Duration};

use lenslet_link::{Encoding, Key, Origin, TakeOptions, Whom};

use super::*;

#[test]
fn lossless_tuples_of_every_size_arrive_whole_in_both_directions() {
    let sizes = [None, Some(0), Some(1), Some(4097), Some(65_519), Some(65_520), Some(921_600), Some(3 << 20), Some(9)];
    let tuples =
        || (0..40).zip(sizes.iter().cycle()).map(|(number, size)| (number, size.map(|it| payload(number, it))));
    for security in [Security::Loopback, Security::Key(Key::generate().unwrap())] {
        let camera = listening("camera", security.clone());
        let hub = dialling("hub", camera.address().unwrap(), security);
        thread::scope(|scope| {
            for (from, to, name) in [(&camera, &hub, "hub"), (&hub, &camera, "camera")] {
                let offer = from.offer("frames", OfferOptions::lossless(Description::of("Frame"), name)).unwrap();
                scope.spawn(move || {
                    for (number, bytes) in tuples().take(20) {
                        assert!(offer.send(header(number), bytes.as_deref(), LONG).unwrap());
                    }
                    assert!(offer.finish(LONG).unwrap());
                });
                let mut taker = to.take("frames", TakeOptions::lossless()).unwrap();
                scope.spawn(move || {
                    tuples()
                        .take(20)
                        .for_each(|(number, bytes)| assert!(next(&mut taker) == Got::Tuple(number, bytes)));
                    assert_eq!(next(&mut taker), Got::End);
                });
            }
        });
        assert_eq!((hub.counters().tuples_received, hub.counters().tuples_sent), (20, 20));
    }
}

#[test]
fn the_dialler_may_start_first_and_use_a_name() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let hub = Endpoint::start(Config::new("hub")).unwrap();
    let from = Whom::Address(format!("localhost:{port}"));
    let mut taker = hub.take("frames", TakeOptions { from, ..TakeOptions::lossless() }).unwrap();
    eventually(|| taker.origin().unwrap_err().to_string().contains("refused"));

    let camera = Endpoint::start(Config { listen: Some(port.to_string()), ..Config::new("camera") }).unwrap();
    let offer = camera.offer("frames", lossless()).unwrap();
    assert!(offer.send(header(3), Some(b"abc"), LONG).unwrap());
    let origin = Origin { node: "camera".into(), description: Description::of("Frame") };
    assert_eq!(taker.receive(LONG).unwrap(), Some(Event::Begin(origin)));
    assert!(matches!(taker.receive(LONG), Ok(Some(Event::Tuple(tuple))) if tuple.header == header(3)));
}

#[test]
fn a_lossless_stream_waits_for_its_taker_while_others_only_watch() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", OfferOptions { queue: 2, ..lossless() }).unwrap();
    let other = dialling("other", camera.address().unwrap(), Security::Loopback);
    let error = other.take("frames", TakeOptions::lossless()).unwrap().receive(LONG).unwrap_err();
    assert!(error.to_string().contains("lossless to node `hub` alone, but node `other`"), "{error}");
    let mut watcher = other.take("frames", TakeOptions::latest()).unwrap();
    assert!(offer.wait_for_takers(1, LONG));

    let sent = [0, 1, 2].map(|number| offer.send(header(number), None, SHORT).unwrap());
    assert_eq!(sent, [true, true, false]);
    assert!(!offer.finish(SHORT).unwrap());
    assert_eq!(account(&mut watcher, 0).0, 2);
    assert_eq!(account(&mut hub.take("frames", TakeOptions::lossless()).unwrap(), 0), (2, 2));
    assert!(offer.finish(LONG).unwrap());
}

#[test]
fn a_mismatch_names_both_sides() {
    let (camera, hub) = pair();
    let description = Description { shape: [640, 480, 3, 1], ..Description::of("Frame") };
    let _offer = camera.offer("frames", OfferOptions::latest(description)).unwrap();
    for (options, expected) in [
        (
            TakeOptions { type_name: Some("Mask".into()), ..TakeOptions::latest() },
            "as Frame, but node `hub` expects Mask",
        ),
        (
            TakeOptions { shape: Some([320, 480, 3, 1]), ..TakeOptions::latest() },
            "[640, 480, 3, 1], but node `hub` has",
        ),
        (TakeOptions::lossless(), "latest-wins, but node `hub` asks for it lossless"),
    ] {
        let error = hub.take("frames", options).unwrap().receive(LONG).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().starts_with("node `camera` offers `frames`"), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    let error = hub.take("frame", TakeOptions::latest()).unwrap().origin().unwrap_err();
    assert_eq!(error.to_string(), "no stream `frame` from any node; on offer: frames");
    assert!(camera.offer("frames", latest()).is_err() && camera.offer("", latest()).is_err());
}

#[test]
fn streams_are_listed_and_taken_from_the_named_node() {
    let hub = listening("hub", Security::Loopback);
    let description = Description { encoding: Encoding::Jpeg, live: true, ..Description::of("Frame") };
    let cameras = ["left", "right"].map(|node| dialling(node, hub.address().unwrap(), Security::Loopback));
    let offers = cameras.each_ref().map(|it| it.offer("frames", OfferOptions::latest(description.clone())).unwrap());
    for node in ["left", "right"] {
        let from = Whom::Node(node.into());
        eventually(|| hub.peer(&from, LONG).unwrap().streams.iter().any(|it| it.description == description));
        let mut taker = hub.take("frames", TakeOptions { from, ..TakeOptions::latest() }).unwrap();
        assert!(matches!(taker.receive(LONG), Ok(Some(Event::Begin(origin))) if origin.node == node));
    }
    drop(offers);
    eventually(|| hub.peers().iter().all(|peer| peer.streams.is_empty()));
}

#[test]
fn nothing_is_encoded_for_nobody() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", latest()).unwrap();
    assert!(offer.send_with(header(0), Duration::ZERO, |_| panic!("encoded")).unwrap());
    let mut taker = hub.take("frames", TakeOptions::latest()).unwrap();
    assert!(offer.wait_for_takers(1, LONG));
    assert!(offer.send(header(1), Some(b"x"), Duration::ZERO).unwrap());
    assert_eq!(next(&mut taker), Got::Tuple(1, Some(b"x".into())));
    drop(taker);
    eventually(|| offer.takers() == 0);
}

#[test]
fn a_stalled_stream_holds_up_no_other_on_its_connection() {
    let (camera, hub) = pair();
    let [stalled, moving] = ["stalled", "moving"].map(|name| camera.offer(name, lossless()).unwrap());
    let [_unread, mut taker] = ["stalled", "moving"].map(|name| hub.take(name, TakeOptions::lossless()).unwrap());
    let big = payload(0, 1 << 20);
    assert_eq!((0..).take_while(|&number| stalled.send(header(number), Some(&big), SHORT).unwrap()).count(), 8);
    for number in 0..100 {
        assert!(moving.send(header(number), None, LONG).unwrap());
        assert_eq!(next(&mut taker), Got::Tuple(number, None));
    }
}

#[test]
fn takers_on_many_threads_share_a_connection() {
    let (camera, hub) = pair();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let (offer, mut taker) =
                (camera.offer(name, lossless()).unwrap(), hub.take(name, TakeOptions::lossless()).unwrap());
            scope.spawn(move || {
                (0..2000).for_each(|number| assert!(offer.send(header(number), Some(b"x"), LONG).unwrap()));
                assert!(offer.finish(LONG).unwrap());
            });
            scope.spawn(move || assert_eq!(account(&mut taker, 0), (2000, 2000)));
        }
    });
}

#[test]
fn a_slow_taker_gets_the_newest_tuple_and_a_gap() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", latest()).unwrap();
    let mut taker = hub.take("frames", TakeOptions { queue: 1, ..TakeOptions::latest() }).unwrap();
    assert!(offer.wait_for_takers(1, LONG));
    (0..100).for_each(|number| assert!(offer.send(header(number), None, Duration::ZERO).unwrap()));
    eventually(|| hub.counters().tuples_received + camera.counters().dropped_sending == 100);
    assert_eq!(next(&mut taker), Got::Gap(Gap { tuples: 99, sequences: 0..99 }));
    assert_eq!(next(&mut taker), Got::Tuple(99, None));
    assert_eq!(hub.counters().dropped_receiving + camera.counters().dropped_sending, 99);
}

#[test]
fn closing_an_endpoint_delivers_its_last_words_and_ends_its_waits() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", latest()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::latest()).unwrap();
    assert!(offer.wait_for_takers(1, LONG));
    assert!(offer.send(header(0), Some(&payload(0, 1 << 20)), LONG).unwrap() && offer.finish(LONG).unwrap());
    drop((offer, camera));
    assert_eq!(account(&mut taker, 0), (1, 1));
    let waiting = thread::spawn(move || taker.receive(Duration::MAX).is_err());
    drop(hub);
    assert!(waiting.join().unwrap());
}
