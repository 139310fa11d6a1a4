//! The functions for brokers.

mod clips;
mod home_assistant;
mod sinks;
mod sources;

use std::{net::SocketAddr, sync::OnceLock};

use lenslet_amqp::Amqp;
use lenslet_core::Error;

pub use self::{
    clips::MqttClips,
    home_assistant::{HomeAssistant, MqttSnapshot},
    sinks::{BrokerJson, BrokerPublish},
    sources::{BrokerCollect, BrokerSubscribe, Collected},
};
use crate::firmware::remote;

/// Where the console listens. If there is one, this is set before the first tuple.
pub(crate) static CONSOLE: OnceLock<SocketAddr> = OnceLock::new();

/// The running firmware, as commands reach it.
pub struct Firmware;

impl lenslet_mqtt::Remote for Firmware {
    fn set(key: &str, value: &str) -> Result<(), Error> {
        remote::set(key, value)
    }

    fn get(key: &str) -> Option<String> {
        remote::get(key)
    }

    fn console_url() -> Option<String> {
        CONSOLE.get().copied().filter(|address| !address.ip().is_loopback()).map(lenslet_console::url)
    }
}

type Mqtt = lenslet_mqtt::Mqtt<Firmware>;

/// Sends a stream to a queue. Like every AMQP function, it needs this crate's feature `amqp`.
pub type AmqpPublish<T> = BrokerPublish<Amqp, T>;
/// Sends results to a queue as JSON.
pub type AmqpJson<T> = BrokerJson<Amqp, T>;
/// Takes its share of a queue.
pub type AmqpSubscribe<T> = BrokerSubscribe<Amqp, T>;
/// Takes results from a queue, in order and once each.
pub type AmqpCollect = BrokerCollect<Amqp>;
/// Sends a stream to a topic. Like every MQTT function, it needs this crate's feature `mqtt`.
pub type MqttPublish<T> = BrokerPublish<Mqtt, T>;
/// Sends results to a topic as JSON.
pub type MqttJson<T> = BrokerJson<Mqtt, T>;
/// Takes a stream from a topic.
pub type MqttSubscribe<T> = BrokerSubscribe<Mqtt, T>;
/// Takes results from topics, in order and once each.
pub type MqttCollect = BrokerCollect<Mqtt>;
