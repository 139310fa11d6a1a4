//! What the author of a function implements, and is given.

use crate::everything::*;

/// Has only the items that each trait requires, so no trait can require more.
struct Least;

const DECLARED: About =
    About::new("least", "Does nothing").ports(&["count"]).values(&[]).check(|_| Ok(())).blocks().only_draws();

impl Source for Least {
    type Output = u64;
    const ABOUT: About = DECLARED;

    fn needs(_: &Values) -> Needs {
        const { Needs::output(Shape::picture(4, 3)).state(1).scratch(2).holds(3).holds_per_result(4) }
    }

    fn open(_: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self)
    }

    fn read(&mut self, _: &mut Context<'_>, _: &mut u64) -> Result<Reading, Error> {
        Ok(Reading::End)
    }
}

impl Map for Least {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = DECLARED.commands();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, count: &u64, round: &mut u64) -> Outcome {
        cx.overflowed(2);
        cx.command(0, *count as f32);
        *round = cx.round() as u64;
        Outcome::Ready
    }
}

impl Reduce for Least {
    type Input<'a> = (&'a u64, Option<&'a f64>, Held<Frame>, &'a u64, &'a u64, &'a u64);
    type Output = u64;
    const ABOUT: About = DECLARED.renumbers();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, _: &mut Context<'_>, _: Self::Input<'_>, _: &mut u64) -> Outcome {
        Outcome::More
    }
}

impl Filter for Least {
    type Input<'a> = &'a u64;
    const ABOUT: About = DECLARED;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn accepts(&mut self, _: &mut Context<'_>, _: &u64) -> bool {
        true
    }
}

impl Partition for Least {
    type Input<'a> = &'a u64;
    const ABOUT: About = DECLARED;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self
    }

    fn key(&mut self, _: &mut Context<'_>, _: &u64) -> usize {
        0
    }
}

impl Sink for Least {
    type Input<'a> = &'a u64;
    const ABOUT: About = DECLARED;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    fn write(&mut self, _: &mut Context<'_>, _: &u64) -> Result<(), Error> {
        Ok(())
    }
}

