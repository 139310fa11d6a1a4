//! The functions for brokers.

mod home_assistant;
mod sinks;
mod sources;

use lenslet_amqp::Amqp;
use lenslet_core::Error;

pub use self::{
    home_assistant::{HomeAssistant, MqttSnapshot},
    sinks::{BrokerJson, BrokerPublish},
    sources::{BrokerCollect, BrokerSubscribe, Collected},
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
