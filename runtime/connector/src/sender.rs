//! A sink's side of a broker: labelling tuples, and choosing which of them go.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use lenslet_core::{Context, Error, Header, Setup};
use serde_json::{Value, json};

use crate::{
    Body, Connector, Origin, Role,
    connector::{self, Open},
    declare::{CAMERA, KEEP_FREE, ONLY, QUOTA},
    host_name,
    ledger::{Account, Answer, Ledger},
    message::{MAX_LABEL_BYTES, compose, date, now_ms},
    outbox::{Errand, Outbox},
    retry::is_worth_saying,
    spool::{Disk, Limits, Loss, Spool},
    unique,
};

/// A live stream that is silent for longer has had an outage, if it had been steady: a stream of rare events has not.
const SILENCE: Duration = Duration::from_secs(10);
const STEADY_STEP: Duration = Duration::from_secs(2);
const STEADY_TUPLES: u32 = 20;

/// What a sink needs of a connector.
pub struct Sender {
    name: String,
    type_name: &'static str,
    outbox: Outbox,
    /// With the source that waits for it, in a worker.
    account: Option<Account>,
    /// That of its next tuple of its own.
    own: Origin,
    is_live: bool,
    /// Whether it says when it starts, stops and has been blind, so that silence can be told from an outage.
    reports_status: bool,
    last_call: Instant,
    /// How many tuples have come close after each other.
    streak: u32,
    last_json: Vec<u8>,
    /// How often it has had to drop, and how many tuples.
    drops: (u64, u64),
}

impl Sender {
    /// What a sink of JSON holds in memory.
    pub const JSON_BYTES: usize = 1 << 20;

    /// For tuples in binary, of which `waiting_bytes` wait in memory.
    pub fn binary<C: Connector>(
        setup: &Setup<'_>,
        type_name: &'static str,
        waiting_bytes: usize,
    ) -> Result<Self, Error> {
        Self::open(setup, type_name, Some(waiting_bytes), connector::open::<C>)
    }

    /// For tuples in JSON, which wait on disk if the run has a state folder.
    pub fn json<C: Connector>(setup: &Setup<'_>, type_name: &'static str) -> Result<Self, Error> {
        Self::open(setup, type_name, None, connector::open::<C>)
    }

    fn open(
        setup: &Setup<'_>,
        type_name: &'static str,
        binary_bytes: Option<usize>,
        open: Open,
    ) -> Result<Self, Error> {
        let (Setup { name, values, run, .. }, is_json) = (*setup, binary_bytes.is_none());
        let camera = Some(values.get(&CAMERA)).filter(|camera| !camera.is_empty()).map_or_else(host_name, Into::into);
        if camera.len() > MAX_LABEL_BYTES {
            return Err(Error::input(format!("`camera` is too long; keep it within {MAX_LABEL_BYTES} bytes")));
        }
        let (transport, account) = (open(setup, Role::Sink { camera: &camera, is_json })?, Ledger::enrol(setup)?);
        let box_name =
            transport.box_name().filter(|name| values.get(&CAMERA).is_empty() && name.len() <= MAX_LABEL_BYTES);
        let camera = box_name.map_or(camera, Into::into);
        // A worker's frames are safe with the broker until their results are.
        let disk = run.state.as_ref().filter(|_| is_json && account.is_none()).map(|state| {
            let [quota_bytes, floor_bytes] = [QUOTA, KEEP_FREE].map(|it| (f64::from(values.get(&it)) * 1e6) as u64);
            Disk { folder: Path::new(state).join(format!("{name}.spool")), quota_bytes, floor_bytes }
        });
        let limits = match binary_bytes {
            Some(bytes) => Limits { messages: 64, bytes },
            None => Limits { messages: usize::MAX, bytes: Self::JSON_BYTES },
        };
        let (own, is_live) = (Origin { camera, run: unique(), index: Some(0), ..Origin::default() }, !setup.recorded);
        let (camera, ledger) = (own.camera.clone(), account.as_ref().map(|it| (Arc::downgrade(&it.ledger), it.place)));
        let confirmed = move |tuples| {
            if let Some((Some(ledger), place)) = ledger.as_ref().map(|(ledger, place)| (ledger.upgrade(), *place)) {
                ledger.confirm(place, tuples);
            }
        };
        let sink = crc32fast::hash(format!("{camera}/{name}").as_bytes());
        let errand = Errand {
            is_live,
            report: Box::new(move |loss| report(&camera, sink, loss)),
            confirmed: Box::new(confirmed),
        };
        let mut sender = Self {
            name: name.into(),
            type_name,
            outbox: Outbox::start(name, transport, Spool::open(limits, disk), errand, run.stop.clone())?,
            reports_status: is_json && is_live && account.is_none(),
            account,
            own,
            is_live,
            last_call: Instant::now(),
            streak: 0,
            last_json: Vec::new(),
            drops: (0, 0),
        };
        sender.report_status(json!({ "status": "started" }))?;
        Ok(sender)
    }

