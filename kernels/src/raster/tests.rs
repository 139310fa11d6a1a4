//! Every level and depth against plain references in `f64`, where `None` is no data.

use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::{Operation::*, *};
use crate::{
    Simd, Size,
    testing::{Noise, seeded, sizes},
};

/// Samples with many at the ends of the range, and the marker.
fn samples<T: Sample>(length: usize, noise: &mut Noise) -> (Vec<T>, Option<T>) {
    let wide = if size_of::<T>() == 1 { 1.0 } else { 257.0 };
    let mut sample = || match noise.byte() {
        0..20 => T::nearest(f32::NAN),
        20..40 => T::nearest(65535.0),
        40..120 => T::nearest(f32::from(noise.byte()) / 16.0 - 2.0),
        _ => T::nearest(f32::from(noise.byte()) * wide),
    };
    let (samples, marker) = ((0..length).map(|_| sample()).collect(), sample());
    (samples, (!T::IS_FLOAT && noise.byte() < 170).then_some(marker))
}

fn read<T: Sample>(sample: T, marker: Option<T>) -> Option<f64> {
    Some(f64::from(sample.into())).filter(|value| !value.is_nan() && Some(sample) != marker)
}

fn written<T: Sample>(value: Option<f64>, marker: Option<T>) -> f64 {
    let (top, marker) = (f64::from(T::RANGE[1]), marker.map(|marker| f64::from(marker.into())));
    match value {
        _ if T::IS_FLOAT => value.map_or(f64::NAN, |value| f64::from(value as f32)),
        None => marker.unwrap_or(0.0),
        Some(value) => {
            let whole = if value.is_nan() { 0.0 } else { value.clamp(0.0, top).round_ties_even() };
            if Some(whole) == marker { whole + (top / 2.0 - whole).signum() } else { whole }
        }
    }
}

fn assert_levels<T: Sample>(expected: &[f64], tolerance: f64, kernel: impl Fn(Simd, &mut [T])) {
    for simd in Simd::available() {
        let mut output = vec![T::nearest(7.0); expected.len()];
        kernel(simd, &mut output);
        for (index, (found, &wanted)) in output.into_iter().zip(expected).enumerate() {
            let found = f64::from(found.into());
            let agree = found == wanted || (found - wanted).abs() <= tolerance || (found.is_nan() && wanted.is_nan());
            assert!(agree, "{}: {found} for {wanted} at {index}", simd.name());
        }
    }
}

fn combines<T: Sample>(length: usize, noise: &mut Noise) {
    let ((a, a_marker), (b, b_marker)) = (samples::<T>(length, noise), samples::<T>(length, noise));
    for operation in [Add, Subtract, Difference, Multiply, Divide, Min, Max, Mean] {
        let work = |(a, b): (f64, f64)| match operation {
            Add => a + b,
            Subtract => a - b,
            Difference => (a - b).abs(),
            Multiply => a * b,
            Divide => a / b,
            Min => a.min(b),
            Max => a.max(b),
            Mean if T::IS_FLOAT => (a + b) / 2.0,
            Mean => ((a + b) / 2.0).ceil(),
        };
        let values = a.iter().zip(&b).map(|(&a, &b)| read(a, a_marker).zip(read(b, b_marker)).map(work));
        let expected: Vec<_> = values.map(|value| written(value, a_marker.or(b_marker))).collect();
        assert_levels(&expected, 0.0, |simd, output| {
            combine(simd, operation, [(&a, a_marker), (&b, b_marker)], output)
        });
    }
}

