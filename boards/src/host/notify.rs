//! Telling whatever started the firmware how it is, in systemd's notify protocol.

use std::{env, os::unix::net::UnixDatagram};

/// The supervisor that `NOTIFY_SOCKET` names.
#[derive(Debug)]
pub struct Supervisor(UnixDatagram);

impl Supervisor {
    /// `None` if there is none, or it cannot be reached.
    pub fn find() -> Option<Self> {
        let name = env::var("NOTIFY_SOCKET").ok().filter(|name| !name.is_empty())?;
        let connected = UnixDatagram::unbound().and_then(|socket| {
            match name.strip_prefix('@') {
                #[cfg(target_os = "linux")]
                Some(name) => {
                    use std::os::{linux::net::SocketAddrExt, unix::net::SocketAddr};
                    socket.connect_addr(&SocketAddr::from_abstract_name(name)?)?;
                }
                _ => socket.connect(&name)?,
            }
            socket.set_nonblocking(true).map(|()| Self(socket))
        });
        connected.inspect_err(|error| log::warn!("cannot reach NOTIFY_SOCKET, {name}: {error}")).ok()
    }

    /// Sends `lines` of `KEY=VALUE`. They are dropped if the supervisor is not reading.
    pub fn tell(&self, lines: &str) {
        drop(self.0.send(lines.as_bytes()));
    }
}
