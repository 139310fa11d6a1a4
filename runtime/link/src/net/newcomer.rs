//! A connection in its greeting.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
};

use super::is_transient;
use crate::{
    Key,
    counters::Fault,
    greeting::{GREETING_BYTES, Greeting},
    limits::HANDSHAKE_NS,
};

pub(super) struct Newcomer {
    pub(super) socket: TcpStream,
    pub(super) address: String,
    pub(super) dial: Option<usize>,
    pub(super) opened_ns: u64,
    /// `None` until the socket has connected.
    pub(super) greeting: Option<Greeting>,
    /// Its socket was found ready.
    pub(super) ready: bool,
}

impl Newcomer {
    pub(super) fn new(socket: TcpStream, address: String, dial: Option<usize>, opened_ns: u64) -> Self {
        Self { socket, address, dial, opened_ns, greeting: None, ready: false }
    }

    /// Goes on with the greeting, and says whether it is done.
    pub(super) fn advance(&mut self, key: Option<&Key>, now_ns: u64) -> Result<bool, Fault> {
        if now_ns >= self.opened_ns + HANDSHAKE_NS {
            return Err(if self.greeting.is_some() { Fault::Slow } else { Fault::Closed("no answer".into()) });
        }
        if !std::mem::take(&mut self.ready) {
            return Ok(false);
        }
        let greeting = match &mut self.greeting {
            None => {
                self.socket.take_error()?.map_or(Ok(()), io::Result::Err)?;
                self.socket.set_nonblocking(true)?;
                self.socket.set_nodelay(true)?;
                self.greeting.insert(Greeting::new(key, self.dial.is_some())?)
            }
            Some(greeting) => {
                let mut bytes = [0; GREETING_BYTES];
                match self.socket.read(&mut bytes[..greeting.wanted()]) {
                    Err(error) if is_transient(&error) => {}
                    Ok(0) | Err(_) => return Err(greeting.hung_up()),
                    Ok(read) => greeting.feed(&bytes[..read])?,
                }
                greeting
            }
        };
        // A new socket always has room for these few bytes.
        self.socket.write_all(&std::mem::take(&mut greeting.output))?;
        Ok(greeting.wanted() == 0)
    }
}