    /// Whether a tuple in binary is worth encoding. If not, it has been counted as dropped.
    pub fn has_room(&mut self, cx: &mut Context<'_>) -> bool {
        let is_full = self.is_live && self.outbox.is_full();
        self.count_drops(cx, is_full.into());
        !is_full
    }

    /// Sends the tuple of `cx`, if it is worth sending.
    pub fn send(&mut self, cx: &mut Context<'_>, body: &Body<'_>) -> Result<(), Error> {
        let Header { sequence, time, .. } = cx.header();
        (self.own.frame, self.own.time) = (sequence, time.as_micros() as f64 / 1e6);
        let silence = std::mem::replace(&mut self.last_call, Instant::now()).elapsed();
        let was_steady = self.streak >= STEADY_TUPLES;
        self.streak = if silence < STEADY_STEP { self.streak.saturating_add(1) } else { 0 };
        if was_steady && silence > SILENCE {
            self.report_status(json!({ "status": "resumed", "silent_seconds": silence.as_secs() }))?;
        }
        let origin = match (self.account.as_mut().map(|account| account.look_up(cx.header())).transpose()?, body) {
            (Some(Answer::Message(origin)), _) => origin,
            (Some(Answer::Leftover), _) | (None, Body::Nothing) => return Ok(()),
            (None, Body::Json(json)) if !self.is_worth_sending(cx.get(&ONLY), json) => return Ok(()),
            (None, _) => None,
        };
        let message = compose(self.type_name, &origin.unwrap_or_else(|| self.next_origin()), body);
        // A tuple in binary has been let in by `has_room`, and so displaces none.
        let dropped = self.outbox.push(message, matches!(body, Body::Json(_)))?;
        self.count_drops(cx, dropped);
        Ok(())
    }

    /// Waits for the broker: as long as it takes for a recording, and a few seconds otherwise.
    pub fn close(&mut self) -> Result<(), Error> {
        self.report_status(json!({ "status": "stopped" }))?;
        let (name, (kept, lost)) = (&self.name, self.outbox.close()?);
        if kept > 0 {
            log::warn!("{name}: {kept} messages wait in the spool for the next start");
        }
        match (lost, self.drops.1) {
            (0, 0) => {}
            _ if self.account.is_some() => log::warn!("{name}: {lost} results were not sent; their frames stay queued"),
            _ if self.is_live => log::warn!("{name}: {} messages never reached the broker", lost as u64 + self.drops.1),
            _ => return Err(Error::failed(format!("{lost} messages never reached the broker; run it again"))),
        }
        Ok(())
    }

    fn next_origin(&mut self) -> Origin {
        let origin = Origin { at: date(now_ms()), ..self.own.clone() };
        self.own.index = origin.index.map(|index| index + 1);
        origin
    }

    fn report_status(&mut self, status: Value) -> Result<(), Error> {
        if self.reports_status {
            let message = compose("status", &self.next_origin(), &Body::Json(status.to_string().as_bytes()));
            self.drops.1 += self.outbox.push(message, true)?;
        }
        Ok(())
    }

    fn is_worth_sending(&mut self, only: &str, json: &[u8]) -> bool {
        let has_changed = self.last_json != json;
        json.clone_into(&mut self.last_json);
        match only {
            "all" => true,
            "changes" => has_changed,
            _ => has_changed && !serde_json::from_slice(json).is_ok_and(|value| is_empty(&value)),
        }
    }

    fn count_drops(&mut self, cx: &mut Context<'_>, tuples: u64) {
        if tuples > 0 {
            cx.overflowed(tuples as usize);
            self.drops = (self.drops.0 + 1, self.drops.1 + tuples);
            if is_worth_saying(self.drops.0) {
                log::warn!("{}: the broker is away or behind; {} dropped so far", self.name, self.drops.1);
            }
        }
    }
}

/// Whether it holds nothing but empty lists and nulls.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}

/// Its id is the same each time that it is sent. `sink` is a hash, since a camera's name could make it too long.
fn report(camera: &str, sink: u32, Loss { count, first_ms, last_ms }: Loss) -> Vec<u8> {
    let run = format!("dropped-{sink:08x}-{first_ms}-{count}");
    let origin = Origin { camera: camera.into(), run, at: date(now_ms()), ..Origin::default() };
    let data = json!({ "dropped": count, "first": date(first_ms), "last": date(last_ms) });
    compose("dropped", &origin, &Body::Json(data.to_string().as_bytes()))
}
