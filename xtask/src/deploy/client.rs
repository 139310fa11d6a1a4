//! A conversation with a box's keeper, through its relay at the far end of ssh.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, Write},
    process::{ChildStdin, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};

use lenslet_keeper::protocol::{self, Envelope, Greeting, Request, Status, VERSION};
use serde::de::DeserializeOwned;

use super::ssh::last_words;
use crate::{
    console::terminal::{printable, progress},
    process::Guard,
};

/// Login scripts may print before the keeper does.
const MAX_LINES_BEFORE_GREETING: usize = 200;

/// The keeper's own answer that it will not. After any other error, what it did is unknown.
#[derive(Debug)]
pub(super) struct Refused(pub(super) String);

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

pub(super) struct Client {
    pub(super) greeting: Greeting,
    _relay: Guard,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Client {
    pub(super) fn start(mut relay: Command) -> Result<Self> {
        let mut messages: File = tempfile::tempfile()?;
        relay.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(messages.try_clone()?);
        let mut relay = Guard(relay.spawn().context("cannot start ssh")?);
        let requests = relay.stdin.take().expect("it is piped");
        let mut answers = BufReader::new(relay.stdout.take().expect("it is piped"));
        let is_noise =
            |line: &io::Result<_>| line.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidData);
        let mut lines = (0..MAX_LINES_BEFORE_GREETING).map(|_| protocol::receive(&mut answers));
        if let Some(Ok(greeting)) = lines.find(|line| !is_noise(line)) {
            return Ok(Self { greeting, _relay: relay, requests, answers });
        }
        drop((requests, answers));
        relay.wait()?;
        let mut said = Vec::new();
        messages.rewind().and_then(|()| messages.read_to_end(&mut said))?;
        bail!("{}", last_words(&said).trim_start_matches("error: "))
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.send(request).and_then(|()| self.answer())
    }

    pub(super) fn status(&mut self) -> Result<Status> {
        self.ask(Request::Status)
    }

    pub(super) fn send(&mut self, request: Request) -> Result<()> {
        protocol::send(&mut self.requests, &Envelope { version: VERSION, request }).map_err(lost)
    }

    pub(super) fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        match protocol::receive::<Result<T, String>>(&mut self.answers) {
            Ok(answer) => answer.map_err(|cause| Refused(printable(&cause)).into()),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                bail!(
                    "the box's keeper, of release {}, is not understood; update Lenslet here",
                    printable(&self.greeting.release)
                )
            }
            Err(error) => Err(lost(error)),
        }
    }

    pub(super) fn upload(&mut self, files: &[&[u8]]) -> Result<()> {
        let bar = progress("Sending", files.iter().map(|bytes| bytes.len() as u64).sum());
        let mut pieces = files.iter().flat_map(|bytes| bytes.chunks(1 << 15));
        pieces.try_for_each(|piece| bar.wrap_write(&mut self.requests).write_all(piece)).map_err(lost)
    }

    /// The raw bytes that follow an answer.
    pub(super) fn download(&mut self, bytes: u64) -> impl Read {
        (&mut self.answers).take(bytes)
    }
}

fn lost(_: io::Error) -> anyhow::Error {
    anyhow!("the connection was lost")
}
