//! What a user can tell the counter.

use alloc::vec::Vec;

use lenslet_core::{About, Error, Figure, MAX_FIGURES, Value, Values};

use super::ground::Ground;

pub(super) const LINE: Value<Vec<[f32; 2]>> =
    Value::points("line", [2, 2], "The ends of the line called `main`. With no line at all, one is proposed");
pub(super) const LINES: Value<Vec<Figure>> = Value::lines("lines", "More lines, by name");
pub(super) const LANES: Value<Vec<Figure>> =
    Value::polygons("lanes", "Lanes, by name. At a line that passes through none, lanes are learnt");
pub(super) const GROUND: Value<Vec<[f32; 2]>> =
    Value::points("ground", [4, 4], "Four points on the road's surface, for speeds and lengths");
pub(super) const GROUND_METRES: Value<Vec<[f32; 2]>> =
    Value::points("ground_metres", [4, 4], "The same points on a plan of the road")
        .within([-10_000.0, 10_000.0])
        .unit("m");
pub(super) const MEDIUM_FROM: Value<f32> =
    Value::number("medium_from", 7.0, [2.0, 30.0], "A vehicle of this length is no longer short").unit("m");
pub(super) const LONG_FROM: Value<f32> =
    Value::number("long_from", 13.0, [2.0, 30.0], "A vehicle of this length is long").unit("m");
pub(super) const STOPPED_AFTER: Value<f32> =
    Value::number("stopped_after", 10.0, [2.0, 86_400.0], "A vehicle that stands this long raises an event").unit("s");
pub(super) const PROPOSE_AFTER: Value<usize> =
    Value::whole("propose_after", 8, [1, 100_000], "How many vehicles must show the road before a line is proposed");

pub(super) const ABOUT: About = About::new("count_vehicles", "Counts tracks at lines, by direction and lane")
    .ports(&["tracks", "frame", "road"])
    .values(&[
        LINE.spec(),
        LINES.spec(),
        LANES.spec(),
        GROUND.spec(),
        GROUND_METRES.spec(),
        MEDIUM_FROM.spec(),
        LONG_FROM.spec(),
        STOPPED_AFTER.spec(),
        PROPOSE_AFTER.spec(),
    ])
    .check(check);

/// The name of `line`, and of a line that is proposed.
pub(super) const MAIN: &str = "main";

/// Refuses values that do not go together.
pub(super) fn check(values: &Values) -> Result<(), Error> {
    let (has_line, lines) = (!values.get(&LINE).is_empty(), values.get(&LINES));
    if has_line && lines.iter().any(|line| line.name() == MAIN) {
        return Err(Error::input("`line` is called `main`, and so is one of `lines`; rename that one"));
    } else if has_line && lines.len() == MAX_FIGURES {
        return Err(Error::input("`line` and `lines` make more than 64 lines; leave one out"));
    } else if values.get(&MEDIUM_FROM) > values.get(&LONG_FROM) {
        return Err(Error::input("`medium_from` is above `long_from`; swap them"));
    }
    Ground::check(values.get(&GROUND), values.get(&GROUND_METRES)).map_err(Error::input)
}
