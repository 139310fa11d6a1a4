//! Addresses as people write them.

use std::{
    io,
    net::{IpAddr, SocketAddr, ToSocketAddrs},
};

use lenslet_core::Error;

use crate::limits::DEFAULT_PORT;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// Reads `HOST:PORT`, `HOST` or `PORT`. With no host it is loopback.
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let bare = |host: &str| host.trim_start_matches('[').trim_end_matches(']').to_owned();
        let (host, port) = match text.rsplit_once(':') {
            _ if bare(text).parse::<IpAddr>().is_ok() => (text, Some(DEFAULT_PORT)),
            Some((host, port)) => (host, port.parse().ok()),
            None if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text.parse().ok()),
            None => (text, Some(DEFAULT_PORT)),
        };
        let host = if host.is_empty() { "127.0.0.1".into() } else { bare(host) };
        let plain = host.chars().all(|letter| letter.is_alphanumeric() || ".-_:%".contains(letter));
        let wrong = || Error::input(format_args!("{text:?} is not an address; write HOST:PORT, HOST or PORT"));
        port.filter(|_| plain).map(|port| Self { host, port }).ok_or_else(wrong)
    }

    /// Itself, if it needs no resolving.
    pub(crate) fn literal(&self) -> Option<SocketAddr> {
        Some(SocketAddr::new(self.host.parse().ok()?, self.port))
    }

    /// Any other name may come to mean another machine.
    pub(crate) fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.literal().is_some_and(|it| it.ip().to_canonical().is_loopback())
    }

    /// This may block for many seconds.
    pub(crate) fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        let all = (self.host.as_str(), self.port).to_socket_addrs()?;
        let mut all: Vec<_> = all.filter(|it| !self.is_loopback() || it.ip().to_canonical().is_loopback()).collect();
        all.sort_by_key(SocketAddr::is_ipv6);
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_form_is_read() {
        for (text, host, port, loopback) in [
            ("9000", "127.0.0.1", 9000, true),
            (":9000", "127.0.0.1", 9000, true),
            ("localhost", "localhost", DEFAULT_PORT, true),
            ("gate.local:80", "gate.local", 80, false),
            ("0.0.0.0", "0.0.0.0", DEFAULT_PORT, false),
            ("::1", "::1", DEFAULT_PORT, true),
            ("[::1]", "::1", DEFAULT_PORT, true),
            ("[::]:9000", "::", 9000, false),
        ] {
            let address = Address::parse(text).unwrap();
            assert_eq!((address.host.as_str(), address.port, address.is_loopback()), (host, port, loopback), "{text}");
        }
        for text in ["", "70000", "gate:", "gate:http", "tcp://gate:80", "a b"] {
            assert!(Address::parse(text).is_err(), "{text}");
        }
    }
}
