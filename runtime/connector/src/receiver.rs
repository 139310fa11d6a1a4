//! A source's side of a broker: reading messages, in order if need be, and setting aside those that make no sense.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Header, Reading, Setup};
use serde_json::Value;

use crate::{
    Body, Connector, Origin, Role, TICK,
    committing::Committing,
    connector::{self, Open},
    declare::{CONFIRMED_BY, IDLE, PATIENCE},
    inbox::{GLANCE, Inbox, Parcel, Taken},
    ledger::Ledger,
    message::{self, Message},
    order::{Bounds, Order},
    retry::is_worth_saying,
};

/// Between tuples whose times cannot be compared.
const USUAL_STEP: Duration = Duration::from_nanos(33_333_333);
/// A camera's own queue is in order, so what is missing there was set aside.
const KEYED_PATIENCE: Duration = Duration::from_secs(1);

/// How a source takes its messages.
#[derive(Clone, Copy, Debug)]
pub struct Intake {
    /// The most that it holds.
    pub prefetch: usize,
    /// The most of those that wait for an earlier one.
    pub waiting_bytes: usize,
    /// Whether it puts them in order and drops repeats. A keyed one always does.
    pub is_ordered: bool,
}

/// Fills a source's output from a message's type, origin and body.
pub(crate) type Decode<'a> = dyn FnMut(&str, Option<&Origin>, Body<'_>) -> Result<(), Error> + 'a;

/// What a source needs of a connector.
pub struct Receiver {
    name: String,
    ledger: Arc<Ledger>,
    keeps: bool,
    /// For its first read, if the run has an output folder.
    committing: Option<Committing>,
    order: Option<Order<Parcel>>,
    /// The last tuple's time, and where it began.
    last: Option<(Duration, Option<Origin>)>,
    idle: Option<Duration>,
    /// Of the last message, or of the last moment with no connection or with work in hand.
    busy: Option<Instant>,
    repeats: u64,
    set_aside: u64,
    /// How often it has given up waiting.
    skips: u64,
}

impl Receiver {
    /// A broker that keeps messages is left alone until the first read.
    pub fn open<C: Connector>(setup: &Setup<'_>, intake: Intake) -> Result<Self, Error> {
        Self::open_with(setup, intake, connector::open::<C>)
    }

    fn open_with(setup: &Setup<'_>, intake: Intake, open: Open) -> Result<Self, Error> {
        let transport = open(setup, Role::Source { prefetch: intake.prefetch })?;
        let (keeps, is_keyed, values) = (transport.keeps(), transport.is_keyed(), setup.values);
        if keeps && setup.run.realtime {
            return Err(Error::input("--realtime would drop messages that it must answer; leave that flag out"));
        }
        let patience = Duration::from_secs_f32(values.get(&PATIENCE));
        let bounds = Bounds {
            messages: intake.prefetch,
            bytes: intake.waiting_bytes,
            patience: if is_keyed { patience.min(KEYED_PATIENCE) } else { patience },
            joins_late: is_keyed || !keeps,
        };
        let inbox = Inbox::start(setup.name, transport, intake.prefetch)?;
        Ok(Self {
            name: setup.name.into(),
            ledger: Ledger::open(setup, values.get(&CONFIRMED_BY), inbox, keeps),
            keeps,
            committing: setup.run.out.as_ref().map(|out| Committing::new(out.into(), intake.prefetch)),
            order: (intake.is_ordered || is_keyed).then(|| Order::new(bounds)),
            last: None,
            idle: Some(Duration::from_secs_f32(values.get(&IDLE))).filter(|idle| !idle.is_zero()),
            busy: None,
            repeats: 0,
            set_aside: 0,
            skips: 0,
        })
    }

    /// No reader holds the payload at this address any longer.
    pub fn reclaim(&mut self, payload: usize) {
        self.ledger.release(payload);
    }

