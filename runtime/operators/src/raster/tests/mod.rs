mod functions;
mod places;

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Size;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::wire::Wire;

const SHAPE: Shape = Shape::picture(100, 80);

fn band<T: Level>(size: [usize; 2], legend: Legend<T>, level: impl Fn(usize, usize) -> f32) -> Band<T> {
    let mut band = Band::with_shape(Shape::picture(size[0], size[1]));
    for (index, sample) in band.write(Size::new(size[0], size[1]), legend).iter_mut().enumerate() {
        *sample = T::nearest(level(index % size[0], index / size[0]));
    }
    band
}

fn placed<T: Level>(projection: &str, bounds: [f64; 4]) -> Legend<T> {
    Legend { reference: Some(Reference::new(projection.parse().unwrap(), bounds).unwrap()), ..Legend::default() }
}

fn encoded<T: Level>(band: &Band<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    band.encode(&mut bytes);
    bytes
}

#[test]
fn a_band_travels_with_its_legend() {
    for projection in ["latlon", "mercator", "utm 7N", "utm 60S", "geostationary -75", "geostationary 9.5 sweep=y"] {
        let legend =
            Legend { no_data: Some(999u16), date: Some(Duration::new(7, 1)), ..placed(projection, [1., 2., 3., 4.]) };
        let (sent, mut received) = (band([7, 2], legend, |x, y| (300 * x + y) as f32), Band::with_shape(SHAPE));
        received.decode(&encoded(&sent), SHAPE).unwrap();
        assert_eq!((received.size(), received.legend(), received.samples()), (sent.size(), legend, sent.samples()));
        let refusal = received.decode(&encoded(&sent), Shape::picture(6, 9)).unwrap_err();
        assert!(refusal.is_bad_input(), "{refusal}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_bytes_are_refused_or_give_a_sound_band(harms: [(u8, u8); 2], lost in 0..3usize) {
        let mut bytes = encoded(&band::<u8>([3, 2], placed("utm 19N", [1e5, 2e6, 8e5, 3e6]), |x, _| x as f32));
        let length = bytes.len();
        harms.iter().for_each(|&(at, byte)| bytes[usize::from(at) % length] = byte);
        let mut band = Band::<u8>::with_shape(SHAPE);
        if band.decode(&bytes[..length - lost / 2], SHAPE).is_ok() {
            prop_assert_eq!(band.samples().len(), 6 - lost / 2);
            let area = band.locate([-70.0, 19.0, -68.0, 22.0]);
            prop_assert!(area.is_none_or(|[x, y, width, height]| Size::new(x + width, y + height).fits(band.size())));
        }
    }
}
