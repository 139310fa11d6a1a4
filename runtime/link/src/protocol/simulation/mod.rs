//! The protocol under seeded faults. A camera sends a lossless stream, a latest-wins stream and side messages to a hub.

mod network;

use std::sync::Arc;

use self::network::{Network, STEP_NS};
use crate::{Description, Event, Header, OfferOptions, RENUMBERING, Restart, TakeOptions, Whom, limits::MS};

const SECOND: u64 = 1000 * MS;
const CAMERA: usize = 0;
const HUB: usize = 1;
/// The numbers that both nodes give the streams.
const LOSSLESS: u32 = 1;
const LATEST: u32 = 2;

/// What the hub has made of one stream.
#[derive(Default)]
struct Tally {
    next: Option<u64>,
    restarts: u64,
    missing: u64,
    bytes: u64,
    /// When the newest tuple came, and the longest that any took.
    last_ns: u64,
    slowest_ns: u64,
}

struct Run {
    net: Network,
    /// Each stream's period, and its largest tuple.
    loads: [(u64, usize); 2],
    sent: [u64; 2],
    tallies: [Tally; 2],
    /// Side messages sent, and the last read.
    mail: (u64, u64),
    mail_missed_or_repeated: u64,
    reading: bool,
}

impl Run {
    fn new(net: Network, loads: [(u64, usize); 2]) -> Self {
        let (sent, tallies, mail, mail_missed_or_repeated) = Default::default();
        let mut run = Self { net, loads, sent, tallies, mail, mail_missed_or_repeated, reading: true };
        run.boot(CAMERA);
        run.boot(HUB);
        run
    }

    fn boot(&mut self, host: usize) {
        let [first, second] = [(); 2].map(|()| self.net.rng.u32(4..12));
        let (node, frame) = (&mut self.net.hosts[host].node, || Description::of("Frame"));
        if host == CAMERA {
            node.offer("all", true, OfferOptions { queue: first, ..OfferOptions::lossless(frame(), "hub") }).unwrap();
            node.offer("new", true, OfferOptions { queue: second, ..OfferOptions::latest(frame()) }).unwrap();
            self.sent = [0; 2];
        } else {
            node.take("all", TakeOptions { queue: first, ..TakeOptions::lossless() }, 0).unwrap();
            node.take("new", TakeOptions { queue: second - 3, ..TakeOptions::latest() }, 0).unwrap();
            self.tallies = Default::default();
        }
    }

    fn pass(&mut self, duration_ns: u64) {
        for _ in 0..duration_ns / STEP_NS {
            self.send();
            self.net.step();
            if self.reading {
                self.receive();
            }
        }
    }

    fn send(&mut self) {
        let now_ns = self.net.now_ns;
        let node = &mut self.net.hosts[CAMERA].node;
        for ((stream, (period_ns, most_bytes)), sent) in (1..).zip(self.loads).zip(&mut self.sent) {
            if period_ns > 0 && now_ns.is_multiple_of(period_ns) && node.has_room(stream) {
                let mut bytes = node.buffer(stream);
                *Arc::make_mut(&mut bytes) = vec![*sent as u8; self.net.rng.usize(most_bytes / 2..=most_bytes)];
                let header =
                    Header { sequence: *sent, time_ns: bytes.len() as u64, captured_ns: now_ns, ..Header::default() };
                node.push(stream, header, Some(bytes), now_ns).unwrap();
                *sent += 1;
            }
        }
        if now_ns.is_multiple_of(20 * MS) {
            self.mail.0 += u64::from(node.send_message(Some("hub"), &(self.mail.0 + 1).to_le_bytes()));
        }
    }

