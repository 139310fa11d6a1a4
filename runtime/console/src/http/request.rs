//! Reading one request, within limits of size and time.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    time::Instant,
};

use httparse::Status;
use percent_encoding::percent_decode_str;

use super::Response;
use crate::limits;

#[derive(Debug, Default)]
pub(crate) struct Request {
    pub(crate) method: String,
    /// Decoded.
    pub(crate) path: String,
    pub(crate) body: Vec<u8>,
    query: String,
    headers: Vec<(String, String)>,
    is_old: bool,
}

impl Request {
    /// `received` keeps what came after it. The inner error is the answer to a request that cannot be read.
    pub(super) fn read(mut socket: &TcpStream, received: &mut Vec<u8>) -> io::Result<Result<Self, Response>> {
        let deadline = Instant::now() + limits::REQUEST_TIME;
        let (mut request, head_bytes) = loop {
            match Self::parse(received) {
                Ok(Some(parsed)) => break parsed,
                Ok(None) => receive(socket, received, deadline)?,
                Err(refusal) => return Ok(Err(refusal)),
            }
        };
        let end = match request.body_bytes() {
            Ok(bytes) => head_bytes + bytes,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if received.len() < end && request.header("expect").is_some() {
            socket.set_write_timeout(Some(limits::WRITE_TIME))?;
            socket.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        while received.len() < end {
            receive(socket, received, deadline)?;
        }
        request.body = received[head_bytes..end].into();
        *received = received[end..].into();
        Ok(Ok(request))
    }

    /// With the length of its head, or `None` if that has not all come.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Option<(Self, usize)>, Response> {
        let too_large = || Response::error(431, "the request's headers are too large; clear this host's cookies");
        let mut headers = [httparse::EMPTY_HEADER; limits::HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        let length = match parsed.parse(&bytes[..bytes.len().min(limits::HEAD_BYTES)]) {
            Ok(Status::Complete(length)) => length,
            Ok(Status::Partial) if bytes.len() < limits::HEAD_BYTES => return Ok(None),
            Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => return Err(too_large()),
            Err(error) => return Err(Response::error(400, &format!("{error}; this port speaks plain HTTP/1.1"))),
        };
        let target = parsed.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let text = |header: &httparse::Header<'_>| (header.name.into(), String::from_utf8_lossy(header.value).into());
        let request = Self {
            method: parsed.method.unwrap_or_default().into(),
            path: decode(path),
            body: Vec::new(),
            query: query.into(),
            headers: parsed.headers.iter().map(text).collect(),
            is_old: parsed.version == Some(0),
        };
        // Where two disagree, a proxy might believe the other.
        match ["host", "content-length"].into_iter().find(|name| request.all(name).count() > 1) {
            Some(name) => Err(Response::error(400, &format!("the request has two `{name}` headers; send one"))),
            None => Ok(Some((request, length))),
        }
    }

    pub(crate) fn body_bytes(&self) -> Result<usize, Response> {
        match self.header("content-length").map_or(Ok(0), str::parse) {
            Ok(bytes) if self.header("transfer-encoding").is_none() => match bytes {
                ..=limits::BODY_BYTES => Ok(bytes),
                _ => Err(Response::error(413, "the request is over 256 KiB; send fewer values at once")),
            },
            _ => Err(Response::error(411, "the request's length is unknown; give it in `Content-Length`")),
        }
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub(crate) fn header(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }

    /// Of the query. A `+` stays one, as tokens have those and no spaces.
    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(decode)
    }

    pub(crate) fn only_reads(&self) -> bool {
        matches!(&*self.method, "GET" | "HEAD")
    }

    pub(super) fn keeps_open(&self) -> bool {
        !self.is_old && !self.header("connection").is_some_and(|wish| wish.eq_ignore_ascii_case("close"))
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

fn receive(mut socket: &TcpStream, received: &mut Vec<u8>, deadline: Instant) -> io::Result<()> {
    // No time left is an error too.
    socket.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
    let mut part = [0; 4096];
    match socket.read(&mut part) {
        Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
        Ok(bytes) => received.extend_from_slice(&part[..bytes]),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
