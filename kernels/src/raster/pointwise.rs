//! Functions of each sample alone.

use super::sample::{Gaps, Sample};
use crate::Simd;

/// Samples that are still in the cache when a second pass marks those with no data.
const STRETCH: usize = 4096;

/// What to make of two samples, a and b. Integers saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// a + b.
    Add,
    /// a - b.
    Subtract,
    /// |a - b|.
    Difference,
    /// a × b.
    Multiply,
    /// a / b. Integers are rounded, with ties to even, and their 0 / 0 is 0.
    Divide,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// (a + b) / 2. Integers are rounded up.
    Mean,
}

/// `scale` × sample + `offset`, then its absolute value if asked for, then kept within `range`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    /// The factor.
    pub scale: f32,
    /// What is added to the product.
    pub offset: f32,
    /// Whether the sign is dropped.
    pub absolute: bool,
    /// The least and the greatest result.
    pub range: [f32; 2],
}

impl Default for Linear {
    fn default() -> Self {
        Self { scale: 1.0, offset: 0.0, absolute: false, range: [f32::NEG_INFINITY, f32::INFINITY] }
    }
}

/// Applies `operation` to two rasters, each with its marker. The result's is the first that there is. Panics if the
/// lengths differ.
pub fn combine<T: Sample>(simd: Simd, operation: Operation, inputs: [(&[T], Option<T>); 2], output: &mut [T]) {
    assert!(inputs.iter().all(|(input, _)| input.len() == output.len()), "the rasters differ in size");
    T::combine(simd, operation, inputs, output);
}

/// Applies `linear`, from any depth and marker to any other. With no marker, an integer result is 0 where there is no
/// data. Panics if the lengths differ.
pub fn rescale<T: Sample, U: Sample>(
    simd: Simd,
    linear: Linear,
    input: (&[T], Option<T>),
    (output, marker): (&mut [U], Option<U>),
) {
    assert!(input.0.len() == output.len(), "the rasters differ in size");
    T::rescale(simd, linear, input, U::target(output, marker));
}

/// Makes `mask` 255 where there is data within `range`, its ends included, and 0 elsewhere. Panics if the lengths differ.
pub fn threshold<T: Sample>(simd: Simd, range: [f32; 2], input: (&[T], Option<T>), mask: &mut [u8]) {
    assert!(input.0.len() == mask.len(), "the rasters differ in size");
    T::threshold(simd, range, input, mask);
}

#[inline(always)]
pub(super) fn combined<T: Sample>(operation: Operation, inputs: [(&[T], Option<T>); 2], output: &mut [T]) {
    #[inline(always)]
    fn each<T: Copy>(a: &[T], b: &[T], output: &mut [T], work: impl Fn(T, T) -> T) {
        for ((result, &a), &b) in output.iter_mut().zip(a).zip(b) {
            *result = work(a, b);
        }
    }

    let [(a, a_marker), (b, b_marker)] = inputs;
    let marker = a_marker.or(b_marker).filter(|_| !T::IS_FLOAT);
    let is_nan = |sample: T| T::IS_FLOAT && sample.into().is_nan();
    for ((output, a), b) in output.chunks_mut(STRETCH).zip(a.chunks(STRETCH)).zip(b.chunks(STRETCH)) {
        match operation {
            Operation::Add => each(a, b, output, T::plus),
            Operation::Subtract => each(a, b, output, T::minus),
            Operation::Difference => each(a, b, output, T::distance),
            Operation::Multiply => each(a, b, output, T::times),
            Operation::Divide => each(a, b, output, |a, b| T::nearest(a.into() / b.into())),
            Operation::Min => each(a, b, output, |a, b| if (a < b) | is_nan(a) { a } else { b }),
            Operation::Max => each(a, b, output, |a, b| if (a > b) | is_nan(a) { a } else { b }),
            Operation::Mean => each(a, b, output, T::mean),
        }
        if let Some(marker) = marker {
            let (gaps, b_own) = (Gaps::new(Some(marker)), b_marker.unwrap_or(marker));
            let (a_has, b_has) = (a_marker.is_some(), b_marker.is_some());
            for ((result, &a), &b) in output.iter_mut().zip(a).zip(b) {
                *result = gaps.mark(*result, (a_has & (a == marker)) | (b_has & (b == b_own)));
            }
        }
    }
}

#[inline(always)]
pub(super) fn rescaled<T: Sample, U: Sample>(
    Linear { scale, offset, absolute, range: [least, most] }: Linear,
    (input, input_marker): (&[T], Option<T>),
    output: &mut [U],
    marker: Option<U>,
) {
    let (from, to, kept_bits) = (Gaps::new(input_marker), Gaps::new(marker), u32::MAX >> u32::from(absolute));
    let scaled = |value: f32| f32::from_bits((value * scale + offset).to_bits() & kept_bits);
    let is_unbounded = least <= U::RANGE[0] && most >= U::RANGE[1];
    if !U::IS_FLOAT && is_unbounded && input_marker.is_none() && marker.is_none() {
        // The usual case has half the work.
        for (result, &sample) in output.iter_mut().zip(input) {
            *result = U::nearest(scaled(sample.into()));
        }
        return;
    }
    for (result, &sample) in output.iter_mut().zip(input) {
        let value = scaled(from.load(sample.into()));
        // Written so that NaN stays.
        let value = if value < least { least } else { value };
        *result = to.store(if value > most { most } else { value });
    }
}

#[inline(always)]
pub(super) fn thresholded<T: Sample>([least, most]: [f32; 2], (input, marker): (&[T], Option<T>), mask: &mut [u8]) {
    let [least, most] = if T::IS_FLOAT { [least, most] } else { [libm::ceilf(least), libm::floorf(most)] };
    if !(least <= T::RANGE[1] && most >= T::RANGE[0] && least <= most) {
        return mask.fill(0);
    }
    let (least, most) = (T::nearest(least), T::nearest(most));
    for (result, &sample) in mask.iter_mut().zip(input) {
        *result = u8::from((sample >= least) & (sample <= most)).wrapping_neg();
    }
    if let Some(marker) = marker.filter(|&marker| !T::IS_FLOAT && marker >= least && marker <= most) {
        for (result, &sample) in mask.iter_mut().zip(input) {
            *result &= u8::from(sample != marker).wrapping_neg();
        }
    }
}
