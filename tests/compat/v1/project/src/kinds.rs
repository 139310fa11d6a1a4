//! A function of each other kind, a payload that travels, and a graph that is written by hand.

use std::{fs::File, io::Write, path::Path, time::Duration};

use lenslet::{
    About, Context, Error, Field, Filter, Graph, Needs, Outcome, Payload, Reading, Reduce, Setup, Shape, Sink, Source,
    Value, Values, Wire,
    operators::{Camera, Convert, JsonLines},
};

pub struct Tick(u64);

impl Payload for Tick {
    const NAME: &'static str = "tick";

    fn with_shape(_: Shape) -> Self {
        Self(0)
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Wire for Tick {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        self.0 = u64::take(&mut bytes).ok_or_else(|| Error::failed("these bytes are no tick"))?;
        Ok(())
    }
}

pub struct Ticks(u64);

impl Source for Ticks {
    type Output = Tick;
    const ABOUT: About = About::new("ticks", "Counts from 1");

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self(0))
    }

    fn read(&mut self, _: &mut Context<'_>, tick: &mut Tick) -> Result<Reading, Error> {
        self.0 += 1;
        tick.0 = self.0;
        Ok(Reading::At(Duration::from_millis(self.0)))
    }
}

pub struct Odd;

impl Filter for Odd {
    type Input<'a> = &'a Tick;
    const ABOUT: About = About::new("odd", "Accepts odd ticks");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn accepts(&mut self, _: &mut Context<'_>, tick: &Tick) -> bool {
        tick.0 % 2 == 1
    }
}

/// A built-in function has its name, as one that a later release adds may have.
#[derive(Default)]
pub struct Mean {
    sum: u64,
    count: u64,
}

impl Reduce for Mean {
    type Input<'a> = &'a Tick;
    type Output = f64;
    const ABOUT: About = About::new("mean", "Gives the mean of all ticks so far");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self::default()
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn reduce(&mut self, _: &mut Context<'_>, tick: &Tick, mean: &mut f64) -> Outcome {
        (self.sum, self.count) = (self.sum + tick.0, self.count + 1);
        *mean = self.sum as f64 / self.count as f64;
        Outcome::Ready
    }
}

const LABEL: Value<String> = Value::text("label", "", "Goes before each number");

pub struct Notes(File);

impl Sink for Notes {
    type Input<'a> = &'a f64;
    const ABOUT: About = About::new("notes", "Writes numbers as text").values(&[LABEL.spec()]).blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let Some(folder) = &setup.run.out else { return Ok(None) };
        File::create(Path::new(folder).join("notes.txt")).map(|file| Some(Self(file))).map_err(Error::failed)
    }

    fn write(&mut self, cx: &mut Context<'_>, number: &f64) -> Result<(), Error> {
        writeln!(self.0, "{} {number}", cx.get(&LABEL)).map_err(Error::failed)
    }
}

pub fn graph() -> Graph {
    let mut graph = Graph::new();
    let camera = graph.source::<Camera>("camera").then::<Convert>().set("size", [32, 24]).stream();
    let glare = graph.map::<super::Glare>("glare", camera).set("level", 0).stream();
    graph.sink::<JsonLines<_>>("results", glare);

    let ticks = graph.source::<Ticks>("ticks").stream();
    let odd = graph.filter::<Odd>("odd", ticks).stream();
    let mean = graph.reduce::<Mean>("mean", odd).stream();
    graph.sink::<Notes>("notes", mean).set("label", "mean");
    graph
}
