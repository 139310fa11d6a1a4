//! Any bytes, as payloads, as what nodes say, and as the state that an earlier run left.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;
mod payloads;
mod state;

use lenslet_core::{Filter, Run, Setup, Values};
use lenslet_operators::raster::Projection;

use self::kit::{Parser, seeds, text};
use crate::{firmware, nodes, raster::During};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    payloads::WIRE,
    nodes::fuzz::ENVELOPE,
    nodes::fuzz::NOTICE,
    nodes::fuzz::ADDRESS,
    state::TUNING,
    state::LAYOUT,
    firmware::fuzz::CORES,
    firmware::fuzz::VALUES,
    ("lines/dates", dates, || seeds(["2017-09-07T02:00Z/2017-09-07T06:00:00.5+02:00 22:00/06:00"])),
    ("lines/projection", projection, || {
        seeds(["latlon", "mercator", "utm 19N", "geostationary -75 sweep=y height=35785831"])
    }),
];

fn dates(bytes: &[u8]) -> bool {
    let (mut values, run) = (Values::defaults(&During::<u64>::ABOUT), Run::default());
    values.set("dates", &*text(bytes)).is_ok()
        && During::<u64>::new(&values, &[]).prepare(&Setup::new("during", &values, &run)).is_ok()
}

fn projection(bytes: &[u8]) -> bool {
    let Ok(projection) = text(bytes).parse::<Projection>() else { return false };
    assert_eq!(projection.to_string().parse().ok(), Some(projection));
    assert!(projection.forward([-70.0, 20.0]).into_iter().flatten().all(f64::is_finite));
    true
}
