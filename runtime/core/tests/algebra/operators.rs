//! Operators on counts, and the spies by which a test watches and steers them.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use lenslet_core::*;

use crate::rig::wait_until;

const SPY: Value<usize> = Value::whole("spy", 0, [0, 1 << 30], "");
const COUNT: Value<usize> = Value::whole("count", 100, [0, 1 << 30], "").binding(Binding::Start);
const STEP: Value<usize> = Value::whole("step", 10, [1, 1000], "").unit("ms");
const FAIL_AT: Value<usize> = Value::whole("fail_at", 1 << 30, [0, 1 << 30], "");
pub(crate) const AMOUNT: Value<usize> = Value::whole("amount", 1, [0, 1000], "");

static SPIES: Mutex<Vec<Arc<Spy>>> = Mutex::new(Vec::new());

/// Shared between a test and the operator whose value `spy` is its `id`.
#[derive(Default)]
pub(crate) struct Spy {
    pub(crate) id: i32,
    seen: Mutex<Vec<(Header, u64)>>,
    /// A sink or a gate waits while this is set.
    pub(crate) held: AtomicBool,
    pub(crate) calls: AtomicU64,
    pub(crate) closed: AtomicBool,
    /// A live source gives tuples up to this number.
    pub(crate) released: AtomicU64,
}

impl Spy {
    pub(crate) fn new() -> Arc<Self> {
        let mut spies = SPIES.lock().unwrap();
        let spy = Arc::new(Self { id: spies.len() as i32, ..Self::default() });
        spies.push(spy.clone());
        spy
    }

    pub(crate) fn sink(graph: &mut Graph, name: &str, from: Stream<u64>) -> Arc<Self> {
        let spy = Self::new();
        graph.sink::<Collect>(name, from).set("spy", spy.id);
        spy
    }

    pub(crate) fn values(&self) -> Vec<u64> {
        self.seen.lock().unwrap().iter().map(|(_, value)| *value).collect()
    }

    pub(crate) fn headers(&self) -> Vec<Header> {
        self.seen.lock().unwrap().iter().map(|(header, _)| *header).collect()
    }

    /// Lets a live source give one more tuple, and waits until this sink has something new.
    pub(crate) fn after_one_from(&self, source: &Self) {
        let before = self.values().len();
        source.released.fetch_add(1, SeqCst);
        wait_until("a tuple arrives", || self.values().len() > before);
    }

    fn of(values: &Values) -> Arc<Self> {
        SPIES.lock().unwrap()[values.get(&SPY)].clone()
    }

    fn pass(&self) {
        self.calls.fetch_add(1, SeqCst);
        wait_until("the spy lets go", || !self.held.load(SeqCst));
    }
}

fn timed(cx: &Context<'_>, output: &mut u64) -> Result<Reading, Error> {
    *output = cx.header().sequence;
    Ok(Reading::At(Duration::from_millis(*output * cx.get(&STEP) as u64)))
}

/// A recording of 0, 1, 2…
pub(crate) struct Numbers;

impl Source for Numbers {
    type Output = u64;
    const ABOUT: About = About::new("numbers", "").values(&[COUNT.spec(), STEP.spec(), FAIL_AT.spec()]);

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self)
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut u64) -> Result<Reading, Error> {
        match cx.header().sequence as usize {
            number if number == cx.get(&COUNT) => Ok(Reading::End),
            number if number == cx.get(&FAIL_AT) => Err(Error::input("damaged")),
            _ => timed(cx, output),
        }
    }
}

pub(crate) fn numbers(count: i32) -> (Graph, Stream<u64>) {
    let mut graph = Graph::new();
    let numbers = graph.source::<Numbers>("numbers").set("count", count).stream();
    (graph, numbers)
}

/// A camera of 0, 1, 2…, which gives each when its spy releases it.
pub(crate) struct Live(Arc<Spy>);

impl Source for Live {
    type Output = u64;
    const ABOUT: About = About::new("live", "").values(&[SPY.spec(), COUNT.spec(), FAIL_AT.spec()]).blocks();

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self(Spy::of(setup.values)))
    }

    fn pace(&self) -> Pace {
        Pace::Live
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut u64) -> Result<Reading, Error> {
        *output = cx.header().sequence;
        self.0.calls.store(*output, SeqCst);
        Ok(match *output as usize {
            number if number == cx.get(&COUNT) => Reading::End,
            number if number == cx.get(&FAIL_AT) => Reading::Lost(1),
            _ if *output < self.0.released.load(SeqCst) => Reading::Aged(Duration::ZERO),
            _ => {
                std::thread::sleep(Duration::from_micros(100));
                Reading::NotYet
            }
        })
    }
}

