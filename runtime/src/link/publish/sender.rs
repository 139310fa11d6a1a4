//! Sending each tuple to the whole stream and to the streams that are made of it, whatever its type.

use std::{
    any::Any,
    cmp::Reverse,
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use lenslet_core::{Error, Setup, Stop};
use lenslet_link::{Delivery, Endpoint, Header, Offer, OfferOptions};
use lenslet_operators::payload::bound;

use super::{
    DIAL, LISTEN, LOSSLESS, SLOTS, STREAM, WAIT_FOR,
    desk::{Desk, Slot},
    max_delay,
    regions::{self, Area},
    sending_queue,
};
use crate::link::{
    Codec, TICK, bound as bounds,
    codec::quality,
    describe,
    endpoints::{self, given, now_ns},
    lock, nanoseconds,
};

/// For a subscriber that asks for JPEG of a raw stream.
const USUAL_QUALITY: u8 = 85;
/// What is under way gets this long to leave, unless it is lossless and the run goes on.
const GRACE: Duration = Duration::from_secs(1);
/// A stream whose clock falls this far behind the real one is no camera's, and its tuples count as new.
const MOST_LAG_NS: i64 = 2_000_000_000;

/// The payload of so many tuples ago.
pub(super) type Past<'a> = dyn Fn(usize) -> Option<&'a dyn Any> + 'a;

pub(super) struct Sender {
    name: String,
    desk: Arc<Desk>,
    clerk: Option<JoinHandle<()>>,
    wait_for: usize,
    /// The slots that get this tuple, each with its area if it has a region and the picture shows that.
    due: Vec<(Arc<Slot>, Option<Area>)>,
    /// A picture for each of `due`.
    parts: Vec<Box<dyn Any + Send>>,
    whole_sent: u64,
    /// The real clock minus the stream's, for the tuple that came soonest after its capture.
    epoch_ns: Option<i64>,
    quality: Option<u8>,
    courier: Courier,
    _endpoint: Arc<Endpoint>,
}

struct Courier {
    codec: Codec,
    stop: Stop,
    stopped: Option<Instant>,
}

impl Courier {
    fn has_given_up(&mut self) -> bool {
        self.stop.is_requested() && self.stopped.get_or_insert_with(Instant::now).elapsed() > GRACE
    }

    /// Waits for room while `is_wanted`. Says whether it was sent.
    fn deliver(
        &mut self,
        offer: &Offer,
        header: Header,
        (payload, quality): (Option<&dyn Any>, Option<u8>),
        is_wanted: impl Fn() -> bool,
    ) -> Result<bool, Error> {
        while is_wanted() && !self.has_given_up() {
            let is_sent = match payload {
                Some(payload) => offer.send_with(header, TICK, |bytes| self.codec.encode(payload, quality, bytes))?,
                None => offer.send(header, None, TICK)?,
            };
            if is_sent {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Sender {
    pub(super) fn open(setup @ &Setup { name, values, run, .. }: &Setup<'_>, codec: Codec) -> Result<Self, Error> {
        let (payload, scissors, shape) = (codec.payload, codec.scissors, bounds::input(setup, codec.payload));
        let (dial, usual) = (given(values, &DIAL), endpoints::usual_listener(values));
        let listen = given(values, &LISTEN).or(dial.is_none().then_some(&usual));
        let (endpoint, name) = (endpoints::shared(values, listen, dial)?, given(values, &STREAM).unwrap_or(name));

        let (lossless, capacity, quality) = (values.get(&LOSSLESS), values.get(&SLOTS), quality(values));
        let options = OfferOptions {
            delivery: if lossless { Delivery::Lossless { taker: None } } else { Delivery::Latest },
            queue: sending_queue(values, payload.bytes(shape)) as u32,
            on_request: capacity > 0,
            ..OfferOptions::latest(describe(payload, shape, quality.is_some(), !lossless))
        };
        let (whole, max_delay) = (endpoint.offer(name, options.clone())?, max_delay(values));
        let (slots, is_closed) = Default::default();
        let desk = Arc::new(Desk { whole, options, payload, shape, scissors, max_delay, capacity, slots, is_closed });
        let attended = desk.clone();
        let clerk =
            (capacity > 0).then(|| thread::Builder::new().name("requests".into()).spawn(move || attended.attend()));
        endpoint.address().inspect(|address| log::info!("publishing `{name}` on {address}"));
        Ok(Self {
            name: name.into(),
            desk,
            clerk: clerk.transpose().map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?,
            wait_for: values.get(&WAIT_FOR).max(lossless.into()),
            due: Vec::with_capacity(capacity),
            parts: scissors.iter().flat_map(|scissors| (0..capacity).map(|_| (scissors.make)(shape))).collect(),
            whole_sent: 0,
            epoch_ns: None,
            quality,
            courier: Courier { codec, stop: run.stop.clone(), stopped: None },
            _endpoint: endpoint,
        })
    }

    pub(super) fn send(&mut self, header: lenslet_core::Header, past: &Past<'_>) -> Result<(), Error> {
        if let (Some(scissors), Some(picture)) = (self.desk.scissors, past(0))
            && !(scissors.extent)(picture).fits(bound(self.desk.shape))
        {
            let cause =
                format!("a picture is {}, over its bound of {}", (scissors.extent)(picture), bound(self.desk.shape));
            return Err(Error::input(format!("{cause}; raise the `size` of the operator that gives it")));
        }
        self.await_subscribers();
        let lenslet_core::Header { sequence, generation, time, .. } = header;
        let time_ns = nanoseconds(time);
        let header = Header { sequence, time_ns, captured_ns: self.captured_ns(time_ns), generation, round: 0 };

        // A lossless stream whose subscribers all take parts of it must not wait for one that takes the whole.
        let (desk, was_taken) = (&self.desk, self.whole_sent > self.desk.options.queue.into());
        let is_wanted = || !desk.is_lossless() || was_taken || desk.whole.takers() > 0 || lock(&desk.slots).is_empty();
        self.whole_sent += u64::from(self.courier.deliver(&desk.whole, header, (past(0), self.quality), is_wanted)?);

        self.choose_slots(time, past);
        let sent = (0..self.due.len()).try_for_each(|place| self.send_slot(place, header, past));
        self.due.clear();
        sent
    }

    fn await_subscribers(&mut self) {
        let wanted = std::mem::take(&mut self.wait_for);
        if wanted == 0 {
            return;
        } else if self.desk.subscribers() < wanted {
            log::info!("`{}` waits for {wanted} subscriber{}", self.name, if wanted == 1 { "" } else { "s" });
        }
        while self.desk.subscribers() < wanted && !self.courier.stop.is_requested() {
            thread::sleep(TICK / 10);
        }
        // One firmware's subscriptions come together, and all should start at the same tuple.
        thread::sleep(TICK);
    }

    fn captured_ns(&mut self, time_ns: u64) -> u64 {
        let offset_ns = now_ns().wrapping_sub(time_ns).cast_signed();
        let recent = self.epoch_ns.filter(|&epoch_ns| offset_ns.saturating_sub(epoch_ns) < MOST_LAG_NS);
        time_ns.wrapping_add_signed(*self.epoch_ns.insert(recent.map_or(offset_ns, |epoch_ns| epoch_ns.min(offset_ns))))
    }

    /// Fills `due`, the largest region first, so that each is cut before those within it.
    fn choose_slots(&mut self, time: Duration, past: &Past<'_>) {
        for slot in lock(&self.desk.slots).iter() {
            let Some(payload) = past(slot.request.delay as usize) else { continue };
            // The margin keeps a tuple that is due exactly on paper from being missed by a nanosecond.
            let beat = slot.request.rate_hz.map(|rate| ((time.as_secs_f64() + 1e-6) * rate + 1.0) as u64);
            if beat.is_none_or(|beat| slot.beat.swap(beat, Ordering::Relaxed) != beat) {
                let region = slot.request.region.zip(self.desk.scissors);
                self.due
                    .push((slot.clone(), region.and_then(|(region, cutter)| regions::find(region, cutter, payload))));
            }
        }
        self.due.sort_unstable_by_key(|(_, area)| Reverse(area.map(regions::pixels)));
    }

    fn send_slot(&mut self, place: usize, header: Header, past: &Past<'_>) -> Result<(), Error> {
        let (slot, area) = &self.due[place];
        let mut payload = past(slot.request.delay as usize).filter(|_| slot.request.region.is_none() || area.is_some());
        if let (Some(whole), Some(area), Some(scissors)) = (payload, *area, self.desk.scissors) {
            let (made, rest) = self.parts.split_at_mut(place);
            let alike = made.iter().zip(&self.due).filter(|(_, (other, _))| other.request.delay == slot.request.delay);
            let around = alike.filter_map(|(part, (_, outer))| Some((&**part as &dyn Any, (*outer)?)));
            let (source, area) = regions::smallest_around(area, around).unwrap_or((whole, area));
            (scissors.cut)(source, area, &mut *rest[0]);
            payload = Some(&*rest[0]);
        }
        let quality = slot.is_jpeg.then(|| self.quality.unwrap_or(USUAL_QUALITY));
        let is_wanted = || !slot.is_freed.load(Ordering::Relaxed);
        self.courier.deliver(&slot.offer, header, (payload, quality), is_wanted).map(drop)
    }

    /// A firmware that is stopped may come back, so only a stream that ends by itself ends for its subscribers.
    pub(super) fn close(&mut self) {
        self.await_subscribers();
        let (desk, began) = (&self.desk, Instant::now());
        let finish = |offer: &Offer, is_owed: &dyn Fn() -> bool| {
            while !self.courier.stop.is_requested() && offer.finish(TICK) == Ok(false) {
                if !(if desk.is_lossless() { is_owed() } else { began.elapsed() < GRACE }) {
                    return;
                }
            }
        };
        let slots = lock(&desk.slots).clone();
        // Every stream ends before any is waited for: one subscriber may join two of them.
        if !self.courier.stop.is_requested() {
            slots
                .iter()
                .map(|slot| &slot.offer)
                .chain([&desk.whole])
                .for_each(|offer| drop(offer.finish(Duration::ZERO)));
        }
        slots.iter().for_each(|slot| finish(&slot.offer, &|| !slot.is_freed.load(Ordering::Relaxed)));
        let was_taken = self.whole_sent > desk.options.queue.into();
        finish(&desk.whole, &|| was_taken || slots.is_empty() || desk.whole.takers() > 0);
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.desk.is_closed.store(true, Ordering::Relaxed);
        drop(self.clerk.take().map(JoinHandle::join));
    }
}
