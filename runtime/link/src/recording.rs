//! A stream in a file: the messages of a connection, each followed by a checksum.

use std::io::{self, ErrorKind, Read, Write};

use lenslet_core::Error;

use crate::{
    Description, Event, Gap, Header, Listing, Tuple,
    limits::{MAX_CHUNK_BYTES, MAX_TUPLE_BYTES},
    stream::check_name,
    wire::{Message, VERSION},
};

const MAGIC: &[u8; 8] = b"LNSLTREC";

/// Writes a recording. It buffers nothing itself, so small tuples want a `BufWriter`.
///
/// After an error the file reads up to the tuple before, and nothing that is added to it could be read.
pub struct RecordingWriter<W> {
    out: W,
    head: Vec<u8>,
    index: u64,
    next_sequence: u64,
    written_bytes: u64,
}

impl<W: Write> RecordingWriter<W> {
    /// Begins a recording of the stream `name`.
    pub fn new(mut out: W, name: &str, description: Description) -> io::Result<Self> {
        check_name("stream", name).and(check_name("type", &description.type_name)).map_err(io::Error::other)?;
        let start = [MAGIC.as_slice(), &VERSION.to_le_bytes()].concat();
        out.write_all(&start)?;
        let mut writer = Self { out, head: Vec::new(), index: 0, next_sequence: 0, written_bytes: start.len() as u64 };
        let listing = Listing { name: name.into(), description, lossless: true, on_request: false };
        writer.record(&Message::Catalog(vec![listing]), &[])?;
        Ok(writer)
    }

    /// Adds a tuple.
    pub fn write(&mut self, header: Header, bytes: Option<&[u8]>) -> io::Result<()> {
        let size = bytes.map(<[u8]>::len);
        if size > Some(MAX_TUPLE_BYTES) {
            return Err(io::Error::other(format!("a recorded tuple holds at most {MAX_TUPLE_BYTES} bytes")));
        }
        let mut chunks = bytes.unwrap_or_default().chunks(MAX_CHUNK_BYTES);
        let (first, bytes) = (chunks.next().unwrap_or_default(), size.map(|size| size as u32));
        self.record(
            &Message::Tuple { channel: 0, index: self.index, header, bytes, chunk: first.len() as u32 },
            first,
        )?;
        chunks.try_for_each(|chunk| self.record(&Message::More { channel: 0, chunk: chunk.len() as u32 }, chunk))?;
        (self.index, self.next_sequence) = (self.index.saturating_add(1), header.sequence.saturating_add(1));
        Ok(())
    }

    /// Notes that this many tuples are missing here.
    pub fn gap(&mut self, tuples: u64) {
        self.index = self.index.saturating_add(tuples);
    }

    /// The size of the recording so far.
    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// What it writes to, for flushing and syncing.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    /// Marks the clean end, and flushes.
    pub fn finish(mut self) -> io::Result<W> {
        self.record(&Message::End { channel: 0, index: self.index, sequence: self.next_sequence }, &[])?;
        self.out.flush().map(|()| self.out)
    }

    fn record(&mut self, message: &Message, chunk: &[u8]) -> io::Result<()> {
        self.head.clear();
        message.encode(&mut self.head);
        for part in [&self.head, chunk, &checksum(&self.head, chunk)] {
            self.out.write_all(part)?;
            self.written_bytes += part.len() as u64;
        }
        Ok(())
    }
}

fn checksum(head: &[u8], chunk: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(head);
    hasher.update(chunk);
    hasher.finalize().to_le_bytes()
}

/// How a recording ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its writer finished.
    Clean,
    /// It stops short, or only zeros follow, as after a power cut.
    Cut,
    /// Something unreadable has more data after it, so tuples may be left unread.
    Damaged,
}

/// Reads a recording up to its last whole tuple. It buffers nothing itself, so a file wants a `BufReader`.
pub struct RecordingReader<R> {
    input: R,
    name: String,
    description: Description,
    head: Vec<u8>,
    bytes: Vec<u8>,
    index: u64,
    next_sequence: u64,
    /// What follows the gap that was just reported: a header and whether it has bytes, or the end.
    held: Option<Option<(Header, bool)>>,
    ending: Option<Ending>,
}

