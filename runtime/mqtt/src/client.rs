//! The hub's connections, one after another, by rumqttc.

use std::time::Duration;

use lenslet_connector::{Access, Backoff, complain, explain_tls, recovered, unique};
use lenslet_core::Error;
use rumqttc::{
    Client, ConnectReturnCode, ConnectionError, Event, LastWill, MqttOptions, NetworkOptions, Outgoing, Packet, QoS,
    StateError, TlsConfiguration, Transport,
};

use crate::{
    hub::{Exchange, status_topic},
    post::{Link, OFFLINE},
};

/// The broker sends the will after one and a half of these in silence, and the client gives up after two.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// To connect, or to write one message.
const DEADLINE_S: u64 = 30;
const MAX_INCOMING_BYTES: usize = 32 << 20;
/// The protocol's own limit.
const MAX_OUTGOING_BYTES: usize = (1 << 28) - 1;
const MAX_REQUESTS: usize = 256;

impl Link for Client {
    fn publish(&mut self, topic: &str, bytes: &[u8], retain: bool) -> bool {
        self.try_publish(topic, QoS::AtLeastOnce, retain, bytes).is_ok()
    }

    fn subscribe(&mut self, filter: &str) -> bool {
        self.try_subscribe(filter, QoS::AtLeastOnce).is_ok()
    }

    fn disconnect(&mut self) {
        drop(self.try_disconnect());
    }
}

pub(crate) fn run(exchange: &Exchange) {
    // The same for each connection, so that the broker ends the last; but no other firmware's, whatever its `device`.
    let (id, mut backoff) = (format!("lenslet{}", unique()), Backoff::default());
    loop {
        let failure = serve(exchange, &id, &mut backoff);
        if !exchange.change(|state| state.post.is_closing) {
            complain(&failure);
        }
        exchange.change(|state| state.post.disconnected(failure));
        if !exchange.rest(backoff.after_failure()) {
            return;
        }
    }
}

/// Returns why the connection ended. Each has a new client, so that nothing of the last is resent out of order.
fn serve(exchange: &Exchange, id: &str, backoff: &mut Backoff) -> Error {
    let (access, mut is_up, mut has_worked) = (&exchange.access, false, false);
    let (client, mut connection) = match options(exchange, id) {
        Ok(options) => Client::new(options, MAX_REQUESTS),
        Err(error) => return error,
    };
    let mut network = NetworkOptions::new();
    network.set_connection_timeout(DEADLINE_S).set_tcp_nodelay(true);
    connection.eventloop.set_network_options(network);
    for event in connection.iter() {
        match event {
            Ok(Event::Incoming(Packet::ConnAck(_))) => {
                log::info!("connected to {access} as lenslet/{}", exchange.device);
                is_up = true;
                exchange.change(|state| state.post.connected(Box::new(client.clone())));
            }
            Ok(Event::Incoming(Packet::PubAck(_))) => {
                exchange.change(|state| state.post.confirmed += 1);
                if !std::mem::replace(&mut has_worked, true) {
                    *backoff = Backoff::default();
                    recovered();
                }
            }
            Ok(Event::Incoming(Packet::Publish(message))) => {
                exchange.hear(&message.topic, &message.payload, message.retain)
            }
            Ok(Event::Outgoing(Outgoing::Disconnect)) => break,
            Ok(_) => {}
            Err(ConnectionError::MqttState(StateError::Deserialization(rumqttc::Error::PayloadSizeLimitExceeded(
                _,
            )))) => {
                exchange.change(|state| state.post.is_wary = true);
                return Error::failed(format!(
                    "{access} sent over 32 MB at once; commands are off until the next start"
                ));
            }
            Err(error) => return explain(access, &error, is_up),
        }
    }
    Error::failed(format!("the connection to {access} was closed"))
}

fn options(Exchange { access, device, .. }: &Exchange, id: &str) -> Result<MqttOptions, Error> {
    let mut options = MqttOptions::new(id, &access.host, access.port);
    options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(MAX_INCOMING_BYTES, MAX_OUTGOING_BYTES);
    options.set_last_will(LastWill::new(status_topic(device), OFFLINE, QoS::AtLeastOnce, true));
    if let Some(user) = &access.user {
        options.set_credentials(user, access.password()?.unwrap_or_default());
    }
    if let Some(config) = access.tls()? {
        options.set_transport(Transport::Tls(TlsConfiguration::Rustls(config)));
    }
    Ok(options)
}

fn explain(access: &Access, error: &ConnectionError, was_up: bool) -> Error {
    let text = error.to_string();
    let cause =
        ["Mqtt state: ", "TLS: ", "I/O: ", "Io error: "].iter().fold(&*text, |rest, it| rest.trim_start_matches(it));
    match error {
        ConnectionError::ConnectionRefused(
            ConnectReturnCode::BadUserNamePassword | ConnectReturnCode::NotAuthorized,
        ) => access.refusal(),
        _ if was_up => Error::failed(format!("the connection to {access} was lost: {cause}")),
        _ if ["closed by peer", "reset by peer", "handshake eof"].iter().any(|words| cause.contains(words)) => {
            Error::failed(format!("{access} hung up; check the port, and whether it wants TLS or a certificate"))
        }
        _ => explain_tls(access, cause).unwrap_or_else(|| Error::failed(format!("cannot reach {access}: {cause}"))),
    }
}
