//! The functions for brokers.

mod home_assistant;
mod sinks;
mod sources;

use lenslet_core::Error;

pub use self::{
    sinks::{Json, Publish},
    sources::{Collect, Subscribe},
};
use crate::firmware::remote;

/// The running firmware, as commands reach it.
pub struct Firmware;

impl lenslet_mqtt::Remote for Firmware {
    fn set(key: &str, value: &str) -> Result<(), Error> {
        remote::set(key, value)
    }

    fn get(key: &str) -> Option<String> {
        remote::get(key)
    }
}

pub(crate) mod operators {
    use lenslet_amqp::Amqp;

    pub use super::home_assistant::{HomeAssistant, MqttSnapshot};
    use super::{Collect, Json, Publish, Subscribe};

    type Mqtt = lenslet_mqtt::Mqtt<super::Firmware>;

    /// Sends a stream to a queue. Like every AMQP function, it needs this crate's feature `amqp`.
    pub type AmqpPublish<T> = Publish<Amqp, T>;
    /// Sends results to a queue as JSON.
    pub type AmqpJson<T> = Json<Amqp, T>;
    /// Takes its share of a queue.
    pub type AmqpSubscribe<T> = Subscribe<Amqp, T>;
    /// Takes results from a queue, in order and once each.
    pub type AmqpCollect = Collect<Amqp>;
    /// Sends a stream to a topic. Like every MQTT function, it needs this crate's feature `mqtt`.
    pub type MqttPublish<T> = Publish<Mqtt, T>;
    /// Sends results to a topic as JSON.
    pub type MqttJson<T> = Json<Mqtt, T>;
    /// Takes a stream from a topic.
    pub type MqttSubscribe<T> = Subscribe<Mqtt, T>;
    /// Takes results from topics, in order and once each.
    pub type MqttCollect = Collect<Mqtt>;
}

pub(crate) mod payload {
    pub use super::sources::Collected;
}
