//! The bytes of every type that travels. Each field has a value of its own, and each variant of an enum occurs.

use lenslet::{Field, Wire, operators::travelling::*};
use serde_json::Value;

use super::content::{self, SHAPE, line};

/// Decodes bytes, and gives them as they are encoded again, with what they mean.
type Open = Box<dyn Fn(&[u8]) -> (Vec<u8>, Value)>;

pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) samples: Vec<Vec<u8>>,
    pub(super) open: Open,
}

fn kind<T: Wire>(content: fn(&T) -> Value, samples: impl IntoIterator<Item = Vec<u8>>) -> Kind {
    let open = move |bytes: &[u8]| {
        let (mut payload, mut again) = (T::with_shape(SHAPE), Vec::new());
        payload.decode(bytes, SHAPE).unwrap_or_else(|error| panic!("{}: {error}", T::NAME));
        payload.encode(&mut again);
        (again, content(&payload))
    };
    Kind { name: T::NAME, samples: samples.into_iter().collect(), open: Box::new(open) }
}

macro_rules! bytes {
    ($($field:expr),+) => {{
        let mut bytes = Vec::new();
        $(Field::put(&$field, &mut bytes);)+
        bytes
    }};
}

const PICTURE: [u32; 2] = [16, 8];
const TWO_PIXELS: [u32; 2] = [2, 1];
/// Names follow their length.
const GATE: [u8; 5] = *b"\x04gate";
const NEAR: [u8; 5] = *b"\x04near";
const ENDS: [f32; 4] = [1.0, 2.0, 12.0, 7.0];
const AREA: [f32; 4] = [0.125, 0.25, 0.5, 0.625];
const LINE: [f32; 7] = [1.0, 2.0, 12.0, 7.0, 0.5, 9.0, 11.0];
const CLUSTER: [f32; 9] = [3.0, 20.0, 8.0, 4.0, 5.0, 1.5, 0.5, 0.75, 0.25];

fn counted(items: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let items = Vec::from_iter(items);
    [bytes![items.len()], items.concat()].concat()
}

fn list(items: impl IntoIterator<Item = Vec<u8>>) -> [Vec<u8>; 1] {
    [[bytes![PICTURE], counted(items)].concat()]
}

fn rising<const N: usize>() -> [f32; N] {
    std::array::from_fn(|place| (1 + place) as f32 / 32.0)
}

/// One in each projection.
fn bands(no_data: f32, samples: Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
    (0..=6_u16).map(move |projection| {
        let zone: u16 = if matches!(projection, 3 | 4) { 17 } else { 0 };
        let satellite = if projection >= 5 { [-75.0, 35_786_023.0] } else { [0.0_f64; 2] };
        let bounds = if projection > 0 { [1.0, 2.0, 3.0, 4.0] } else { [0.0_f64; 4] };
        [bytes![TWO_PIXELS, no_data, projection, zone, 5_000_000_000_u64, satellite, bounds], samples.clone()].concat()
    })
}

fn tally() -> Vec<u8> {
    let crossing =
        |way: u8| bytes![7_u64, 233_000_000_u64, GATE, way, Some(NEAR), 3_u64, Some(48.5_f32), Some(way % 3)];
    let event =
        |kind: u8| bytes![kind, Some(GATE), Some(NEAR), Some(3_u64), [Some(0.25_f32), Some(0.5)], Some(2.5_f64)];
    let line = bytes![GATE, AREA, 6_u8, true, 1_u32, Some(NEAR), [0.75_f32, 0.125], [10_u32, 11, 12, 13]];
    [bytes![PICTURE, 40_000_000_u64], counted((0..4).map(crossing)), counted((0..11).map(event)), counted([line])]
        .concat()
}

