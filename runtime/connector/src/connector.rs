//! The trait that joins a pipeline to a broker.

use std::time::Duration;

use lenslet_core::{Error, Setup, ValueSpec};

/// What an operator wants of its connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role<'a> {
    /// It receives.
    #[non_exhaustive]
    Source {
        /// The most messages that it takes before it acknowledges one.
        prefetch: usize,
    },
    /// It sends.
    #[non_exhaustive]
    Sink {
        /// What its own tuples are labelled with, unless [`Connector::box_name`] takes its place.
        camera: &'a str,
        /// Whether each message is one JSON object.
        is_json: bool,
    },
}

/// A message that has arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Its body.
    pub bytes: Vec<u8>,
    /// Any number by which the connector knows it, when it is acknowledged.
    pub receipt: u64,
}

impl Delivery {
    /// A message of these `bytes`, which is acknowledged by its `receipt`.
    pub fn new(bytes: Vec<u8>, receipt: u64) -> Self {
        Self { bytes, receipt }
    }
}

/// One operator's way to a broker.
///
/// After [`Connector::open`], every method that can fail is called on a thread of the connector's own, and may block. After an
/// error, [`Connector::connect`] is called again, with back-off, and no earlier receipt is used. Give
/// [`Error::input`] for what waiting cannot mend, such as a wrong password: that ends any run but a live one.
pub trait Connector: Sized + Send + 'static {
    /// Its functions are `NAME_publish`, `NAME_json`, `NAME_subscribe` and `NAME_collect`.
    const NAME: &'static str;
    /// The values that its functions have besides their own, such as an address.
    const VALUES: &'static [ValueSpec];
    /// Those of its sources, if they differ.
    const SOURCE_VALUES: &'static [ValueSpec] = Self::VALUES;
    /// Whether the broker keeps a message until it is acknowledged. If so, its sources lose nothing, and are read
    /// like recordings. If not, `NAME_subscribe` is live.
    const KEEPS: bool;

    /// Reads and checks its values. It must not wait for the network.
    fn open(setup: &Setup<'_>, role: Role<'_>) -> Result<Self, Error>;

    /// Gives up any connection, and makes a new one.
    fn connect(&mut self) -> Result<(), Error>;

    /// Sends `messages` in order, and returns once the broker has confirmed them all. While there is nothing else to
    /// do, it is called with none at least once a second, even for a source, so that it can keep its connection alive.
    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error>;

    /// The next message, if one comes within `wait`.
    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error>;

    /// Tells the broker that a message is done with.
    fn acknowledge(&mut self, _receipt: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Puts a message that cannot be read where a person can find it, and acknowledges it.
    fn set_aside(&mut self, delivery: &Delivery, _reason: &str) -> Result<(), Error> {
        self.acknowledge(delivery.receipt)
    }

    /// Whether this source is given all of one camera's messages and no others, so that it should drop repeats.
    fn is_keyed(&self) -> bool {
        false
    }

    /// This box's name at the broker, if it has one. It labels a sink's tuples, unless `camera` is set.
    fn box_name(&self) -> Option<&str> {
        None
    }
}

/// A [`Connector`] with its type erased, so that what surrounds it is compiled once.
pub(crate) trait Transport: Send {
    fn connect(&mut self) -> Result<(), Error>;
    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error>;
    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error>;
    fn acknowledge(&mut self, receipt: u64) -> Result<(), Error>;
    fn set_aside(&mut self, delivery: &Delivery, reason: &str) -> Result<(), Error>;
    fn is_keyed(&self) -> bool;
    fn box_name(&self) -> Option<&str>;
    fn keeps(&self) -> bool;
}

/// Opens a connector.
pub(crate) type Open = fn(&Setup<'_>, Role<'_>) -> Result<Box<dyn Transport>, Error>;

pub(crate) fn open<C: Connector>(setup: &Setup<'_>, role: Role<'_>) -> Result<Box<dyn Transport>, Error> {
    Ok(Box::new(C::open(setup, role)?))
}

impl<C: Connector> Transport for C {
    fn connect(&mut self) -> Result<(), Error> {
        Connector::connect(self)
    }

    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
        Connector::send(self, messages)
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
        Connector::receive(self, wait)
    }

    fn acknowledge(&mut self, receipt: u64) -> Result<(), Error> {
        Connector::acknowledge(self, receipt)
    }

    fn set_aside(&mut self, delivery: &Delivery, reason: &str) -> Result<(), Error> {
        Connector::set_aside(self, delivery, reason)
    }

    fn is_keyed(&self) -> bool {
        Connector::is_keyed(self)
    }

    fn box_name(&self) -> Option<&str> {
        Connector::box_name(self)
    }

    fn keeps(&self) -> bool {
        C::KEEPS
    }
}
