//! A graph with a console, and a client.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use lenslet_boards::host::Host;
use lenslet_console::{Access, Console, Subject};
use lenslet_core::*;
use lenslet_kernels::Size;
use lenslet_operators::payload::Frame;
use lenslet_settings::Live;
use serde_json::Value as Json;

const AMOUNT: Value<usize> = Value::whole("amount", 0, [0, 1000], "");
const FLOWS: Value<bool> = Value::flag("flows", true, "");
const ADDRESS: Value<String> = Value::text("address", "rtsp://admin:hunter2@camera/", "");

/// Only one test has a `Paint`.
pub(crate) static PAINTED: AtomicU64 = AtomicU64::new(0);

/// A camera of 0, 1, 2…
pub(crate) struct Ticks;

impl Source for Ticks {
    type Output = u64;
    const ABOUT: About = About::new("ticks", "")
        .values(&[
            FLOWS.spec(),
            ADDRESS.spec(),
            Value::polygons("privacy", "").spec(),
            Value::rectangle("crop", "").spec(),
        ])
        .blocks();

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self)
    }

    fn pace(&self) -> Pace {
        Pace::Live
    }

    fn read(&mut self, cx: &mut Context<'_>, tick: &mut u64) -> Result<Reading, Error> {
        thread::sleep(Duration::from_millis(5));
        *tick = cx.header().sequence;
        Ok(if cx.get(&FLOWS) { Reading::Aged(Duration::ZERO) } else { Reading::NotYet })
    }
}

pub(crate) struct Add;

impl Map for Add {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("add", "").values(&[AMOUNT.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, input: &u64, sum: &mut u64) -> Outcome {
        *sum = input + cx.get(&AMOUNT) as u64;
        Outcome::Ready
    }
}

#[derive(Default)]
pub(crate) struct Even;

impl Filter for Even {
    type Input<'a> = &'a u64;
    const ABOUT: About = About::new("even", "");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn accepts(&mut self, _: &mut Context<'_>, input: &u64) -> bool {
        input.is_multiple_of(2)
    }
}

/// A grey picture, which is counted in `PAINTED` if it is drawn for people.
pub(crate) struct Paint<const DRAWS: bool>;

impl<const DRAWS: bool> Map for Paint<DRAWS> {
    type Input<'a> = &'a u64;
    type Output = Frame;
    const ABOUT: About = if DRAWS { About::new("paint", "").only_draws() } else { About::new("paint", "") };

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::output(Shape::picture(16, 8))
    }

    fn map(_: &mut Context<'_>, input: &u64, frame: &mut Frame) -> Outcome {
        PAINTED.fetch_add(DRAWS.into(), SeqCst);
        let mut plane = frame.write_grey(Size::new(16, 8));
        (0..8).for_each(|y| plane.row_mut(y).fill(*input as u8));
        Outcome::Ready
    }
}

/// `ticks`, then `sum`, then `picture`.
pub(crate) fn plain() -> Graph {
    let mut graph = Graph::new();
    let ticks = graph.source::<Ticks>("ticks").stream();
    let sum = graph.map::<Add>("sum", ticks).stream();
    let picture = graph.map::<Paint<false>>("picture", sum).stream();
    graph.sink::<Ground<_>>("end", picture);
    graph
}

pub(crate) struct Running {
    pub(crate) address: SocketAddr,
    stop: Stop,
}

pub(crate) fn run(graph: Graph) -> Running {
    run_with(graph, None, &[])
}

pub(crate) fn run_with(graph: Graph, token: Option<&str>, settings: &[PathBuf]) -> Running {
    let (config, mut run) = (Blueprint::try_from(graph).unwrap(), Run::default());
    run.watched = Watched::IfLive;
    let (plan, platform) = (Plan::new(config.clone(), 2).unwrap(), Arc::new(Host) as Arc<dyn Platform>);
    let Started { lanes, control, insight, .. } = start(&plan, &run, 2, &platform).unwrap();
    lanes.into_iter().for_each(|lane| drop(thread::spawn(|| lane.run())));
    let live = Arc::new(Mutex::new(Live::new([config.clone(), config], control, Vec::new(), settings.into())));
    let console = Console::bind(([127, 0, 0, 1], 0).into(), Access::new(token, &[]).unwrap()).unwrap();
    let address = console.address();
    console
        .serve(Subject {
            name: "test",
            plan: &plan,
            insight: insight.unwrap(),
            live,
            out: None,
            settings_file: None,
            outage: |_| None,
        })
        .unwrap();
    Running { address, stop: run.stop }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop.request();
    }
}

impl Running {
    pub(crate) fn connect(&self, bytes: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.write_all(bytes.as_bytes()).unwrap();
        socket
    }

    /// The status and the body of the answer to `bytes`, after which the server must close.
    pub(crate) fn raw(&self, bytes: &str) -> (u16, Vec<u8>) {
        let mut answer = Vec::new();
        self.connect(bytes).read_to_end(&mut answer).unwrap();
        let body = answer.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4;
        (str::from_utf8(&answer[9..12]).unwrap().parse().unwrap(), answer[body..].into())
    }

    pub(crate) fn ask(&self, line: &str, body: &str) -> (u16, Json) {
        let head = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", body.len());
        let (status, body) = self.raw(&format!("{line} HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n{body}"));
        (status, serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into()))
    }

    /// Asks again while a busy machine gives no tuple in time.
    pub(crate) fn get(&self, path: &str) -> Json {
        let (status, body) =
            until(path, || Some(self.ask(&format!("GET {path}"), "")).filter(|(status, _)| *status != 204));
        assert_eq!(status, 200, "{path}: {body}");
        body
    }
}

/// The deadline only turns a hang into a failure.
pub(crate) fn until<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