    fn receive(&mut self) {
        let (now_ns, clock_ns) = (self.net.now_ns, self.net.clock_ns(HUB));
        let node = &mut self.net.hosts[HUB].node;
        for (channel, tally) in [LOSSLESS, LATEST].into_iter().zip(&mut self.tallies) {
            let mut held = None;
            while let Some(entry) = node.receive(channel, held.take(), clock_ns) {
                tally.add(entry.unwrap().lend(&mut held), now_ns);
            }
        }
        while let Some(message) = node.receive_message() {
            let number = u64::from_le_bytes(message.bytes.try_into().unwrap());
            self.mail_missed_or_repeated += u64::from(number != self.mail.1 + 1);
            self.mail.1 = number;
        }
    }

    /// Rounds of faults. After most, the streams must be back within 3 s; after the rest, the next comes at once.
    fn suffer(&mut self, rounds: usize, restarts: bool) {
        for round in 0..rounds {
            let rng = &mut self.net.rng;
            let (kind, told, outage_ns) = (rng.u8(..5), [rng.bool(), rng.bool()], rng.u64(..8).pow(2) * 100 * MS);
            let (hurried, pause_ns) = (rng.u8(..3) == 0, rng.u64(..1200 * MS));
            self.net.silent_until_ns = self.net.now_ns + outage_ns;
            match usize::from(kind) {
                host @ (CAMERA | HUB) if restarts => {
                    self.net.restart(host);
                    self.boot(host);
                }
                2 => {}
                3 => (self.reading, self.net.silent_until_ns) = (false, 0),
                _ => self.net.cut(told),
            }
            self.pass(outage_ns);
            self.reading = true;
            let back_ns = self.net.now_ns;
            self.pass(if hurried { pause_ns } else { 3 * SECOND });
            let flowing = self.tallies.iter().all(|tally| tally.last_ns > back_ns + 2500 * MS);
            assert!(hurried || flowing, "round {round}, fault {kind}");
        }
    }

    fn offset_error_ns(&self) -> u64 {
        let truth_ns = self.net.clock_ns(CAMERA).wrapping_sub(self.net.clock_ns(HUB)).cast_signed();
        self.net.hosts[HUB].node.peers(&Whom::Any)[0].clock_offset_ns.abs_diff(truth_ns)
    }
}

impl Tally {
    /// Checks that every number is a tuple or in a gap, once.
    fn add(&mut self, event: Event<'_>, now_ns: u64) {
        let numbers = match event {
            Event::Tuple(tuple) => {
                let (header, bytes) = (tuple.header, tuple.bytes.unwrap());
                assert!(bytes == vec![(header.sequence % RENUMBERING) as u8; header.time_ns as usize]);
                (self.last_ns, self.slowest_ns) = (now_ns, self.slowest_ns.max(now_ns - header.captured_ns));
                self.bytes += header.time_ns;
                header.sequence..header.sequence + 1
            }
            Event::Gap(gap) => {
                assert_eq!(gap.tuples, gap.sequences.end - gap.sequences.start);
                self.missing += gap.tuples;
                gap.sequences
            }
            Event::Restart(Restart::Sender) => {
                self.restarts += 1;
                return self.next = Some(self.restarts * RENUMBERING);
            }
            Event::Restart(Restart::Taker) => return self.next = Some(0),
            Event::Begin(_) | Event::End => return,
        };
        assert_eq!(numbers.start, self.next.replace(numbers.end).unwrap_or(numbers.start));
    }
}

fn stormy(seed: u64) -> Run {
    Run::new(Network::new(seed, seed % 5 * 10 * MS, 2_000_000), [(10 * MS, 12_000), (33 * MS, 20_000)])
}

#[test]
fn lost_connections_lose_and_repeat_nothing() {
    for seed in 0..10 {
        let mut run = stormy(seed);
        run.suffer(15, false);
        run.loads = [(0, 0); 2];
        for stream in [LOSSLESS, LATEST] {
            run.net.hosts[CAMERA].node.end(stream);
        }
        run.pass(4 * SECOND);
        assert!(run.net.hosts[CAMERA].node.is_finished(LOSSLESS), "seed {seed}");
        assert_eq!(run.tallies.each_ref().map(|tally| tally.next), run.sent.map(Some), "seed {seed}");
        assert_eq!((run.tallies[0].missing, run.mail_missed_or_repeated), (0, 0), "seed {seed}");
        assert!(run.tallies[1].missing > 0 && run.mail.1 + 10 > run.mail.0, "seed {seed}");
    }
}

