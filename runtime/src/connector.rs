//! Joining a pipeline to a broker.
//!
//! A [`Connector`] moves bytes. For that it gets two sinks, [`BrokerPublish`] and [`BrokerJson`], and two sources,
//! [`BrokerSubscribe`] and [`BrokerCollect`], with their codecs, spool, back-off, ordering and acknowledgements. This
//! one sends UDP datagrams:
//!
//! ```
//! use std::{net::UdpSocket, time::Duration};
//!
//! use lenslet::{Error, Setup, Value, connector::*, payload::*};
//!
//! const ADDRESS: Value<String> = Value::text("address", "127.0.0.1:7500", "HOST:PORT of the source");
//!
//! pub struct Udp {
//!     address: String,
//!     listens: bool,
//!     socket: Option<UdpSocket>,
//! }
//!
//! impl Connector for Udp {
//!     const NAME: &'static str = "udp";
//!     const VALUES: &'static [ValueSpec] = &[ADDRESS.spec()];
//!     const KEEPS: bool = false;
//!
//!     fn open(setup: &Setup<'_>, role: Role<'_>) -> Result<Self, Error> {
//!         let listens = matches!(role, Role::Source { .. });
//!         Ok(Self { address: setup.values.get(&ADDRESS).into(), listens, socket: None })
//!     }
//!
//!     fn connect(&mut self) -> Result<(), Error> {
//!         self.socket = None;
//!         let own = if self.listens { &self.address } else { "0.0.0.0:0" };
//!         self.socket = Some(UdpSocket::bind(own).map_err(Error::failed)?);
//!         Ok(())
//!     }
//!
//!     fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
//!         let socket = self.socket.as_ref().expect("it is connected first");
//!         messages.iter().try_for_each(|it| socket.send_to(it, &self.address).map(drop)).map_err(Error::failed)
//!     }
//!
//!     fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
//!         let (socket, mut bytes) = (self.socket.as_ref().expect("it is connected first"), [0; 1 << 16]);
//!         socket.set_read_timeout(Some(wait)).map_err(Error::failed)?;
//!         Ok(socket.recv(&mut bytes).ok().map(|length| Delivery::new(bytes[..length].into(), 0)))
//!     }
//! }
//!
//! // A config can now `use` udp_json, of counts or of tallies, and udp_collect.
//! pub type UdpCounts = BrokerJson<Udp, u64>;
//! pub type UdpTallies = BrokerJson<Udp, Tally>;
//! pub type UdpCollect = BrokerCollect<Udp>;
//! lenslet::export!(sink UdpCounts, sink UdpTallies, source UdpCollect);
//! # fn main() {}
//! ```

pub use lenslet_connector::{Connector, Delivery, Role};

#[doc(no_inline)]
pub use crate::ValueSpec;
pub use crate::brokers::{BrokerCollect, BrokerJson, BrokerPublish, BrokerSubscribe};
