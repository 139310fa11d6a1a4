//! Just enough of an MQTT broker to hear a firmware, and to give it one command.

use std::{
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

const COMMAND: (&str, &str) = ("lenslet/pole/set/motion.armed", "true");
const SHOWN: &str = "lenslet/pole/value/motion.armed";

/// A topic and a message.
pub(super) type Heard = (String, Vec<u8>);

pub(super) struct Broker {
    listener: TcpListener,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Broker {
    /// One that never answers.
    pub(super) fn mute() -> Self {
        Self { listener: TcpListener::bind("127.0.0.1:0").unwrap(), heard: Arc::default() }
    }

    /// One that serves the next connection.
    pub(super) fn start() -> Self {
        let broker = Self::mute();
        let (listener, heard) = (broker.listener.try_clone().unwrap(), broker.heard.clone());
        thread::spawn(move || serve(listener.accept()?.0, &heard));
        broker
    }

    /// For the firmware.
    pub(super) fn flag(&self) -> String {
        format!("--set mqtt.broker=mqtt://{}", self.listener.local_addr().unwrap())
    }

    pub(super) fn heard(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, heard: &Mutex<Vec<Heard>>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let [topic, value] = [COMMAND.0, COMMAND.1].map(str::as_bytes);
    let mut command =
        Some([&[0x30, (2 + topic.len() + value.len()) as u8, 0, topic.len() as u8], topic, value].concat());
    loop {
        let (kind, body) = packet(&mut stream)?;
        let answer = match kind {
            1 => vec![0x20, 2, 0, 0],
            3 => {
                let (topic, rest) = body[2..].split_at(u16::from_be_bytes([body[0], body[1]]).into());
                heard.lock().unwrap().push((String::from_utf8_lossy(topic).into(), rest[2..].into()));
                // A firmware shows a value once it has started, and can then take a command for it.
                let command = command.take_if(|_| topic == SHOWN.as_bytes()).unwrap_or_default();
                [vec![0x40, 2, rest[0], rest[1]], command].concat()
            }
            8 => vec![0x90, 3, body[0], body[1], 1],
            12 => vec![0xd0, 0],
            _ => return Ok(()),
        };
        stream.write_all(&answer)?;
    }
}

/// Its kind, and what follows its length.
fn packet(stream: &mut TcpStream) -> io::Result<(u8, Vec<u8>)> {
    let mut next = || {
        let mut byte = [0];
        stream.read_exact(&mut byte).map(|()| byte[0])
    };
    let (kind, mut length) = (next()? >> 4, 0);
    for shift in [0, 7, 14, 21] {
        let byte = next()?;
        length |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).map(|()| (kind, body))
}
