//! Any bytes, as each payload that travels. The first byte picks its type.

use lenslet_core::Shape;
use lenslet_operators::wire::Wire;

use super::kit::Parser;
use crate::link::travelling;

pub(super) const WIRE: Parser = ("payloads/wire", feed, seeds);

const SHAPE: Shape = Shape::picture(12, 9).with_items(4);

macro_rules! types {
    ($($name:ident)+) => { &[$(survives::<travelling::$name>),+] };
}

/// Findings begin with a place in this list, so a new type goes last.
const TYPES: &[fn(&[u8]) -> bool] = types! {
    Frame Count Number Mask Labels WideLabels Floats Flow Disparity Points PointClusters Segments Clusters
    RankedClusters Lines Pairs Blobs Regions Activity SpaceTimeEvent Boxes Tracks Motions Tally BandU8 BandU16
    BandF32 Motion MotionEvent Faces
};

fn feed(bytes: &[u8]) -> bool {
    bytes.split_first().is_some_and(|(&place, bytes)| TYPES.get(usize::from(place)).is_some_and(|own| own(bytes)))
}

fn encoded(payload: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    payload.encode(&mut bytes);
    bytes
}

/// What decodes can be sent on, shown and cut.
fn survives<T: Wire>(bytes: &[u8]) -> bool {
    let mut payload = T::with_shape(SHAPE);
    if payload.decode(bytes, SHAPE).is_err() {
        return false;
    }
    let (again, mut other) = (encoded(&payload), T::with_shape(SHAPE));
    other.decode(&again, SHAPE).unwrap();
    assert_eq!((again.len(), encoded(&other)), (bytes.len(), again.clone()), "{}", T::NAME);
    if let Some(json) = T::VIEW.json {
        json(&payload, &mut |shown| serde_json::to_writer(std::io::sink(), shown).unwrap());
    }
    if T::CUTS {
        let size = payload.extent();
        let corner = [size.width / 2, size.height / 2, size.width.div_ceil(2), size.height.div_ceil(2)];
        for area @ [_, _, width, height] in [corner].into_iter().chain(payload.locate([-100.0, -10.0, 10.0, 50.0])) {
            payload.cut(area, &mut other);
            assert_eq!(other.extent(), lenslet_kernels::Size::new(width, height));
        }
    }
    true
}

/// For each type, the shortest that it takes of some plain patterns: a size, a count, and one word again and again.
fn seeds() -> Vec<Vec<u8>> {
    let (heads, words): ([&[u32]; 5], _) = ([&[], &[1], &[2, 2], &[2, 2, 1], &[2, 2, 0, 0, 0, 1]], [0, 1]);
    let patterns = heads.into_iter().flat_map(|head| words.map(|word| [head, &[word; 100]].concat()));
    let patterns: Vec<Vec<u8>> =
        patterns.map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect()).collect();
    let mut seeds = Vec::new();
    for (place, takes) in (0..).zip(TYPES) {
        let shortest =
            |pattern: &Vec<u8>| Some(pattern[..(0..pattern.len()).find(|&end| takes(&pattern[..end]))?].to_vec());
        let before = seeds.len();
        seeds.extend(patterns.iter().filter_map(shortest).map(|bytes| [vec![place], bytes].concat()));
        assert!(seeds.len() > before, "the type at {place} takes none of the patterns");
    }
    seeds
}
