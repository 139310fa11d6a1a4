//! Internal to Lenslet: AMQP 0-9-1, as RabbitMQ speaks it.

#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "client"), allow(dead_code, unused_variables))]

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "client")]
mod events;
#[cfg(feature = "client")]
mod login;
#[cfg(feature = "client")]
mod queues;
#[cfg(feature = "client")]
mod session;

use std::time::Duration;

use lenslet_connector::{Access, Connector, Delivery, Protocol, Role, with_client};
use lenslet_core::{Binding, Error, Setup, Value, ValueSpec};

const PROTOCOL: Protocol = Protocol { scheme: "amqp", ports: [5672, 5671] };
/// It leaves room for the names that are made from it, within the protocol's 255 bytes.
const MAX_NAME_BYTES: usize = 100;

const QUEUE: Value<String> =
    Value::text("queue", "", "The queue, which is made if need be; the operator's name if empty");
const KEYED: Value<bool> =
    Value::flag("keyed", false, "Sends to this camera's own queue, QUEUE.CAMERA, for workers that keep state")
        .binding(Binding::Start);
const CAMERAS: Value<String> = Value::text(
    "cameras",
    "",
    "Keyed cameras, with commas: it serves the first that no other worker does, and no other",
);

const fn values(last: ValueSpec) -> [ValueSpec; 7] {
    let [broker, password, ca, certificate, key] = Access::VALUES;
    [broker, QUEUE.spec(), last, password, ca, certificate, key]
}

/// What an operator is to do with which queue.
struct Job {
    operator: String,
    access: Access,
    queue: String,
    /// If it has a queue for each camera: a sink's own, or those that a source may choose from.
    cameras: Vec<String>,
    /// Only a source has one.
    prefetch: Option<u16>,
    is_json: bool,
}

impl Job {
    fn read(setup: &Setup<'_>, role: Role<'_>) -> Result<Self, Error> {
        let values = setup.values;
        let (cameras, prefetch, is_json) = match role {
            Role::Source { prefetch, .. } => {
                let cameras = values.get(&CAMERAS).split(',').map(str::trim).filter(|camera| !camera.is_empty());
                (cameras.map(String::from).collect(), Some(prefetch as u16), false)
            }
            Role::Sink { camera, is_json, .. } => {
                (Vec::from_iter(values.get(&KEYED).then(|| camera.into())), None, is_json)
            }
            _ => unreachable!("there are only sources and sinks"),
        };
        let queue = Some(values.get(&QUEUE)).filter(|queue| !queue.is_empty()).unwrap_or(setup.name).to_owned();
        if cameras.iter().chain([&queue]).any(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Error::input(format!(
                "a queue's or camera's name is too long; keep it to {MAX_NAME_BYTES} bytes"
            )));
        }
        Ok(Self {
            operator: setup.name.into(),
            access: Access::read(setup, PROTOCOL)?,
            queue,
            cameras,
            prefetch,
            is_json,
        })
    }
}

/// A queue of RabbitMQ's. Each operator has its own connection, so that one that is blocked holds up no other.
pub struct Amqp {
    job: Job,
    #[cfg(feature = "client")]
    client: client::Client,
}

impl Connector for Amqp {
    const NAME: &'static str = "amqp";
    const VALUES: &'static [ValueSpec] = &values(KEYED.spec());
    const SOURCE_VALUES: &'static [ValueSpec] = &values(CAMERAS.spec());
    const KEEPS: bool = true;

    fn open(setup: &Setup<'_>, role: Role<'_>) -> Result<Self, Error> {
        Ok(Self {
            job: Job::read(setup, role)?,
            #[cfg(feature = "client")]
            client: client::Client::default(),
        })
    }

    fn connect(&mut self) -> Result<(), Error> {
        with_client!("amqp", self.client.connect(&self.job))
    }

    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
        with_client!("amqp", self.client.with(async |session| session.send(&self.job, messages).await))
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
        with_client!("amqp", self.client.with(async |session| session.receive(wait).await))
    }

    fn acknowledge(&mut self, receipt: u64) -> Result<(), Error> {
        with_client!("amqp", self.client.with(async |session| session.acknowledge(receipt).await))
    }

    fn set_aside(&mut self, delivery: &Delivery, reason: &str) -> Result<(), Error> {
        with_client!("amqp", self.client.with(async |session| session.set_aside(delivery, reason).await))
    }

    fn is_keyed(&self) -> bool {
        !self.job.cameras.is_empty()
    }
}
