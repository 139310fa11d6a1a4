//! Internal to Lenslet: MQTT 3.1.1, and Home Assistant's discovery.

#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "client"), allow(dead_code, unused_variables))]

#[cfg(feature = "client")]
mod client;
mod commands;
mod device;
mod entity;
mod hub;
mod post;
#[cfg(test)]
mod tests;

use std::{marker::PhantomData, sync::Arc, time::Duration};

use lenslet_connector::{Access, Connector, Delivery, Role};
use lenslet_core::{Error, Setup, Value, ValueSpec};

use self::hub::Hub;
pub use self::{
    commands::Remote,
    device::{DISCOVERY, Device},
    entity::{Entity, Kind},
};

const TOPIC: Value<String> =
    Value::text("topic", "", "lenslet/DEVICE/OPERATOR if empty. A source's may have wildcards");
const DEVICE: Value<String> =
    Value::text("device", "", "This box's name in topics. If empty: an earlier operator's, or the host's name");
const ALLOW: Value<String> =
    Value::text("allow", "", "The live values that commands may change, as OPERATOR.KEY with commas between");

/// The values of every MQTT function.
pub const VALUES: [ValueSpec; 8] = {
    let [broker, password, ca, certificate, key] = Access::VALUES;
    [broker, DEVICE.spec(), TOPIC.spec(), ALLOW.spec(), password, ca, certificate, key]
};

/// A topic, on the one connection that a firmware has to its broker. Commands go to `R`.
pub struct Mqtt<R> {
    hub: Arc<Hub>,
    topic: String,
    /// A source's place among the hub's.
    subscription: Option<usize>,
    remote: PhantomData<fn(R)>,
}

impl<R: Remote> Connector for Mqtt<R> {
    const NAME: &'static str = "mqtt";
    const VALUES: &'static [ValueSpec] = &VALUES;
    const KEEPS: bool = false;

    fn open(setup: &Setup<'_>, role: Role<'_>) -> Result<Self, Error> {
        let hub = Hub::join::<R>(setup)?;
        let prefetch = if let Role::Source { prefetch, .. } = role { Some(prefetch) } else { None };
        let topic = hub.topic(setup, prefetch.is_some())?;
        let subscription = prefetch.map(|capacity| hub.with(|post| post.subscribe(&topic, capacity)));
        Ok(Self { hub, topic, subscription, remote: PhantomData })
    }

    fn connect(&mut self) -> Result<(), Error> {
        self.hub.await_connection()
    }

    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
        self.hub.send(&self.topic, messages)
    }

    fn box_name(&self) -> Option<&str> {
        Some(&self.hub.0.device)
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
        let bytes = self.subscription.map(|subscription| self.hub.receive(subscription, wait)).transpose()?;
        Ok(bytes.flatten().map(|bytes| Delivery::new(bytes, 0)))
    }
}
