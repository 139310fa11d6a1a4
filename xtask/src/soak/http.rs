//! The console over a bare socket, so that a request can be wrong, and its answer left unread.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::firmware::Firmware;

/// It only turns a hang into a failure.
pub(super) const DEADLINE: Duration = Duration::from_secs(120);

pub(super) fn connect(address: &str) -> Result<TcpStream> {
    let socket = TcpStream::connect(address).with_context(|| format!("the firmware does not listen on {address}"))?;
    socket.set_read_timeout(Some(DEADLINE))?;
    socket.set_write_timeout(Some(DEADLINE))?;
    Ok(socket)
}

/// The status and the body.
pub(super) fn answer(mut socket: TcpStream) -> Result<(u16, Vec<u8>)> {
    let mut bytes = Vec::new();
    socket.read_to_end(&mut bytes).context("the console does not answer")?;
    let status = bytes.get(9..12).and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
    let head = bytes.windows(4).position(|end| end == b"\r\n\r\n");
    let (status, head) = status.zip(head).context("the console's answer is cut short")?;
    Ok((status, bytes.split_off(head + 4)))
}

impl Firmware {
    /// A `request` is a method and a route.
    pub(super) fn send(&self, request: &str, body: &str) -> Result<TcpStream> {
        let mut socket = connect(&self.console)?;
        let head = format!("{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n");
        let kind = format!("Content-Type: application/json\r\nContent-Length: {}\r\n", body.len());
        socket.write_all(format!("{head}{kind}\r\n{body}").as_bytes())?;
        Ok(socket)
    }

    /// It must succeed.
    pub(super) fn ask(&self, request: &str, body: &str) -> Result<Value> {
        let (status, answer) = answer(self.send(request, body)?).context(request.to_owned())?;
        ensure!(status == 200, "{request} gave {status}: {}", String::from_utf8_lossy(&answer));
        Ok(serde_json::from_slice(&answer)?)
    }
}

/// The entry of a `list` whose `key` is `name`, or null.
pub(super) fn entry<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array().into_iter().flatten().find(|entry| entry[key] == name).unwrap_or(&Value::Null)
}
