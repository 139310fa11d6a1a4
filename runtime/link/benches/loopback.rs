//! The link against a bare TCP socket, over loopback: `cargo bench -p lenslet-link`.
//!
//! Each end has a thread, pinned to its own core. The contenders take turns, and each keeps its best round. The link's
//! times include copying each tuple into its buffer, which the bare socket does not need.

use std::{
    hint::black_box,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::{Duration, Instant},
};

use lenslet_link::{
    Config, Description, Endpoint, Event, Header, Key, Offer, OfferOptions, Security, TakeOptions, Taker,
};

const ROUNDS: usize = 15;
const SMALL_BYTES: usize = 64;
const LONG: Duration = Duration::from_secs(10);

/// One end of a two-way connection.
trait End: Send {
    fn send(&mut self, bytes: &[u8]);
    fn receive(&mut self, size: usize);
}

struct Bare(TcpStream, Vec<u8>);

impl End for Bare {
    fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    fn receive(&mut self, size: usize) {
        self.1.resize(size.max(self.1.len()), 0);
        self.0.read_exact(black_box(&mut self.1[..size])).unwrap();
    }
}

struct Link {
    offer: Offer,
    taker: Taker,
    _endpoint: Endpoint,
}

impl End for Link {
    fn send(&mut self, bytes: &[u8]) {
        assert!(self.offer.send(Header::default(), Some(bytes), LONG).unwrap());
    }

    fn receive(&mut self, size: usize) {
        loop {
            if let Event::Tuple(tuple) = self.taker.receive(LONG).unwrap().unwrap() {
                return assert_eq!(black_box(tuple.bytes).unwrap().len(), size);
            }
        }
    }
}

type Ends = [Box<dyn End>; 2];

fn bare() -> Ends {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    [TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0].map(|socket| {
        socket.set_nodelay(true).unwrap();
        Box::new(Bare(socket, Vec::new())) as _
    })
}

fn link(security: Security) -> Ends {
    let near = Endpoint::start(Config { listen: Some("0".into()), security: security.clone(), ..Config::new("near") });
    let dial = vec![near.as_ref().unwrap().address().unwrap().to_string()];
    let far = Endpoint::start(Config { dial, security, ..Config::new("far") });
    [(near.unwrap(), "far"), (far.unwrap(), "near")].map(|(endpoint, other)| {
        let offer = endpoint.offer("stream", OfferOptions::lossless(Description::of("Bytes"), other)).unwrap();
        let taker = endpoint.take("stream", TakeOptions::lossless()).unwrap();
        Box::new(Link { offer, taker, _endpoint: endpoint }) as _
    })
}

/// Runs each end's part on its own core, and returns the near end's figure.
fn run(
    [near_end, far_end]: &mut Ends,
    near: impl FnOnce(&mut dyn End) -> f64 + Send,
    far: impl FnOnce(&mut dyn End) + Send,
) -> f64 {
    thread::scope(|scope| {
        scope.spawn(|| pinned(1, || far(&mut **far_end)));
        scope.spawn(|| pinned(0, || near(&mut **near_end))).join().unwrap()
    })
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn pinned<T>(core: usize, work: impl FnOnce() -> T) -> T {
    #[cfg(target_os = "linux")]
    {
        let mut cores = rustix::thread::CpuSet::new();
        cores.set(core);
        let _ = rustix::thread::sched_setaffinity(None, &cores);
    }
    work()
}

/// Microseconds for each frame of a stream that is sent as fast as it goes.
fn frame_us(ends: &mut Ends, size: usize) -> f64 {
    let (frame, frames) = (vec![7; size], 50_000_000 / size);
    let near = |end: &mut dyn End| {
        let began = Instant::now();
        (0..frames).for_each(|_| end.send(&frame));
        end.receive(1);
        began.elapsed().as_secs_f64() * 1e6 / frames as f64
    };
    run(ends, near, |end| {
        (0..frames).for_each(|_| end.receive(size));
        end.send(&[0]);
    })
}

/// Half of the median round trip of a small tuple, in microseconds, with a `pause` before each.
fn latency_us(ends: &mut Ends, trips: usize, pause: Duration) -> f64 {
    let near = |end: &mut dyn End| {
        let trip = |_| {
            thread::sleep(pause);
            let began = Instant::now();
            end.send(&[7; SMALL_BYTES]);
            end.receive(SMALL_BYTES);
            began.elapsed()
        };
        let mut times: Vec<_> = (0..trips).map(trip).collect();
        times.sort();
        times[trips / 2].as_secs_f64() * 1e6 / 2.0
    };
    run(ends, near, |end| {
        for _ in 0..trips {
            end.receive(SMALL_BYTES);
            end.send(&[7; SMALL_BYTES]);
        }
    })
}

fn main() {
    let mut contenders = [bare(), link(Security::Loopback), link(Security::Key(Key::generate().unwrap()))];
    let mut best = |measure: &dyn Fn(&mut Ends) -> f64| {
        let rounds = (0..ROUNDS).map(|_| contenders.each_mut().map(measure));
        rounds.fold([f64::MAX; 3], |best, round| std::array::from_fn(|place| best[place].min(round[place])))
    };
    println!("| Case | Bare TCP | Link | Encrypted link |\n| --- | --- | --- | --- |");
    for (name, size) in [("RGB", 640 * 480 * 3), ("grey", 640 * 480)] {
        let [bare, plain, sealed] = best(&|ends| frame_us(ends, size)).map(|us| size as f64 / us);
        let beside = |rate: f64| format!("{rate:.0} MB/s ({:.0}%)", 100.0 * rate / bare);
        println!("| 640×480 {name} frames | {bare:.0} MB/s | {} | {} |", beside(plain), beside(sealed));
    }
    for (name, trips, pause_ms) in [("back to back", 500, 0), ("10 ms apart", 7, 10)] {
        let [bare, plain, sealed] = best(&|ends| latency_us(ends, trips, Duration::from_millis(pause_ms)));
        let beside = |us: f64| format!("{us:.1} µs ({:.2}×)", us / bare);
        println!("| Latency of {SMALL_BYTES} bytes, {name} | {bare:.1} µs | {} | {} |", beside(plain), beside(sealed));
    }
}
