//! Brokers as the tool sees them: what a config may ask of one, and trials against real ones.

mod amqp;
pub(crate) mod check;
pub(crate) mod mosquitto;
mod mqtt;
mod rabbit;
pub(crate) mod site;

pub(crate) use self::{amqp::trial as amqp_trial, mqtt::trial as mqtt_trial};