fn rescales<T: Sample, U: Sample>(length: usize, noise: &mut Noise) {
    let ((input, marker), (_, new_marker)) = (samples::<T>(length, noise), samples::<U>(0, noise));
    // With so few bits, floats are exact too.
    let [scale, offset, least] = [0; 3].map(|_| f32::from(noise.byte() % 16) / 4.0 - 2.0);
    let linear = Linear { scale, offset, absolute: noise.byte() < 128, range: [least, 70_000.0] };
    let work = |value: f64| {
        let value = value * f64::from(scale) + f64::from(offset);
        (if linear.absolute { value.abs() } else { value }).clamp(least.into(), 70_000.0)
    };
    let expected: Vec<_> = input.iter().map(|&sample| written(read(sample, marker).map(work), new_marker)).collect();
    assert_levels(&expected, 0.0, |simd, output| rescale(simd, linear, (&input, marker), (output, new_marker)));
}

fn thresholds<T: Sample>(length: usize, noise: &mut Noise) {
    let (input, marker) = samples::<T>(length, noise);
    let ends = [f32::NEG_INFINITY, -1.0, 0.0, 2.5, 2.75, 5.0, 255.0, 255.5, 65535.0, 65536.0, f32::INFINITY];
    for range in [0; 8].map(|_| [0; 2].map(|_| ends[usize::from(noise.byte()) % ends.len()])) {
        let is_within = |value| (f64::from(range[0])..=f64::from(range[1])).contains(&value);
        let level = |&sample| if read(sample, marker).is_some_and(is_within) { 255.0 } else { 0.0 };
        let expected: Vec<_> = input.iter().map(level).collect();
        assert_levels(&expected, 0.0, |simd, mask| threshold(simd, range, (&input, marker), mask));
    }
}

fn warps<T: Sample>(source: Size, size: Size, noise: &mut Noise) {
    let (input, marker) = samples::<T>(source.area(), noise);
    let mut along = |side: usize| match noise.byte() {
        0 => f64::NAN,
        byte => (f64::from(byte) / 255.0 * (side + 1) as f64 * 8.0).round() / 8.0 - 1.0,
    };
    let places: Vec<_> = (0..size.area()).map(|_| [along(source.width), along(source.height)]).collect();
    let at = |x: f64, y: f64| {
        read(input[(y as usize).min(source.height - 1) * source.width + (x as usize).min(source.width - 1)], marker)
    };
    let mut warp = Warp::new(size);
    for sampling in [Sampling::Bilinear, Sampling::Nearest] {
        let value = |&[x, y]: &[f64; 2]| {
            if !((0.0..source.width as f64).contains(&(x + 0.5)) && (0.0..source.height as f64).contains(&(y + 0.5))) {
                return None;
            } else if sampling == Sampling::Nearest {
                return at(x + 0.5, y + 0.5);
            }
            let (across, down) = (x - x.floor(), y - y.floor());
            let row = |y| Some(at(x.floor(), y)? * (1.0 - across) + at(x.ceil(), y)? * across);
            Some(row(y.floor())? * (1.0 - down) + row(y.ceil())? * down)
        };
        let expected: Vec<_> = places.iter().map(|place| written(value(place), marker)).collect();
        warp.fill(source, size, sampling, &|x, y| places[y * size.width + x]);
        let tolerance = if T::IS_FLOAT { 0.02 } else { 0.0 };
        assert_levels(&expected, tolerance, |simd, output| warp.apply(simd, (&input, marker), output));
    }
}

fn pointwise<T: Sample>(length: usize, noise: &mut Noise) {
    combines::<T>(length, noise);
    thresholds::<T>(length, noise);
    rescales::<T, u8>(length, noise);
    rescales::<T, u16>(length, noise);
    rescales::<T, f32>(length, noise);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn pointwise_kernels_equal_their_references(length in prop_oneof![0..300usize, 4000..4400usize], seed: u64) {
        for check in [pointwise::<u8>, pointwise::<u16>, pointwise::<f32>] {
            check(length, &mut Noise(seed));
        }
    }

    #[test]
    fn warps_equal_their_reference(source in prop_oneof![sizes(2, 2), sizes(40, 9)], size in sizes(70, 7), seed: u64) {
        for check in [warps::<u8>, warps::<u16>, warps::<f32>] {
            check(source, size, &mut Noise(seed));
        }
    }
}
