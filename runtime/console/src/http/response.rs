//! Writing one answer, to a client that may be slow or gone.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Write},
    net::TcpStream,
    sync::Arc,
    time::Instant,
};

use serde_json::Value;

use crate::{json::object, limits};

const BOUNDARY: &str = "frame";
/// No other site may frame, embed or guess at any answer, and the page runs only its own files.
const POLICY: &str = "Cache-Control: no-store\r
X-Content-Type-Options: nosniff\r
Referrer-Policy: no-referrer\r
Cross-Origin-Resource-Policy: same-origin\r
Content-Security-Policy: default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'\r
";

/// MJPEG. Until it ends, each step gives a picture, or in a few seconds none.
pub(crate) type Pictures = Box<dyn Iterator<Item = Option<Arc<[u8]>>>>;

pub(crate) enum Body {
    Bytes(Cow<'static, [u8]>),
    /// From where the file stands, so many bytes.
    File(File, u64),
    Pictures(Pictures),
}

pub(crate) struct Response {
    pub(crate) status: u16,
    /// Each with its line end.
    headers: String,
    body: Body,
}

impl Response {
    pub(crate) fn new(kind: &str, body: Body) -> Self {
        Self { status: 200, headers: String::new(), body }.with("Content-Type", kind)
    }

    pub(crate) fn bytes(kind: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(kind, Body::Bytes(bytes.into().into()))
    }

    pub(crate) fn pictures(pictures: Pictures) -> Self {
        Self::new(&format!("multipart/x-mixed-replace; boundary={BOUNDARY}"), Body::Pictures(pictures))
    }

    pub(crate) fn json(value: &Value) -> Self {
        Self::bytes("application/json", format!("{value}\n"))
    }

    pub(crate) fn nothing() -> Self {
        Self { status: 204, headers: String::new(), body: Body::Bytes(Cow::default()) }
    }

    pub(crate) fn error(status: u16, message: &str) -> Self {
        Self::json(&object([("error", message.into())])).status(status)
    }

    pub(crate) fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// `value` never comes from a client.
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.extend([name, ": ", value, "\r\n"]);
        self
    }

    /// Says whether the connection can take another request.
    pub(super) fn send(mut self, socket: &TcpStream, head_only: bool, keep_open: bool) -> io::Result<bool> {
        let length = match &self.body {
            Body::Bytes(bytes) => Some(bytes.len() as u64),
            Body::File(_, bytes) => Some(*bytes),
            Body::Pictures(_) => None,
        };
        let keep_open = keep_open && length.is_some();
        if let Some(length) = length.filter(|_| self.status != 204) {
            self = self.with("Content-Length", &length.to_string());
        }
        self = self.with("Connection", if keep_open { "keep-alive" } else { "close" });
        let reason = if self.status < 300 { "OK" } else { "Error" };
        write(socket, format!("HTTP/1.1 {} {reason}\r\n{POLICY}{}\r\n", self.status, self.headers).as_bytes())?;
        match self.body {
            _ if head_only => {}
            Body::Bytes(bytes) => write(socket, &bytes)?,
            Body::File(file, bytes) => copy(file, bytes, socket)?,
            Body::Pictures(pictures) => stream(pictures, socket)?,
        }
        Ok(keep_open)
    }
}

fn copy(mut file: File, mut left: u64, socket: &TcpStream) -> io::Result<()> {
    while left > 0 {
        let part = &mut [0; limits::PART_BYTES][..left.min(limits::PART_BYTES as u64) as usize];
        file.read_exact(part)?;
        write(socket, part)?;
        left -= part.len() as u64;
    }
    Ok(())
}

fn stream(pictures: Pictures, socket: &TcpStream) -> io::Result<()> {
    rustix::net::sockopt::set_socket_send_buffer_size(socket, limits::VIEWER_BUFFER_BYTES)?;
    // Without pictures to write, only this shows that a viewer has lost its power.
    rustix::net::sockopt::set_socket_keepalive(socket, true)?;
    rustix::net::sockopt::set_tcp_keepidle(socket, limits::WRITE_TIME)?;
    write(socket, format!("--{BOUNDARY}\r\n").as_bytes())?;
    for picture in pictures {
        match picture {
            Some(jpeg) => {
                write(
                    socket,
                    format!("Content-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len()).as_bytes(),
                )?;
                write(socket, &jpeg)?;
                // Browsers show a picture only once the boundary after it has come.
                write(socket, format!("\r\n--{BOUNDARY}\r\n").as_bytes())?;
            }
            None if has_left(socket)? => return Ok(()),
            None => {}
        }
    }
    Ok(())
}

fn has_left(socket: &TcpStream) -> io::Result<bool> {
    socket.set_nonblocking(true)?;
    let is_there = socket.peek(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
    socket.set_nonblocking(false).map(|()| !is_there)
}

/// A client that takes a byte now and then is given up like one that takes none.
fn write(mut socket: &TcpStream, bytes: &[u8]) -> io::Result<()> {
    for mut part in bytes.chunks(limits::PART_BYTES) {
        let deadline = Instant::now() + limits::WRITE_TIME;
        while !part.is_empty() {
            socket.set_write_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
            match socket.write(part) {
                Ok(written) => part = &part[written..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}
