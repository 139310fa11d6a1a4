//! What the broker says unasked, as one queue of events.

use amqprs::{
    Ack, BasicProperties, Cancel, Close, CloseChannel, Deliver, Nack, Return,
    callbacks::{ChannelCallback, ConnectionCallback},
    channel::Channel,
    connection::Connection,
    consumer::AsyncConsumer,
    error::Error,
};
use async_trait::async_trait;
use lenslet_connector::Delivery;
use tokio::sync::mpsc::UnboundedSender;

pub(crate) enum Event {
    Delivered(Delivery),
    /// The message of this number was taken or refused, and if `multiple` all before it that had not been.
    Confirmed {
        number: u64,
        multiple: bool,
        is_taken: bool,
    },
    /// The channel or the connection is over, with the broker's code if it gave one.
    Ended(Option<u16>, String),
}

/// The prefetch and the size of a batch bound its queue, which closes when the connection is lost.
#[derive(Clone)]
pub(crate) struct Listener(pub(crate) UnboundedSender<Event>);

impl Listener {
    fn tell(&self, event: Event) {
        drop(self.0.send(event));
    }
}

#[async_trait]
impl ConnectionCallback for Listener {
    async fn close(&mut self, _: &Connection, close: Close) -> Result<(), Error> {
        self.tell(Event::Ended(None, close.reply_text().clone()));
        Ok(())
    }

    async fn blocked(&mut self, _: &Connection, _: String) {}

    async fn unblocked(&mut self, _: &Connection) {}

    async fn secret_updated(&mut self, _: &Connection) {}
}

#[async_trait]
impl ChannelCallback for Listener {
    async fn close(&mut self, _: &Channel, close: CloseChannel) -> Result<(), Error> {
        self.tell(Event::Ended(Some(close.reply_code()), close.reply_text().clone()));
        // Otherwise the client would answer, and panic if the connection were gone too.
        Err(Error::ChannelUseError(String::new()))
    }

    async fn cancel(&mut self, _: &Channel, _: Cancel) -> Result<(), Error> {
        self.tell(Event::Ended(None, "the queue is gone".into()));
        Ok(())
    }

    async fn flow(&mut self, _: &Channel, active: bool) -> Result<bool, Error> {
        Ok(active)
    }

    async fn publish_ack(&mut self, _: &Channel, ack: Ack) {
        self.tell(Event::Confirmed { number: ack.delivery_tag(), multiple: ack.mutiple(), is_taken: true });
    }

    async fn publish_nack(&mut self, _: &Channel, nack: Nack) {
        self.tell(Event::Confirmed { number: nack.delivery_tag(), multiple: nack.multiple(), is_taken: false });
    }

    /// It comes before the message's confirmation.
    async fn publish_return(&mut self, _: &Channel, _: Return, _: BasicProperties, _: Vec<u8>) {
        self.tell(Event::Ended(None, "the queue is gone".into()));
    }
}

#[async_trait]
impl AsyncConsumer for Listener {
    async fn consume(&mut self, _: &Channel, deliver: Deliver, _: BasicProperties, bytes: Vec<u8>) {
        self.tell(Event::Delivered(Delivery::new(bytes, deliver.delivery_tag())));
    }
}
