//! Cuts, silence, restarts, delay and slow links. How soon things recover is checked in the simulation, on its own clock.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    thread,
};

use lenslet_link::{RENUMBERING, TakeOptions};

use super::{
    proxy::{Faults, Proxy},
    *,
};

fn through(faults: Faults) -> (Endpoint, Proxy, Endpoint) {
    let camera = listening("camera", Security::Loopback);
    let proxy = Proxy::to(camera.address().unwrap(), faults);
    let hub = dialling("hub", proxy.address, Security::Loopback);
    (camera, proxy, hub)
}

#[test]
fn a_lossless_stream_survives_cuts_and_silence() {
    let (camera, proxy, hub) = through(Faults::default());
    let offer = camera.offer("frames", lossless()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::lossless()).unwrap();
    let sender = thread::spawn(move || {
        (0..100).for_each(|number| assert!(offer.send(header(number), Some(&payload(number, 100_000)), LONG).unwrap()));
        assert!(offer.finish(LONG).unwrap());
    });
    for number in 0..100 {
        assert!(next(&mut taker) == Got::Tuple(number, Some(payload(number, 100_000))), "{number}");
        // More than a queue after a cut, so the connection is up again.
        if number == 70 {
            proxy.faults.silent.store(true, SeqCst);
            eventually(|| hub.counters().silences > 0 && camera.counters().silences > 0);
            proxy.faults.silent.store(false, SeqCst);
        } else if number % 20 == 0 {
            proxy.cut();
        }
    }
    assert_eq!(next(&mut taker), Got::End);
    sender.join().unwrap();
    assert!(hub.counters().reconnections >= 5);
}

#[test]
fn what_a_latest_taker_missed_in_an_outage_is_a_gap() {
    let (camera, proxy, hub) = through(Faults::default());
    let offer = camera.offer("frames", latest()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::latest()).unwrap();
    assert!(offer.wait_for_takers(1, LONG) && offer.send(header(0), None, LONG).unwrap());
    assert_eq!(next(&mut taker), Got::Tuple(0, None));
    proxy.faults.silent.store(true, SeqCst);
    (1..10).for_each(|number| assert!(offer.send(header(number), None, LONG).unwrap()));
    eventually(|| offer.takers() == 0);
    proxy.faults.silent.store(false, SeqCst);
    proxy.cut();
    assert!(offer.wait_for_takers(1, LONG) && offer.send(header(10), None, LONG).unwrap());
    assert_eq!(next(&mut taker), Got::Gap(Gap { tuples: 9, sequences: 1..10 }));
    assert_eq!(next(&mut taker), Got::Tuple(10, None));
}

#[test]
fn numbers_keep_rising_when_the_sender_restarts() {
    let hub = listening("hub", Security::Loopback);
    let [mut own, mut relayed] = ["own", "relayed"].map(|name| hub.take(name, TakeOptions::lossless()).unwrap());
    for start in 0..3 {
        let camera = dialling("camera", hub.address().unwrap(), Security::Loopback);
        let offers = [("own", false, 0), ("relayed", true, 10 * start)].map(|(name, relayed, number)| {
            let offer = camera.offer(name, OfferOptions { relayed, ..lossless() }).unwrap();
            assert!(offer.send(header(number), None, LONG).unwrap());
            offer
        });
        if start > 0 {
            assert_eq!([next(&mut own), next(&mut relayed)], [const { Got::Restart(Restart::Sender) }; 2]);
            assert_eq!(next(&mut relayed), Got::Gap(Gap { tuples: 9, sequences: 10 * start - 9..10 * start }));
        }
        assert_eq!(next(&mut own), Got::Tuple(start * RENUMBERING, None));
        assert_eq!(next(&mut relayed), Got::Tuple(10 * start, None));
        drop((camera, offers));
    }
}

#[test]
fn a_restarted_taker_is_told_what_it_missed_and_gets_no_repeat() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", lossless()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::lossless()).unwrap();
    (0..3).for_each(|number| assert!(offer.send(header(number), None, LONG).unwrap()));
    assert_eq!(next(&mut taker), Got::Tuple(0, None));
    eventually(|| hub.counters().tuples_received == 3);
    drop((hub, taker));
    eventually(|| offer.takers() == 0);

    assert!(offer.send(header(3), None, LONG).unwrap());
    let hub = dialling("hub", camera.address().unwrap(), Security::Loopback);
    let mut taker = hub.take("frames", TakeOptions::lossless()).unwrap();
    let expected = [Got::Restart(Restart::Taker), Got::Gap(Gap { tuples: 3, sequences: 0..3 }), Got::Tuple(3, None)];
    assert_eq!([(); 3].map(|()| next(&mut taker)), expected);
}

#[test]
fn the_clock_offset_is_right_to_a_millisecond_behind_a_delay_while_frames_flow() {
    const AHEAD_NS: u64 = 123_456_789_000;
    let clock = Config::new("hub").clock;
    let ahead = Arc::new(move || clock() + AHEAD_NS);
    let config = Config { listen: Some("0".into()), clock: ahead.clone(), ..Config::new("camera") };
    let camera = Endpoint::start(config).unwrap();
    let faults = Faults { delay: Duration::from_millis(20), bytes_per_s: Some(4e6), ..Faults::default() };
    let proxy = Proxy::to(camera.address().unwrap(), faults);
    let hub = dialling("hub", proxy.address, Security::Loopback);
    let offer = camera.offer("frames", latest()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::latest()).unwrap();
    let (frame, mut right) = (payload(0, 307_200), 0);
    // On a busy machine the first pings may all be late.
    eventually(|| {
        assert!(offer.send(Header { captured_ns: AHEAD_NS + 5_000_000_000, ..header(0) }, Some(&frame), LONG).unwrap());
        if let Some(Event::Tuple(tuple)) = taker.receive(SHORT).unwrap() {
            right = if tuple.local_captured_ns().abs_diff(5_000_000_000) < 1_000_000 { right + 1 } else { 0 };
        }
        right == 10
    });
    assert!(hub.peers()[0].round_trip >= Duration::from_millis(40));
}

#[test]
fn a_stalled_subscriber_holds_up_neither_the_producer_nor_fifty_others() {
    let (camera, proxy, stalled) = through(Faults::default());
    let offer = camera.offer("frames", latest()).unwrap();
    let hubs: Vec<_> = (0..51).map(|_| dialling("hub", camera.address().unwrap(), Security::Loopback)).collect();
    let mut takers: Vec<_> = hubs.iter().map(|hub| hub.take("frames", TakeOptions::latest()).unwrap()).collect();
    // One is behind a dead network, and one never receives.
    let _stalled = (stalled.take("frames", TakeOptions::latest()).unwrap(), takers.pop());
    assert!(offer.wait_for_takers(52, LONG));
    proxy.faults.silent.store(true, SeqCst);
    for number in 0..30 {
        let frame = payload(number, 200_000);
        assert!(offer.send(header(number), Some(&frame), Duration::ZERO).unwrap());
        let expected = Got::Tuple(number, Some(frame));
        takers.iter_mut().for_each(|taker| assert!(next(taker) == expected));
    }
    proxy.cut();
}