#[test]
fn through_restarts_every_number_is_accounted_for_and_nothing_piles_up() {
    for seed in 0..5 {
        let mut run = stormy(seed);
        run.suffer(40, true);
        run.pass(3 * SECOND);
        for host in &run.net.hosts {
            assert!(host.node.sessions.len() == 1 && host.node.feeds.len() <= 2, "seed {seed}");
        }
    }
}

#[test]
fn a_slow_link_is_filled_but_delays_frames_little() {
    for (bytes_per_s, frame_bytes) in [(50_000, 10_000), (1_000_000, 100_000), (10_000_000, 900_000)] {
        let mut run = Run::new(Network::new(1, 20 * MS, bytes_per_s), [(0, 0), (33 * MS, frame_bytes)]);
        run.pass(3 * SECOND);
        run.tallies[1] = Tally::default();
        run.pass(10 * SECOND);
        let (Tally { slowest_ns, bytes, .. }, frame_ns) = (&run.tallies[1], frame_bytes as u64 * SECOND / bytes_per_s);
        assert!(*slowest_ns < frame_ns + 300 * MS, "{} ms at {bytes_per_s}", slowest_ns / MS);
        assert!(*bytes > 9 * bytes_per_s, "{bytes} bytes at {bytes_per_s}");
    }
}

#[test]
fn a_long_fast_link_drops_no_frame() {
    let mut run = Run::new(Network::new(1, 100 * MS, 50_000_000), [(0, 0), (33 * MS, 300_000)]);
    run.pass(4 * SECOND);
    run.tallies[1] = Tally::default();
    run.pass(6 * SECOND);
    assert!(run.tallies[1].missing == 0 && run.tallies[1].slowest_ns < 120 * MS);
}

#[test]
fn the_clock_stays_right_to_a_millisecond_though_it_drifts_and_the_link_is_full() {
    for loads in [[(0, 0); 2], [(0, 0), (33 * MS, 30_000)], [(0, 0), (33 * MS, 100_000)], [(MS, 30_000), (0, 0)]] {
        let mut run = Run::new(Network::new(1, 20 * MS, 1_000_000), loads);
        for _ in 0..120 {
            run.pass(SECOND / 2);
            assert!(run.offset_error_ns() < MS, "{} ns under {loads:?}", run.offset_error_ns());
        }
    }
}

#[test]
fn messages_reach_a_node_that_is_back_before_its_old_connection_times_out() {
    for (newer, expected, dropped) in [(None, b"old", 0), (Some(b"new"), b"new", 1)] {
        let mut net = Network::new(1, MS, 1_000_000);
        let pass = |net: &mut Network, duration_ns| (0..duration_ns / STEP_NS).for_each(|_| net.step());
        let (dialler, listener) = (net.dialler, 1 - net.dialler);
        let name = net.hosts[dialler].node.name.clone();
        pass(&mut net, 1500 * MS);
        net.restart(dialler);
        assert!(net.hosts[listener].node.send_message(Some(&name), b"old"));
        pass(&mut net, 100 * MS);
        assert_eq!(net.hosts[listener].node.sessions.len(), 2);
        newer.inspect(|bytes| assert!(net.hosts[listener].node.send_message(Some(&name), *bytes)));
        pass(&mut net, 3 * SECOND);
        let read: Vec<_> =
            std::iter::from_fn(|| net.hosts[dialler].node.receive_message()).map(|it| it.bytes).collect();
        assert_eq!(read, [expected]);
        assert_eq!(net.hosts[listener].node.effects.counters.dropped_messages, dropped);
    }
}
