//! The queues behind one name, and the lock that gives a camera to one worker.
//!
//! A worker that dies raises the count of deliveries of every message that it held, not only of the one that killed
//! it. So a shared queue passes suspects to a second, from which a worker takes one at a time, and only that one gives
//! up on them. A camera's own queue must keep its order, so there a new worker begins with one at a time instead.

use amqprs::{
    FieldTable, FieldValue,
    channel::{Channel, QueueDeclareArguments},
    connection::Connection,
};
use lenslet_core::Error;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::events::{Event, Listener};

/// How often a message may be returned before it is a suspect, and then before it is set aside.
const SUSPECT_AFTER: i32 = 2;
const SET_ASIDE_AFTER: i32 = 4;
const ACCESS_REFUSED: u16 = 403;
const RESOURCE_LOCKED: u16 = 405;
const PRECONDITION_FAILED: u16 = 406;

pub(crate) fn suspects(queue: &str) -> String {
    format!("{queue}.suspect")
}

pub(crate) fn rejected(queue: &str) -> String {
    format!("{queue}.rejected")
}

pub(crate) fn text(text: &str) -> FieldValue {
    FieldValue::S(text.try_into().expect("it is far below 4 GB"))
}

pub(crate) fn table(fields: impl IntoIterator<Item = (&'static str, FieldValue)>) -> FieldTable {
    let mut table = FieldTable::new();
    for (name, value) in fields {
        table.insert(name.try_into().expect("it is a short name"), value);
    }
    table
}

/// Only quorum queues count deliveries.
fn counting(returns: i32, then: &str) -> FieldTable {
    table([
        ("x-queue-type", text("quorum")),
        ("x-delivery-limit", FieldValue::I(returns)),
        ("x-dead-letter-exchange", text("")),
        ("x-dead-letter-routing-key", text(then)),
        ("x-dead-letter-strategy", text("at-least-once")),
        ("x-overflow", text("reject-publish")),
    ])
}

/// Declares queues. The broker closes a channel to refuse one, so each refusal takes a new channel.
pub(crate) struct Declarer<'a> {
    connection: &'a Connection,
    channel: Option<(Channel, UnboundedReceiver<Event>)>,
    /// A number is never used twice, as the broker still counts a refused channel as open.
    last_number: u16,
}

impl<'a> Declarer<'a> {
    /// Its channels are numbered after `last_number`.
    pub(crate) fn new(connection: &'a Connection, last_number: u16) -> Self {
        Self { connection, channel: None, last_number }
    }

    /// A queue that is there already, with other settings, is used as it is.
    pub(crate) async fn durable(&mut self, queue: &str, is_keyed: bool) -> Result<(), Error> {
        let (rejected, suspects) = (rejected(queue), suspects(queue));
        let last = counting(SET_ASIDE_AFTER, &rejected);
        let mut queues = vec![(rejected.as_str(), FieldTable::new())];
        match is_keyed {
            true => queues.push((queue, last)),
            false => queues.extend([(suspects.as_str(), last), (queue, counting(SUSPECT_AFTER, &suspects))]),
        }
        for (name, settings) in queues {
            let queue = QueueDeclareArguments::durable_client_named(name).arguments(settings).finish();
            if !self.declare(queue, PRECONDITION_FAILED).await? {
                log::warn!("the queue {name:?} has settings of its own, and may retry a message for ever");
            }
        }
        Ok(())
    }

    /// Says whether this connection now has `queue` to itself, until it ends.
    pub(crate) async fn lock(&mut self, queue: &str) -> Result<bool, Error> {
        self.declare(QueueDeclareArguments::new(&format!("{queue}.lock")).exclusive(true).finish(), RESOURCE_LOCKED)
            .await
    }

    /// False if it is refused with the code `tolerated`.
    async fn declare(&mut self, queue: QueueDeclareArguments, tolerated: u16) -> Result<bool, Error> {
        let (channel, mut events) = match self.channel.take() {
            Some(open) => open,
            None => {
                self.last_number += 1;
                let channel = self.connection.open_channel(Some(self.last_number)).await.map_err(Error::failed)?;
                let (listener, events) = unbounded_channel();
                channel.register_callback(Listener(listener)).await.map_err(Error::failed)?;
                (channel, events)
            }
        };
        match (channel.queue_declare(queue).await, events.try_recv()) {
            (Ok(_), _) => {
                self.channel = Some((channel, events));
                Ok(true)
            }
            (_, Ok(Event::Ended(Some(code), _))) if code == tolerated => Ok(false),
            (_, Ok(Event::Ended(Some(ACCESS_REFUSED), why))) => Err(Error::input(format!(
                "{why}; let the user configure, write and read the queue, and those whose names begin with its name"
            ))),
            (_, Ok(Event::Ended(_, why))) => Err(Error::failed(why)),
            (Err(error), _) => Err(Error::failed(error)),
        }
    }
}