pin! {
    Source::pace => fn(&Least) -> Pace;
    Source::length => fn(&Least) -> Option<u64>;
    Source::reclaim => fn(&mut Least, &mut u64);
    Reduce::prepare => fn(&mut Least, &Setup<'_>) -> Result<(), Error>;
    Reduce::finish => fn(&mut Least, &mut Context<'_>, &mut u64) -> Outcome;
    Filter::prepare => fn(&mut Least, &Setup<'_>) -> Result<(), Error>;
    Sink::close => fn(&mut Least) -> Result<(), Error>;
    [Outcome::Ready, Outcome::Nothing, Outcome::More] => [Outcome; 3];
    [Pace::Recorded, Pace::Paced, Pace::Live] => [Pace; 3];
    [Reading::At(Duration::ZERO), Reading::Aged(Duration::ZERO), Reading::NotYet, Reading::End] => [Reading; 4];
    Reading::Lost => fn(u32) -> Reading;

    About::new => fn(&'static str, &'static str) -> About;
    About::ports => fn(About, &'static [&'static str]) -> About;
    About::values => fn(About, &'static [ValueSpec]) -> About;
    About::check => fn(About, fn(&Values) -> Result<(), Error>) -> About;
    [About::blocks, About::only_draws, About::renumbers, About::commands] => [fn(About) -> About; 4];
    Needs::output => fn(Shape) -> Needs;
    [Needs::state, Needs::scratch, Needs::holds, Needs::holds_per_result] => [fn(Needs, usize) -> Needs; 4];
    Shape::picture => fn(usize, usize) -> Shape;
    [Shape::with_items, Shape::with_length] => [fn(Shape, usize) -> Shape; 2];

    Context::header => fn(&Context<'a>) -> Header;
    Context::get => fn(&Context<'a>, &Value<String>) -> &'a str;
    Context::scratch => for<'b> fn(&'b mut Context<'a>) -> &'b mut [u8];
    Context::overflowed => fn(&mut Context<'a>, usize);
    Context::round => fn(&Context<'a>) -> usize;
    Context::busy => fn(&Context<'a>) -> Option<Duration>;
    Context::knobs => fn(&Context<'a>) -> &'a [Knob];
    Context::command => fn(&mut Context<'a>, usize, f32);
    Context::new => fn(Header, &'a Values, &'a mut [u8]) -> Context<'a>;
    Context::with_knobs => fn(Context<'a>, &'a [Knob]) -> Context<'a>;
    Context::with_busy => fn(Context<'a>, Duration) -> Context<'a>;
    Context::overflows => fn(&Context<'a>) -> usize;
    Context::commanded => fn(&Context<'a>, usize) -> Option<f32>;
    Header::new => fn(u64, Duration) -> Header;
    Held::new => fn(Frame) -> Held<Frame>;
    Knob::new => fn(&str, [f32; 2], f32) -> Knob;
    Setup::new => fn(&'a str, &'a Values, &'a Run) -> Setup<'a>;
    Setup::with_inputs => fn(Setup<'a>, &'a [Shape]) -> Setup<'a>;
    Stop::request => fn(&Stop);
    Stop::is_requested => fn(&Stop) -> bool;

    [Error::input, Error::failed] => [fn(String) -> Error; 2];
    Error::is_bad_input => fn(&Error) -> bool;
    Error::at => fn(Error, &'a str) -> Error;
}

fields! {
    About { name: &'static str, help: &'static str }
    Needs { output: Shape, state_bytes: usize, scratch_bytes: usize, holds: usize, holds_per_result: usize }
    Shape { width: usize, height: usize, items: usize, length: usize }
    Header { source: u16, sequence: u64, time: Duration, generation: u32 }
    Knob { name: String, range: [f32; 2], is_whole: bool, is_choice: bool, start: f32, value: f32 }
    Run { out: Option<String>, state: Option<String>, replays: u32, lockstep: bool, stop: Stop }
    Setup<'_> { name: &str, values: &Values, inputs: &[Shape], run: &Run, knobs: &[Knob], recorded: bool }
}

implement! {
    [About, Setup<'static>]: (Copy + Debug + Send + Sync);
    [Outcome, Pace, Reading]: (Copy + Debug + Eq + Send + Sync);
    [Needs, Shape, Header]: (Copy + Debug + Default + Eq + Send + Sync);
    [Run, Stop, Knob]: (Clone + Debug + Default + Send + Sync);
    [Knob]: (PartialEq);
    [Error]: (std::error::Error + Clone + Eq + Send + Sync);
    [Held<Frame>]: (Clone + Debug + std::ops::Deref<Target = Frame> + Send + Sync);
    [&'static Mask, Option<&'static Mask>, Held<Mask>]: (Input<'static, Payload = Mask>);
    [(&'static Mask, Option<&'static u64>)]: (Inputs<'static, Payloads = (Mask, u64), First = Mask>);
}

#[test]
fn a_test_sees_what_its_call_did() {
    let (values, knobs) = (Values::defaults(&DECLARED), [Knob::new("other.level", [0.0, 5.0], 1.0)]);
    let (header, busy) = (Header::new(3, Duration::from_secs(1)), Duration::from_millis(2));
    let mut cx = Context::new(header, &values, &mut []).with_knobs(&knobs).with_busy(busy);
    assert_eq!(<Least as Map>::map(&mut cx, &9, &mut 0), Outcome::Ready);
    assert_eq!((cx.header(), cx.busy(), cx.overflows(), cx.commanded(0)), (header, Some(busy), 2, Some(5.0)));
}

#[test]
fn the_defaults_of_the_traits_do_nothing() {
    let (values, run) = (Values::defaults(&DECLARED), Run::default());
    let setup = Setup::new("least", &values, &run);
    assert_eq!((Least.pace(), Least.length()), (Pace::Recorded, None));
    assert_eq!(Least.finish(&mut Context::new(Header::default(), &values, &mut []), &mut 0), Outcome::Nothing);
    let results = [Reduce::prepare(&mut Least, &setup), Filter::prepare(&mut Least, &setup), Least.close()];
    assert_eq!(results, [Ok(()), Ok(()), Ok(())]);
}
