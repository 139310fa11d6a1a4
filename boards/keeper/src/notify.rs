//! Speaking to the keeper's own supervisor, in systemd's notify protocol.

use std::{env, io, os::unix::net::UnixDatagram};

/// Sends `lines` to whatever `NOTIFY_SOCKET` names. They are dropped if that is not reading.
pub(crate) fn tell(lines: &str) {
    if let Ok(name) = env::var("NOTIFY_SOCKET") {
        drop(send(&name, lines.as_bytes()));
    }
}

/// Passes on what a firmware says of itself. Readiness and the watchdog are the keeper's to speak of.
pub(crate) fn pass_on(message: &str) {
    let is_news = |line: &&str| line.starts_with("STATUS=") || line.starts_with("X_LENSLET_");
    let news: String = message.split_inclusive('\n').filter(is_news).collect();
    if !news.is_empty() {
        tell(&news);
    }
}

fn send(name: &str, bytes: &[u8]) -> io::Result<usize> {
    let socket = UnixDatagram::unbound()?;
    socket.set_nonblocking(true)?;
    match name.strip_prefix('@') {
        #[cfg(target_os = "linux")]
        Some(name) => {
            use std::os::{linux::net::SocketAddrExt, unix::net::SocketAddr};
            socket.send_to_addr(bytes, &SocketAddr::from_abstract_name(name)?)
        }
        _ => socket.send_to(bytes, name),
    }
}
