//! The tracker, as an operator.

use core::time::Duration;

use lenslet_core::{About, Binding, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::Size;
use serde::Serialize;

use super::{
    Bounds, Sight, Track,
    boxes::{in_fractions, whole},
    following::Following,
};
use crate::payload::{Item, List};

const CAPACITY: Value<usize> =
    Value::whole("capacity", 128, [1, 4096], "The most tracks at a time").binding(Binding::Build);

impl Item for Track {
    const PLURAL: &'static str = "tracks";

    fn record(&self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record<B> {
            id: u64,
            r#box: B,
            velocity: [f32; 2],
            seen: bool,
            travelled: bool,
        }

        Record {
            id: self.id,
            r#box: self.bounds.record(picture),
            velocity: in_fractions(self.velocity, picture),
            seen: self.sight != Sight::Predicted,
            travelled: self.has_travelled,
        }
    }
}

/// Follows boxes from frame to frame, through merges, splits, occlusion and dropped frames.
pub struct Tracker {
    following: Following,
    /// The time and the size of the last frame.
    last: Option<(Duration, Size)>,
}

impl Reduce for Tracker {
    type Input<'a> = &'a List<Bounds>;
    type Output = List<Track>;
    const ABOUT: About = About::new("tracker", "Follows boxes from frame to frame").values(&[CAPACITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let capacity = values.max(&CAPACITY);
        Needs::output(inputs[0].with_items(capacity)).state(Following::bytes(capacity))
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        Self { following: Following::new(values.max(&CAPACITY)), last: None }
    }

    fn reset(&mut self) {
        self.last = None;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, boxes: &List<Bounds>, tracks: &mut List<Track>) -> Outcome {
        let (now, picture) = (cx.header().time, boxes.picture());
        let last = self.last.replace((now, picture)).filter(|&(_, size)| size == picture);
        let seconds = last.and_then(|(then, _)| now.checked_sub(then)).map(|gap| gap.as_secs_f32());
        if seconds.is_none() {
            self.following.clear();
        }
        // Two frames of one time say nothing of motion.
        if seconds.is_none_or(|seconds| seconds >= 1e-3) {
            self.following.advance(boxes, whole(picture), seconds.unwrap_or(0.0));
        }
        tracks.start(picture);
        cx.overflowed(tracks.extend(self.following.tracks()) + core::mem::take(&mut self.following.overflows));
        Outcome::Ready
    }
}
