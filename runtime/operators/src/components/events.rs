//! Components of space and time, from a stream of masks.

use alloc::string::String;

use lenslet_core::{About, Binding, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::{
    Size,
    components::{Axis, EventStream, Stencil},
};

use super::SpaceTimeEvent;
use crate::{
    payload::{Mask, bound},
    simd,
};

const RANKS: &[&str] = &["faces", "edges", "corners"];
const CONNECTIVITY: Value<String> =
    Value::choice("connectivity", RANKS, "The least that neighbours share: a cell has 6, 18 or 26")
        .binding(Binding::Start);
const PERIODIC: Value<String> =
    Value::choice("periodic", &["none", "x", "y", "both"], "The axes that wrap round, as longitude does")
        .binding(Binding::Start);
const MIN_CELLS: Value<usize> = Value::whole("min_cells", 1, [1, 1_000_000_000], "Smaller events are left out");
const MAX_FRAMES: Value<usize> = Value::whole(
    "max_frames",
    0,
    [0, 1_000_000_000],
    "An event this long is cut, and goes on as a new one; 0 is never",
);
const TRACKS: Value<usize> =
    Value::whole("tracks", 16_384, [0, 16_777_216], "The most open events that get a track").binding(Binding::Build);

/// Joins the pixels of successive masks into events, and gives each in the frame after its last.
#[derive(Debug)]
pub struct SpaceTimeEvents {
    stream: EventStream,
    /// That of the stream's slices.
    size: Size,
    periodic: [bool; 2],
    /// Whether the current input is in the stream, and its events are being given.
    has_pushed: bool,
}

fn axes(size: Size, [x, y]: [bool; 2]) -> [Axis; 2] {
    [Axis { length: size.height, periodic: y }, Axis { length: size.width, periodic: x }]
}

fn stencil(values: &Values) -> Stencil {
    Stencil::of_rank(3, 1 + RANKS.iter().position(|&name| name == values.get(&CONNECTIVITY)).unwrap_or(0))
}

impl SpaceTimeEvents {
    /// Writes the next closed event that is large enough, if there is one.
    fn give(&mut self, cx: &Context<'_>, output: &mut SpaceTimeEvent) -> bool {
        let min_cells = cx.get(&MIN_CELLS) as u64;
        while let Some(event) = self.stream.next_closed() {
            if event.extent().cells() >= min_cells {
                output.write(event, self.size);
                return true;
            }
        }
        false
    }
}

impl Reduce for SpaceTimeEvents {
    type Input<'a> = &'a Mask;
    type Output = SpaceTimeEvent;
    const ABOUT: About = About::new("space_time_events", "Gives each connected part of space and time when it ends")
        .values(&[CONNECTIVITY.spec(), PERIODIC.spec(), MIN_CELLS.spec(), MAX_FRAMES.spec(), TRACKS.spec()])
        .renumbers();

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let bytes = EventStream::heap_bytes(&axes(bound(inputs[0]), [false; 2]), &stencil(values), values.max(&TRACKS));
        Needs::output(inputs[0].with_items(0)).state(bytes)
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        let periodic = ["x", "y"].map(|axis| [axis, "both"].contains(&values.get(&PERIODIC)));
        let size = bound(inputs[0]);
        let stream = EventStream::new(&axes(size, periodic), &stencil(values), values.max(&TRACKS));
        Self { stream, size, periodic, has_pushed: false }
    }

    fn reset(&mut self) {
        self.stream.restart(&axes(self.size, self.periodic));
        self.has_pushed = false;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, mask: &Mask, output: &mut SpaceTimeEvent) -> Outcome {
        if mask.size() != self.size {
            if self.finish(cx, output) == Outcome::More {
                return Outcome::More;
            }
            self.size = mask.size();
            self.reset();
        }
        if !self.has_pushed {
            self.stream.limit_age(Some(cx.get(&MAX_FRAMES) as u64).filter(|&frames| frames > 0));
            cx.overflowed(self.stream.push(simd(), cx.header().sequence, mask.plane()));
        }
        let has_event = self.give(cx, output);
        self.has_pushed = self.stream.has_closed();
        match (has_event, self.has_pushed) {
            (true, true) => Outcome::More,
            (true, false) => Outcome::Ready,
            (false, _) => Outcome::Nothing,
        }
    }

    fn finish(&mut self, cx: &mut Context<'_>, output: &mut SpaceTimeEvent) -> Outcome {
        self.stream.cut();
        if self.give(cx, output) { Outcome::More } else { Outcome::Nothing }
    }
}
