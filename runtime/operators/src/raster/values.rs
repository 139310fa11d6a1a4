//! The values that several functions on bands share.

use alloc::{string::String, vec::Vec};

use lenslet_core::{Binding, Error, Value, Values};

use super::{Level, Projection, Reference};

pub(super) type Corners = Value<Vec<[f32; 2]>>;

pub(super) const LEVELS: [f64; 2] = [-1e9, 1e9];
pub(super) const NO_DATA: Value<Option<f32>> = Value::number_or_auto(
    "no_data",
    [0.0, 65535.0],
    "The integer that marks no data in the result, if the input has none of its own",
);

/// `value` as a sample, or the nearest to it.
pub(super) fn marker<T: Level>(value: Option<f32>) -> Option<T> {
    value.map(T::nearest)
}

/// Two corners as one list, if they are given.
pub(super) fn edges(corners: &[[f32; 2]]) -> Option<[f64; 4]> {
    <[f32; 4]>::try_from(corners.as_flattened()).ok().map(|edges| edges.map(f64::from))
}

/// `[[west, south], [east, north]]` as one list, if it is given.
pub(super) fn degrees(corners: &[[f32; 2]]) -> Result<Option<[f64; 4]>, Error> {
    match edges(corners) {
        Some([_, south, _, north]) if south >= north || south < -90.0 || north > 90.0 => Err(Error::input(
            "`degrees` encloses nothing; write [[west, south], [east, north]], with latitudes from -90 to 90",
        )),
        degrees => Ok(degrees),
    }
}

/// A map and a part of it, as a config gives them.
#[derive(Clone, Copy, Debug)]
pub struct Siting {
    /// The map.
    pub projection: Projection,
    /// The part, if one is given.
    pub reference: Option<Reference>,
}

impl Siting {
    /// Names the map.
    pub const PROJECTION: Value<String> = Value::text(
        "projection",
        "latlon",
        "The map: `latlon`, `mercator`, a zone as in `utm 19N`, or a view as in `geostationary -75`",
    );
    /// Gives the part in the map's units.
    pub const BOUNDS: Corners =
        Value::points("bounds", [2, 2], "The outer edges in the map's own units: [[left, bottom], [right, top]]")
            .within([-1e8, 1e8])
            .binding(Binding::Start);
    /// Gives it in degrees.
    pub const DEGREES: Corners =
        Value::points("degrees", [2, 2], "Or the area that they just enclose: [[west, south], [east, north]]")
            .within([-360.0, 360.0])
            .binding(Binding::Start);

    /// Reads those three.
    pub fn of(values: &Values) -> Result<Self, Error> {
        let projection: Projection = values.get(&Self::PROJECTION).parse()?;
        let reference = match (edges(values.get(&Self::BOUNDS)), degrees(values.get(&Self::DEGREES))?) {
            (None, None) => None,
            (Some(_), Some(_)) => return Err(Error::input("`bounds` and `degrees` are both given; set one to []")),
            (Some(bounds), None) => Some(Reference::new(projection, bounds).ok_or_else(|| {
                Error::input("`bounds` encloses nothing; write [[left, bottom], [right, top]], with the lesser x first")
            })?),
            (None, Some(degrees)) => Some(Reference::around(projection, degrees).ok_or_else(|| {
                Error::input(format_args!(
                    "{projection} shows nothing of `degrees`; check both, and that west is first"
                ))
            })?),
        };
        Ok(Self { projection, reference })
    }
}