    /// Reads the tuple of `header` into the payload at the address `payload`, by `decode`.
    pub fn read(&mut self, header: Header, payload: usize, decode: &mut Decode<'_>) -> Result<Reading, Error> {
        if self.busy.is_none() {
            self.ledger.check()?;
            match self.committing.take() {
                _ if !self.keeps || self.ledger.has_sinks() => {}
                Some(committing) => self.ledger.inbox.commit_first(committing),
                None => {
                    log::warn!("{}: messages leave the queue for good, but no file keeps them; give --out", self.name)
                }
            }
            self.busy = Some(Instant::now());
        }
        if let missed @ 1.. = self.ledger.inbox.take_missed() {
            return Ok(Reading::Lost(missed));
        }
        let Some(parcel) = self.next()? else { return Ok(if self.is_over() { Reading::End } else { Reading::NotYet }) };
        let origin = message::parse(&parcel.bytes).and_then(|Message { type_name, origin, body }| match body {
            Body::Nothing => Ok(None),
            body => decode(&type_name, origin.as_ref(), body).map(|()| Some(origin)),
        });
        match origin {
            Ok(Some(origin)) if self.keeps => {
                let mut header = header;
                header.time = self.advance(&origin);
                self.ledger.enter(header, origin, parcel.receipt, payload);
                return Ok(Reading::At(header.time));
            }
            Ok(Some(_)) => return Ok(Reading::Aged(Duration::ZERO)),
            Ok(None) => self.ledger.inbox.acknowledge(parcel.receipt),
            Err(error) => {
                self.set_aside += 1;
                if is_worth_saying(self.set_aside) {
                    log::warn!("{}: a message was set aside ({} so far): {error}", self.name, self.set_aside);
                }
                self.ledger.inbox.settle(parcel, Some(error.to_string()));
            }
        }
        Ok(Reading::NotYet)
    }

    /// The payload of a [`Body::Json`].
    pub fn data(json: &[u8]) -> Value {
        message::data(json)
    }

    fn next(&mut self) -> Result<Option<Parcel>, Error> {
        if let Some(order) = &mut self.order {
            let (skipped, parcel) = (order.skipped, order.pop(Instant::now()));
            self.skips += u64::from(order.skipped > skipped);
            if order.skipped > skipped && is_worth_saying(self.skips) {
                log::warn!("{}: going on without {} missing tuples, which may come late", self.name, order.skipped);
            }
            if parcel.is_some() {
                return Ok(parcel);
            }
        }
        let taken = self.ledger.inbox.take(if self.ledger.awaits_release() { GLANCE } else { TICK })?;
        let now = Instant::now();
        if !matches!(taken, Taken::Nothing) || !self.ledger.is_settled() {
            self.busy = Some(now);
        }
        let (parcel, order) = match (taken, &mut self.order) {
            (Taken::Parcel(parcel), Some(order)) => (parcel, order),
            (Taken::Parcel(parcel), None) => return Ok(Some(parcel)),
            (Taken::Away, Some(order)) => {
                order.resume(now);
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let origin = message::parse(&parcel.bytes).ok().and_then(|message| message.origin);
        let Some(Origin { camera, run, index: Some(index), .. }) = origin else { return Ok(Some(parcel)) };
        let bytes = parcel.bytes.len();
        if let Some(repeat) = order.push((camera, run), index, parcel, bytes, now) {
            self.repeats += 1;
            self.ledger.follow(repeat.receipt);
        }
        Ok(None)
    }

    fn is_over(&mut self) -> bool {
        let is_idle = self.idle.zip(self.busy).is_some_and(|(idle, busy)| busy.elapsed() >= idle);
        is_idle && !self.order.as_mut().is_some_and(Order::flush)
    }

    /// A clock that keeps a camera's intervals, and always moves on, so that a time tells one tuple from the others.
    fn advance(&mut self, origin: &Option<Origin>) -> Duration {
        let seconds = |origin: &Origin| Duration::from_secs_f64(origin.time);
        let time = match (&self.last, origin) {
            (None, origin) => origin.as_ref().map_or(Duration::ZERO, seconds),
            (Some((time, Some(last))), Some(new)) if last.run == new.run && seconds(last) < seconds(new) => {
                *time + (seconds(new) - seconds(last))
            }
            (Some((time, _)), _) => *time + USUAL_STEP,
        };
        self.last = Some((time, origin.clone()));
        time
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        let (skipped, late) = self.order.as_ref().map_or((0, 0), |order| (order.skipped, order.late));
        let Self { name, repeats, set_aside, .. } = self;
        if [*repeats, *set_aside, skipped, late] != [0; 4] {
            let missing = skipped.saturating_sub(late);
            log::info!("{name}: {repeats} repeats dropped, {late} late, {missing} missing, {set_aside} set aside");
        }
    }
}
