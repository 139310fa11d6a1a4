//! A delay by time. The algebra's `delay` counts tuples, and so reaches too far back after a picture was missed.

use alloc::collections::VecDeque;
use core::time::Duration;

use lenslet_core::{About, Binding, Context, Held, Needs, Outcome, Reduce, Shape, Value, Values};

use super::{Band, Level};

const SECONDS: Value<f32> = Value::number("seconds", 1.0, [0.0, 1e8], "How far back to look").unit("s");
const TUPLES: Value<usize> =
    Value::whole("tuples", 8, [1, 1000], "The most that arrive in that time").binding(Binding::Build);
/// Times that are equal on paper may differ by a rounding error.
const SLACK: Duration = Duration::from_micros(100);

/// Gives the band that was the newest some time ago.
#[derive(Debug)]
pub struct Earlier<T> {
    past: VecDeque<(Duration, Held<Band<T>>)>,
    room: usize,
}

impl<T: Level> Reduce for Earlier<T> {
    type Input<'a> = Held<Band<T>>;
    type Output = Band<T>;
    const ABOUT: About = About::new("earlier", "Gives the band that was the newest so many seconds ago")
        .values(&[SECONDS.spec(), TUPLES.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let room = values.max(&TUPLES) + 1;
        Needs::output(inputs[0]).holds(room).state(room * size_of::<(Duration, Held<Band<T>>)>())
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        let room = values.max(&TUPLES) + 1;
        Self { past: VecDeque::with_capacity(room), room }
    }

    fn reset(&mut self) {
        self.past.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, band: Held<Band<T>>, output: &mut Band<T>) -> Outcome {
        let (now, lag) = (cx.header().time, Duration::from_secs_f32(cx.get(&SECONDS)));
        let is_due = |time: Duration| time + lag <= now + SLACK;
        if is_due(now) {
            self.past.clear();
        }
        while self.past.get(1).is_some_and(|&(time, _)| is_due(time)) {
            self.past.pop_front();
        }
        // With too little room it is the new one that is lost, or none would ever be old enough.
        if self.past.len() < self.room {
            self.past.push_back((now, band));
        } else {
            cx.overflowed(1);
        }
        let Some((_, band)) = self.past.front().filter(|&&(time, _)| is_due(time)) else { return Outcome::Nothing };
        output.write(band.size(), band.legend()).copy_from_slice(band.samples());
        Outcome::Ready
    }
}
