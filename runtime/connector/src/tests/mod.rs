//! The senders and receivers, on a broker that is only memory.

mod ordering;
mod working;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{About, Context, Error, Header, Reading, Run, Setting, Setup, ValueSpec, Values};

use crate::{declare::*, message::compose, *};

#[derive(Default)]
struct Broker {
    queue: VecDeque<Vec<u8>>,
    unacknowledged: BTreeMap<u64, Vec<u8>>,
    receipts: u64,
    sent: Vec<serde_json::Value>,
    set_aside: Vec<String>,
    is_down: bool,
    /// It confirms nothing that this operator sends.
    blocks: Option<&'static str>,
}

struct Fake(Arc<Mutex<Broker>>, String);

impl Fake {
    fn with<R>(&self, work: impl FnOnce(&mut Broker) -> R) -> Result<R, Error> {
        let mut broker = lock(&self.0);
        if broker.is_down { Err(Error::failed("it is down")) } else { Ok(work(&mut broker)) }
    }
}

impl Connector for Fake {
    const NAME: &'static str = "fake";
    const VALUES: &'static [ValueSpec] = &[];
    const KEEPS: bool = true;

    fn open(setup: &Setup<'_>, _: Role<'_>) -> Result<Self, Error> {
        Ok(Self(of_run(setup.run), setup.name.into()))
    }

    fn connect(&mut self) -> Result<(), Error> {
        let mut broker = lock(&self.0);
        while let Some((_, message)) = (self.1 == "source").then(|| broker.unacknowledged.pop_last()).flatten() {
            broker.queue.push_front(message);
        }
        drop(broker);
        self.with(|_| ())
    }

    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
        while self.with(|broker| broker.blocks == Some(&self.1))? {
            thread::sleep(Duration::from_millis(1));
        }
        let heads = messages.iter().map(|it| serde_json::from_slice(it.split(|&byte| byte == b'\n').next().unwrap()));
        self.with(|broker| broker.sent.extend(heads.map(Result::unwrap)))
    }

    fn receive(&mut self, _: Duration) -> Result<Option<Delivery>, Error> {
        thread::sleep(Duration::from_micros(200));
        self.with(|broker| {
            let bytes = broker.queue.pop_front()?;
            broker.receipts += 1;
            broker.unacknowledged.insert(broker.receipts, bytes.clone());
            Some(Delivery { bytes, receipt: broker.receipts })
        })
    }

    fn acknowledge(&mut self, receipt: u64) -> Result<(), Error> {
        self.with(|broker| assert!(broker.unacknowledged.remove(&receipt).is_some(), "a void receipt was used"))
    }

    fn set_aside(&mut self, delivery: &Delivery, reason: &str) -> Result<(), Error> {
        self.with(|broker| broker.set_aside.push(reason.into()))?;
        self.acknowledge(delivery.receipt)
    }
}

struct Rig {
    run: Run,
    values: Values,
    broker: Arc<Mutex<Broker>>,
    given: u64,
}

impl Rig {
    fn new(settings: &[(&str, Setting)]) -> Self {
        const ALL: &[ValueSpec] = &[
            CAMERA.spec(),
            ONLY.spec(),
            QUOTA.spec(),
            KEEP_FREE.spec(),
            PATIENCE.spec(),
            CONFIRMED_BY.spec(),
            IDLE.spec(),
        ];
        let (run, mut values) = (Run::default(), Values::defaults(&About::new("fake", "").values(ALL)));
        settings.iter().for_each(|(key, setting)| values.set(key, setting.clone()).unwrap());
        Self { broker: of_run(&run), run, values, given: 0 }
    }

    fn setup<'a>(&'a self, name: &'a str, recorded: bool) -> Setup<'a> {
        let mut setup = Setup::new(name, &self.values, &self.run);
        setup.recorded = recorded;
        setup
    }

    fn source(&self, is_ordered: bool) -> Receiver {
        let intake = Intake { prefetch: 4, waiting_bytes: usize::MAX, is_ordered };
        Receiver::open::<Fake>(&self.setup("source", false), intake).unwrap()
    }

    fn sink(&self, name: &str, recorded: bool) -> Sender {
        Sender::json::<Fake>(&self.setup(name, recorded), "count").unwrap()
    }

    /// Queues the frames of these indexes, each numbered ten times that.
    fn publish(&self, indexes: impl IntoIterator<Item = u64>) {
        let origin =
            |index| Origin { camera: "north".into(), index: Some(index), frame: 10 * index, ..Origin::default() };
        let messages = indexes.into_iter().map(|index| compose("frame", &origin(index), &Body::Raw(b"pixels")));
        lock(&self.broker).queue.extend(messages);
    }

    /// The next tuple's header, and its camera's number. Its payload's address is its sequence number.
    fn read(&mut self, source: &mut Receiver) -> (Header, u64) {
        let (mut header, mut frame) = (Header::new(self.given, Duration::ZERO), 0);
        wait_until(|| {
            let mut decode = |_: &str, origin: Option<&Origin>, _: Body<'_>| {
                frame = origin.unwrap().frame;
                Ok(())
            };
            let Reading::At(time) = source.read(header, self.given as usize, &mut decode).unwrap() else {
                return false;
            };
            header.time = time;
            true
        });
        self.given += 1;
        (header, frame)
    }

    fn send(&self, sink: &mut Sender, header: Header, body: &Body<'_>) -> Result<(), Error> {
        sink.send(&mut Context::new(header, &self.values, &mut []), body)
    }

    fn until(&self, condition: impl Fn(&Broker) -> bool) {
        wait_until(|| condition(&lock(&self.broker)));
    }

    fn sent(&self, field: &str) -> Vec<serde_json::Value> {
        lock(&self.broker).sent.iter().map(|message| message[field].clone()).collect()
    }
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain");
        thread::sleep(Duration::from_millis(1));
    }
}