pub(crate) fn live(graph: &mut Graph, name: &str, count: i32) -> (Stream<u64>, Arc<Spy>) {
    let spy = Spy::new();
    (graph.source::<Live>(name).set("spy", spy.id).set("count", count).stream(), spy)
}

maps! {
    Add(About::new("add", "")): &'a u64 = |cx, input| Some(input + cx.get(&AMOUNT) as u64);
    Even(About::new("even", "")): &'a u64 = |_, input| Some(*input).filter(|input| input % 2 == 0);
    Draw(About::new("draw", "").only_draws()): &'a u64 = |_, input| Some(*input);
    Both(About::new("both", "")): (&'a u64, Option<&'a u64>) = |_, (left, right)| Some(both(*left, right.copied()));
    Plus(About::new("plus", "")): (&'a u64, Option<&'a u64>) = |_, (left, right)| Some(left + right.unwrap_or(&0));
}

/// Two inputs in one number.
pub(crate) fn both(left: u64, right: Option<u64>) -> u64 {
    left * 1_000_000 + right.unwrap_or(999_999)
}

/// The sum so far, and once more at the end.
pub(crate) struct Total(u64);

impl Reduce for Total {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("total", "");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(8).scratch(100)
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(0)
    }

    fn reset(&mut self) {
        self.0 = 0;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: &u64, output: &mut u64) -> Outcome {
        self.0 += input;
        cx.overflowed(1);
        self.finish(cx, output)
    }

    fn finish(&mut self, cx: &mut Context<'_>, output: &mut u64) -> Outcome {
        assert!(cx.scratch().len() >= 100);
        *output = self.0;
        Outcome::Ready
    }
}

/// Gives each input as many times as it says.
pub(crate) struct Repeat(u64);

impl Reduce for Repeat {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("repeat", "").renumbers();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(0)
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, _: &mut Context<'_>, input: &u64, output: &mut u64) -> Outcome {
        (self.0, *output) = ((self.0 + 1) % input.max(&1), *input);
        match (*input, self.0) {
            (0, _) => Outcome::Nothing,
            (_, 0) => Outcome::Ready,
            _ => Outcome::More,
        }
    }
}

/// Gives the input of `amount` tuples ago, which it holds. It declares room for three.
pub(crate) struct Delay(VecDeque<Held<u64>>);

impl Reduce for Delay {
    type Input<'a> = Held<u64>;
    type Output = u64;
    const ABOUT: About = About::new("delay", "").values(&[AMOUNT.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().holds(3)
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(VecDeque::new())
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, input: Held<u64>, output: &mut u64) -> Outcome {
        self.0.push_back(input);
        if self.0.len() <= cx.get(&AMOUNT) {
            return Outcome::Nothing;
        }
        *output = *self.0.pop_front().unwrap();
        Outcome::Ready
    }
}

/// Passes its input on, and takes as long as its spy is held.
pub(crate) struct Gate(Arc<Spy>);

impl Reduce for Gate {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("gate", "").values(&[SPY.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        Self(Spy::of(values))
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, _: &mut Context<'_>, input: &u64, output: &mut u64) -> Outcome {
        self.0.pass();
        *output = *input;
        Outcome::Ready
    }
}

/// A gate that starts shut.
pub(crate) fn gate(graph: &mut Graph, name: &str, from: Stream<u64>) -> (Stream<u64>, Arc<Spy>) {
    let spy = Spy::new();
    spy.held.store(true, SeqCst);
    (graph.reduce::<Gate>(name, from).set("spy", spy.id).stream(), spy)
}

/// Shows its spy what it is given.
pub(crate) struct Collect(Arc<Spy>);

impl Sink for Collect {
    type Input<'a> = &'a u64;
    const ABOUT: About = About::new("collect", "").values(&[SPY.spec(), FAIL_AT.spec()]).blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self(Spy::of(setup.values))))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &u64) -> Result<(), Error> {
        self.0.pass();
        self.0.seen.lock().unwrap().push((cx.header(), *input));
        if *input == cx.get(&FAIL_AT) as u64 { Err(Error::failed("disk full")) } else { Ok(()) }
    }

    fn close(&mut self) -> Result<(), Error> {
        self.0.closed.store(true, SeqCst);
        Ok(())
    }
}

/// Accepts all but 0.
pub(crate) struct NotZero;

impl Filter for NotZero {
    type Input<'a> = &'a u64;
    const ABOUT: About = About::new("not_zero", "");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn accepts(&mut self, _: &mut Context<'_>, input: &u64) -> bool {
        *input != 0
    }
}
