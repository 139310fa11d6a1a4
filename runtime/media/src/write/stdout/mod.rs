//! Streams on standard output, for another program to read.

mod pictures;

use std::{
    fs::File,
    io::{self, Write},
    marker::PhantomData,
    os::fd::AsFd,
    sync::atomic::{AtomicBool, Ordering},
};

use lenslet_core::{About, Context, Error, Needs, Payload, Setup, Shape, Sink, Stop, Values};
use serde::Serialize;

pub use self::pictures::StdoutPictures;
use super::json_lines::{self, JsonLines};

const ABOUT: About =
    About::new("stdout", "Writes to standard output: pictures as `format` says, and anything else as JSON Lines")
        .blocks();

/// Standard output, which one sink has to itself for the rest of the process.
struct Pipe {
    /// `None` once the reader has gone.
    file: Option<File>,
    stop: Stop,
}

impl Pipe {
    fn claim(setup: &Setup<'_>) -> Result<Self, Error> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        if IS_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(Error::input("another sink has standard output; write one of the streams to a file"));
        }
        let own = io::stdout().as_fd().try_clone_to_owned().map_err(unwritable)?;
        // Whatever an operator or a library prints from now on joins the log, and cannot corrupt the stream.
        rustix::stdio::dup2_stdout(io::stderr()).map_err(|error| unwritable(error.into()))?;
        Ok(Self { file: Some(own.into()), stop: setup.run.stop.clone() })
    }

    /// Hands on `record` at once. A reader that has had enough, such as `head`, ends the run as Ctrl-C would.
    fn send(&mut self, record: &[u8]) -> Result<(), Error> {
        match self.file.as_mut().map_or(Ok(()), |file| file.write_all(record)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
                self.file = None;
                self.stop.request();
                Ok(())
            }
            written => written.map_err(unwritable),
        }
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::failed(format!("cannot write to standard output: {error}; check where it leads"))
}

/// Writes the lines of [`JsonLines`] to standard output.
pub struct StdoutJson<T> {
    pipe: Pipe,
    line: Vec<u8>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Payload + Serialize> Sink for StdoutJson<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = ABOUT;

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        JsonLines::<T>::needs(values, inputs)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self { pipe: Pipe::claim(setup)?, line: Vec::new(), payload: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &T) -> Result<(), Error> {
        json_lines::compose(&mut self.line, cx.header(), input)?;
        self.pipe.send(&self.line)
    }
}