impl<R: Read> RecordingReader<R> {
    /// Reads the description at the start.
    pub fn new(mut input: R) -> Result<Self, Error> {
        let mut start = [0; 10];
        match input.read_exact(&mut start) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(unreadable(error)),
            Ok(()) if start.starts_with(MAGIC) => {}
            _ => return Err(Error::input("this is not a Lenslet recording, or it was cut before it began")),
        }
        let version = u16::from_le_bytes([start[8], start[9]]);
        if version != VERSION {
            let remedy = "replay it with the Lenslet that made it";
            return Err(Error::input(format_args!("the recording is of version {version}, not {VERSION}; {remedy}")));
        }
        let (name, description, head, bytes) = Default::default();
        let mut reader =
            Self { input, name, description, head, bytes, index: 0, next_sequence: 0, held: None, ending: None };
        match reader.record() {
            Ok(Message::Catalog(mut streams)) if streams.len() == 1 => {
                let Listing { name, description, .. } = streams.remove(0);
                Ok(Self { name, description, ..reader })
            }
            Err(error) if !is_damage(&error) => Err(unreadable(error)),
            _ => Err(Error::input("the recording is cut or damaged before its first tuple")),
        }
    }

    /// The name of the stream that was recorded.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it carries.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// How it ended, once [`read`](Self::read) has come that far.
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    /// The next tuple or gap, and [`Event::End`] when no whole tuple is left. Only a failure to read is an error.
    pub fn read(&mut self) -> Result<Event<'_>, Error> {
        if self.held.is_none() && self.ending.is_none() {
            match self.advance() {
                Ok(Some(gap)) => return Ok(Event::Gap(gap)),
                Ok(None) => {}
                Err(error) if is_damage(&error) => self.ending = Some(self.look_at_rest().map_err(unreadable)?),
                Err(error) => return Err(unreadable(error)),
            }
        }
        Ok(self.held.take().flatten().map_or(Event::End, |(header, has_bytes)| {
            Event::Tuple(Tuple { header, bytes: has_bytes.then_some(&self.bytes), clock_offset_ns: 0 })
        }))
    }

    /// Reads a tuple or the end into `held`, and returns the gap before it.
    fn advance(&mut self) -> io::Result<Option<Gap>> {
        self.bytes.clear();
        let (index, sequence) = match self.record()? {
            Message::Tuple { index, header, bytes, .. } => {
                let size = bytes.unwrap_or(0) as usize;
                while self.bytes.len() < size {
                    if !matches!(self.record()?, Message::More { .. }) || self.bytes.len() > size {
                        return Err(ErrorKind::InvalidData.into());
                    }
                }
                self.held = Some(Some((header, bytes.is_some())));
                (index, header.sequence)
            }
            Message::End { index, sequence, .. } => {
                (self.held, self.ending) = (Some(None), Some(Ending::Clean));
                (index, sequence)
            }
            _ => return Err(ErrorKind::InvalidData.into()),
        };
        let gap =
            Gap { tuples: index.saturating_sub(self.index), sequences: self.next_sequence.min(sequence)..sequence };
        (self.index, self.next_sequence) = (index.saturating_add(1), sequence.saturating_add(1));
        Ok(Some(gap).filter(|gap| gap.tuples > 0))
    }

    /// Reads a message, and adds its chunk to `bytes`.
    fn record(&mut self) -> io::Result<Message> {
        let (mut length, mut sum) = ([0; 2], [0; 4]);
        self.input.read_exact(&mut length)?;
        self.head.clear();
        self.head.extend_from_slice(&length);
        self.head.resize(2 + usize::from(u16::from_le_bytes(length)), 0);
        self.input.read_exact(&mut self.head[2..])?;
        let message = Message::decode(&self.head[2..]).map_err(|_| ErrorKind::InvalidData)?;
        let start = self.bytes.len();
        if let Message::Tuple { chunk, .. } | Message::More { chunk, .. } = message {
            self.bytes.resize(start + chunk as usize, 0);
            self.input.read_exact(&mut self.bytes[start..])?;
        }
        self.input.read_exact(&mut sum)?;
        if sum == checksum(&self.head, &self.bytes[start..]) { Ok(message) } else { Err(ErrorKind::InvalidData.into()) }
    }

    fn look_at_rest(&mut self) -> io::Result<Ending> {
        self.bytes.clear();
        (&mut self.input).take(MAX_CHUNK_BYTES as u64).read_to_end(&mut self.bytes)?;
        Ok(if self.bytes.iter().all(|&byte| byte == 0) { Ending::Cut } else { Ending::Damaged })
    }
}

fn is_damage(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidData)
}

fn unreadable(error: io::Error) -> Error {
    Error::failed(format_args!("cannot read the recording: {error}"))
}
