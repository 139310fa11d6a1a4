//! The operators, opened by hand and joined over loopback.

mod publishing;
mod recordings;
mod requests;

use std::{
    net::TcpListener,
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{
    About, Context, Error, Header, Held, Payload, Reading, Run, Setting, Setup, Shape, Sink, Source, Values,
};
use lenslet_kernels::Size;
use lenslet_operators::{payload::Frame, wire::Wire};

use super::{Publish, Subscribe};

type Settings<'a> = &'a [(&'a str, Setting)];

const SIZE: Size = Size::new(40, 30);
const SHAPE: Shape = Shape::picture(SIZE.width, SIZE.height);

fn values(about: &About, settings: &[Settings<'_>]) -> Values {
    let mut values = Values::defaults(about);
    settings.concat().into_iter().for_each(|(name, setting)| values.set(name, setting).unwrap());
    values
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

/// Thirty a second.
fn header(number: u64) -> Header {
    Header::new(number, Duration::from_secs(number) / 30)
}

/// The deadline only turns a hang into a failure.
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain");
        match look() {
            Some(found) => return found,
            None => thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// A grey frame whose pixels tell its number and their place.
fn frame(number: u64) -> Frame {
    let mut frame = Frame::with_shape(SHAPE);
    let mut plane = frame.write_grey(SIZE);
    (0..SIZE.height).for_each(|y| plane.row_mut(y).iter_mut().zip(0..).for_each(|(at, x)| *at = pixel(number, x, y)));
    frame
}

fn pixel(number: u64, x: usize, y: usize) -> u8 {
    (number as usize * 50 + x + 7 * y) as u8
}

fn encoded(payload: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    payload.encode(&mut bytes);
    bytes
}

/// Offers the stream `it`.
struct Publisher<T> {
    sink: Publish<T>,
    values: Values,
}

impl<T: Wire> Publisher<T> {
    fn open(settings: &[Settings<'_>]) -> Result<Self, Error> {
        Self::of(SHAPE, settings)
    }

    fn of(shape: Shape, settings: &[Settings<'_>]) -> Result<Self, Error> {
        let values = values(&Publish::<T>::ABOUT, settings);
        let sink = Publish::open(&Setup::new("it", &values, &Run::default()).with_inputs(&[shape]))?.unwrap();
        Ok(Self { sink, values })
    }

    fn at(address: &str, settings: Settings<'_>) -> Self {
        Self::open(&[&[("listen", address.into())], settings]).unwrap()
    }

    fn send(&mut self, number: u64, payload: T) {
        self.sink.write(&mut Context::new(header(number), &self.values, &mut []), Held::new(payload)).unwrap();
    }
}

/// A source, with a payload to read into.
struct Reader<S: Source> {
    source: S,
    values: Values,
    payload: S::Output,
}

impl<S: Source> Reader<S> {
    fn open(settings: &[Settings<'_>], run: &Run) -> Result<Self, Error> {
        let values = values(&S::ABOUT, settings);
        let (source, shape) = (S::open(&Setup::new("it", &values, run))?, S::needs(&values).output);
        Ok(Self { source, values, payload: Payload::with_shape(shape) })
    }

    fn read(&mut self) -> Result<Reading, Error> {
        self.source.read(&mut Context::new(Header::default(), &self.values, &mut []), &mut self.payload)
    }

    fn next(&mut self) -> Result<Reading, Error> {
        eventually(|| Some(self.read()).filter(|reading| *reading != Ok(Reading::NotYet)))
    }
}

fn subscriber<T: Wire>(address: &str, settings: Settings<'_>) -> Reader<Subscribe<T>> {
    Reader::open(&[&[("dial", address.into())], settings], &Run::default()).unwrap()
}

fn lossless() -> (&'static str, Setting) {
    ("lossless", true.into())
}
