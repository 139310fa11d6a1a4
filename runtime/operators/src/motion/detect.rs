//! From the things in the foreground to the state of each zone.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{About, Context, Figure, MAX_FIGURES, Needs, Outcome, Reduce, Shape, Value, Values};

use super::{
    Area, Motion,
    movement::{Bar, Movement},
    state::{MAX_THINGS, Zone},
    union,
    watch::{Rules, Watch},
};
use crate::{
    foreground::Blob,
    payload::{Frame, List, Mask, bound},
    traffic::counting::Name,
};

const ARMED: Value<bool> = Value::flag("armed", true, "Without this there are no events");
const ZONES: Value<Vec<Figure>> = Value::polygons("zones", "Where to watch; with none, the whole frame as `all`");
const MIN_SIZE: Value<f32> =
    Value::number("min_size", 0.002, [0.0, 1.0], "The share of the frame that one thing must cover within a zone");
const MIN_DURATION: Value<f32> =
    Value::number("min_duration", 0.5, [0.0, 600.0], "Movement that is briefer is no event").unit("s");
const END_AFTER: Value<f32> =
    Value::number("end_after", 3.0, [0.0, 3600.0], "An event ends when nothing has moved for this long").unit("s");
const COOL_DOWN: Value<f32> =
    Value::number("cool_down", 5.0, [0.0, 86_400.0], "After an event, its zone has no other for this long").unit("s");
const CHANGE: Value<usize> =
    Value::whole("change", 8, [1, 100], "What moves changes its brightness by this much in a moment").unit("levels");
const LIGHT: Value<bool> =
    Value::flag("light", false, "What only brightens or only darkens counts too, such as a lamp that fades in");

/// The zone of a camera that has none.
const WHOLE_FRAME: &str = "all";

/// Watches zones for things that are large enough, and move for long enough.
pub struct DetectMotion {
    movement: Movement,
    watches: Vec<(Name, Watch)>,
    last_id: u64,
}

impl Reduce for DetectMotion {
    type Input<'a> = (&'a List<Blob>, &'a Mask, &'a Frame);
    type Output = Motion;
    const ABOUT: About = About::new("detect_motion", "Tells for each frame in which zones something moves")
        .ports(&["blobs", "mask", "frame"])
        .values(&[
            ARMED.spec(),
            ZONES.spec(),
            MIN_SIZE.spec(),
            MIN_DURATION.spec(),
            END_AFTER.spec(),
            COOL_DOWN.spec(),
            CHANGE.spec(),
            LIGHT.spec(),
        ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[2])
            .state(Movement::HEAP_BYTES + MAX_FIGURES * size_of::<(Name, Watch)>())
            .scratch(Movement::scratch_bytes(bound(inputs[2])))
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { movement: Movement::new(), watches: Vec::with_capacity(MAX_FIGURES), last_id: 0 }
    }

    fn reset(&mut self) {
        self.movement.reset();
        self.watches.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, (blobs, mask, frame): Self::Input<'_>, motion: &mut Motion) -> Outcome {
        let (header, figures, time) = (cx.header(), cx.get(&ZONES), |value| Duration::from_secs_f32(cx.get(value)));
        let (min_duration, end_after, cool_down) = (time(&MIN_DURATION), time(&END_AFTER), time(&COOL_DOWN));
        let rules = Rules { armed: cx.get(&ARMED), min_duration, end_after, cool_down };
        let bar = Bar { min_size: cx.get(&MIN_SIZE), change: cx.get(&CHANGE) as u8, counts_light: cx.get(&LIGHT) };
        self.movement.see(frame, mask.plane(), header.time, cx.scratch());
        let (mut things, mut moving) = (largest(blobs), 0);
        self.movement.sift(&mut things, bar);

        let whole = figures.is_empty().then_some((WHOLE_FRAME, &[][..]));
        let zones = figures.iter().map(|zone| (zone.name(), zone.points())).chain(whole);
        // A zone keeps its event while it is redrawn, and while others come and go.
        self.watches.retain(|(known, _)| zones.clone().any(|(name, _)| name == &**known));
        let picked = |bits: u32| things.iter().enumerate().filter(move |(at, _)| bits >> at & 1 != 0).map(|it| *it.1);
        motion.zones.clear();
        for (name, corners) in zones {
            let name = Name::new(name);
            let place = self.watches.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                self.watches.push((name.clone(), Watch::default()));
                self.watches.len() - 1
            });
            let own = self.movement.within(corners, &things, bar);
            let event = self.watches[place].1.follow(picked(own).reduce(union), header, rules, &mut self.last_id);
            motion.zones.push(Zone { name, corners: corners.try_into().unwrap_or_default(), event });
            moving |= own;
        }
        (motion.armed, motion.time, motion.things) = (rules.armed, header.time, picked(moving).collect());
        Outcome::Ready
    }
}

fn largest(blobs: &List<Blob>) -> heapless::Vec<Area, MAX_THINGS> {
    let mut kept = heapless::Vec::<&Blob, MAX_THINGS>::new();
    for blob in blobs.iter() {
        if kept.push(blob).is_err()
            && let Some(smallest) = kept.iter_mut().filter(|kept| kept.area < blob.area).min_by_key(|kept| kept.area)
        {
            *smallest = blob;
        }
    }
    let sides = [blobs.picture().width as f32, blobs.picture().height as f32];
    kept.iter().map(|blob| core::array::from_fn(|index| blob.bounds[index] as f32 / sides[index % 2])).collect()
}