pub(super) fn kinds() -> Vec<Kind> {
    let optics = [500.0_f32, 1.0, 0.25];
    let track = |sight: u8| bytes![9_u64, ENDS, [0.5_f32, -1.0], sight, sight == 1, rising::<24>()];
    let zone = bytes![GATE, 3_u32, rising::<6>(), Some([2_u64, 30, 1_000_000_000, 1_500_000_000]), AREA];
    let cells = bytes![[true, true], 2.0_f32, [false, true], 1.0_f32, [false, false], 0.0_f32];
    let (sighting, utc) = (bytes![4.5_f64, 6.0_f32, [0.5_f32, 0.75]], *b"\x142026-05-04T07:30:00Z");
    let event = bytes![[3_u64, 6, 24], AREA, [Some(0.375_f32), None], true];
    vec![
        kind::<Count>(line, [bytes![0x0102_0304_0506_u64]]),
        kind::<Number>(line, [bytes![-2.5_f64]]),
        kind::<Frame>(
            content::frame,
            [bytes![TWO_PIXELS, Some(optics), [1_u8, 2, 3, 4, 5, 6]], bytes![TWO_PIXELS, false, [7_u8, 8]]],
        ),
        kind::<Mask>(content::raster, [bytes![TWO_PIXELS, [0_u8, 255]]]),
        kind::<Labels>(content::raster, [bytes![TWO_PIXELS, [1_u16, 3]]]),
        kind::<WideLabels>(content::raster, [bytes![TWO_PIXELS, [0_u32, 2]]]),
        kind::<Floats>(content::raster, [bytes![TWO_PIXELS, [0.5_f32, -3.0]]]),
        kind::<Flow>(content::raster, [bytes![TWO_PIXELS, ENDS]]),
        kind::<Disparity>(
            content::disparity,
            [bytes![TWO_PIXELS, 64_u32, Some([optics; 2]), [1.5_f32, 4.0], [255_u8, 0]]],
        ),
        kind::<BandU8>(content::band, bands(255.0, bytes![[1_u8, 255]])),
        kind::<BandU16>(content::band, bands(0.0, bytes![[300_u16, 0]])),
        kind::<BandF32>(content::band, bands(f32::NAN, bytes![[0.5_f32, -3.0]])),
        kind::<Points>(line, list([bytes![[3.0_f32, 5.0]]])),
        kind::<PointClusters>(line, list([bytes![7_u64, 3.0_f32, 0.25_f32, rising::<16>(), 2_u32]])),
        kind::<Segments>(line, list([bytes![ENDS]])),
        kind::<Clusters>(line, list([bytes![CLUSTER]])),
        kind::<RankedClusters>(line, list([bytes![CLUSTER, 0.875_f32]])),
        kind::<Lines>(line, list([bytes![LINE]])),
        kind::<Pairs>(line, list([bytes![LINE, LINE.map(|number| number / 2.0)]])),
        kind::<Blobs>(line, list([bytes![5_u32, [1_u32, 2, 3, 4], [2.5_f32, 4.5]]])),
        kind::<Regions>(line, [counted([bytes![4_u32, rising::<8>()]])]),
        kind::<Activity>(content::activity, [[bytes![[12_u32, 4], Some([1.5_f32, -1.0])], cells].concat()]),
        kind::<SpaceTimeEvent>(line, [[event, counted([sighting])].concat()]),
        kind::<Boxes>(line, list([bytes![ENDS]])),
        kind::<Tracks>(content::tracks, list((0..3).map(track))),
        kind::<Motions>(line, list([bytes![1_u32, *b"gate", [0_u8; 28], 4_u32, [2.0_f64, -6.0, 8.0]]])),
        kind::<Tally>(content::tally, [tally()]),
        kind::<Motion>(line, [[bytes![true, 3_000_000_000_u64, 1_u32, AREA], counted([zone])].concat()]),
        kind::<MotionEvent>(line, [bytes![true, 2_u64, GATE, Some(utc), [30_u64, 1_000_000_000, 500_000_000], AREA]]),
        kind::<Faces>(line, list([bytes![[1_u32, 2, 3, 4], 5_u32, true, Some(*b"\x05Waves"), 0.25_f32]])),
    ]
}
