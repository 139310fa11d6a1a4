//! Gathering a stream's tuples into windows.

use core::time::Duration;

use lenslet_core::{About, Binding, Context, Held, Needs, Outcome, Payload, Reduce, Shape, Value, ValueSpec, Values};
use lenslet_kernels::average::MAX_PLANES;

use super::beat::{Beat, leeway};
use crate::payload::Window;

const COUNT: Value<usize> =
    Value::whole("count", 0, [0, MAX_PLANES], "The most tuples in it; 0 goes by `seconds` alone")
        .binding(Binding::Build);
const SECONDS: Value<Option<f32>> = Value::number_or_auto(
    "seconds",
    [0.001, 86_400.0],
    "The most time in it; `auto` is no limit with a `count`, or else 1",
)
.unit("s")
.binding(Binding::Build);
const MAX_RATE: Value<f32> =
    Value::number("max_rate", 60.0, [0.001, 100_000.0], "Without a `count`, it has room for a stream this fast")
        .unit("Hz")
        .binding(Binding::Build);
const VALUES: &[ValueSpec] = &[COUNT.spec(), SECONDS.spec(), MAX_RATE.spec()];

/// How much a window takes in.
#[derive(Clone, Copy, Debug)]
struct Extent {
    length: usize,
    /// If not, `length` is only the room there is, and to reach it is an overflow.
    is_counted: bool,
    span: Option<Duration>,
}

impl Extent {
    fn of(values: &Values) -> Self {
        let (count, seconds) = (values.get(&COUNT), values.get(&SECONDS));
        if count > 0 {
            return Self { length: count, is_counted: true, span: seconds.map(Duration::from_secs_f32) };
        }
        let seconds = seconds.unwrap_or(1.0);
        let length = (libm::ceilf(seconds * values.get(&MAX_RATE)) as usize).min(MAX_PLANES - 1) + 1;
        Self { length, is_counted: false, span: Some(Duration::from_secs_f32(seconds)) }
    }

    fn needs<T: Payload>(self, input: Shape) -> Needs {
        let shape = input.with_length(self.length);
        Needs::output(shape).state(Window::<T>::heap_bytes(shape)).holds(self.length).holds_per_result(self.length)
    }

    fn window<T: Payload>(self) -> Window<T> {
        Window::with_shape(Shape::default().with_length(self.length))
    }
}

/// Gives, for each tuple, the window that ends with it. The first windows are short.
#[derive(Debug)]
pub struct SlidingWindow<T> {
    extent: Extent,
    recent: Window<T>,
}

impl<T: Payload> Reduce for SlidingWindow<T> {
    type Input<'a> = Held<T>;
    type Output = Window<T>;
    const ABOUT: About =
        About::new("sliding_window", "Gives the latest tuples, by count or by time, for each tuple").values(VALUES);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Extent::of(values).needs::<T>(inputs[0])
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        let extent = Extent::of(values);
        Self { extent, recent: extent.window() }
    }

    fn reset(&mut self) {
        self.recent.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: Held<T>, output: &mut Window<T>) -> Outcome {
        if let Some(span) = self.extent.span {
            let is_old = |time: Duration| cx.header().time.abs_diff(time) + leeway(span) >= span;
            let old = self.recent.iter().take_while(|(header, _)| is_old(header.time)).count();
            (0..old).for_each(|_| self.recent.drop_oldest());
        }
        cx.overflowed(usize::from(self.recent.is_full() && !self.extent.is_counted));
        self.recent.push(cx.header(), input);
        output.share(&self.recent);
        Outcome::Ready
    }
}

/// Cuts a stream into windows that hold each tuple once. The last may be short.
#[derive(Debug)]
pub struct TumblingWindow<T> {
    extent: Extent,
    beat: Beat,
    open: Window<T>,
}

impl<T: Payload> TumblingWindow<T> {
    fn close(&mut self, output: &mut Window<T>) -> Outcome {
        output.share(&self.open);
        self.open.clear();
        if output.is_empty() { Outcome::Nothing } else { Outcome::Ready }
    }
}

impl<T: Payload> Reduce for TumblingWindow<T> {
    type Input<'a> = Held<T>;
    type Output = Window<T>;
    const ABOUT: About =
        About::new("tumbling_window", "Cuts a stream into windows that do not overlap, by count or by time")
            .values(VALUES)
            .renumbers();

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Extent::of(values).needs::<T>(inputs[0])
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        let extent = Extent::of(values);
        Self { extent, beat: Beat::default(), open: extent.window() }
    }

    fn reset(&mut self) {
        self.beat = Beat::default();
        self.open.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: Held<T>, output: &mut Window<T>) -> Outcome {
        let is_due = self.extent.span.is_some_and(|span| self.beat.strikes(cx.header().time, span));
        // Only a clip by time alone can be full here. It closes early, and loses nothing.
        cx.overflowed(usize::from(self.open.is_full() && !is_due));
        let closed = if is_due || self.open.is_full() { self.close(output) } else { Outcome::Nothing };
        self.open.push(cx.header(), input);
        if !(self.extent.is_counted && self.open.is_full()) {
            return closed;
        }
        self.beat = Beat::default();
        self.close(output)
    }

    fn finish(&mut self, _: &mut Context<'_>, output: &mut Window<T>) -> Outcome {
        self.close(output)
    }
}
