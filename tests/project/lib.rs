//! A project's crate with a function of every kind, payloads of its own, and a dependency.

use std::time::Duration;

use lenslet::*;

export!(source Ticks, map Spell, filter Odd, reduce Join, sink Chatter);

macro_rules! payload {
    ($type:ident $name:literal) => {
        impl Payload for $type {
            const NAME: &'static str = $name;

            fn with_shape(_: Shape) -> Self {
                Self::default()
            }

            fn heap_bytes(_: Shape) -> usize {
                0
            }
        }
    };
}

/// Has no form in JSON.
#[derive(Default)]
pub struct Tick(u64);
payload!(Tick "tick");

#[derive(Default, serde::Serialize)]
pub struct Text {
    text: String,
}
payload!(Text "text");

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

pub use inner::Spell;

mod inner {
    use super::*;

    const MARK: Value<String> = Value::text("mark", "", "Follows the number");

    pub struct Spell;

    impl Map for Spell {
        type Input<'a> = &'a Tick;
        type Output = Text;
        const ABOUT: About = About::new("spell", "Sleeps, and allocates").values(&[MARK.spec()]).blocks();

        fn needs(_: &Values, _: &[Shape]) -> Needs {
            Needs::default()
        }

        fn map(cx: &mut Context<'_>, tick: &Tick, output: &mut Text) -> Outcome {
            std::thread::sleep(Duration::from_millis(1));
            output.text = format!("{}{}", tick.0, cx.get(&MARK));
            Outcome::Ready
        }
    }
}

pub struct Join(String);

impl Reduce for Join {
    type Input<'a> = &'a Text;
    type Output = Text;
    const ABOUT: About = About::new("join", "Gives all the text so far").blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(String::new())
    }

    fn reset(&mut self) {
        self.0.clear();
    }

    fn reduce(&mut self, _: &mut Context<'_>, input: &Text, output: &mut Text) -> Outcome {
        self.0 += &input.text;
        output.text.clone_from(&self.0);
        Outcome::Ready
    }
}

pub struct Chatter;

impl Sink for Chatter {
    type Input<'a> = &'a Tick;
    const ABOUT: About = About::new("chatter", "Prints where a stream is being written").blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self))
    }

    fn write(&mut self, _: &mut Context<'_>, tick: &Tick) -> Result<(), Error> {
        println!("tick {}", tick.0);
        Ok(())
    }
}
